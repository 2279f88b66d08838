//! The traits through which the [`Engine`](crate::Engine) reaches the world.
//!
//! They are called from one thread, and they grow only by methods with defaults.

mod clock;
mod error;
mod events;
mod forge;
pub(crate) mod halt;
mod local;
mod measure;
mod process;
mod repository;
mod site;
mod workers;

pub use clock::Clock;
pub use error::{PortError, PortResult};
pub use events::Observer;
pub use forge::{Branches, Forge, ForgeError};
pub use halt::Stopped;
pub use local::{DamagedJournal, LocalStore};
pub use measure::{Conclusion, Measure, Version};
pub use process::{Agent, AgentJob, CommandJob, Commands, Flow, Monitor};
pub use repository::{Advance, Branch, Dependencies, Push, Record, Repository, Snapshot, Standing, Worktree};
pub use site::{GitView, RUN_MARKER, Site, Sited};
pub use workers::{News, Task, TaskEnd, Workers};

// The data that these traits pass.
pub use crate::data::event::{Event, Setback, StoredEvent, Verdict};
pub use crate::data::history::{Commit, CommitId, FileChange, LeftOut, RECORD_TRAILER, TreeId};
pub use crate::data::request::{Addressee, Request, RequestId};
pub use crate::data::session::{AgentEnd, Outage, Role, Session, UsageWindow};
pub use crate::data::state::Slot;
pub use crate::data::state::facts::Purpose;
pub use crate::data::state::facts::Usage;
pub use crate::data::state::shown::{Picture, Pictures};
pub use crate::policy::schedule::machine::Machine;
pub use crate::policy::schedule::reserve::Reserve;
