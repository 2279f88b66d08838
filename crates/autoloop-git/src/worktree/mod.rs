//! A linked worktree for an agent. It is told where things are, and knows nothing of a checkout or a run.

mod blobs;
pub(crate) mod copy;
mod filter;
mod furnish;
mod index;
pub(crate) mod layout;
mod link;
pub(crate) mod linked;
pub(crate) mod manifest;
mod restore;
pub(crate) mod scan;
mod stand_in;
mod stat;
mod submodule;
mod tracked;
mod walk;
