//! Fits new work to the checkout: its base, its gate and its branch.

use autoloop_core::launch::Placement;
use autoloop_core::ports::CommitId;
use autoloop_core::state::State;
use autoloop_core::{project, text};

use crate::error::Result;
use crate::{Checkout, GitError};

impl Checkout {
    /// Names the branch and guesses the gate, where `state` lacks them. Gives the commit to start from, and warnings.
    pub(super) fn place(&self, state: &mut State, how: &Placement) -> Result<(CommitId, Vec<String>)> {
        let head = match &how.from {
            Some(branch) => self.tip_of(branch)?.ok_or_else(|| GitError::NoBranch(branch.clone()))?,
            None => self.head()?,
        };
        let mut warnings = Vec::new();
        if state.settings.verify.is_none() {
            let guess = project::guess(|path| self.read_file(&head.commit, path));
            warnings
                .extend(guess.verify.is_none().then(|| "no gate could be guessed from the project's files".to_owned()));
            state.settings = std::mem::take(&mut state.settings).or(guess);
        }
        if state.branch.is_empty() {
            let of_work = state.goal.as_ref().or(state.queue.first().map(|item| &item.title));
            state.branch = self.new_branch_name(how.topic.as_ref().or(of_work).map_or("autopilot", String::as_str));
        }
        self.check_branch_name(&state.branch)?;
        if state.branch == head.branch {
            return Err(GitError::BranchName { name: head.branch, why: "the run starts from it".to_owned() });
        }
        (state.parent_branch, state.parent_sha) = (Some(head.branch), None);
        if how.from.is_none() {
            warnings.extend(self.unseen_changes(how)?);
        }
        Ok((head.commit, warnings))
    }

    /// A name for a run's branch that has never been used: today's date and the topic.
    pub fn new_branch_name(&self, topic: &str) -> String {
        autoloop_core::branch_name(jiff::ZonedDateTime::now().date(), topic, |name| self.is_name_taken(name))
    }

    fn unseen_changes(&self, how: &Placement) -> Result<Vec<String>> {
        let mut changes = self.local_changes()?;
        if !changes.tracked.is_empty() && !how.allow_dirty {
            return Err(GitError::Dirty(changes.tracked));
        }
        changes.untracked.retain(|path| {
            !how.expected.contains(path) && !path.starts_with(".claude/") && !path.starts_with(".agents/")
        });
        let unseen = [("your uncommitted changes to", changes.tracked), ("these untracked files:", changes.untracked)];
        let unseen = unseen.into_iter().filter(|(_, paths)| !paths.is_empty());
        Ok(unseen.map(|(what, paths)| format!("the run will not see {what} {}", text::some_of(&paths, 10))).collect())
    }
}
