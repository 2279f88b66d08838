//! Reading and writing whole files.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// The text of a file that a person wrote, in whatever encoding.
pub(crate) fn read_text(path: &Path) -> Option<String> {
    Some(autoloop_core::Input::read(File::open(path).ok()?).ok()?.text)
}

/// Opens a file that an agent could have replaced: a pipe would block, and a link could lead out of the fence.
pub(crate) fn open_regular(path: &Path) -> Option<File> {
    path.symlink_metadata().ok().filter(|file| file.is_file()).and_then(|_| File::open(path).ok())
}

/// Replaces a file in one step. A link is followed and permissions are kept; a new file is private.
pub fn write_atomically(path: &Path, content: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(content.as_bytes()).and_then(|()| file.as_file().sync_all())?;
    file.persist(&path).map(drop).map_err(io::Error::from)
}
