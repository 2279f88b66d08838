//! The state, the rules and the engine of autoloop, with no I/O of its own.
//!
//! An [`Engine`] works through the queue in a [`State`](state::State) by calling the traits in [`ports`].
//! `autoloop-git` and `autoloop-runner` implement them for real; [`memory`] does so for tests.
//!
//! ```
//! use autoloop_core::memory::{Turn, World};
//! use autoloop_core::state::{Evidence, State};
//!
//! let world = World::new();
//! world.agent(|_job| Turn::done("Add the exporter").write("export.rs", "fn export() {}"));
//! world.commands(|_command, files| !files.contains_key("broken.rs"));
//!
//! let mut state = State::for_task("Add CSV export");
//! state.settings.verify = Some("cargo test".into());
//!
//! let mut engine = world.engine();
//! engine.start(state, &world.parent())?;
//! engine.run()?;
//! assert_eq!(engine.state()?.queue[0].evidence, Some(Evidence::Gated));
//! # Ok::<(), autoloop_core::EngineError>(())
//! ```
#![deny(missing_docs)]

mod agent_report;
pub mod alert;
pub mod checkup;
pub mod counts;
mod engine;
mod grants;
pub mod guard;
pub mod import;
mod input;
pub mod memory;
mod policy;
pub mod ports;
mod prose;
pub mod report;
pub mod routine;
pub mod schema;
pub mod state;
pub mod time;

// For the sibling crates, which pin this one's exact version. Not part of the API.
#[doc(hidden)]
pub mod fence;
#[doc(hidden)]
pub mod limit;
#[doc(hidden)]
pub mod paths;
#[doc(hidden)]
pub mod project;
#[doc(hidden)]
pub mod text;

pub use agent_report::{AgentReport, Candidate, NewItem, Outcome};
pub use engine::{Engine, EngineError, Phase, Presence, Step};
pub use grants::Grants;
pub use input::{Input, InputError};
#[doc(hidden)]
pub use policy::branch::branch_name;
pub use policy::steer::SteerError;
pub use ports::halt::{Halt, HaltHandle};
