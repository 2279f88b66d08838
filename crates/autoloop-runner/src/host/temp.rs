//! The system's temporary folder.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use autoloop_core::ports::{Flow, Monitor};
use tempfile::TempDir;

/// A folder that cannot take this many files of this size counts as full.
const PROBE_FILES: usize = 8;
const PROBE_BYTES: usize = 32 * 1024;
const LOOK_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "the temporary folder {} is full, or has no inode left; nothing is lost, so free some space or set TMPDIR, \
     and carry on with `autoloop run`",
    .0.display()
)]
pub(crate) struct TempFull(pub(crate) PathBuf);

/// A private folder for one process. It is here because sandboxes put sockets in it, and those need a short path.
pub(crate) fn scratch_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("autoloop-").tempdir();
    folder.map_err(|error| check_room().map_or_else(io::Error::other, |()| error))
}

/// Tries to write, which meets a lack of space, of inodes and of quota alike.
pub(crate) fn check_room() -> Result<(), TempFull> {
    let write = |_| tempfile::tempfile().and_then(|mut file| file.write_all(&[0; PROBE_BYTES]).map(|()| file));
    match (0..PROBE_FILES).map(write).collect::<io::Result<Vec<_>>>() {
        Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            Err(TempFull(std::env::temp_dir()))
        }
        _ => Ok(()),
    }
}

/// As [`check_room`], with one look serving all lanes.
fn recent_room() -> Result<(), TempFull> {
    static LAST: Mutex<Option<(Instant, Result<(), TempFull>)>> = Mutex::new(None);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    if last.as_ref().is_some_and(|(looked, _)| looked.elapsed() >= LOOK_EVERY) {
        *last = None;
    }
    last.get_or_insert_with(|| (Instant::now(), check_room())).1.clone()
}

/// A monitor that also looks at the temporary folder, since a process that fills it may clean up before it fails.
pub(crate) struct RoomWatch<'a> {
    monitor: &'a mut dyn Monitor,
    looked: Instant,
    room: Result<(), TempFull>,
}

impl<'a> RoomWatch<'a> {
    /// The repository has just asked the disk for its free space, so the first look can wait.
    pub(crate) fn start(monitor: &'a mut dyn Monitor) -> Self {
        Self { monitor, looked: Instant::now(), room: Ok(()) }
    }

    /// Fails if it is full or was seen to be. Ask before the process's scratch folder is removed.
    pub(crate) fn finish(self) -> Result<(), TempFull> {
        self.room.and_then(|()| check_room())
    }
}

impl Monitor for RoomWatch<'_> {
    fn pulse(&mut self) -> Flow {
        if self.room.is_ok() && self.looked.elapsed() >= LOOK_EVERY {
            (self.room, self.looked) = (recent_room(), Instant::now());
        }
        self.monitor.pulse()
    }

    fn action(&mut self, action: &str) {
        self.monitor.action(action);
    }
}
