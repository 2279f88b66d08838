//! Files become objects, through the repository's filters.

use gix::bstr::{BStr, ByteSlice};
use gix::index::State;
use gix::index::entry::Mode;
use gix::objs::tree::EntryKind;
use gix::worktree::stack::state::attributes::Source;

use super::stage::{self, Update};
use crate::error::{Doing, Result};

/// A larger file is not held in memory to see whether it has changed.
const LARGEST_COMPARED: u32 = 4 * 1024 * 1024;

/// Stores the files at `paths`, and says what each is.
pub(super) fn read<'a>(
    repo: &gix::Repository,
    index: &State,
    paths: impl Iterator<Item = &'a BStr>,
) -> Result<Vec<Update>> {
    let mut paths = paths.peekable();
    if paths.peek().is_none() {
        return Ok(Vec::new());
    }
    let dry = repo.clone().with_object_memory();
    let (mut storing, mut comparing, mut updates) = (None, None, Vec::new());
    for path in paths {
        let on_disk = repo.workdir().unwrap_or(repo.git_dir()).join(path.to_path_lossy());
        let (stat, old) = (stage::stat(&on_disk), index.entry_by_path(path));
        let convert = |repo, slot: &mut Option<_>| {
            let pipeline = match slot {
                Some(pipeline) => pipeline,
                None => slot.insert(pipeline(repo, index)?),
            };
            match pipeline.worktree_file_to_object(path, index) {
                // A link has replaced one of its folders.
                Err(error) if error.is_validation() && old.is_some() => Ok(None),
                found => found.on("read", &on_disk),
            }
        };
        // Storing a file again would replace a synced object with one that is not.
        let same = match old.filter(|old| old.stat.size == stat.size && stat.size < LARGEST_COMPARED) {
            Some(old) => convert(&dry, &mut comparing)?.filter(|(id, ..)| *id == old.id),
            None => None,
        };
        dry.objects.reset_object_memory();
        let found = if same.is_some() { same } else { convert(repo, &mut storing)? };
        let found = found.map(|(id, kind, metadata)| (id, mode(repo, kind, &metadata, old.map(|old| old.mode)), stat));
        updates.push((path.to_owned(), found));
    }
    Ok(updates)
}

fn pipeline<'repo>(repo: &'repo gix::Repository, index: &State) -> Result<gix::filter::Pipeline<'repo>> {
    let attributes = repo.attributes_only(index, Source::WorktreeThenIdMapping).doing("read .gitattributes")?;
    gix::filter::Pipeline::new(repo, attributes.detach()).doing("read the filter settings")
}

/// As git has it: `core.fileMode` and `core.symlinks` count, and only the owner's execute bit.
fn mode(repo: &gix::Repository, kind: EntryKind, metadata: &std::fs::Metadata, old: Option<Mode>) -> Mode {
    let trusts = |key| repo.config_snapshot().boolean(key) != Some(false);
    match (kind, old) {
        (EntryKind::Commit, _) => Mode::COMMIT,
        (EntryKind::Link, _) => Mode::SYMLINK,
        (_, Some(Mode::SYMLINK)) if !trusts("core.symlinks") => Mode::SYMLINK,
        (_, old) => {
            let executable = owner_executes(metadata).filter(|_| trusts("core.fileMode"));
            if executable.unwrap_or(old == Some(Mode::FILE_EXECUTABLE)) { Mode::FILE_EXECUTABLE } else { Mode::FILE }
        }
    }
}

#[cfg(unix)]
fn owner_executes(metadata: &std::fs::Metadata) -> Option<bool> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0)
}

#[cfg(not(unix))]
fn owner_executes(_: &std::fs::Metadata) -> Option<bool> {
    None
}
