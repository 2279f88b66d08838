//! The traits through which the [`Engine`](crate::Engine) reaches the world.
//!
//! They are called from one thread, and they grow only by methods with defaults.

mod events;
pub(crate) mod halt;
mod ids;
mod local;
mod process;
mod repository;
mod site;

use std::error::Error;
use std::fmt;
use std::time::Duration;

pub use events::{Event, Observer, Verdict};
pub use halt::Stopped;
pub(crate) use halt::{Halt, HaltHandle};
pub use ids::{CommitId, TreeId};
use jiff::ZonedDateTime;
pub use local::{Addressee, DamagedJournal, LocalStore, Request, RequestId};
pub use process::{Agent, AgentEnd, AgentJob, CommandJob, Commands, Flow, Monitor, Outage, Purpose, Role, Session};
pub use repository::{
    Advance, Branch, Commit, FileChange, LeftOut, Push, RECORD_TRAILER, Record, Repository, Snapshot, Standing,
    Worktree,
};
pub use site::{Site, Sited};

/// The environment variable that marks every process of a run, so that a later engine can end them.
pub const RUN_MARKER: &str = "AUTOLOOP_RUN";

/// The wall clock, in the user's zone.
pub trait Clock {
    /// The time now.
    fn now(&self) -> ZonedDateTime;

    /// The same instant with no zone, which may be cheaper to find.
    fn timestamp(&self) -> jiff::Timestamp {
        self.now().timestamp()
    }

    /// Sleeps briefly. The engine builds long waits from short sleeps, checking [`Clock::now`].
    fn sleep(&mut self, duration: Duration);
}

/// A failure behind one of the traits. The engine stops, and the next one recovers.
#[derive(Debug)]
pub struct PortError(Box<dyn Error + Send + Sync>);

impl PortError {
    /// Wraps an error or a message.
    pub fn new(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(error.into())
    }

    /// The error inside, if it is an `E`.
    pub fn downcast_ref<E: Error + 'static>(&self) -> Option<&E> {
        self.0.downcast_ref()
    }
}

impl fmt::Display for PortError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Error for PortError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source()
    }
}

/// The result of a call through one of the traits.
pub type PortResult<T> = Result<T, PortError>;
