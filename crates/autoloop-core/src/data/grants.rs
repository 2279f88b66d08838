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
    /// More paths that fenced processes may write.
    pub allow_write: Vec<String>,
    /// Paths that the fence hides, and that may be read after all.
    pub allow_read: Vec<String>,
    /// More hosts that a restricted network lets through, each as `HOST` or `HOST:PORT`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow_host: Vec<String>,
    /// Variables that look like credentials and are passed on after all.
    pub env: Vec<String>,
    /// The repository's own agent hooks and MCP servers may run.
    pub trust_project: bool,
    /// The set-up comes from a committed file, so even its first run is inside the fence.
    pub fenced_set_up: bool,
    /// Where notifications go.
    pub notify: Vec<crate::data::alert::Channel>,
}
