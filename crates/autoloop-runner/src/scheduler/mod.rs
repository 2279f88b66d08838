//! Keeping a run going without a terminal.
//!
//! A [`Driver`] keeps one [`Job`] alive. The job is a [`Watchdog`], which keeps an engine alive.
//! So the drivers differ only in what they survive.

mod cron;
mod detached;
mod driver;
mod fleet;
mod job;
mod launchd;
mod quote;
mod systemd;
mod task_scheduler;
mod tools;
mod watchdog;

pub use driver::{Driver, SchedulerError};
pub use fleet::Fleet;
pub use job::{Job, carried_environment, variables_left_behind};
pub use watchdog::{Parting, Watchdog};

pub use crate::process::spawn_detached;
