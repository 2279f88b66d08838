//! What the user allowed on this machine.

use serde::{Deserialize, Serialize};

use super::need::Need;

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
    /// More variables that fenced processes get.
    pub env: Vec<String>,
    /// The repository's own agent hooks and MCP servers may run.
    pub trust_project: bool,
    /// The set-up comes from a committed file, so even its first run is inside the fence.
    pub fenced_set_up: bool,
    /// The commands that came with the project. The fence shows no script of the user's on their word.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub committed_commands: Vec<String>,
    /// The scripts outside the project that the user's own commands start. An item's check is shown no others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub own_scripts: Vec<String>,
    /// The run's set-up and gate have been tried in this machine's fence.
    pub is_fence_tried: bool,
    /// Where notifications go.
    pub notify: Vec<crate::data::alert::Channel>,
}

impl Grants {
    /// Allows what a command needs.
    pub fn allow(&mut self, need: &Need) {
        let (list, entry) = match need {
            Need::Read(path) => (&mut self.allow_read, path),
            Need::Write(path) => (&mut self.allow_write, path),
            Need::Variable(name) => (&mut self.env, name),
            Need::Host(host) => (&mut self.allow_host, host),
        };
        if !list.contains(entry) {
            list.push(entry.clone());
        }
    }

    /// All that they allow beyond the usual sandbox.
    pub fn allowed(&self) -> Vec<Need> {
        let reads = self.allow_read.iter().cloned().map(Need::Read);
        let writes = self.allow_write.iter().cloned().map(Need::Write);
        let variables = self.env.iter().cloned().map(Need::Variable);
        reads.chain(writes).chain(variables).chain(self.allow_host.iter().cloned().map(Need::Host)).collect()
    }
}
