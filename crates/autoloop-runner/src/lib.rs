//! Everything in autoloop that starts a process: agents, the gate, and their supervision.
//!
//! [`engine`] makes an engine for a repository. Its parts can be had singly: a [`Workplace`] is the
//! [`Agent`](autoloop_core::ports::Agent) and the [`Commands`](autoloop_core::ports::Commands) of
//! an engine, and [`SystemClock`] is its clock.
//!
//! ```
//! use autoloop_core::Engine;
//! use autoloop_core::memory::World;
//! use autoloop_core::ports::Site;
//! use autoloop_core::state::{GateHealth, Posture, State};
//! use autoloop_runner::{SystemClock, Workplace};
//!
//! // A real shell in a scratch folder, beside a repository and an agent in memory.
//! let (folder, world) = (tempfile::tempdir()?, World::new());
//! let site = Site::new(folder.path().into(), folder.path().join("logs"), folder.path().display().to_string());
//! let mut engine = Engine::new(world.clone(), world.clone(), Workplace::new(site), SystemClock);
//!
//! let mut work = State::for_task("Add CSV export");
//! work.permission_mode = Some(Posture::UnattendedFullAccess);
//! work.settings.verify = Some("exit 1".into());
//! assert_eq!(engine.baseline(&work, &world.parent())?.health, GateHealth::Red);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![deny(missing_docs)]

// Each group imports only from those above it.
mod host;

mod process;

mod agents;

mod fence;

pub mod forge;
mod lists;
mod narration;
mod notify;
mod readiness;
mod routines;
pub mod scheduler;

mod workplace;

mod checkup;

pub use checkup::{checkup, checkup_with_driver, quick_checkup};
pub use fence::Fence;
pub use host::awake::StayAwake;
pub use host::clock::SystemClock;
pub use lists::{list_from_command, read_list};
pub use narration::Narration;
pub use notify::Notifier;
pub use readiness::{NotReady, check_agent, installed_runner, why_open_by_default};
pub use routines::{Claim, RoutineError, Routines};
pub use workplace::{Workplace, check_login, check_login_for, engine, engine_with};
// For the command line, which pins this crate's exact version. Not part of the API.
#[doc(hidden)]
pub use {
    agents::prompt_histories, host::disk_files::DiskFiles, host::files::write_atomically, workplace::measure_unfenced,
};
