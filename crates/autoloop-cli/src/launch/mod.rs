//! From arguments to an engine that is ready to step, with a person to tell and to ask.

mod baseline;
mod consent;
mod driver;
mod engines;
mod first_commit;
mod flags;
mod opening;
mod queue_command;
pub(crate) mod sandbox;
mod steps;

pub(crate) use consent::agree_to_commands;
pub(crate) use driver::{begin, drivers, under_driver};
pub(crate) use engines::{attended, rehearsal_engine, scratch_engine};
pub(crate) use first_commit::offer_first_commit;
pub(crate) use flags::{channels, with_environment};
pub(crate) use steps::Launch;
