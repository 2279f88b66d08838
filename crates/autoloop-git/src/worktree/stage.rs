//! The worktree's index, and the tree that it stands for.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fs;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Flags, Mode, Stage, Stat};

use super::glance::Sight;
use crate::error::{Doing, GitError, Result};
use crate::history::diff::Delta;
use crate::history::durable;
use crate::history::objects::{self, Entry};

/// An index, and the tree that holds exactly its entries.
pub(super) struct Staged {
    pub(super) tree: ObjectId,
    pub(super) index: gix::index::File,
    /// The index's file as it was last written here. Any other is the work of someone else's git.
    written: Stat,
    /// `None` until the files have been scanned.
    pub(super) sight: Option<Sight>,
}

/// What a path now is, or `None` if it is gone.
pub(super) type Update = (BString, Option<(ObjectId, Mode, Stat)>);

impl Staged {
    pub(super) fn of_tree(repo: &gix::Repository, tree: ObjectId) -> Result<Self> {
        Ok(Self {
            tree,
            index: repo.index_from_tree(&tree).doing("read a tree")?,
            written: Stat::default(),
            sight: None,
        })
    }

    /// Writes `index`, and derives its tree from this one by what differs.
    pub(super) fn advance(&self, repo: &gix::Repository, index: gix::index::File) -> Result<Self> {
        let written = write_index(&index)?;
        let (mut old, mut new) = (leaves(&self.index).peekable(), leaves(&index).peekable());
        let mut edits = Vec::new();
        loop {
            let order = match (old.peek(), new.peek()) {
                (None, None) => break,
                (Some(old), Some(new)) => old.0.cmp(new.0),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            let (was, is) = (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge()));
            if was != is {
                edits.extend(is.or(was.map(|(path, _)| (path, None))));
            }
        }
        let tree = edit_tree(repo, self.tree, edits)?;
        drop((old, new));
        Ok(Self { tree, index, written, sight: None })
    }

    /// As `advance`, where all that differs is known.
    pub(super) fn update(mut self, repo: &gix::Repository, updates: &[Update]) -> Result<Self> {
        let leaf = |id, mode: Mode| mode.to_tree_entry_mode().map(|mode| (mode, id));
        let edits = updates.iter().map(|(path, found)| (path.as_ref(), found.and_then(|(id, mode, _)| leaf(id, mode))));
        let was = |path| self.index.entry_by_path(path).and_then(|entry| leaf(entry.id, entry.mode));
        let tree = edit_tree(repo, self.tree, edits.filter(|(path, now)| was(*path) != *now).collect())?;
        update_index(&mut self.index, updates);
        if tree != self.tree || !self.is_on_disk() {
            self.written = write_index(&self.index)?;
        }
        Ok(Self { tree, ..self })
    }

    fn is_on_disk(&self) -> bool {
        stat(self.index.path()) == self.written
    }

    /// Whether someone has staged or unstaged a file. A mere `git status` rewrites the index too.
    pub(super) fn is_restaged(&self, repo: &gix::Repository) -> bool {
        let is_plain = |index: &gix::index::File| {
            index.entries().iter().all(|entry| entry.stage_raw() == 0) && leaves(index).eq(leaves(&self.index))
        };
        !self.is_on_disk() && !repo.open_index().is_ok_and(|index| is_plain(&index))
    }

    /// Overwrites plain files that are in both trees, and so makes this `tree`.
    pub(super) fn rewrite(mut self, repo: &gix::Repository, tree: ObjectId, deltas: &[Delta]) -> Result<Self> {
        for delta in deltas {
            let entry = self.index.entry_mut_by_path_and_stage(delta.path.as_ref(), Stage::Unconflicted);
            let (Some(entry), Some((_, id)), Some(path)) = (entry, delta.new, repo.workdir_path(&delta.path)) else {
                return Err(GitError::failed("update the worktree", format!("{} is not in its index", delta.path)));
            };
            // The last scan saw a plain file here, though perhaps one that may not be written.
            let content = objects::blob(repo, id)?;
            if durable::overwrite(&path, &content).is_err() {
                super::link::remove(&path)?;
                fs::write(&path, content).on("write", &path)?;
            }
            (entry.id, entry.stat) = (id, stat(&path));
        }
        if !deltas.is_empty() {
            self.written = write_index(&self.index)?;
        }
        Ok(Self { tree, ..self })
    }
}

fn leaves(index: &gix::index::State) -> impl Iterator<Item = (&BStr, Option<Entry>)> {
    index
        .entries()
        .iter()
        .map(|entry| (entry.path(index), entry.mode.to_tree_entry_mode().map(|mode| (mode, entry.id))))
}

/// Zero where it cannot be had, which makes the next scan read the file.
pub(super) fn stat(path: &std::path::Path) -> Stat {
    let metadata = gix::index::fs::Metadata::from_path_no_follow(path).ok();
    metadata.and_then(|metadata| Stat::from_fs(&metadata).ok()).unwrap_or_default()
}

fn write_index(index: &gix::index::File) -> Result<Stat> {
    let (path, action) = (index.path(), "write the worktree's index");
    // No extensions: a cached tree would be stale, and the agent's `git commit` would trust it.
    let options = gix::index::write::Options { extensions: gix::index::write::Extensions::None, ..Default::default() };
    // Hashed in one piece, which is several times faster than field by field.
    let (mut bytes, mut hasher) =
        (Vec::with_capacity(index.entries().len() * 100), gix::hash::hasher(index.object_hash()));
    gix::index::State::write_to(index, &mut bytes, options).doing(action)?;
    hasher.update(&bytes);
    bytes.extend(hasher.try_finalize().doing(action)?.as_slice());

    let draft = path.with_extension("lock");
    fs::write(&draft, bytes).on("write", &draft)?;
    // Some file systems flush a file that replaces another, and a lost index is only a slower scan.
    super::link::remove(path)?;
    fs::rename(&draft, path).on("write", path).map(|()| stat(path))
}

pub(super) fn update_index(index: &mut gix::index::State, updates: &[Update]) {
    let mut others = BTreeMap::new();
    for (path, found) in updates {
        match (index.entry_mut_by_path_and_stage(path.as_ref(), Stage::Unconflicted), *found) {
            (Some(entry), Some(found)) => ((entry.id, entry.mode, entry.stat), entry.flags) = (found, Flags::empty()),
            _ => drop(others.insert(path.as_bstr(), *found)),
        }
    }
    if others.is_empty() {
        return;
    }
    index.remove_entries(|_, path, _| others.contains_key(path));
    for (path, (id, mode, stat)) in others.into_iter().filter_map(|(path, found)| Some((path, found?))) {
        index.dangerously_push_entry(stat, id, Flags::empty(), mode, path);
    }
    index.sort_entries();
}

/// Sets each path to its entry, or removes it.
pub(crate) fn edit_tree(
    repo: &gix::Repository,
    tree: ObjectId,
    mut edits: Vec<(&BStr, Option<Entry>)>,
) -> Result<ObjectId> {
    if edits.is_empty() {
        return Ok(tree);
    }
    let action = "write a snapshot";
    let mut editor = repo.edit_tree(tree).doing(action)?;
    // Removals first, so that a file can become a folder and a folder a file.
    edits.sort_by_key(|(_, entry)| entry.is_some());
    for (path, entry) in edits {
        match entry {
            Some((mode, id)) => editor.upsert(path, mode.kind(), id).doing(action)?,
            None => editor.remove(path).doing(action)?,
        };
    }
    Ok(editor.write().doing(action)?.detach())
}
