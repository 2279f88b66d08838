//! The worktree's index, and the tree that it stands for.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Flags, Mode, Stage, Stat};

use super::layout::is_within;
use super::stat;
use crate::error::{Context, Result};
use crate::store::objects;
use crate::system::remove::remove;

/// A file's content and mode, and the times at which it had them.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Staged {
    pub(super) id: ObjectId,
    pub(super) mode: Mode,
    pub(super) stat: Stat,
}

impl Staged {
    /// With no times, so that the next scan reads the file.
    pub(super) fn unread(id: ObjectId, mode: Mode) -> Self {
        Self { id, mode, stat: Stat::default() }
    }

    fn leaf(self) -> Option<objects::Entry> {
        self.mode.to_tree_entry_mode().map(|mode| (mode, self.id))
    }
}

/// What each path now is, or `None` if it is gone.
pub(super) type Updates = BTreeMap<BString, Option<Staged>>;

pub(super) struct Index {
    /// Holds exactly the entries, but for those in `in_tree`.
    pub(super) tree: ObjectId,
    pub(super) file: gix::index::File,
    /// No entry's times were taken before this.
    pub(super) seen_at: SystemTime,
    /// What `tree` has at the paths that have been set since.
    in_tree: Updates,
    /// The file as it was last written here, while the entries are those. Any other is the work of another git.
    written: Option<Stat>,
}

impl Index {
    /// The entries of `tree`, with the times of the index on disk where it agrees.
    pub(super) fn of_tree(repo: &gix::Repository, tree: ObjectId) -> Result<Self> {
        let (mut file, mut seen_at) = (repo.index_from_tree(&tree).context("read a tree")?, SystemTime::UNIX_EPOCH);
        if let Some(on_disk) = read(&repo.index_path(), repo.object_hash()) {
            for (entry, path) in file.entries_mut_with_paths() {
                let other = on_disk.entry_by_path_and_stage(path, Stage::Unconflicted);
                let same = other.filter(|other| (other.id, other.mode) == (entry.id, entry.mode));
                entry.stat = same.map(|other| other.stat).unwrap_or_default();
            }
            seen_at = stat::of(on_disk.path()).mtime.into();
        }
        Ok(Self { tree, file, seen_at, in_tree: Updates::new(), written: None })
    }

    pub(super) fn get(&self, path: &BStr) -> Option<Staged> {
        self.file.entry_by_path(path).map(|entry| Staged { id: entry.id, mode: entry.mode, stat: entry.stat })
    }

    /// What the tree has at `path`, whatever has been set since.
    pub(super) fn original(&self, path: &BStr) -> Option<Staged> {
        self.in_tree.get(path).copied().unwrap_or_else(|| self.get(path))
    }

    /// The entry at `path`, or those in that folder.
    pub(super) fn paths_within(&self, path: &BStr) -> Vec<BString> {
        let paths = self.file.prefixed_entries(path).unwrap_or_default().iter().map(|entry| entry.path(&self.file));
        paths.filter(|other| is_within(other, path)).map(ToOwned::to_owned).collect()
    }

    /// The paths that differ from the tree, with what they now are.
    pub(super) fn changes(&self) -> impl Iterator<Item = (&BStr, Option<Staged>)> {
        let differs = |was: &Option<Staged>, now: Option<Staged>| was.map(Staged::leaf) != now.map(Staged::leaf);
        self.in_tree.iter().filter_map(move |(path, was)| {
            let now = self.get(path.as_ref());
            differs(was, now).then_some((path.as_ref(), now))
        })
    }

    /// Where the agent has staged or unstaged something. Only names and modes count: the files are read anyway.
    pub(super) fn restaged(&self) -> Updates {
        let theirs = (!self.is_on_disk()).then(|| read(self.file.path(), self.file.object_hash())).flatten();
        let Some(theirs) = theirs.filter(|theirs| !theirs.is_sparse()) else { return Updates::new() };
        let ours = self.file.entries().iter().map(|entry| entry.path(&self.file));
        let unstaged = ours.filter(|path| theirs.entry_range(path).is_none()).map(|path| (path.to_owned(), None));
        let staged = theirs.entries().iter().filter_map(|entry| {
            let (path, now) = (entry.path(&theirs), Staged::unread(entry.id, entry.mode));
            (self.get(path).map(Staged::leaf) != Some(now.leaf())).then(|| (path.to_owned(), Some(now)))
        });
        unstaged.chain(staged).collect()
    }

    pub(super) fn set(&mut self, updates: Updates) {
        let mut resized = Updates::new();
        for (path, now) in updates {
            let was = self.get(path.as_ref());
            if was == now {
                continue;
            }
            self.written = None;
            self.in_tree.entry(path.clone()).or_insert(was);
            match (self.file.entry_mut_by_path_and_stage(path.as_ref(), Stage::Unconflicted), now) {
                (Some(entry), Some(now)) => (entry.id, entry.mode, entry.stat) = (now.id, now.mode, now.stat),
                _ => drop(resized.insert(path, now)),
            }
        }
        if resized.is_empty() {
            return;
        }
        self.file.remove_entries(|_, path, _| resized.contains_key(path));
        for (path, now) in resized.iter().filter_map(|(path, now)| Some((path, (*now)?))) {
            self.file.dangerously_push_entry(now.stat, now.id, Flags::empty(), now.mode, path.as_ref());
        }
        self.file.sort_entries();
    }

    /// Takes back what has been set at these paths, or in these folders.
    pub(super) fn revert<'a>(&mut self, paths: impl Iterator<Item = &'a BString>) {
        let within = paths.flat_map(|path| {
            let alike = self.in_tree.range(path.clone()..).take_while(|(other, _)| other.starts_with(path));
            alike.filter(|(other, _)| is_within(other, path))
        });
        let updates = within.map(|(path, was)| (path.clone(), *was)).collect();
        self.set(updates);
    }

    /// Writes the tree that holds exactly the entries.
    pub(super) fn write_tree(&mut self, repo: &gix::Repository) -> Result<()> {
        let edits = self.changes().map(|(path, now)| (path, now.and_then(Staged::leaf))).collect();
        let tree = objects::edit_tree(repo, self.tree, edits)?;
        self.stands_for(tree);
        Ok(())
    }

    /// Notes that `tree` holds exactly the entries.
    pub(super) fn stands_for(&mut self, tree: ObjectId) {
        self.tree = tree;
        self.in_tree.clear();
    }

    fn is_on_disk(&self) -> bool {
        self.written == Some(stat::of(self.file.path()))
    }

    pub(super) fn save(&mut self) -> Result<()> {
        if self.is_on_disk() {
            return Ok(());
        }
        let (path, action) = (self.file.path(), "write the worktree's index");
        // No extensions: a cached tree would be stale, and the agent's `git commit` would trust it.
        let extensions = gix::index::write::Extensions::None;
        let options = gix::index::write::Options { extensions, ..Default::default() };
        // Hashed in one piece, which is several times faster than field by field.
        let mut bytes = Vec::with_capacity(self.file.entries().len() * 100);
        gix::index::State::write_to(&self.file, &mut bytes, options).context(action)?;
        let mut hasher = gix::hash::hasher(self.file.object_hash());
        hasher.update(&bytes);
        bytes.extend(hasher.try_finalize().context(action)?.as_bytes());

        let draft = path.with_extension("lock");
        fs::write(&draft, bytes).on("write", &draft)?;
        // Some file systems flush a file that replaces another, and a lost index is only a slower scan.
        remove(path)?;
        fs::rename(&draft, path).on("write", path)?;
        self.written = Some(stat::of(path));
        Ok(())
    }
}

/// `None` if it is missing or damaged.
pub(super) fn read(path: &Path, hash: gix::hash::Kind) -> Option<gix::index::File> {
    const HEADER_BYTES: usize = 12;
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    // Git may leave the checksum zero, but then a loss of power could have zeroed anything.
    let (body, sum) = bytes.split_at(bytes.len().checked_sub(hash.len_in_bytes())?);
    let is_whole = body.len() >= HEADER_BYTES && body.starts_with(b"DIRC");
    let file = is_whole.then(|| gix::index::File::at(path, hash, false, Default::default()).ok())??;
    let has_names = || file.entries().iter().all(|entry| !entry.path(&file).is_empty());
    (sum.find_not_byteset([0]).is_some() || has_names()).then_some(file)
}
