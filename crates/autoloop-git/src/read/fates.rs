//! What has become of a run's work: which branches have it, and what the user said of the rest.

use crate::store::objects::commit_id;
use std::collections::BTreeSet;

use autoloop_core::morning::{Fates, Offer};
use autoloop_core::ports::CommitId;
use autoloop_core::report::{Fate, Holding};
use autoloop_core::state::Item;

use super::runs::Run;
use crate::checkout::Checkout;
use crate::error::Result;
use crate::store::refs;

impl Checkout {
    /// The run's items that have work which the current branch lacks.
    pub fn acceptable<'a>(&self, run: &'a Run) -> Result<Vec<&'a Item>> {
        let present = self.work_in(run, &self.head()?.commit)?;
        Ok(run.state.queue.iter().filter(|item| !item.commits().iter().all(|it| present.contains(it))).collect())
    }

    /// The finished items that the user has not rejected, and why each other item is not among them.
    pub fn offer(&self, run: &Run) -> Result<Offer> {
        Ok(Offer::of(&run.state, &self.fates(run)?))
    }

    /// What the user has done with each item's work.
    pub fn fates(&self, run: &Run) -> Result<Fates> {
        let handover = self.files(&run.state.branch).handover()?;
        let noted = |item: &Item| Some((item.id.clone(), handover.fate(item)?.clone()));
        let mut fates: Fates = run.state.queue.iter().filter_map(noted).collect();
        let current = refs::head_name(&self.db.repo)?.filter(|branch| *branch != run.state.branch);
        for branch in current.iter().chain(&handover.accepted_on) {
            let Some(tip) = refs::read(&self.db.repo, &format!("refs/heads/{branch}"))? else { continue };
            let Holding { present, reverted, .. } = self.holding(run, &commit_id(tip))?;
            for item in run.state.queue.iter().filter(|item| !item.commits().is_empty()) {
                let fate = if item.commits().iter().all(|commit| present.contains(commit)) {
                    Fate::Accepted { branch: branch.clone() }
                } else if item.commits().iter().any(|commit| reverted.contains(commit)) {
                    Fate::Reverted { branch: branch.clone() }
                } else {
                    continue;
                };
                // Work that was sent and has since come home, by a merge, is accepted.
                let is_news = match fates.get(&item.id) {
                    Some(Fate::Sent { branch: sent, .. }) => sent != branch && Some(branch) == current.as_ref(),
                    fate => fate.is_none(),
                };
                if is_news {
                    fates.insert(item.id.clone(), fate);
                }
            }
        }
        Ok(fates)
    }

    /// The run's work commits whose changes `tip` has.
    pub(crate) fn work_in(&self, run: &Run, tip: &CommitId) -> Result<BTreeSet<CommitId>> {
        Ok(self.holding(run, tip)?.present)
    }
}
