//! One run's repository, with a file for each of the engine's ports.

mod branch;
mod git_settings;
pub(crate) mod handle;
mod lanes;
mod local_store;
mod open_lanes;

mod other_refs;
mod site;
mod worktree;
