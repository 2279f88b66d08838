//! Why a run cannot be launched as it was asked for.

use crate::data::text;
use crate::data::time::TimeError;
use crate::policy::settle::steer::SteerError;

/// Work, options or a config that give no run to drive.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// The options are wrong, or do not fit the work. The text says which, and the remedy.
    #[error("{0}")]
    Usage(String),
    /// A file cannot be used.
    #[error("{path}: {problem}")]
    #[non_exhaustive]
    File {
        /// The file.
        path: String,
        /// What is wrong with it, and the remedy.
        problem: String,
    },
    /// The deadline cannot be read, or is over.
    #[error("the deadline {0}")]
    Until(#[from] TimeError),
    /// The work that was to be added does not fit the run.
    #[error(transparent)]
    Steer(#[from] SteerError),
    /// No work was given, and there is no run to carry on.
    #[error("there is no run in this repository")]
    NoRun,
    /// No work was given, and the run on this branch is finished.
    #[error("the last run, {0}, has nothing left to work on")]
    NothingLeft(String),
    /// Any of these runs could be meant.
    #[error("several runs have not ended: {}", text::some_of(.0, 10))]
    Several(Vec<String>),
    /// The prepared run has begun elsewhere, on this branch.
    #[error("the prepared run exists on a remote, as {0}")]
    OnRemote(String),
    /// The run has ended, and would end again at once.
    #[error("{why}")]
    Spent {
        /// The limit that it has reached, and the remedy.
        why: String,
        /// Whether all of its items are done.
        is_complete: bool,
    },
}

impl LaunchError {
    /// The error for a file that cannot be used.
    pub fn file(path: impl ToString, problem: impl ToString) -> Self {
        Self::File { path: path.to_string(), problem: problem.to_string() }
    }
}

pub(super) type Result<T> = std::result::Result<T, LaunchError>;
