//! Processes that run while the engine does something else.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{AgentJob, CommandJob, PortResult};
use crate::data::session::Session;
use crate::data::state::facts::WholeMeasurement;
use crate::data::state::{Measurement, Slot};
use crate::policy::schedule::machine::Machine;

/// Runs one task at a time in each [`Slot`]. Dropping it ends them all.
pub trait Workers {
    /// Starts a task in an idle slot, whose worktree has been filled for it, and returns at once.
    fn start(&mut self, slot: Slot, task: Task) -> PortResult<()>;

    /// The oldest news, after waiting at most `patience` for some. When a task's end is told, no process of it is left.
    fn news(&mut self, patience: Duration) -> Option<(Slot, News)>;

    /// Has every task that is running end soon. Each end is still told.
    fn stop_all(&mut self);

    /// What the machine has to spare. With the default, gates take turns.
    fn machine(&mut self) -> Machine {
        Machine::new(1, 0)
    }
}

/// One process to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// An agent's session.
    Session(Box<AgentJob>),
    /// A shell command.
    Command(Box<CommandJob>),
}

/// What a slot has to tell.
#[derive(Debug)]
#[non_exhaustive]
pub enum News {
    /// What its task is doing now.
    Action(String),
    /// Its task has ended. An error stops the engine, and the next one recovers.
    Ended(PortResult<Box<TaskEnd>>),
}

/// What a [`Task`] came to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TaskEnd {
    /// The session is over. One that was stopped says so itself.
    Session(Session),
    /// The command ran to its end, or timed out.
    Command(#[serde(with = "WholeMeasurement")] Measurement),
    /// The command was stopped.
    Stopped,
}

impl From<Session> for TaskEnd {
    fn from(session: Session) -> Self {
        Self::Session(session)
    }
}

/// From the result of [`Commands::run`](super::Commands::run).
impl From<Option<Measurement>> for TaskEnd {
    fn from(run: Option<Measurement>) -> Self {
        run.map_or(Self::Stopped, Self::Command)
    }
}
