//! Pushing a branch for review, and noting that it was.

use autoloop_core::morning::Way;
use autoloop_core::ports::Push;
use autoloop_core::report::Fate;
use gix::ObjectId;

use super::outgoing::Outgoing;
use crate::checkout::Checkout;
use crate::error::{GitError, Result};
use crate::launch::base::Upstream;
use crate::read::runs::Run;
use crate::store::objects::{commit_id, object_id};
use crate::store::refs;
use crate::store::remote::{self, Sending};

impl Checkout {
    /// Pushes a branch on which `gates` have passed, and keeps a local one of that name unless that would lose work.
    pub(super) fn push_for_review(&self, outgoing: &Outgoing, way: &Way, gates: &[String]) -> Result<()> {
        let (acceptance, branch) = (&outgoing.acceptance, outgoing.branch());
        let (tip, files) = (object_id(acceptance.tip.as_str())?, self.files(&acceptance.run.state.branch));
        self.check_still_wanted(acceptance, &outgoing.items)?;
        if !outgoing.is_pushed() {
            acceptance.picks.pins.check(&self.db, tip)?;
            self.note_own_tip(acceptance)?;
            // Before the push, so that a crash leaves no branch that seems to be someone else's.
            files.change_handover(|handover| _ = handover.sent.entry(branch.to_owned()).or_default())?;
            let sending = outgoing.was().filter(|_| outgoing.replaces).map_or(Sending::Real, Sending::Replacing);
            let upstream = Upstream { remote: outgoing.remote.clone(), branch: branch.to_owned() };
            let why = match self.on_remote(&upstream, |remote| remote.push_with_hook(tip, sending))? {
                Push::Done => None,
                Push::Failed(why) => Some(why),
                _ => Some("someone else has just pushed to it".to_owned()),
            };
            why.map_or(Ok(()), |why| Err(GitError::failed(format!("push {branch} to {}", outgoing.remote), why)))?;
        }
        files.change_handover(|handover| {
            handover.note_way(way);
            handover.sent.entry(branch.to_owned()).or_default().gated = Some((acceptance.tip.clone(), gates.to_vec()));
        })?;
        let local = refs::read(&self.db.repo, &format!("refs/heads/{branch}"))?;
        let may_move = local.map_or(Ok(true), |local| self.supersedes(outgoing, tip, local))?;
        if may_move && !self.is_checked_out(branch)? {
            self.set_branch(acceptance)?;
        }
        let _deciding = files.lock_decisions()?;
        let rejected = self.dropped_meanwhile(acceptance, &outgoing.items)?;
        if rejected.is_none() {
            self.take_back_rejections(acceptance)?;
        }
        self.note_sent(outgoing, None)?;
        match rejected {
            Some((item, fate)) => {
                let why =
                    format!("while it was being pushed, item {item} was {fate}; sending again takes it out there");
                Err(GitError::failed(format!("send {branch}"), why))
            }
            None => Ok(()),
        }
    }

    /// Whether `tip` has all that a local branch has, or that branch is only a copy of what was pushed before.
    fn supersedes(&self, outgoing: &Outgoing, tip: ObjectId, local: ObjectId) -> Result<bool> {
        if outgoing.was() == Some(local) || remote::contains(&self.db, tip, local)? {
            return Ok(true);
        }
        let run = &outgoing.acceptance.run;
        let Some(base) = self.files(&run.state.branch).handover()?.own_tips.remove(&commit_id(local)) else {
            return Ok(false);
        };
        let (theirs, ours) = (self.work_in(run, &commit_id(local))?, self.work_in(run, &commit_id(tip))?);
        let mut work = run.state.queue.iter().flat_map(|item| item.commits());
        Ok(work.all(|it| ours.contains(it) || !theirs.contains(it))
            && remote::contains(&self.db, tip, object_id(base.as_str())?)?)
    }

    /// Whether the branch had only this run's commits when it was last seen, so that `pr` could make it anew.
    pub fn has_only_work_of(&self, run: &Run, branch: &str) -> Result<bool> {
        let own_tips = self.files(&run.state.branch).handover()?.own_tips;
        let seen = self.db.remotes().into_iter().map(|remote| Upstream { remote, branch: branch.to_owned() });
        let seen = seen.map(|it| refs::read(&self.db.repo, &it.tracking_ref())).collect::<Result<Vec<_>>>()?;
        Ok(seen.into_iter().flatten().all(|tip| own_tips.contains_key(&commit_id(tip))))
    }

    /// The arguments of the `pr` that takes rejected work off `branch`. `None` if it has nothing else.
    pub fn resending(&self, run: &Run, branch: &str) -> Result<Option<Vec<String>>> {
        Ok(self.files(&run.state.branch).handover()?.resending(&run.state, &self.fates(run)?, branch))
    }

    /// Notes the address of the branch's pull request, and the title that autoloop gave it.
    pub(super) fn note_sent(&self, outgoing: &Outgoing, pull_request: Option<(&str, &str)>) -> Result<()> {
        let (state, branch) = (&outgoing.acceptance.run.state, outgoing.branch());

        self.files(&state.branch).change_handover(|handover| {
            if let Some((_, title)) = pull_request {
                let sent = handover.sent.entry(branch.to_owned()).or_default();
                (sent.title, sent.base) = (Some(title.to_owned()), Some(outgoing.base.clone()));
            }
            let sent = state.queue.iter().filter(|item| outgoing.items.contains(&item.id));
            for item in sent.filter(|item| !outgoing.partial.contains(&item.id)) {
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
