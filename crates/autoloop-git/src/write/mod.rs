//! Driving a run, and removing what it leaves.

mod all_checkouts;
mod checkup;
mod clean;
mod leftovers;
mod memory;
pub(crate) mod repository;
pub(crate) mod spare;
pub(crate) mod worktrees;
