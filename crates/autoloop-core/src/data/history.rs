//! Commits, trees, and the files that differ between them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The id of a commit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct CommitId(String);

impl CommitId {
    /// Wraps an id in the repository's own spelling.
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    /// The whole id.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// For people: the first ten characters. [`CommitId::as_str`] is the whole id.
impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::data::text::plain(self.0.get(..10).unwrap_or(&self.0)))
    }
}

/// The id of a tree. Equal content has equal ids.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TreeId(String);

impl TreeId {
    /// Wraps an id in the repository's own spelling.
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    /// The whole id.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The key of the trailer that ends every record commit's message. Its value is the branch.
pub const RECORD_TRAILER: &str = "Autoloop-Record";

/// A commit and its tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Commit {
    /// The commit.
    pub id: CommitId,
    /// Its tree.
    pub tree: TreeId,
}

impl Commit {
    /// Pairs a commit with its tree.
    pub fn new(id: CommitId, tree: TreeId) -> Self {
        Self { id, tree }
    }
}

/// A path that a snapshot leaves out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LeftOut {
    /// A well-known cache that the project does not ignore. It stays in the worktree.
    Cache(String),
    /// The history of a nested repository. Its files are in the snapshot.
    NestedRepository(String),
    /// A change to the run's records, which only the engine writes.
    Record(String),
    /// A new file that verification left. It is deleted.
    Litter(String),
    /// A change that cannot be committed. The snapshot has the path as it was, and the attempt fails.
    Refused {
        /// The file or folder.
        path: String,
        /// The cause, as in "it is larger than 1 GB".
        why: String,
    },
}

/// One file that differs between two trees.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileChange {
    /// Its path.
    pub path: String,
    /// Lines added; 0 for a binary file.
    pub added: u64,
    /// Lines removed; 0 for a binary file.
    pub removed: u64,
}

impl FileChange {
    /// A changed file, with its counts of lines.
    pub fn new(path: impl Into<String>, added: u64, removed: u64) -> Self {
        Self { path: path.into(), added, removed }
    }
}
