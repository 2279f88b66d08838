//! What the user allowed on this machine.

use serde::{Deserialize, Serialize};

/// What the user allowed for one run on one machine.
///
/// Grants are kept beside the run and never on its branch, so nothing fetched can widen them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Grants {
    /// The agent may run without a sandbox.
    pub full_access: bool,
    /// Globs of files to copy from the checkout into the worktree. They are never committed.
    pub copy: Vec<String>,
    /// The remote that the run branch is pushed to. With none, nothing is pushed.
    pub remote: Option<String>,
    /// Commits are left unsigned although `commit.gpgSign` is set.
    pub unsigned: bool,
    /// Paid usage beyond the plan's limit may be spent.
    pub overage: bool,
}
