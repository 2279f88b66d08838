//! Finding the tracked files that may have changed, by their times alone.

use std::collections::BTreeSet;

use gix::bstr::{BStr, BString};
use gix::index::Entry;
use gix::index::entry::Mode;

use super::index::Index;
use super::layout::{Layout, parent};
use super::{stat, submodule};

/// Fewer files than this are not worth a thread.
const FILES_PER_THREAD: usize = 2000;
const MOST_THREADS: usize = 8;

/// A tracked path that is not known to be as the index has it.
pub(super) enum Suspect {
    /// Something may be there.
    Touched(BString),
    /// It lies in none of the folders that could be entered.
    OutOfReach(BString),
}

impl Suspect {
    pub(super) fn into_path(self) -> BString {
        let (Self::Touched(path) | Self::OutOfReach(path)) = self;
        path
    }
}

/// Only `folders` are looked into, so that no link is followed.
pub(super) fn suspects(layout: &Layout, index: &Index, folders: &BTreeSet<BString>) -> Vec<Suspect> {
    let (file, seen_at) = (&index.file, index.seen_at);
    let look = |entries: &[Entry]| {
        let mut found = Vec::new();
        for siblings in entries.chunk_by(|a, b| parent(a.path(file)) == parent(b.path(file))) {
            let name = parent(siblings[0].path(file));
            if !folders.contains(BStr::new(name)) {
                found.extend(siblings.iter().map(|entry| Suspect::OutOfReach(entry.path(file).to_owned())));
                continue;
            }
            let folder = stat::Folder::open(&layout.on_disk(name));
            for entry in siblings {
                let path = entry.path(file);
                let is_same = if entry.mode == Mode::COMMIT {
                    submodule::is_at(&layout.on_disk(path), entry.id)
                } else {
                    let now = folder.stat(&path[name.len() + usize::from(!name.is_empty())..]);
                    stat::is_unchanged(&entry.stat, seen_at, &now)
                };
                found.extend((!is_same).then(|| Suspect::Touched(path.to_owned())));
            }
        }
        found
    };
    let entries = file.entries();
    if entries.len() < 2 * FILES_PER_THREAD {
        return look(entries);
    }
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS));
    std::thread::scope(|scope| {
        let shares = entries.chunks(entries.len().div_ceil(threads).max(FILES_PER_THREAD));
        let workers: Vec<_> = shares.map(|share| scope.spawn(|| look(share))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap_or_else(|p| std::panic::resume_unwind(p))).collect()
    })
}
