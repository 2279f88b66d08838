//! Finding runs and reporting on them, with no lock and no worktree.

mod report;
pub(crate) mod runs;
