//! Pushing a branch for review, and noting that it was.

use autoloop_core::ports::Push;
use autoloop_core::report::Fate;

use super::outgoing::Outgoing;
use crate::checkout::Checkout;
use crate::error::{GitError, Result};
use crate::launch::base::Upstream;
use crate::store::objects::{commit_id, object_id};
use crate::store::refs;
use crate::store::remote::{self, Sending};

impl Checkout {
    /// Pushes the branch, and keeps a local one of that name unless that would lose a commit.
    #[doc(hidden)]
    pub fn send(&self, outgoing: &Outgoing) -> Result<()> {
        let (acceptance, branch) = (&outgoing.acceptance, outgoing.branch());
        let (tip, files) = (object_id(acceptance.tip.as_str())?, self.files(&acceptance.run.state.branch));
        if !outgoing.is_pushed() {
            acceptance.picks.pins.check(&self.db, tip)?;
            self.note_own_tip(acceptance)?;
            let sending = outgoing.was().filter(|_| outgoing.replaces).map_or(Sending::Real, Sending::Replacing);
            let upstream = Upstream { remote: outgoing.remote.clone(), branch: branch.to_owned() };
            let why = match self.on_remote(&upstream, |remote| remote.push(tip, sending))? {
                Push::Done => None,
                Push::Failed(why) => Some(why),
                _ => Some("someone else has just pushed to it".to_owned()),
            };
            why.map_or(Ok(()), |why| Err(GitError::failed(format!("push {branch} to {}", outgoing.remote), why)))?;
        }
        let own_tips = files.handover()?.own_tips;
        let may_move = match refs::read(&self.db.repo, &format!("refs/heads/{branch}"))? {
            Some(local) => own_tips.contains(&commit_id(local)) || remote::contains(&self.db, tip, local)?,
            None => true,
        };
        if may_move && !self.is_checked_out(branch)? {
            self.set_branch(acceptance)?;
        }
        self.take_back_rejections(acceptance)?;
        self.note_sent(outgoing, None)
    }

    /// Notes the address of the branch's pull request, and the title that autoloop gave it.
    #[doc(hidden)]
    pub fn note_sent(&self, outgoing: &Outgoing, pull_request: Option<(&str, &str)>) -> Result<()> {
        let (state, branch) = (&outgoing.acceptance.run.state, outgoing.branch());
        let present = self.work_in(&outgoing.acceptance.run, &outgoing.acceptance.tip)?;
        self.files(&state.branch).change_handover(|handover| {
            handover.titles.extend(pull_request.map(|(_, title)| (branch.to_owned(), title.to_owned())));
            let sent = state.queue.iter().filter(|item| outgoing.items.contains(&item.id));
            for item in sent.filter(|item| item.commits().iter().all(|commit| present.contains(commit))) {
                let address = match handover.fate(item) {
                    Some(fate) if fate.is_dropped() => continue,
                    Some(Fate::Sent { branch: known, address }) if known == branch => address.clone(),
                    _ => None,
                };
                let address = pull_request.map(|(address, _)| address.to_owned()).or(address);
                handover.note(item, Fate::Sent { branch: branch.to_owned(), address });
            }
        })
    }
}
