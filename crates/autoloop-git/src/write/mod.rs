//! Driving a run, accepting its work and removing what it leaves.

pub(crate) mod accept;
mod checkup;
mod clean;
pub(crate) mod repository;
mod worktrees;
