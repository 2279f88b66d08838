//! Fits new work to the checkout: its base, its gate and its branch.

use autoloop_core::ports::CommitId;
use autoloop_core::state::State;
use autoloop_core::{Grants, project, text};

use crate::error::Result;
use crate::{Checkout, GitError, RunRepository};

/// What [`Checkout::prepare`] may be told beyond the work.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Preparation {
    /// The end of the branch's name. By default it comes from the work.
    pub topic: Option<String>,
    /// The branch to start from. By default it is the one checked out.
    pub from: Option<String>,
    /// Whether to go on although tracked files have uncommitted changes, which the run will not see.
    pub allow_dirty: bool,
    /// Untracked files that are not worth a warning, such as the list of tasks.
    pub expected: Vec<String>,
}

/// Work that is ready for [`Engine::start`](autoloop_core::Engine::start).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prepared {
    /// The work, with its branch, gate and set-up filled in.
    pub state: State,
    /// The commit to start from.
    pub parent: CommitId,
    /// What the user should know first.
    pub warnings: Vec<String>,
}

impl Checkout {
    /// Names the run's branch if `state` does not, and guesses gate and set-up if it has no gate. Changes nothing.
    pub fn prepare(&self, mut state: State, how: &Preparation) -> Result<Prepared> {
        let head = match &how.from {
            Some(branch) => self.tip_of(branch)?.ok_or_else(|| GitError::NoBranch(branch.clone()))?,
            None => self.head()?,
        };
        let mut warnings = Vec::new();
        if state.settings.verify.is_none() {
            let guess = project::guess(|path| self.read_file(&head.commit, path));
            warnings
                .extend(guess.verify.is_none().then(|| "no gate could be guessed from the project's files".to_owned()));
            state.settings = state.settings.or(guess);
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
        Ok(Prepared { state, parent: head.commit, warnings })
    }

    /// A name for a run's branch that has never been used: today's date and the topic.
    pub fn new_branch_name(&self, topic: &str) -> String {
        let first_line = topic.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        autoloop_core::branch_name(jiff::ZonedDateTime::now().date(), first_line, |name| self.is_name_taken(name))
    }

    /// A repository for an engine that begins no run, as for a baseline or a draft. It leaves nothing behind.
    pub fn scratch(&self, grants: &Grants) -> Result<RunRepository> {
        let (branch, mut grants) = (format!("autonomous/scratch-{}", std::process::id()), grants.clone());
        grants.remote = None;
        self.lock(&branch, &grants)?.ok_or(GitError::Busy(branch))
    }

    fn unseen_changes(&self, how: &Preparation) -> Result<Vec<String>> {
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
