//! Finding runs and reporting on them, with no lock and no worktree.

mod changes;
mod fates;
mod report;
pub(crate) mod runs;
