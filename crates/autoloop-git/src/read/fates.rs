//! What has become of a run's work: which branches have it, and what the user said of the rest.

use crate::store::objects::commit_id;
use std::collections::BTreeSet;

use autoloop_core::morning::{ACCEPTED_TRAILER, Fates};
use autoloop_core::ports::CommitId;
use autoloop_core::report::Fate;
use autoloop_core::state::Item;

use super::runs::Run;
use crate::checkout::Checkout;
use crate::error::Result;
use crate::store::refs;
use crate::system::git::Git;

impl Checkout {
    /// The run's items that have work which the current branch lacks.
    pub fn acceptable<'a>(&self, run: &'a Run) -> Result<Vec<&'a Item>> {
        let present = self.work_in(run, &self.head()?.commit)?;
        Ok(run.state.queue.iter().filter(|item| !item.commits().iter().all(|it| present.contains(it))).collect())
    }

    /// What the user has done with each item's work.
    #[doc(hidden)]
    pub fn fates(&self, run: &Run) -> Result<Fates> {
        let handover = self.files(&run.state.branch).handover()?;
        let noted = |item: &Item| Some((item.id.clone(), handover.fate(item)?.clone()));
        let mut fates: Fates = run.state.queue.iter().filter_map(noted).collect();
        let current = refs::head_name(&self.db.repo)?.filter(|branch| *branch != run.state.branch);
        for branch in current.iter().chain(&handover.accepted_on) {
            let Some(tip) = refs::read(&self.db.repo, &format!("refs/heads/{branch}"))? else { continue };
            let present = self.work_in(run, &commit_id(tip))?;
            for item in run.state.queue.iter().filter(|item| has_all(&present, item)) {
                // Work that was sent and has since come home, by a merge, is accepted.
                let is_news = match fates.get(&item.id) {
                    Some(Fate::Sent { branch: sent, .. }) => sent != branch && Some(branch) == current.as_ref(),
                    fate => fate.is_none(),
                };
                fates.extend(is_news.then(|| (item.id.clone(), Fate::Accepted { branch: branch.clone() })));
            }
        }
        Ok(fates)
    }

    /// The commits that `tip` has gained since the run's base, and those that they were picked from.
    pub(crate) fn work_in(&self, run: &Run, tip: &CommitId) -> Result<BTreeSet<CommitId>> {
        let base = run.state.base().map(|base| format!("^{}", base.as_str()));
        let args = ["log", "--no-show-signature", "--ignore-missing", "--format=%H%n%B", tip.as_str()];
        let log = Git::new(self.root(), "read the branch's history").args(args).args(base.as_deref()).run()?;
        Ok(log.lines().map(|line| CommitId::new(line.strip_prefix(ACCEPTED_TRAILER).unwrap_or(line))).collect())
    }
}

fn has_all(present: &BTreeSet<CommitId>, item: &Item) -> bool {
    !item.commits().is_empty() && item.commits().iter().all(|commit| present.contains(commit))
}
