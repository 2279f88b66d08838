//! An open repository, and where it is.

use std::path::Path;

use camino::Utf8PathBuf;

use super::objects;
use crate::error::{Context, GitError, Result};

#[derive(Clone, Debug)]
pub(crate) struct Database {
    pub(crate) repo: gix::Repository,
    /// The top of the files that it was opened from.
    pub(crate) root: Utf8PathBuf,
    pub(crate) common_dir: Utf8PathBuf,
}

impl Database {
    /// `place` has to be the top of the files, since a git directory that lies apart does not know them.
    pub(crate) fn open(place: &Path) -> Result<Self> {
        let mut repo = gix::open(place).on("open the repository at", place)?;
        repo.object_cache_size(objects::CACHE_BYTES);
        let bare =
            GitError::Unsupported { what: "a bare repository", remedy: "run autoloop in a clone that has files" };
        let (root, common_dir) = (absolute(repo.workdir().ok_or(bare)?)?, absolute(repo.common_dir())?);
        Ok(Self { repo, root, common_dir })
    }

    /// A handle that has forgotten its caches, and the packs that git has deleted since.
    pub(crate) fn reopen(&self) -> Result<Self> {
        Self::open(self.root.as_ref())
    }

    /// Whether Git LFS is installed and has stored a file here.
    pub(crate) fn uses_lfs(&self) -> bool {
        let has_objects = self.common_dir.join("lfs/objects").read_dir().is_ok_and(|mut all| all.next().is_some());
        has_objects && self.repo.config_snapshot().string("filter.lfs.clean").is_some()
    }

    pub(crate) fn remotes(&self) -> Vec<String> {
        self.repo.remote_names().iter().map(ToString::to_string).collect()
    }
}

pub(crate) fn absolute(path: &Path) -> Result<Utf8PathBuf> {
    Utf8PathBuf::try_from(dunce::canonicalize(path).on("find", path)?).on("use", path)
}
