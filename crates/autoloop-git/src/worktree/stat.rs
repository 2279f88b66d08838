//! Telling by a file's times that it has not changed.

use std::path::Path;
use std::time::{Duration, SystemTime};

use gix::index::entry::Stat;

/// Two changes within this time may leave a file with the same times.
pub(super) const TICK: Duration = Duration::from_millis(20);
/// The same, on a file system that keeps whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// Zero where it cannot be had, which makes the next scan read the file.
pub(super) fn of(path: &Path) -> Stat {
    let metadata = gix::index::fs::Metadata::from_path_no_follow(path).ok();
    metadata.and_then(|metadata| Stat::from_fs(&metadata).ok()).unwrap_or_default()
}

/// Whether a file is as it was when `seen` was taken, at `seen_at` or later.
pub(super) fn is_unchanged(seen: &Stat, seen_at: SystemTime, now: &Stat) -> bool {
    let tick = if now.mtime.nsecs == 0 && now.ctime.nsecs == 0 { COARSE_TICK } else { TICK };
    let same = (seen.mtime, seen.ctime, seen.size, seen.ino) == (now.mtime, now.ctime, now.size, now.ino);
    same && *now != Stat::default() && SystemTime::from(now.mtime.max(now.ctime)) + tick < seen_at
}

/// Looks at files from their own folder, which spares the system a walk down each one's path.
pub(super) struct Folder {
    #[cfg(unix)]
    open: Option<std::fs::File>,
    #[cfg(not(unix))]
    place: std::path::PathBuf,
}

#[cfg(unix)]
impl Folder {
    pub(super) fn open(place: &Path) -> Self {
        // The dot makes this fail, and not wait, if a pipe has taken the folder's place.
        Self { open: std::fs::File::open(place.join(".")).ok() }
    }

    #[allow(clippy::unnecessary_cast, reason = "the widths differ between systems, and the index holds 32 bits")]
    pub(super) fn stat(&self, name: &[u8]) -> Stat {
        use gix::index::entry::stat::Time;

        let look = |folder| rustix::fs::statat(folder, name, rustix::fs::AtFlags::SYMLINK_NOFOLLOW).ok();
        self.open.as_ref().and_then(look).map_or_else(Stat::default, |found| Stat {
            mtime: Time { secs: found.st_mtime as u32, nsecs: found.st_mtime_nsec as u32 },
            ctime: Time { secs: found.st_ctime as u32, nsecs: found.st_ctime_nsec as u32 },
            ino: found.st_ino as u32,
            size: found.st_size as u32,
            ..Stat::default()
        })
    }
}

#[cfg(not(unix))]
impl Folder {
    pub(super) fn open(place: &Path) -> Self {
        Self { place: place.to_owned() }
    }

    pub(super) fn stat(&self, name: &[u8]) -> Stat {
        of(&self.place.join(gix::bstr::ByteSlice::to_path_lossy(name)))
    }
}
