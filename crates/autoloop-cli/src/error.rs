//! Errors and exit codes.

use std::process::ExitCode;

use autoloop_core::{EngineError, LaunchError};
use autoloop_git::GitError;
use autoloop_runner::NotReady;
use autoloop_runner::scheduler::{Parting, SchedulerError};

use crate::hints;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exit {
    Done,
    Error,
    Usage,
    WorkLeft,
    /// Only between an engine and its watchdog.
    Parting(Parting),
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Done => 0,
            Exit::Error => 1,
            Exit::Usage => 2,
            Exit::WorkLeft => 3,
            Exit::Parting(parting) => parting as u8,
        })
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{}", hints::git(.0))]
    Git(GitError),
    #[error("{}", hints::launch(.0))]
    Launch(#[from] LaunchError),
    #[error("{}", hints::engine(.0))]
    Engine(#[from] EngineError),
    #[error("{}", .0.with_option())]
    Agent(#[from] NotReady),
    #[error(transparent)]
    Scheduler(#[from] SchedulerError),
    #[error(transparent)]
    Forge(#[from] autoloop_core::ports::ForgeError),
    #[error("{}", hints::steer(.0))]
    Steer(#[from] autoloop_core::SteerError),
    #[error(transparent)]
    Board(#[from] autoloop_board::BoardError),
    #[error(transparent)]
    Routine(#[from] autoloop_runner::RoutineError),
    #[error("the question could not be asked ({0}); nothing was changed")]
    Question(#[from] dialoguer::Error),
    /// No work was given, and there is none to carry on.
    #[error("{0}")]
    NoWork(String),
    #[error("--queue-command lists nothing that is left to do")]
    EmptyQueue,
    /// The arguments make no sense together.
    #[error("{0}")]
    Usage(String),
    /// The cause and the remedy.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    pub(crate) fn file(path: impl ToString, problem: impl ToString) -> Self {
        LaunchError::file(path, problem).into()
    }

    /// Whether there is no work to begin, and none to carry on.
    pub(crate) fn is_lack_of_work(&self) -> bool {
        matches!(
            self,
            Self::NoWork(_)
                | Self::EmptyQueue
                | Self::Launch(LaunchError::NoRun | LaunchError::NothingLeft(_) | LaunchError::Spent { .. })
        )
    }

    pub(crate) fn exit(&self) -> Exit {
        match self {
            Self::Usage(_) | Self::Launch(LaunchError::Usage(_) | LaunchError::Until(_)) => Exit::Usage,
            Self::Engine(EngineError::Halted) | Self::Launch(LaunchError::Spent { is_complete: false, .. }) => {
                Exit::WorkLeft
            }
            Self::EmptyQueue | Self::Launch(LaunchError::Spent { is_complete: true, .. }) => Exit::Done,
            _ => Exit::Error,
        }
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        match error {
            GitError::Launch(error) => Self::Launch(error),
            GitError::Forge(error) => Self::Forge(error),
            error => Self::Git(error),
        }
    }
}

pub(crate) type Result<T = Exit> = std::result::Result<T, Error>;
