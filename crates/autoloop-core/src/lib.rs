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
pub use data::agent_report::{AgentReport, Candidate, NewItem, Outcome, ReportedFinding};
#[cfg(feature = "engine")]
pub use data::alert;
#[cfg(feature = "engine")]
pub use data::grants::Grants;
pub use data::input::{Input, InputError};
pub use data::need::{Need, Obstacle};
#[cfg(feature = "engine")]
pub use data::phase::Phase;
#[cfg(feature = "engine")]
pub use data::state::shown::Show;
pub use data::{state, time};
#[cfg(feature = "engine")]
pub use engine::{Engine, EngineError, InFlight, Presence, Progress, Step};
#[cfg(feature = "engine")]
pub use policy::launch::error::LaunchError;
#[cfg(feature = "engine")]
pub use policy::routine;
#[cfg(feature = "engine")]
pub use policy::settle::steer::{Shift, SteerError};
#[cfg(feature = "engine")]
pub use ports::halt::{Halt, HaltHandle, WeakHaltHandle};
#[cfg(feature = "engine")]
pub use prose::{checkup, report};
#[cfg(feature = "engine")]
pub use reading::{guard, import, tests as counts};
#[cfg(feature = "engine")]
pub use {
    data::{notebook, paths, text},
    policy::{launch, tryout},
    reading::project,
};
// Plumbing for the sibling crates, which pin this one's exact version. It is not part of the API.
#[cfg(feature = "engine")]
#[doc(hidden)]
pub use {
    policy::fence,
    policy::launch::branch::branch_name,
    policy::launch::first_commit,
    reading::{instructions, limit, shell},
};

/// The published JSON Schemas, generated from the types.
pub mod schema {
    pub use crate::data::state::file::schema as state;
    #[cfg(feature = "engine")]
    pub use crate::prose::schema::{agent_report, routines, structured_output};
}

/// Taking a run's work: what is on offer, what became of it, and its pull requests.
#[cfg(feature = "engine")]
pub mod morning {
    pub use crate::data::choices::{Choices, LineComment};
    pub use crate::data::fates::{Fates, Sent, Way};
    pub use crate::data::forge::{Comment, FailedCheck, Feedback, Hosted, Located, PullRequest, Thread};
    pub use crate::policy::morning::follow_up::{Conflict, Rework};
    pub use crate::policy::morning::offer::{Offer, to_review};
    pub use crate::policy::morning::stance::Stance;
    pub use crate::prose::prompt::comments::{sending_back, without_opening};
    // Plumbing for the sibling crates.
    #[doc(hidden)]
    pub use crate::{
        data::fates::Handover,
        data::forge::in_address,
        policy::launch::branch::branch_of_item,
        policy::morning::branches::{Footing, Standing},
        policy::morning::follow_up::{redo, rework},
        policy::morning::offer::rejection,
        policy::morning::route::{End, ORIGIN, Remote, Route, UPSTREAM, route},
        policy::morning::side_by_side::{Versions, merge},
        prose::picked::{ACCEPTED_TRAILER, edited_message, iteration_of, picked_message},
        prose::pull_request::{Description, Proposal, template},
        prose::released_log::ReleasedLog,
    };
}

/// Items that are kept as cases, and the results of playing them.
#[cfg(feature = "engine")]
pub mod eval {
    pub use crate::data::eval::{Case, HiddenTests, Play, Round};
    pub use crate::policy::eval::book::{Book, Unfinished};
    pub use crate::prose::eval::Scoreboard;
    // Plumbing for the sibling crates.
    #[doc(hidden)]
    pub use crate::policy::eval::{
        case::{health_with_tests, hidden_tests, work_of},
        play::{BRANCH, Budget, Interruption, Setup, hidden_failure, interruption, result},
    };
}
