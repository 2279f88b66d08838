//! Files that an agent or a test has locked their own owner out of.

use std::path::Path;

use crate::GitError;

/// Whether `error` is a refusal that giving the owner back their rights under `root` may have mended.
pub(super) fn mends(error: &GitError, root: &Path) -> bool {
    matches!(error, GitError::Failed { cause, .. } if cause.contains("Permission denied")) && open_up(root)
}

/// Returns whether anything changed. Links are not followed.
#[cfg(unix)]
pub(super) fn open_up(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;

    let Some(found) = path.symlink_metadata().ok().filter(|found| !found.is_symlink()) else { return false };
    let (mode, needed) = (found.permissions().mode(), if found.is_dir() { 0o700 } else { 0o400 });
    let changed =
        mode & needed != needed && std::fs::set_permissions(path, PermissionsExt::from_mode(mode | needed)).is_ok();
    let inside = found.is_dir().then(|| path.read_dir()).into_iter().flatten().flatten().flatten();
    inside.fold(changed, |changed, entry| open_up(&entry.path()) | changed)
}

#[cfg(not(unix))]
pub(super) fn open_up(_: &Path) -> bool {
    false
}
