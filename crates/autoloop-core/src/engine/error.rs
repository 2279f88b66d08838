//! Why the engine cannot go on.

use crate::data::need::Obstacle;
use crate::data::state::{ItemId, Measurement, StateError};
use crate::ports::{PortError, Stopped};

/// Why the engine cannot go on. What was published stands, and a new engine can recover the rest.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// The repository, the agent or the shell failed.
    #[error(transparent)]
    Port(PortError),
    /// The state cannot be used.
    #[error("the run's state cannot be used: {0}")]
    State(#[from] StateError),
    /// The deadline in the settings cannot be read, or is over.
    #[error("the run cannot start: {0}")]
    Until(#[from] crate::data::time::TimeError),
    /// The branch holds no run.
    #[error("the branch holds no run")]
    NoRun,
    /// The branch cannot take a new run.
    #[error("the run cannot start: {0}")]
    CannotStart(String),
    /// The set-up failed before the run began.
    #[error("the set-up `{}` {}. Its output ended:\n{}", .0.command, set_up_failure(.0), .0.output)]
    SetUp(Box<Measurement>),
    /// The gate would judge the user's files and not the agent's.
    #[error(
        "the gate runs {0} from your checkout, so it would never see the agent's work; use paths relative to the project, install in the set-up and not by a link to the checkout, and for an editable install make an environment in the worktree"
    )]
    GateStrays(String),
    /// The gate fails before any work, and the sandbox is or may be the cause.
    #[error("the gate {0}")]
    Sandbox(Obstacle),
    /// A halt came before the run began, or before the commands of a trial had ended.
    #[error("it was stopped before anything was changed")]
    Halted,
    /// A service did not become ready before the baseline.
    #[error("{0}")]
    Service(String),
    /// An item's number cannot be taken before any work, or is too noisy.
    #[error("the number of item {0} cannot be used: {1}; give a command that ends on one steady number")]
    Number(ItemId, String),
    /// The agent that was asked for a plan gave none.
    #[error("the agent gave no plan: {0}")]
    NoPlan(String),
}

fn set_up_failure(run: &Measurement) -> String {
    match &run.obstacle {
        Some(obstacle) => obstacle.to_string(),
        None => run.result(),
    }
}

pub(super) type Result<T> = std::result::Result<T, EngineError>;

/// The result of work that needs jobs. Such work is called again from its start whenever one of those has ended.
pub(super) type Later<T> = std::result::Result<T, NotYet>;

#[derive(Debug)]
pub(super) enum NotYet {
    /// It waits for a job, or for its turn to ask for one.
    Pending,
    Failed(EngineError),
}

impl From<EngineError> for NotYet {
    fn from(error: EngineError) -> Self {
        Self::Failed(error)
    }
}

/// `None` while the work is pending.
pub(super) fn so_far<T>(work: Later<T>) -> Result<Option<T>> {
    match work {
        Ok(result) => Ok(Some(result)),
        Err(NotYet::Pending) => Ok(None),
        Err(NotYet::Failed(error)) => Err(error),
    }
}

impl From<PortError> for EngineError {
    fn from(error: PortError) -> Self {
        if error.downcast_ref::<Stopped>().is_some() { Self::Halted } else { Self::Port(error) }
    }
}
