//! Why a list gives no queue.

use crate::data::state::{Problem, StateError};

pub(super) const MOST_ITEMS: usize = 20_000;
/// Half of what [`Input::read_state`](crate::Input::read_state) reads.
pub(super) const LARGEST_STATE_MB: usize = 32;

/// A list that gives no queue.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// Nothing in the text is a task.
    #[error("found no tasks; write one `- [ ] task` or `1. task` a line, or a JSON array of objects with a `title`")]
    NoTasks,
    /// It has this many items, which is more than one run takes.
    #[error("has {0} items, and a run takes at most {MOST_ITEMS}; split it, or leave out what is done")]
    TooMany(usize),
    /// The state that it makes would leave its run no room to grow.
    #[error("makes a STATE.json of over {LARGEST_STATE_MB} MB, the most that a run starts with; split it")]
    TooLarge,
    /// One entry cannot be read.
    #[error("{0}; correct it and try again")]
    Invalid(Problem),
    /// The text is a STATE.json that cannot be used.
    #[error(transparent)]
    State(#[from] StateError),
}
