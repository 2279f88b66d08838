//! Getting things onto the disk before they count. gix syncs nothing.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use camino::Utf8Path;

use crate::error::{Context, Result, if_present};

/// Beyond this many files, it is quicker to sync their whole disk.
const MANY_FILES: usize = 1000;

/// Whether a file has to survive a loss of power.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sync {
    Now,
    Whenever,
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
    if sync == Sync::Now { sync_path(folder) } else { Ok(()) }
}

/// Overwrites a file whose loss costs nothing. Unlike a truncation or a rename, this starts no flush.
pub(crate) fn overwrite(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    file.write_all(content.as_ref())?;
    file.set_len(content.as_ref().len() as u64)
}

/// Syncs a file or folder, if it is there. Windows syncs only handles that may write, so there it does nothing.
pub(crate) fn sync_path(path: impl AsRef<Path>) -> Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    if_present(File::open(&path).and_then(|file| file.sync_all())).on("sync", path).map(drop)
}

/// Syncs files that lie on the same disk as `folder`.
pub(crate) fn sync_files(folder: &Utf8Path, files: &[impl AsRef<Path>]) -> Result<()> {
    if files.len() > MANY_FILES {
        return sync_disk(folder);
    }
    // One after another, each would wait for the disk by itself.
    files.iter().filter_map(|path| File::open(path).ok()).for_each(|file| start_writing(&file));
    files.iter().try_for_each(sync_path)
}

#[cfg(target_os = "linux")]
pub(crate) fn sync_disk(folder: &Utf8Path) -> Result<()> {
    rustix::fs::syncfs(File::open(folder).on("open", folder)?).on("sync the disk of", folder)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn sync_disk(_: &Utf8Path) -> Result<()> {
    #[cfg(unix)]
    rustix::fs::sync();
    Ok(())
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
