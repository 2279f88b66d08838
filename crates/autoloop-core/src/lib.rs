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
//!
//! Without the default feature `engine`, this crate is only the [`state`], its [`schema`] and [`state::validate`].
#![deny(missing_docs)]
#![cfg_attr(not(feature = "engine"), allow(dead_code, unused_imports, unreachable_pub, unnameable_types))]

// The layers, each of which imports only from those before it.
mod data;

#[cfg(feature = "engine")]
mod reading;

#[cfg(feature = "engine")]
mod policy;

#[cfg(feature = "engine")]
mod prose;

#[cfg(feature = "engine")]
pub mod ports;

#[cfg(feature = "engine")]
mod engine;

#[cfg(feature = "engine")]
pub mod memory;

#[cfg(feature = "engine")]
pub use data::agent_report::{AgentReport, Candidate, NewItem, Outcome};
#[cfg(feature = "engine")]
pub use data::alert;
#[cfg(feature = "engine")]
pub use data::grants::Grants;
pub use data::input::{Input, InputError};
pub use data::need::{Need, Obstacle};
#[cfg(feature = "engine")]
pub use data::phase::Phase;
pub use data::{state, time};
#[cfg(feature = "engine")]
pub use engine::{Engine, EngineError, InFlight, Presence, Progress, Step};
#[cfg(feature = "engine")]
pub use policy::launch::error::LaunchError;
#[cfg(feature = "engine")]
pub use policy::routine;
#[cfg(feature = "engine")]
pub use policy::settle::steer::SteerError;
#[cfg(feature = "engine")]
pub use ports::halt::{Halt, HaltHandle, WeakHaltHandle};
#[cfg(feature = "engine")]
pub use prose::{checkup, report};
#[cfg(feature = "engine")]
pub use reading::{guard, import, tests as counts};
// For the sibling crates, which pin this one's exact version. Not part of the API.
#[cfg(feature = "engine")]
#[doc(hidden)]
pub use {
    data::{notebook, paths, text},
    policy::launch::branch::branch_name,
    policy::{fence, launch, tryout},
    reading::{instructions, limit, project},
};

/// The published JSON Schemas, generated from the types.
pub mod schema {
    pub use crate::data::state::file::schema as state;
    #[cfg(feature = "engine")]
    pub use crate::prose::schema::{agent_report, routines, structured_output};
}

/// What `accept`, `reject` and `pr` share. Not part of the API.
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod morning {
    pub use crate::data::fates::{Fates, Handover, Sent, Way};
    pub use crate::data::forge::{Comment, FailedCheck, Feedback, Hosted, PullRequest, Thread, in_address};
    pub use crate::policy::launch::branch::branch_of_item;
    pub use crate::policy::morning::branches::{Footing, Standing};
    pub use crate::policy::morning::follow_up::{Conflict, Rework, redo, rework};
    pub use crate::policy::morning::offer::{Offer, rejection, to_review};
    pub use crate::policy::morning::side_by_side::{Versions, merge};
    pub use crate::prose::picked::{ACCEPTED_TRAILER, iteration_of, picked_message};
    pub use crate::prose::pull_request::{Description, Proposal, template};
    pub use crate::prose::released_log::ReleasedLog;
}

/// Cases, and playing them. Not part of the API.
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod eval {
    pub use crate::data::eval::{Case, HiddenTests, Play, Round};
    pub use crate::policy::eval::book::{Book, Unfinished};
    pub use crate::policy::eval::case::{health_with_tests, hidden_tests, work_of};
    pub use crate::policy::eval::play::{BRANCH, Budget, Interruption, Setup, hidden_failure, interruption, result};
    pub use crate::prose::eval::Scoreboard;
}
