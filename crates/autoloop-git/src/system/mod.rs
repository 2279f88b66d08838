//! The machine: its disks, the `git` executable, and waiting for either.

pub(crate) mod durable;
pub(crate) mod git;
pub(crate) mod remove;
pub(crate) mod room;
pub(crate) mod wait;
