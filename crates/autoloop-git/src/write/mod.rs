//! Driving a run, and removing what it leaves.

mod all_checkouts;
mod checkup;
mod clean;
mod leftovers;
mod memory;
mod own_files;
pub(crate) mod repository;
mod rescue;
pub(crate) mod spare;
pub(crate) mod worktrees;
