//! Reading objects, and the ids that the engine knows them by.

use autoloop_core::ports::{Commit, CommitId, TreeId};
use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::objs::tree::EntryMode;

use super::partial;
use crate::error::{Context, Result};

/// An iteration reads the same few trees and commits many times.
pub(crate) const CACHE_BYTES: usize = 512 * 1024;

/// A file or folder in a tree.
pub(crate) type Entry = (EntryMode, ObjectId);

pub(crate) fn object_id(hex: &str) -> Result<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).context("read an object id")
}

pub(crate) fn commit_id(id: ObjectId) -> CommitId {
    CommitId::new(id.to_string())
}

pub(crate) fn tree_id(id: ObjectId) -> TreeId {
    TreeId::new(id.to_string())
}

pub(crate) fn commit(repo: &gix::Repository, id: ObjectId) -> Result<Commit> {
    Ok(Commit::new(CommitId::new(id.to_string()), tree_id(tree_of(repo, id)?)))
}

pub(crate) fn tree_of(repo: &gix::Repository, commit: ObjectId) -> Result<ObjectId> {
    Ok(repo.find_commit(commit).and_then(|commit| commit.tree_id()).context("read a commit")?.detach())
}

pub(crate) fn entry(repo: &gix::Repository, tree: ObjectId, path: &str) -> Result<Option<Entry>> {
    let find = || repo.find_tree(tree).and_then(|tree| tree.lookup_entry(path.split('/'))).context("read a tree");
    let entry = partial::fetching(repo, &[tree], find)?;
    Ok(entry.map(|entry| (entry.mode(), entry.object_id())))
}

pub(crate) fn file(repo: &gix::Repository, tree: ObjectId, path: &str) -> Result<Option<Vec<u8>>> {
    entry(repo, tree, path)?.filter(|(mode, _)| mode.is_blob_or_symlink()).map(|(_, id)| blob(repo, id)).transpose()
}

pub(crate) fn blob(repo: &gix::Repository, id: ObjectId) -> Result<Vec<u8>> {
    partial::fetching(repo, &[id], || Ok(repo.find_blob(id).context("read a file from git")?.take_data()))
}

pub(crate) fn size(repo: &gix::Repository, id: ObjectId) -> Result<u64> {
    partial::fetching(repo, &[id], || Ok(repo.find_header(id).context("read a file from git")?.size()))
}

/// `tip`, its first parent, and so on, as far as this clone has them.
pub(crate) fn first_parents(repo: &gix::Repository, tip: ObjectId) -> impl Iterator<Item = ObjectId> {
    std::iter::successors(Some(tip), |id| {
        let parent = repo.find_commit(*id).ok()?.parent_ids().next()?.detach();
        repo.has_object(parent).then_some(parent)
    })
}

/// A short, stable name for any bytes.
pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    let id = gix::objs::compute_hash(gix::hash::Kind::Sha256, gix::objs::Kind::Blob, bytes.as_ref());
    id.map(|id| id.to_hex_with_len(8).to_string()).unwrap_or_default()
}

pub(crate) fn message(repo: &gix::Repository, commit: ObjectId) -> Result<String> {
    Ok(repo.find_commit(commit).context("read a commit")?.message_raw_sloppy().to_string())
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
    let action = "write a tree";
    // Detached, it does not look up every entry of every folder that it writes.
    let mut editor = repo.edit_tree(tree).context(action)?.detach();
    // Removals first, so that a file can become a folder and a folder a file.
    edits.sort_by_key(|(_, entry)| entry.is_some());
    for (path, entry) in edits {
        let names = path.split_str("/").map(ByteSlice::as_bstr);
        match entry {
            Some((mode, id)) => editor.upsert(names, mode.kind(), id).context(action)?,
            None => editor.remove(names).context(action)?,
        };
    }
    editor.write(|tree| repo.write_object(tree).map(gix::Id::detach)).context(action)
}
