//! Mounts whose changes go with the process, for code that may be wrong on purpose.
//!
//! A socket is dead in an overlay and in a copy alike, so such a process reaches no server through a file.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{fs, io};

use walkdir::WalkDir;

use super::bwrap;
use super::probe::works;
use crate::host::temp::scratch_folder;

/// Without overlays, a folder of the user's that is larger than this is not copied.
const LARGEST_COPY: u64 = 256 * 1024 * 1024;

/// How one process's writes are thrown away.
pub(crate) struct Throwaway {
    /// Holds the copies.
    scratch: PathBuf,
    worktree: PathBuf,
    /// The run's own folders, which are copied whatever their size.
    own: Vec<PathBuf>,
    /// Whether the engine has to read files that the process writes in the worktree.
    keeps_reports: bool,
    /// It gets a network with only a loopback, unless the caller puts it in one.
    pub(crate) has_own_network: bool,
    copies: Cell<usize>,
}

impl Throwaway {
    pub(crate) fn new(scratch: &Path, worktree: &Path, annex: Option<&Path>, keeps_reports: bool) -> io::Result<Self> {
        let own = [worktree].into_iter().chain(annex).filter_map(|folder| folder.canonicalize().ok()).collect();
        let (scratch, worktree) = (scratch.canonicalize()?, worktree.canonicalize()?);
        Ok(Self { scratch, worktree, own, keeps_reports, has_own_network: true, copies: Cell::new(0) })
    }

    /// Where the files are that the process has written in the worktree, if it keeps reports.
    pub(crate) fn written(&self) -> PathBuf {
        self.scratch.join("written")
    }

    /// Puts `source` at `place`, where it seems that it can be written.
    pub(super) fn mount(&self, command: &mut Command, source: &Path, place: &Path) -> io::Result<()> {
        let Ok(found) = source.metadata() else { return Ok(()) };
        if found.is_dir() && has_overlays() {
            return self.overlay(command, source, place);
        }
        let is_own = self.own.iter().any(|own| source.starts_with(own));
        if is_own || is_small(source) {
            let nth = self.copies.replace(self.copies.get() + 1);
            let copy = if source == self.worktree { self.written() } else { self.scratch.join(format!("copy-{nth}")) };
            copy_tree(source, &copy)?;
            command.arg("--bind-try").args([&copy, place]);
        } else if !has_sockets(source) {
            command.arg("--ro-bind-try").args([source, place]);
        }
        Ok(())
    }

    /// Shows a path that may hold sockets.
    pub(super) fn mount_read_only(&self, command: &mut Command, path: &Path) -> io::Result<()> {
        if path.is_file() {
            command.arg("--ro-bind-try").args([path, path]);
        } else if path.is_dir() && has_overlays() {
            self.overlay(command, path, path)?;
            command.args(
                mounts_inside(path).is_empty().then_some([Path::new("--remount-ro"), path]).into_iter().flatten(),
            );
        } else if path.is_dir() && !has_sockets(path) {
            command.arg("--ro-bind-try").args([path, path]);
        }
        Ok(())
    }

    fn overlay(&self, command: &mut Command, folder: &Path, place: &Path) -> io::Result<()> {
        if !mounts_inside(folder).is_empty() {
            return self.overlay_each_entry(command, folder, place);
        }
        command.arg("--overlay-src").arg(folder);
        if folder == self.worktree && self.keeps_reports {
            let folders = [self.written(), self.scratch.join("overlay")];
            folders.iter().try_for_each(fs::create_dir)?;
            command.arg("--overlay").args(folders).arg(place);
        } else {
            command.arg("--tmp-overlay").arg(place);
        }
        Ok(())
    }

    /// The kernel refuses an overlay that would uncover what lies under another mount.
    fn overlay_each_entry(&self, command: &mut Command, folder: &Path, place: &Path) -> io::Result<()> {
        for entry in folder.read_dir()?.flatten() {
            let (source, inner) = (entry.path(), place.join(entry.file_name()));
            let is_system = ["/dev", "/proc", "/run", "/sys"].map(Path::new).contains(&source.as_path());
            if let Ok(text) = fs::read_link(&source) {
                command.arg("--symlink").args([text, inner]);
            } else if source.is_file() {
                command.arg("--ro-bind-try").args([source, inner]);
            } else if !is_system && source.read_dir().is_ok() {
                self.overlay(command, &source, &inner)?;
            }
        }
        Ok(())
    }
}

/// The process may have left folders that not even their owner can empty, and so does an overlay.
impl Drop for Throwaway {
    fn drop(&mut self) {
        if self.keeps_reports || self.copies.get() > 0 {
            make_removable(&self.scratch);
        }
    }
}

pub(crate) fn make_removable(folder: &Path) {
    Command::new("chmod").args(["-R", "--", "u+rwX"]).arg(folder).output().ok();
}

/// It keeps the times, by which a build knows what is fresh.
///
/// What could not be copied is missing for the right code too, and that is tried first.
pub(crate) fn copy_tree(source: &Path, copy: &Path) -> io::Result<()> {
    Command::new("cp").args(["-a", "--"]).args([source, copy]).output().map(drop)
}

/// bubblewrap has them since 0.11, on Linux 5.11 and later.
pub(crate) fn has_overlays() -> bool {
    static FOUND: OnceLock<bool> = OnceLock::new();
    *FOUND.get_or_init(|| {
        let Ok(folder) = scratch_folder() else { return false };
        let options = [Path::new("--overlay-src"), folder.path(), Path::new("--tmp-overlay"), folder.path()];
        works(bwrap::probe(&options)).is_ok()
    })
}

fn mounts_inside(folder: &Path) -> Vec<PathBuf> {
    let table = fs::read_to_string("/proc/self/mounts").unwrap_or_default();
    let places = table.lines().filter_map(|line| line.split(' ').nth(1)).map(|place| place.replace("\\040", " "));
    places.map(PathBuf::from).filter(|place| place.starts_with(folder) && place != folder).collect()
}

/// Whether it is worth a copy for one process.
pub(crate) fn is_small(path: &Path) -> bool {
    let mut size = 0;
    WalkDir::new(path).into_iter().flatten().all(|entry| {
        // Even an empty file takes a block, and time to copy.
        size += entry.metadata().map_or(0, |found| found.len()).max(4096);
        size < LARGEST_COPY
    })
}

fn has_sockets(path: &Path) -> bool {
    let is_plain = |kind: fs::FileType| kind.is_file() || kind.is_dir() || kind.is_symlink();
    WalkDir::new(path).into_iter().flatten().any(|entry| !is_plain(entry.file_type()))
}
