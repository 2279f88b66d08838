//! The two record files in a branch's history.

use autoloop_core::paths::{RECORD_DIR, STATE_FILE, log_file};
use autoloop_core::ports::{RECORD_TRAILER, Record};
use gix::ObjectId;
use gix::bstr::{ByteSlice, ByteVec};
use gix::objs::tree::EntryKind;

use super::objects;
use crate::error::{Context, GitError, Result};

/// How many commits people may put on top of the last record before it is no longer found.
const SEARCH_DEPTH: usize = 1000;

pub(crate) struct RecordCommit {
    pub(crate) id: ObjectId,
    pub(crate) seconds: i64,
    later_commits: usize,
}

pub(crate) fn newest(repo: &gix::Repository, branch: &str, tip: ObjectId) -> Result<Option<RecordCommit>> {
    let trailer = format!("{RECORD_TRAILER}: {branch}");
    for (later_commits, id) in objects::first_parents(repo, tip).take(SEARCH_DEPTH).enumerate() {
        let commit = repo.find_commit(id).context("read a commit")?;
        if commit.message_raw_sloppy().lines().any(|line| line == trailer.as_bytes()) {
            let seconds = commit.time().map_or(0, |time| time.seconds);
            return Ok(Some(RecordCommit { id, seconds, later_commits }));
        }
    }
    Ok(None)
}

/// What people did to the two files since the engine last wrote them does not count.
pub(crate) fn read(repo: &gix::Repository, branch: &str, tip: ObjectId) -> Result<Option<Record>> {
    let Some(newest) = newest(repo, branch, tip)? else { return Ok(None) };
    let tree = objects::tree_of(repo, newest.id)?;
    let text = |path: &str| Ok::<_, GitError>(objects::file(repo, tree, path)?.unwrap_or_default().into_string_lossy());
    let mut record = Record::default();
    (record.state, record.log, record.later_commits) =
        (text(STATE_FILE)?, text(&log_file(branch))?, newest.later_commits);
    Ok(Some(record))
}

pub(crate) fn write(repo: &gix::Repository, branch: &str, base: ObjectId, record: &Record) -> Result<ObjectId> {
    let log = log_file(branch);
    let mut edits = Vec::new();
    for (path, text) in [(STATE_FILE, &record.state), (&log, &record.log)] {
        let blob = repo.write_blob(text).context("write the run's records")?.detach();
        edits.push((path.into(), Some((EntryKind::Blob.into(), blob))));
    }
    objects::edit_tree(repo, base, edits)
}

/// A hash of all in a tree but the folder of the records.
pub(crate) fn fingerprint(repo: &gix::Repository, tree: ObjectId) -> Result<String> {
    let (mut listing, mut folder) = (Vec::new(), Some(tree));
    for (depth, name) in RECORD_DIR.split('/').enumerate() {
        let Some(id) = folder.take() else { break };
        for entry in repo.find_tree(id).context("read a tree")?.iter().flatten() {
            if entry.filename() == name && entry.mode().is_tree() {
                folder = Some(entry.object_id());
            } else {
                listing.push_str(format!("{depth} {:o} {} {}\0", entry.mode().value(), entry.id(), entry.filename()));
            }
        }
    }
    let hash = gix::objs::compute_hash(repo.object_hash(), gix::objs::Kind::Blob, &listing).context("hash a tree")?;
    Ok(hash.to_hex_with_len(20).to_string())
}
