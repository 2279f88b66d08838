//! A job and its outcome. Both are plain data.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::data::history::{Commit, TreeId};
use crate::data::session::Session;
use crate::data::state::facts::WholeMeasurement;
use crate::data::state::{ItemId, Measurement, Slot};
use crate::policy::judge::known_failures::KnownFailures;
use crate::ports::{CommandJob, Snapshot, Task};

/// One process to run on one tree, with all that a slot may have to do first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::engine) struct Job {
    /// The commit that HEAD is at, whichever tree the files are.
    pub(in crate::engine) head: Commit,
    pub(in crate::engine) tree: TreeId,
    /// The tree whose dependencies it needs. That of a mutant, say, is the tree that the mutant was made from.
    pub(in crate::engine) basis: TreeId,
    /// This runs on the basis first, in a slot that has other dependencies.
    pub(in crate::engine) set_up: Option<CommandJob>,
    /// The set-up came with one of the run's changes, so a tree from before that may have nothing to set up.
    pub(in crate::engine) is_set_up_new: bool,
    /// This runs on the basis first, in a slot whose last gate was on other files. A check may use what the gate builds.
    pub(in crate::engine) build: Option<CommandJob>,
    /// With none, the job only makes its slot ready.
    pub(in crate::engine) task: Option<Task>,
    pub(in crate::engine) place: Place,
    pub(in crate::engine) rebuild: Rebuild,
    pub(in crate::engine) known_failures: KnownFailures,
}

/// Where a job may run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::engine) enum Place {
    /// In any slot that is no lane.
    Any,
    In(Slot),
    /// In this slot, while nothing runs outside the lanes.
    AloneIn(Slot),
    /// In this slot, while nothing else runs at all. No agent starts while it waits.
    QuietIn(Slot),
}

/// When a job's worktree is built anew, with no ignored file left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::engine) enum Rebuild {
    Never,
    /// A set-up adds what is missing, and may leave what is no longer wanted.
    ForOtherDependencies,
    /// Unless its last gate was on the job's basis.
    ForOtherFiles,
    Always,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::engine) enum Outcome {
    /// The job had no task, and its slot is ready.
    Ready,
    /// The session's files are still in its slot.
    Session {
        session: Session,
        took: Duration,
        slot: Slot,
    },
    Command(Ran),
    SetUpFailed(#[serde(with = "WholeMeasurement")] Measurement),
    /// The engine was told to stop at once.
    Stopped,
}

/// A command that has run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::engine) struct Ran {
    #[serde(with = "WholeMeasurement")]
    pub(in crate::engine) run: Measurement,
    /// The tracked files as it left them.
    pub(in crate::engine) left: Snapshot,
    /// It had no other command or reviewer beside it, and no other copy could do better.
    pub(in crate::engine) was_alone: bool,
    /// How long the set-up and the build took that came before it.
    pub(in crate::engine) preparing: Duration,
}

impl Job {
    pub(in crate::engine) fn command(&self) -> Option<&CommandJob> {
        match &self.task {
            Some(Task::Command(command)) => Some(command),
            _ => None,
        }
    }

    /// Whether its task runs although its set-up has failed.
    pub(super) fn may_lack_set_up(&self) -> bool {
        self.is_set_up_new && self.set_up.as_ref().is_some_and(|set_up| set_up.is_without_change)
    }

    pub(in crate::engine) fn is_session(&self) -> bool {
        matches!(self.task, Some(Task::Session(_)))
    }

    pub(in crate::engine) fn is_throwaway(&self) -> bool {
        self.command().is_some_and(|command| command.is_throwaway)
    }

    /// The item and the iteration that it runs for.
    pub(in crate::engine) fn about(&self) -> Option<(&ItemId, u32)> {
        match &self.task {
            Some(task) => about(task),
            None => self.set_up.as_ref().and_then(|set_up| Some((set_up.item.as_ref()?, set_up.iteration))),
        }
    }
}

pub(super) fn about(task: &Task) -> Option<(&ItemId, u32)> {
    match task {
        Task::Session(session) => Some((&session.item, session.iteration)),
        Task::Command(command) => Some((command.item.as_ref()?, command.iteration)),
    }
}
