//! Submodules, whose commits lie in a repository that goes with the worktree.

use std::fs;
use std::path::Path;

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};

use super::layout::Layout;
use super::link;
use crate::error::{Context, Result};
use crate::store::{objects, refs};
use crate::system::durable;
use crate::system::git::Git;
use crate::system::remove::remove;
use crate::system::wait::Wait;

/// `None` unless it is checked out.
pub(super) fn head(place: &Path) -> Option<ObjectId> {
    place.join(".git").exists().then(|| Some(gix::open(place).ok()?.head_id().ok()?.detach()))?
}

/// One that is not checked out is at any commit, as git has it.
pub(super) fn is_at(place: &Path, commit: ObjectId) -> bool {
    place.symlink_metadata().is_ok_and(|found| found.is_dir()) && head(place).is_none_or(|head| head == commit)
}

/// Read from the file, because the agent may have added the submodule just now.
pub(super) fn is_declared(layout: &Layout, path: &BStr) -> bool {
    let file = Some(layout.root.join(".gitmodules")).filter(|file| file.is_file());
    let modules =
        file.and_then(|file| gix::config::File::from_path_no_includes(file.into(), gix::config::Source::Local).ok());
    modules.is_some_and(|modules| {
        let mut sections = modules.sections_by_name("submodule").into_iter().flatten();
        sections.any(|section| section.value("path").is_some_and(|declared| declared.as_bstr() == path))
    })
}

/// Keeps `commit` if no clone could fetch it, and says where. The commit `known` and its history can be fetched.
pub(super) fn keep_if_unpublished(
    repo: &gix::Repository,
    layout: &Layout,
    path: &BStr,
    commit: ObjectId,
    known: Option<ObjectId>,
    wait: &Wait,
) -> Result<Option<String>> {
    let places = [layout.on_disk(path), layout.git_dir.as_std_path().join("modules").join(path.to_path_lossy())];
    let Some(module) = places.into_iter().find_map(|place| gix::open(place).ok()) else { return Ok(None) };
    let (action, git_dir) = ("keep a submodule's commit", module.git_dir().to_string_lossy());
    let in_module = || layout.git(action, wait).args(["--git-dir", &git_dir, "--work-tree", "."]);
    let (id, known) = (commit.to_string(), known.map(|known| known.to_string()));
    // A tag is the remote's, unless it is on a commit that was made here.
    let tags = (!link::commits_made(module.git_dir()).contains(&commit)).then_some("--tags");
    let published = || ["--not", "--remotes"].into_iter().chain(tags).chain(known.as_deref());
    if in_module().args(["rev-list", "--ignore-missing", "-1", &id]).args(published()).run()?.is_empty() {
        return Ok(None);
    }

    let label = format!("submodule-{}", commit.to_hex_with_len(10));
    let name = format!("{}{label}", layout.kept_refs);
    let fetch =
        layout.git(action, wait).settings(["protocol.file.allow=always", "protocol.version=2", "core.fsync=all"]);
    let fetch = fetch.args(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"]);
    fetch.args(["--", &git_dir, &format!("{id}:{name}")]).output()?;
    if refs::read(repo, &name)? == Some(commit) {
        return Ok(Some(name));
    }
    // A repository takes no history that is shallow, or hashed otherwise than its own.
    let bundle = layout.kept_files.join(format!("{label}.bundle"));
    fs::create_dir_all(&layout.kept_files).on("create", &layout.kept_files)?;
    in_module().args(["update-ref", &name, &id]).run()?;
    in_module()
        .args(["bundle", "create", "--quiet", bundle.as_str(), "--ignore-missing", &name])
        .args(published())
        .run()?;
    durable::sync_path(&bundle).map(|()| Some(bundle.into()))
}

/// The edits to the tracked files of one that is checked out, as a patch.
pub(super) fn edits(layout: &Layout, path: &BStr, wait: &Wait) -> Result<Option<Vec<u8>>> {
    let Some(git) = git_in(layout, path, wait) else { return Ok(None) };
    // The plumbing command, since the user's settings for `git diff` can make a patch that does not apply.
    let patch = git.args(["diff-index", "--patch", "--binary", "HEAD", "--"]).output()?.raw_stdout;
    Ok(Some(patch).filter(|patch| !patch.is_empty()))
}

/// Keeps those edits in a file, and says where.
pub(super) fn keep_edits(layout: &Layout, patch: &[u8]) -> Result<String> {
    let file = layout.kept_files.join(format!("submodule-{}.patch", objects::digest(patch)));
    fs::create_dir_all(&layout.kept_files).on("create", &layout.kept_files)?;
    durable::replace(&file, patch, durable::Sync::Now).map(|()| file.into())
}

pub(super) fn undo_edits(layout: &Layout, path: &BStr, wait: &Wait) -> Result<()> {
    git_in(layout, path, wait).map_or(Ok(()), |git| git.args(["reset", "--quiet", "--hard"]).run().map(drop))
}

/// Only where its settings lie beyond the agent's reach, since git runs the filters that they name.
fn git_in<'a>(layout: &Layout, path: &BStr, wait: &'a Wait) -> Option<Git<'a>> {
    let place = dunce::canonicalize(layout.on_disk(path)).ok().filter(|place| place.starts_with(&layout.root))?;
    let git_dir = dunce::canonicalize(gix::open(&place).ok()?.git_dir()).ok()?;
    let (is_ours, git_dir, place) = (git_dir.starts_with(&layout.git_dir), git_dir.to_str()?, place.to_str()?);
    is_ours.then(|| layout.git("read a submodule", wait).args(["-C", place, "--git-dir", git_dir, "--work-tree", "."]))
}

/// Moves one that is checked out to `commit`, and keeps the commit that it leaves if that would be lost. One whose
/// settings the agent could have written is emptied instead.
pub(super) fn move_to(
    repo: &gix::Repository,
    layout: &Layout,
    path: &BStr,
    commit: ObjectId,
    wait: &Wait,
) -> Result<()> {
    let place = layout.on_disk(path);
    let Some(head) = head(&place).filter(|head| *head != commit) else { return Ok(()) };
    keep_if_unpublished(repo, layout, path, head, Some(commit), wait)?;
    let Some(git) = git_in(layout, path, wait) else {
        return remove(&place).and_then(|()| fs::create_dir_all(&place).on("create", &place));
    };
    git.args(["checkout", "--quiet", "--force", "--detach", &commit.to_string()]).run().map(drop)
}
