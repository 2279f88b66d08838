//! Objects as files: whether they are there, and whether they would survive a loss of power.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;
use walkdir::WalkDir;

use super::database::Database;
use crate::error::{Context, GitError, Result};
use crate::system::durable;

fn path(db: &Database, id: &ObjectId) -> Utf8PathBuf {
    let hex = id.to_string();
    db.common_dir.join("objects").join(&hex[..2]).join(&hex[2..])
}

/// Fails unless each is on the disk now, whatever gix remembers. One that a crash left empty is removed.
pub(super) fn check(db: &Database, ids: &BTreeSet<ObjectId>) -> Result<()> {
    let mut packed = Vec::new();
    for id in ids {
        let path = path(db, id);
        match path.metadata() {
            Ok(file) if file.len() > 0 => continue,
            Ok(_) => fs::remove_file(&path).on("remove", &path)?,
            Err(_) => {}
        }
        packed.push(id);
    }
    if packed.is_empty() {
        return Ok(());
    }
    let repo = db.reopen()?.repo;
    match packed.into_iter().find(|id| !repo.has_object(id)) {
        Some(id) => Err(GitError::failed("store the work", format!("the object {id} has gone from the repository"))),
        None => Ok(()),
    }
}

/// Syncs them whoever wrote them, since the agent's git does not. Git has synced those that are in a pack.
pub(super) fn sync<'a>(db: &Database, ids: impl Iterator<Item = &'a ObjectId>) -> Result<()> {
    let files: Vec<_> = ids.map(|id| path(db, id)).collect();
    let folders: BTreeSet<&Utf8Path> = files.iter().flat_map(|file| file.ancestors().skip(1).take(2)).collect();
    durable::sync_files(&db.common_dir, &files)?;
    folders.into_iter().try_for_each(durable::sync_path)
}

/// Removes the objects that a loss of power left empty, which git takes for corruption. Returns how many.
pub(crate) fn remove_empty(db: &Database) -> usize {
    let is_hex = |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_hexdigit);
    let entries = WalkDir::new(db.common_dir.join("objects")).min_depth(1).max_depth(2).into_iter();
    let empty = entries.filter_entry(is_hex).flatten().filter(|entry| entry.metadata().is_ok_and(|it| it.len() == 0));
    empty.filter(|entry| entry.depth() == 2 && fs::remove_file(entry.path()).is_ok()).count()
}
