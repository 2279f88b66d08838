//! Getting things onto the disk before they count. gix syncs nothing.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;

use super::diff;
use crate::error::{Doing, GitError, Result, if_present};

/// The objects that have been written and not yet synced.
pub(crate) struct Unsynced {
    directory: Utf8PathBuf,
    ids: BTreeSet<ObjectId>,
}

impl Unsynced {
    pub(crate) fn new(common_dir: &Utf8Path) -> Self {
        Self { directory: common_dir.join("objects"), ids: BTreeSet::new() }
    }

    pub(crate) fn add(&mut self, id: ObjectId) {
        self.ids.insert(id);
    }

    /// Adds all that `new` has and `old` lacks, whoever wrote it: the agent's git does not sync either.
    pub(crate) fn add_tree(&mut self, repo: &gix::Repository, old: ObjectId, new: ObjectId) -> Result<()> {
        let entries = diff::deltas(repo, old, new)?.into_iter().filter_map(|delta| delta.new);
        self.ids.extend(entries.map(|(_, id)| id).chain((old != new).then_some(new)));
        Ok(())
    }

    fn path(&self, id: &ObjectId) -> Utf8PathBuf {
        let hex = id.to_string();
        self.directory.join(&hex[..2]).join(&hex[2..])
    }

    pub(crate) fn sync(&mut self) -> Result<()> {
        let mut folders = BTreeSet::new();
        // One after another, each would wait for the disk by itself.
        self.ids.iter().filter_map(|id| File::open(self.path(id)).ok()).for_each(|file| start_writing(&file));
        for id in &self.ids {
            let path = self.path(id);
            // An object that is not loose is in a pack, which git has synced.
            let Some(file) = if_present(File::open(&path)).on("open", &path)? else { continue };
            if file.metadata().on("read", &path)?.len() == 0 {
                std::fs::remove_file(&path).on("remove", &path)?;
                return Err(GitError::failed(
                    "write an object",
                    "a crash had left it empty; it is removed, so try again",
                ));
            }
            sync_read_only(&file).on("sync", &path)?;
            folders.extend(path.ancestors().skip(1).take(2).map(Utf8Path::to_owned));
        }
        self.ids.clear();
        folders.iter().try_for_each(|folder| sync_folder(folder))
    }
}

/// Only a hint, so it may fail.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn start_writing(file: &File) {
    // SAFETY: the descriptor is open for as long as `file` is borrowed.
    unsafe { libc::sync_file_range(std::os::fd::AsRawFd::as_raw_fd(file), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
fn start_writing(_: &File) {}

/// Overwrites a file whose loss costs nothing. Unlike a truncation or a rename, this starts no flush.
pub(crate) fn overwrite(path: impl AsRef<std::path::Path>, content: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    file.write_all(content.as_ref())?;
    file.set_len(content.as_ref().len() as u64)
}

/// Windows syncs only handles that may write, and neither an object nor a folder gives one.
fn sync_read_only(file: &File) -> io::Result<()> {
    if cfg!(windows) { Ok(()) } else { file.sync_all() }
}

pub(crate) fn sync_folder(folder: &Utf8Path) -> Result<()> {
    if cfg!(windows) { Ok(()) } else { File::open(folder).and_then(|folder| folder.sync_all()).on("sync", folder) }
}

/// Replaces a file in one step.
pub(crate) fn replace(path: &Utf8Path, content: &[u8], sync: Sync) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::NamedTempFile::new_in(folder).on("write", path)?;
    file.write_all(content).on("write", path)?;
    if sync == Sync::Now {
        file.as_file().sync_all().on("sync", path)?;
    }
    file.persist(path).on("write", path)?;
    if sync == Sync::Now { sync_folder(folder) } else { Ok(()) }
}

/// Whether a file has to survive a loss of power.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sync {
    Now,
    Whenever,
}
