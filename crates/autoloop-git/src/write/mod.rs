//! Driving a run, accepting its work and removing what it leaves.

pub(crate) mod accept;
mod checkup;
mod clean;
mod memory;
pub(crate) mod repository;
pub(crate) mod spare;
mod worktrees;
