//! Everything in autoloop that starts a process: agents, the gate, and their supervision.
//!
//! A [`Workplace`] is the [`Agent`](autoloop_core::ports::Agent) and the
//! [`Commands`](autoloop_core::ports::Commands) of an engine, and [`SystemClock`] is its clock.
#![deny(missing_docs)]

mod agents;
mod awake;
mod clock;
mod commands;
mod fence;
mod process;
pub mod scheduler;
mod workplace;

pub use agents::readiness::{NotReady, check_agent, check_login, cost_warnings, installed_runner};
pub use awake::StayAwake;
pub use clock::SystemClock;
pub use fence::Fence;
pub use workplace::{Workplace, engine};
