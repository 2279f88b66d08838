//! What may be done with each path. The rule for the longest path wins.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Access {
    Write,
    Read,
    /// An agent's own settings: read-only, where the fence can still let it write beside them.
    Settings,
    /// A file with a login in it, and its text without that.
    Filtered(String),
    Hidden,
}

/// A path under no rule can be read and not written.
#[derive(Default)]
pub(super) struct Rules(BTreeMap<PathBuf, Access>);

impl Rules {
    /// Each folder comes before what is inside it.
    pub(super) fn iter(&self) -> impl Iterator<Item = (&Path, &Access)> {
        self.0.iter().map(|(path, access)| (path.as_path(), access))
    }

    pub(super) fn access(&self, path: &Path) -> Option<&Access> {
        path.ancestors().find_map(|folder| self.0.get(folder))
    }

    /// Adds a rule that leaves those inside `path` in force.
    pub(super) fn set(&mut self, path: PathBuf, access: Access) {
        self.0.insert(path, access);
    }

    /// Adds a rule that overrides those inside `path`. What is hidden there stays hidden.
    pub(super) fn restrict(&mut self, path: PathBuf, access: Access) {
        self.0.retain(|inner, access| !inner.starts_with(&path) || *access == Access::Hidden);
        self.set(path, access);
    }

    /// Lets `path` be read, and changes nobody's right to write.
    pub(super) fn show(&mut self, path: PathBuf) {
        if matches!(self.access(&path), None | Some(Access::Hidden)) {
            self.set(path, Access::Read);
        }
    }
}
