//! Everything in autoloop that starts a process: agents, the gate, and their supervision.
//!
//! A [`Workplace`] is the [`Agent`](autoloop_core::ports::Agent) and the
//! [`Commands`](autoloop_core::ports::Commands) of an engine, and [`SystemClock`] is its clock.
#![deny(missing_docs)]

mod agents;
mod awake;
mod checkup;
mod clock;
mod commands;
mod fence;
mod notify;
mod process;
mod routines;
pub mod scheduler;
mod services;
mod storage;
mod workplace;

pub use agents::readiness::{NotReady, check_agent, check_login, cost_warnings, installed_runner};
pub use awake::StayAwake;
pub use checkup::{Finding, Level, checkup};
pub use clock::SystemClock;
pub use fence::Fence;
pub use notify::Notifier;
pub use routines::{Claim, RoutineError, Routines};
pub use workplace::{Workplace, engine};
#[doc(hidden)]
pub use {commands::measure_unfenced, storage::write_atomically};
