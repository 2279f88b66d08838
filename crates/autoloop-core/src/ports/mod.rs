//! The traits through which the [`Engine`](crate::Engine) reaches the world.
//!
//! They are called from one thread, and they grow only by methods with defaults.

mod clock;
mod error;
mod events;
pub(crate) mod halt;
mod lanes;
mod local;
mod process;
mod repository;
mod site;

pub use clock::Clock;
pub use error::{PortError, PortResult};
pub use events::{Event, Observer};
pub use halt::Stopped;
#[doc(hidden)]
pub use lanes::{Lanes, News, Task};
pub use local::{DamagedJournal, LocalStore};
pub use process::{Agent, AgentJob, CommandJob, Commands, Flow, Monitor};
pub use repository::{Advance, Branch, Push, Record, Repository, Snapshot, Standing, Worktree};
pub use site::{GitView, RUN_MARKER, Site, Sited};

// The data that these traits pass.
pub use crate::data::history::{Commit, CommitId, FileChange, LeftOut, RECORD_TRAILER, TreeId};
pub use crate::data::request::{Addressee, Request, RequestId};
pub use crate::data::session::{AgentEnd, Outage, Role, Session};
pub use crate::data::state::facts::Purpose;
pub use crate::policy::judge::ruling::Verdict;
#[doc(hidden)]
pub use crate::{data::session::UsageWindow, policy::schedule::reserve::Reserve};
