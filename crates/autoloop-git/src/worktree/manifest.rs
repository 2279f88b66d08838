//! What is known of a worktree beyond its files.

use std::collections::BTreeSet;

use autoloop_core::ports::Dependencies;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};
use crate::system::durable::{self, Sync};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) root: Utf8PathBuf,
    pub(super) set_up: bool,
    #[serde(default)]
    pub(super) dependencies: Dependencies,
    /// Files that are neither committed nor deleted: from `copy` or the set-up, or another user's.
    pub(super) local: BTreeSet<String>,
    /// The globs of `copy` that have been brought here.
    #[serde(default)]
    pub(super) copied: Vec<String>,
    /// The files are nobody's work: the worktree is half built, or is to be built anew.
    #[serde(default)]
    pub(super) discarded: bool,
    /// Set from when an engine lets go of the worktree until the next one touches it.
    #[serde(default)]
    pub(super) left: Option<Left>,
}

/// How an engine left a worktree. Whatever differs from this is a person's work.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Left {
    /// The fingerprint of its files.
    pub(crate) files: String,
    /// Its HEAD, and the commits that agents had made in it.
    pub(crate) commits: BTreeSet<String>,
}

impl Manifest {
    /// `None` if it is missing or damaged.
    pub(super) fn read(path: &Utf8Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    pub(super) fn save(&self, path: &Utf8Path) -> Result<()> {
        durable::replace(path, &serde_json::to_vec(self).context("describe the worktree")?, Sync::Now)
    }
}
