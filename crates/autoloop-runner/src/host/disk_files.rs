//! The files under a folder, for the readers in `autoloop-core`.

use std::path::{Path, PathBuf};

use autoloop_core::project::Files;

use super::files::read_text;

/// The files under one folder.
#[derive(Debug)]
pub struct DiskFiles(PathBuf);

impl DiskFiles {
    /// Paths are taken from `root`, and none leads out of it.
    pub fn under(root: &Path) -> Self {
        Self(root.canonicalize().unwrap_or_else(|_| root.to_owned()))
    }

    /// A link could lead to what the fence hides.
    fn find(&self, path: &str) -> Option<PathBuf> {
        self.0.join(path).canonicalize().ok().filter(|place| place.starts_with(&self.0))
    }
}

impl Files for DiskFiles {
    fn read(&self, path: &str) -> Option<String> {
        read_text(&self.find(path).filter(|place| place.is_file())?)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.find(folder).and_then(|place| place.read_dir().ok()).into_iter().flatten().flatten();
        let name = |entry: std::fs::DirEntry| {
            let is_folder = entry.file_type().ok()?.is_dir();
            Some(entry.file_name().into_string().ok()? + if is_folder { "/" } else { "" })
        };
        entries.filter_map(name).collect()
    }
}
