//! Work for a new run, from what conflicted or from a pull request's review.

use autoloop_core::morning::{self, Feedback, Hosted, PullRequest, Rework};
use autoloop_core::report::Fate;
use autoloop_core::state::{FollowUp, State};

use super::selection::Acceptance;
use crate::checkout::Checkout;
use crate::error::{GitError, Result};
use crate::launch::base::Upstream;
use crate::read::runs::Run;

impl Checkout {
    /// A run that makes the changes again which `acceptance` left out.
    pub fn redo(&self, Acceptance { run, conflicts, .. }: &Acceptance, follow_up: FollowUp) -> Result<State> {
        let with_diff =
            |it: &morning::Conflict| Ok((it.clone(), self.diff(run, std::slice::from_ref(&it.item), false)?));
        Ok(morning::redo(&run.state, &conflicts.iter().map(with_diff).collect::<Result<Vec<_>>>()?, follow_up))
    }

    /// Notes that the run from [`Checkout::redo`] is prepared, so that its items are offered no more.
    pub fn note_handed_back(&self, Acceptance { run, conflicts, .. }: &Acceptance) -> Result<()> {
        let items = conflicts.iter().filter_map(|conflict| run.state.item(&conflict.item));
        self.files(&run.state.branch)
            .change_handover(|handover| items.for_each(|it| handover.note(it, Fate::HandedBack)))
    }

    /// The repository on a forge that pull requests from here would change, if its address shows one.
    pub fn hosted(&self, runs: &[Run]) -> Option<Hosted> {
        let branch =
            runs.first().and_then(|run| run.state.parent_branch.clone()).or_else(|| Some(self.head().ok()?.branch));
        let branch = branch.unwrap_or_default();
        let remote = self.upstream(&branch).map(|upstream| upstream.remote).or_else(|| self.push_remote(&branch))?;
        Hosted::at(&self.remote_address(&remote)?)
    }

    /// A run on a pull request's branch, for its feedback. `runs` are this repository's, latest first.
    pub fn rework(&self, runs: &[Run], pull: &PullRequest, feedback: &Feedback, trusted: &[String]) -> Result<Rework> {
        let refuse = |why: String| GitError::failed(format!("fetch the branch of pull request {}", pull.number), why);
        let page = Hosted::of_page(&pull.address, "pull merge_requests").map(|(page, _)| page);
        let host = page.as_ref().map(|page| page.host.as_str());
        let home = page.as_ref().and_then(|page| self.remote_with(&page.path, host));
        let remote = match &pull.fork {
            Some(fork) => {
                self.remote_with(fork, host).ok_or_else(|| format!("it is in {fork}; add that with `git remote add`"))
            }
            None => {
                home.clone().or_else(|| self.push_remote(&pull.base)).ok_or_else(|| "there is no remote".to_owned())
            }
        };
        let remote = remote.map_err(refuse)?;
        let branch = Upstream { remote, branch: pull.head.clone() };
        self.remote_tip(&branch)?
            .ok_or_else(|| refuse(format!("{} has no branch {}", branch.remote, branch.branch)))?;
        let mut earlier = Vec::new();
        for run in runs {
            let handover = self.files(&run.state.branch).handover()?;
            let mut state = run.state.clone();
            // What was done and never sent has answered nothing.
            state.queue.retain(|item| match handover.fate(item) {
                Some(Fate::Sent { branch, .. }) => *branch == pull.head,
                fate => {
                    fate.is_none()
                        && item.commits().is_empty()
                        && run.state.follow_up.as_ref().is_some_and(|it| it.from == branch.name())
                }
            });
            earlier.extend((!state.queue.is_empty()).then_some(state));
        }
        let mut rework = morning::rework(pull, &branch.name(), feedback, trusted, &earlier);
        // With its remote, so that the answer goes to this repository whichever is the default by then.
        if let Some((follow_up, home)) = rework.state.follow_up.as_mut().zip(home) {
            follow_up.pull_request_into = Some(format!("{home}/{}", pull.base));
        }
        Ok(rework)
    }
}
