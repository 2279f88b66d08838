//! Fits new work to the checkout: its base, its gate and its branch.

use autoloop_core::launch::{Guessed, Placement};
use autoloop_core::ports::CommitId;
use autoloop_core::project::{self, Files, Survey};
use autoloop_core::state::State;
use autoloop_core::text;

use crate::error::Result;
use crate::store::objects::object_id;
use crate::store::partial;
use crate::{Checkout, GitError};

/// What placing a run found out.
pub(super) struct Placed {
    pub(super) parent: CommitId,
    pub(super) warnings: Vec<String>,
    pub(super) guessed: Guessed,
    /// The commit has just come from a remote, and the user has not seen it.
    pub(super) is_fetched: bool,
}

impl Checkout {
    /// Names the branch and guesses the gate, where `state` lacks them.
    pub(super) fn place(&self, state: &mut State, how: &Placement) -> Result<Placed> {
        let (mut warnings, mut guessed) = (Vec::new(), Guessed::Nothing);
        let named = how.from.as_ref().map_or_else(|| self.head(), |name| self.base_named(name))?;
        let head = if how.fetches_first { self.newest(named.clone(), &mut warnings)? } else { named.clone() };
        warnings.extend(self.lag(&head, "--from")?);
        partial::complete(&self.db.repo, &[object_id(head.commit.as_str())?])?;
        let (files, settings) = (self.files_of(&head.commit)?, &mut state.settings);
        let start = Some(self.start_folder.clone()).filter(|start| !start.is_empty() && !files.list(start).is_empty());
        settings.start_folder = settings.start_folder.take().or(start);
        if settings.verify.is_none() {
            let (guess, unreadable) = project::guess(&files, settings.start_folder.as_deref().unwrap_or_default());
            warnings.extend(unreadable);
            match (&guess.verify, &guess.setup, &settings.setup) {
                (None, ..) => warnings.push("no gate could be guessed from the project's files".to_owned()),
                (_, Some(_), None) => guessed = Guessed::GateAndSetUp,
                _ => guessed = Guessed::Gate,
            }
            *settings = std::mem::take(settings).or(guess);
        }
        if state.branch.is_empty() {
            let of_work = state.goal.as_ref().or(state.queue.first().map(|item| &item.title));
            let topic = how.topic.as_ref().or(of_work).map_or("autopilot", String::as_str);
            state.branch = self.new_branch_name(&self.secrets(state)?.redact(topic));
        }
        self.check_branch_name(&state.branch)?;
        if state.branch == head.branch {
            return Err(GitError::BranchName { name: head.branch, why: "the run starts from it".to_owned() });
        }
        (state.parent_branch, state.parent_sha) = (Some(head.branch), None);
        if how.from.is_none() {
            warnings.extend(self.unseen_changes(how)?);
        }
        Ok(Placed { is_fetched: head.commit != named.commit, parent: head.commit.clone(), warnings, guessed })
    }

    /// What the project's files in a commit say of how it is judged, seen from the folder that the user stands in.
    pub fn survey(&self, commit: &CommitId) -> Result<Survey> {
        Ok(project::survey(&self.files_of(commit)?, &self.start_folder))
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
