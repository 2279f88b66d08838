//! Where a worktree and all that belongs to it are.

use std::path::PathBuf;

use autoloop_core::state::Slot;
use camino::Utf8PathBuf;
use gix::bstr::ByteSlice;

use crate::system::git::Git;
use crate::system::wait::Wait;

#[derive(Clone)]
pub(crate) struct Layout {
    /// The top of its files. The folder above is its own too.
    pub(crate) root: Utf8PathBuf,
    pub(crate) git_dir: Utf8PathBuf,
    /// Whether the repository keeps its refs in a reftable, as the worktree then has to keep its HEAD.
    pub(crate) has_reftable: bool,
    pub(crate) manifest: Utf8PathBuf,
    /// The user's own files, which the `copy` globs and the paths of neighbours are read in.
    pub(crate) original: Utf8PathBuf,
    pub(crate) copy: Vec<String>,
    /// The prefix of refs for commits that have to outlive it.
    pub(crate) kept_refs: String,
    /// The folder for those that no ref can hold.
    pub(crate) kept_files: Utf8PathBuf,
    /// What marks its processes.
    pub(crate) marker: String,
}

impl Layout {
    /// A folder beside the files that every process may write, and that is emptied when they are built anew.
    pub(crate) fn annex(&self) -> Utf8PathBuf {
        self.root.with_file_name(".annex")
    }

    /// A folder beside the files, in which the fence keeps its view of the repository.
    pub(crate) fn git_view(&self) -> Utf8PathBuf {
        self.root.with_file_name(".git-view")
    }

    /// Another slot has a folder of its own inside this one's, and in it the same name.
    pub(super) fn of_slot(&self, slot: Slot) -> Self {
        // Released versions hid that folder, and what is installed in one holds its full path.
        let hidden = self.root.with_file_name(format!(".{slot}"));
        let folder = if hidden.exists() { hidden } else { self.root.with_file_name(format!("{slot}-copy")) };
        let root = folder.join(self.root.file_name().unwrap_or_default());
        let git_dir = match slot.lane() {
            Some(lane) => format!("{}-{lane}", self.git_dir),
            None => format!("{}-{slot}", self.git_dir),
        };
        let manifest = self.manifest.with_file_name(format!("{slot}.json"));
        Self { root, git_dir: git_dir.into(), manifest, ..self.clone() }
    }

    pub(super) fn on_disk(&self, path: &[u8]) -> PathBuf {
        self.root.as_std_path().join(path.to_path_lossy())
    }

    /// This worktree is always whole, even beside a sparse checkout.
    pub(super) fn git<'a>(&self, action: &'static str, wait: &'a Wait) -> Git<'a> {
        let git = Git::new(&self.root, action).of_run(&self.marker).running_filters().during(wait);
        git.settings(["core.sparseCheckout=false", "index.sparse=false", "submodule.recurse=false"])
    }
}

/// The folder that holds `path`; empty at the top.
pub(super) fn parent(path: &[u8]) -> &[u8] {
    path.rsplit_once_str("/").unwrap_or_default().0
}

/// Whether `path` is `folder` or lies in it.
pub(super) fn is_within(path: &[u8], folder: &[u8]) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"))
}
