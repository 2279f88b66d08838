//! Looking at files from their own folder, which spares the system a walk down each one's path.

use std::path::Path;

use gix::bstr::BStr;
use gix::index::entry::Stat;

/// The folder of the file that was last asked for.
#[derive(Default)]
pub(super) struct OpenFolder {
    #[cfg(unix)]
    open: Option<(Vec<u8>, std::fs::File)>,
}

impl OpenFolder {
    /// The times, size and inode of a plain file. `None` for anything else, and where it cannot be had.
    #[cfg(unix)]
    #[allow(clippy::unnecessary_cast, reason = "the widths differ between systems, and the index holds 32 bits")]
    pub(super) fn stat_file(&mut self, root: &Path, path: &BStr) -> Option<Stat> {
        use gix::bstr::ByteSlice;
        use gix::index::entry::stat::Time;
        use rustix::fs::{AtFlags, FileType};

        let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
        if self.open.as_ref().is_none_or(|(open, _)| open != folder) {
            // The dot makes this fail, and not wait, if a pipe has taken the folder's place.
            let place = root.join(folder.to_path().ok()?).join(".");
            self.open = Some((folder.to_owned(), std::fs::File::open(place).ok()?));
        }
        let found = rustix::fs::statat(&self.open.as_ref()?.1, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        FileType::from_raw_mode(found.st_mode).is_file().then(|| Stat {
            mtime: Time { secs: found.st_mtime as u32, nsecs: found.st_mtime_nsec as u32 },
            ctime: Time { secs: found.st_ctime as u32, nsecs: found.st_ctime_nsec as u32 },
            ino: found.st_ino as u32,
            size: found.st_size as u32,
            ..Stat::default()
        })
    }

    #[cfg(not(unix))]
    pub(super) fn stat_file(&mut self, _: &Path, _: &BStr) -> Option<Stat> {
        None
    }
}
