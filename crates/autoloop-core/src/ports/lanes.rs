//! Processes that run in lanes while the engine does something else. Not yet part of the API.

use std::time::Duration;

use super::{AgentJob, CommandJob, PortResult};
use crate::data::session::Session;
use crate::data::state::facts::Purpose;
use crate::data::state::{Lane, Measurement};

/// Runs one task at a time in each lane. Dropping it ends them all.
pub trait Lanes {
    /// Starts a task in an idle lane's worktree, and returns at once.
    fn start(&mut self, lane: Lane, task: Task) -> PortResult<()>;

    /// The oldest news, after waiting at most `patience` for some. When a task's end is told, no process of it is left.
    fn news(&mut self, patience: Duration) -> Option<(Lane, News)>;

    /// Has every task that is running end soon. Each end is still told.
    fn stop_all(&mut self);

    /// As [`Commands::failure_log`](super::Commands::failure_log).
    fn failure_log(&mut self, _iteration: u32, _purpose: Purpose) -> Option<String> {
        None
    }
}

/// What a lane can be given to do.
#[derive(Debug)]
pub enum Task {
    /// The set-up.
    SetUp(Box<CommandJob>),
    /// An agent's session.
    Session(Box<AgentJob>),
}

/// What a lane has to tell.
#[derive(Debug)]
pub enum News {
    /// What its agent is doing.
    Action(String),
    /// Its set-up has ended. `None` means that it was stopped.
    SetUp(PortResult<Option<Box<Measurement>>>),
    /// Its session has ended.
    Session(PortResult<Box<Session>>),
}
