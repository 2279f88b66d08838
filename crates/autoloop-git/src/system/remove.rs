//! Removing files, also those that an agent or a gate has made hard to remove.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result, if_present};

/// How the name of a folder begins that [`clear_away`] could only move.
const UNDELETABLE: &str = "undeletable-";

/// Removes a file, a link or a folder, if it is there. On failure, as much as could go is gone.
pub(crate) fn remove(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    remove_all(path).on("remove", path)
}

fn remove_all(path: &Path) -> io::Result<()> {
    let Some(found) = if_present(path.symlink_metadata())? else { return Ok(()) };
    let attempt = || if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    attempt().or_else(|_| {
        path.parent().map(give_owner_access);
        if found.is_dir() {
            give_owner_access(path);
            path.read_dir().into_iter().flatten().flatten().for_each(|entry| _ = remove_all(&entry.path()));
        }
        attempt()
    })
}

/// Frees a folder's name. What belongs to another user is moved aside, and its new place is returned.
pub(crate) fn clear_away(folder: impl AsRef<Path>) -> Result<Option<PathBuf>> {
    let folder = folder.as_ref();
    if remove(folder).is_ok() {
        return Ok(None);
    }
    // Only a move within its parent needs no right to the folder itself.
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let mut places = (1..).map(|number| folder.with_file_name(format!("{UNDELETABLE}{name}-{number}")));
    let place = places.find(|place| place.symlink_metadata().is_err()).unwrap_or_default();
    fs::rename(folder, &place).on("remove", folder).map(|()| Some(place))
}

/// What [`clear_away`] has left in `parent`.
pub(crate) fn undeletable(parent: &Path) -> Vec<PathBuf> {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(UNDELETABLE)).map(|e| e.path()).collect()
}

/// Lets the owner read a file, or use a folder. Returns whether anything changed. Links are not followed.
#[cfg(unix)]
pub(crate) fn give_owner_access(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;

    let Some(found) = path.symlink_metadata().ok().filter(|found| !found.is_symlink()) else { return false };
    let (mode, needed) = (found.permissions().mode(), if found.is_dir() { 0o700 } else { 0o400 });
    mode & needed != needed && fs::set_permissions(path, PermissionsExt::from_mode(mode | needed)).is_ok()
}

#[cfg(not(unix))]
pub(crate) fn give_owner_access(_: &Path) -> bool {
    false
}

/// Does `work` on `path`, and once more if its owner had locked themselves out.
pub(crate) fn with_access<T>(path: &Path, work: impl Fn() -> io::Result<T>) -> io::Result<T> {
    work().or_else(|error| if give_owner_access(path) { work() } else { Err(error) })
}
