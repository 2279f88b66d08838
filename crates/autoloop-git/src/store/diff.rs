//! Comparing trees.

use std::collections::BTreeMap;

use autoloop_core::guard::{Content, Edit, LARGEST_FILE};
use autoloop_core::ports::FileChange;
use gix::ObjectId;
use gix::bstr::BString;
use gix::diff::blob::{Algorithm, Diff, InternedInput};
use gix::diff::tree::recorder::Change;
use gix::objs::TreeRefIter;

use super::objects::{self, Entry};
use super::partial;
use crate::error::{Context, Result};

/// Larger files are not read, and count as binary.
const LARGEST_TEXT: u64 = 2 * 1024 * 1024;

/// A path at which two trees differ.
pub(crate) struct Delta {
    pub(crate) path: BString,
    pub(crate) old: Option<Entry>,
    pub(crate) new: Option<Entry>,
}

impl Delta {
    pub(crate) fn is_folder(&self) -> bool {
        self.old.iter().chain(&self.new).all(|(mode, _)| mode.is_tree())
    }
}

/// Every file and folder that differs.
pub(crate) fn deltas(repo: &gix::Repository, from: ObjectId, to: ObjectId) -> Result<Vec<Delta>> {
    if from == to { Ok(Vec::new()) } else { partial::fetching(repo, &[from, to], || compare(repo, from, to)) }
}

fn compare(repo: &gix::Repository, from: ObjectId, to: ObjectId) -> Result<Vec<Delta>> {
    let [old, new] = [repo.find_tree(from).context("read a tree")?, repo.find_tree(to).context("read a tree")?];
    let [old, new] = [&old, &new].map(|tree| TreeRefIter::from_bytes(&tree.data, repo.object_hash()));
    let mut recorder = gix::diff::tree::Recorder::default();
    gix::diff::tree(old, new, gix::diff::tree::State::default(), &repo.objects, &mut recorder)
        .context("compare two trees")?;
    let delta = |change| match change {
        Change::Addition { entry_mode, oid, path, .. } => Delta { path, old: None, new: Some((entry_mode, oid)) },
        Change::Deletion { entry_mode, oid, path, .. } => Delta { path, old: Some((entry_mode, oid)), new: None },
        Change::Modification { previous_entry_mode, previous_oid, entry_mode, oid, path } => {
            Delta { path, old: Some((previous_entry_mode, previous_oid)), new: Some((entry_mode, oid)) }
        }
    };
    Ok(recorder.records.into_iter().map(delta).collect())
}

/// The files that differ, by path, with the lines added and removed.
pub(crate) fn line_counts(repo: &gix::Repository, from: ObjectId, to: ObjectId) -> Result<Vec<FileChange>> {
    net_line_counts(repo, deltas(repo, from, to)?)
}

/// The same for the deltas of several steps, in order. Those that go on from each other in a file count as one there,
/// so a line that is written and then rewritten is one added line.
pub(crate) fn net_line_counts(repo: &gix::Repository, deltas: Vec<Delta>) -> Result<Vec<FileChange>> {
    let mut stretches = BTreeMap::<String, Vec<[Option<Entry>; 2]>>::new();
    for delta in deltas.into_iter().filter(|delta| !delta.is_folder()) {
        let of_file = stretches.entry(delta.path.to_string()).or_default();
        match of_file.last_mut() {
            Some([_, end]) if *end == delta.old => *end = delta.new,
            _ => of_file.push([delta.old, delta.new]),
        }
    }
    let mut changes = Vec::new();
    for (path, of_file) in stretches {
        let mut change = FileChange::new(path, 0, 0);
        for [old, new] in of_file {
            let (Some(old), Some(new)) = (text(repo, old)?, text(repo, new)?) else { continue };
            let diff = Diff::compute(Algorithm::Myers, &InternedInput::new(old.as_slice(), new.as_slice()));
            change.added += u64::from(diff.count_additions());
            change.removed += u64::from(diff.count_removals());
        }
        changes.push(change);
    }
    Ok(changes)
}

/// Empty where there is no file, and `None` for a binary one.
pub(crate) fn text(repo: &gix::Repository, entry: Option<Entry>) -> Result<Option<Vec<u8>>> {
    let Some((_, id)) = entry.filter(|(mode, _)| mode.is_blob_or_symlink()) else { return Ok(Some(Vec::new())) };
    if objects::size(repo, id)? > LARGEST_TEXT {
        return Ok(None);
    }
    Ok(Some(objects::blob(repo, id)?).filter(|bytes| !bytes.iter().take(8000).any(|byte| *byte == 0)))
}

/// Shows each file that differs, and holds one in memory at a time.
pub(crate) fn edits(repo: &gix::Repository, from: ObjectId, to: ObjectId, each: &mut dyn FnMut(&Edit)) -> Result<()> {
    let content = |entry: Option<Entry>| -> Result<_> {
        let Some((mode, id)) = entry.filter(|(mode, _)| !mode.is_tree()) else { return Ok(None) };
        let size = if mode.is_commit() { 0 } else { objects::size(repo, id)? };
        let bytes = if (1..=LARGEST_FILE).contains(&size) { objects::blob(repo, id)? } else { Vec::new() };
        Ok(Some(Content::new(size, &bytes)))
    };
    let mut deltas = deltas(repo, from, to)?;
    deltas.sort_by(|a, b| a.path.cmp(&b.path));
    for delta in deltas.into_iter().filter(|delta| !delta.is_folder()) {
        each(&Edit::new(delta.path.to_string(), content(delta.old)?, content(delta.new)?));
    }
    Ok(())
}
