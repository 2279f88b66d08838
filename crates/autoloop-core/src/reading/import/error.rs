//! Why a list gives no queue.

use crate::data::state::{Problem, StateError};

/// A list that gives no queue.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// Nothing in the text is a task.
    #[error("found no tasks; write one `- [ ] task` or `1. task` a line, or a JSON array of objects with a `title`")]
    NoTasks,
    /// One entry cannot be read.
    #[error("{0}; correct it and try again")]
    Invalid(Problem),
    /// The text is a STATE.json that cannot be used.
    #[error(transparent)]
    State(#[from] StateError),
}
