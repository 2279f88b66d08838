//! One run's repository, with a file for each of the engine's ports.

mod branch;
mod git_settings;
pub(crate) mod handle;
mod local_store;
mod open_slots;
mod other_refs;
mod site;
mod slots;
mod worktree;
