//! Files become objects, through the repository's filters.

use std::fs::{File, Metadata};
use std::path::Path;

use autoloop_core::guard::LARGEST_FILE;
use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::index::State;
use gix::index::entry::Mode;
use gix::objs::tree::EntryKind;
use gix::objs::{Kind, Write};
use gix::worktree::stack::state::attributes::Source;

use super::stage::{self, Update};
use crate::error::{Doing, Result};
use crate::history::durable::Unsynced;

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
    // Not `filter_pipeline`, which would read the index from disk again.
    let attributes = repo.attributes_only(index, Source::WorktreeThenIdMapping).doing("read .gitattributes")?;
    let mut filters = gix::filter::Pipeline::new(repo, attributes.detach()).doing("read the filter settings")?;
    let mut updates = Vec::new();
    for path in paths {
        let on_disk = repo.workdir().unwrap_or(repo.git_dir()).join(path.to_path_lossy());
        let (stat, old) = (stage::stat(&on_disk), index.entry_by_path(path));
        let streamed = stream(repo, &mut filters, index, path, &on_disk)?;
        let found = match streamed.map_or_else(|| filters.worktree_file_to_object(path, index), |found| Ok(Some(found)))
        {
            // A link has replaced one of its folders.
            Err(error) if error.is_validation() && old.is_some() => None,
            found => found.on("read", &on_disk)?,
        };
        let found = found.map(|(id, kind, metadata)| (id, mode(repo, kind, &metadata, old.map(|old| old.mode)), stat));
        updates.push((path.to_owned(), found));
    }
    Ok(updates)
}

/// Stores a huge file without holding it in memory, as gix would. `None` for any other, or if a filter applies.
fn stream(
    repo: &gix::Repository,
    filters: &mut gix::filter::Pipeline<'_>,
    index: &State,
    path: &BStr,
    on_disk: &Path,
) -> Result<Option<(ObjectId, EntryKind, Metadata)>> {
    let is_huge = |file: &Metadata| file.is_file() && file.len() > LARGEST_FILE;
    let has_no_link = |_: &Metadata| dunce::canonicalize(on_disk).is_ok_and(|real| real == on_disk);
    let Some(metadata) = on_disk.symlink_metadata().ok().filter(is_huge).filter(has_no_link) else { return Ok(None) };
    let file = File::open(on_disk).on("read", on_disk)?;
    let ToGitOutcome::Unchanged(mut file) =
        filters.convert_to_git(file, &path.to_path_lossy(), index).on("read", on_disk)?
    else {
        return Ok(None);
    };
    let id = repo.objects.write_stream(Kind::Blob, metadata.len(), &mut file).on("store", on_disk)?;
    // This may have replaced an object that history relies on, and that no later sync would cover.
    let mut written = Unsynced::new(&crate::checkout::absolute(repo.common_dir())?);
    written.add(id);
    written.sync().map(|()| Some((id, EntryKind::Blob, metadata)))
}

/// As git has it: `core.fileMode` and `core.symlinks` count, and only the owner's execute bit.
fn mode(repo: &gix::Repository, kind: EntryKind, metadata: &Metadata, old: Option<Mode>) -> Mode {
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
fn owner_executes(metadata: &Metadata) -> Option<bool> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0)
}

#[cfg(not(unix))]
fn owner_executes(_: &Metadata) -> Option<bool> {
    None
}
