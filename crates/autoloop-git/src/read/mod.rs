//! Finding runs and reporting on them, with no lock and no worktree.

mod changes;
mod credentials;
pub(crate) mod events;
mod fates;
pub(crate) mod holding;
mod report;
pub(crate) mod runs;
pub(crate) mod unpublished;
