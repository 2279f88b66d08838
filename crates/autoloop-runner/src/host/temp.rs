//! The system's temporary folder.

use std::io;

use tempfile::TempDir;

/// A private folder for one process. It is here because sandboxes put sockets in it, and those need a short path.
pub(crate) fn scratch_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("autoloop-").tempdir()
}
