//! One run's repository, with a file for each of the engine's ports.

mod branch;
pub(crate) mod handle;
mod local_store;
mod no_push;
mod other_refs;
mod site;
mod worktree;
