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
    #[error("--until {0}")]
    Until(#[from] TimeError),
    // The rest arise only on the command line.
    #[doc(hidden)]
    #[error(transparent)]
    Steer(#[from] SteerError),
    #[doc(hidden)]
    #[error("there is no run in this repository")]
    NoRun,
    #[doc(hidden)]
    #[error("the last run, {0}, has nothing left to work on; see `autoloop report`, or give a task or --queue FILE")]
    NothingLeft(String),
    #[doc(hidden)]
    #[error("several runs have not ended: {}; pick one with --run BRANCH", text::some_of(.0, 10))]
    Several(Vec<String>),
    #[doc(hidden)]
    #[error("the prepared run exists on a remote; carry it on with `autoloop run --run {0}`")]
    OnRemote(String),
    /// The run has ended, and would end again at once.
    #[doc(hidden)]
    #[error("{why}")]
    Spent { why: String, is_complete: bool },
}

impl LaunchError {
    #[doc(hidden)]
    pub fn file(path: impl ToString, problem: impl ToString) -> Self {
        Self::File { path: path.to_string(), problem: problem.to_string() }
    }
}

pub(super) type Result<T> = std::result::Result<T, LaunchError>;
