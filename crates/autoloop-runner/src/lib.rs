//! Everything in autoloop that starts a process: agents, the gate, and their supervision.
//!
//! A [`Workplace`] is the [`Agent`](autoloop_core::ports::Agent) and the
//! [`Commands`](autoloop_core::ports::Commands) of an engine, and [`SystemClock`] is its clock.
#![deny(missing_docs)]

mod agents;
mod awake;
mod clock;
mod commands;
mod checkup;
mod notify;
mod routines;
mod services;
mod storage;
mod fence;
mod process;
pub mod scheduler;
mod workplace;

pub use agents::readiness::{NotReady, check_agent, check_login, cost_warnings, installed_runner};
pub use awake::StayAwake;
pub use clock::SystemClock;
pub use fence::Fence;
pub use checkup::{Finding, Level, checkup};
pub use notify::Notifier;
pub use routines::{Claim, RoutineError, Routines};
#[doc(hidden)]
pub use {commands::measure_unfenced, storage::write_atomically};
pub use workplace::{Workplace, engine};
