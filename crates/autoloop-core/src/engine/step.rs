//! What the engine tells its driver.

use jiff::Timestamp;

use crate::data::state::StopReason;

/// What one call of [`Engine::step`](crate::Engine::step) came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// An iteration was spent.
    Iterated,
    /// Something short of an iteration happened; step again.
    Continued,
    /// Nothing can be done for now, unless the user asks for something.
    #[non_exhaustive]
    Waiting {
        /// When to step again. `None` for a run that is paused and has no deadline.
        until: Option<Timestamp>,
    },
    /// The run has ended.
    Ended(StopReason),
    /// The engine has let go of a run that has not ended.
    Suspended,
}
