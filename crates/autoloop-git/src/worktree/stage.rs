//! The worktree's index, and the tree that it stands for.

use std::cmp::Ordering;
use std::fs;

use gix::ObjectId;
use gix::bstr::BStr;
use gix::index::entry::Stat;

use crate::error::{Doing, GitError, Result};
use crate::history::diff::Delta;
use crate::history::objects::{self, Entry};

/// An index, and the tree that holds exactly its entries.
pub(super) struct Staged {
    pub(super) tree: ObjectId,
    pub(super) index: gix::index::File,
}

impl Staged {
    pub(super) fn of_tree(repo: &gix::Repository, tree: ObjectId) -> Result<Self> {
        Ok(Self { tree, index: repo.index_from_tree(&tree).doing("read a tree")? })
    }

    /// Writes `index`, and derives its tree from this one by what differs.
    pub(super) fn advance(&self, repo: &gix::Repository, mut index: gix::index::File) -> Result<Self> {
        write_index(&mut index)?;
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
        Ok(Self { tree, index })
    }

    /// Overwrites plain files that are in both trees, and so makes this `tree`.
    pub(super) fn rewrite(mut self, repo: &gix::Repository, tree: ObjectId, deltas: &[Delta]) -> Result<Self> {
        for delta in deltas {
            let entry =
                self.index.entry_mut_by_path_and_stage(delta.path.as_ref(), gix::index::entry::Stage::Unconflicted);
            let (Some(entry), Some((_, id)), Some(path)) = (entry, delta.new, repo.workdir_path(&delta.path)) else {
                return Err(GitError::failed("update the worktree", format!("{} is not in its index", delta.path)));
            };
            // A new file, since some file systems flush one that is truncated and rewritten.
            super::link::remove(&path)?;
            fs::write(&path, objects::blob(repo, id)?).on("write", &path)?;
            (entry.id, entry.stat) = (id, stat(&path));
        }
        if !deltas.is_empty() {
            write_index(&mut self.index)?;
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

fn write_index(index: &mut gix::index::File) -> Result<()> {
    // No extensions: a cached tree would be stale, and the agent's `git commit` would trust it.
    let options = gix::index::write::Options { extensions: gix::index::write::Extensions::None, ..Default::default() };
    index.write(options, Default::default()).doing("write the worktree's index")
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
