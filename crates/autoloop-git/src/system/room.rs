//! Whether a disk can still be written to.

use std::path::Path;

use crate::error::{GitError, Result};

/// With less room than this, a failure of the agent or the gate is likely the disk's.
const LEAST_FREE_BYTES: u64 = 256 * 1024;

pub(crate) fn check(folder: &Path) -> Result<()> {
    if lacks_inodes(folder) || fs4::available_space(folder).is_ok_and(|free| free < LEAST_FREE_BYTES) {
        return Err(GitError::DiskFull(folder.to_string_lossy().into_owned().into()));
    }
    Ok(())
}

#[cfg(unix)]
fn lacks_inodes(folder: &Path) -> bool {
    const LEAST_FREE_INODES: u64 = 16;
    // A file system with no such limit reports a total of zero.
    rustix::fs::statvfs(folder).is_ok_and(|disk| disk.f_files > 0 && disk.f_favail < LEAST_FREE_INODES)
}

#[cfg(not(unix))]
fn lacks_inodes(_: &Path) -> bool {
    false
}
