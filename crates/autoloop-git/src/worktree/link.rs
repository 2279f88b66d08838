//! What ties a linked worktree to its repository: four small files.
//!
//! They are written here, and not once by `git worktree add`, because they have to be put right again and
//! again: an agent may delete `.git`, switch branches or leave a lock behind, and a loss of power may empty any.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;

use super::layout::Layout;
use crate::error::{Context, GitError, Result};
use crate::store::objects::object_id;
use crate::store::reftable;
use crate::system::durable::{self, Sync};
use crate::system::remove::{give_owner_access, remove};

const UNFINISHED: [&str; 9] = [
    "MERGE_HEAD",
    "MERGE_MSG",
    "MERGE_MODE",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "BISECT_START",
    "rebase-merge",
    "rebase-apply",
    "sequencer",
];

/// Detaches HEAD at `head`, and forgets whatever git was in the middle of.
pub(super) fn detach_at(layout: &Layout, head: ObjectId) -> Result<()> {
    repair(layout, Some(head), |_| true)?;
    UNFINISHED.into_iter().try_for_each(|name| remove(layout.git_dir.join(name)))?;
    if layout.has_reftable {
        return reftable::detach(layout.git_dir.as_ref(), head);
    }
    ensure(&layout.git_dir.join("HEAD"), &format!("{head}\n")).map(drop)
}

/// Makes git usable in the worktree, and says whether it was not. No process of the run is alive, so locks are stale.
///
/// HEAD is put at `head` unless it names a branch, or a commit that `exists`.
pub(super) fn repair(layout: &Layout, head: Option<ObjectId>, exists: impl Fn(ObjectId) -> bool) -> Result<bool> {
    let (git_dir, dot_git) = (&layout.git_dir, layout.root.join(".git"));
    let mut files = vec![("commondir", "../..\n".to_owned()), ("gitdir", format!("{dot_git}\n"))];
    let is_sound = |text: &str| match text.strip_prefix("ref: ") {
        Some(name) => gix::refs::FullName::try_from(name).is_ok() && name.starts_with("refs/"),
        None => object_id(text).is_ok_and(&exists),
    };
    if layout.has_reftable {
        files.push(("HEAD", reftable::HEAD_FILE.to_owned()));
    } else if !text_of(git_dir.join("HEAD")).is_some_and(|text| is_sound(text.trim_end())) {
        let head = head.ok_or_else(|| GitError::failed("restore the worktree", "there is no commit to put it on"))?;
        files.push(("HEAD", format!("{head}\n")));
    }
    give_owner_access(layout.root.as_ref());
    if dot_git.is_dir() {
        set_aside(layout, &dot_git)?;
    }
    let loans = [stand_in(layout), layout.git_view().join("worktree")].map(|lender| link_to(&lender));
    let was_lent = text_of(&dot_git).is_some_and(|text| loans.contains(&text));
    // This comes first, because `git gc` deletes the entry of a worktree that has neither this file nor an index.
    let mut was_damaged = ensure(&dot_git, &link_to(git_dir))? && !was_lent;
    if !git_dir.is_dir() {
        was_damaged = true;
        register(git_dir, &files)?;
    }
    for (name, content) in &files {
        was_damaged |= ensure(&git_dir.join(name), content)?;
    }
    if layout.has_reftable {
        fs::create_dir_all(git_dir.join("reftable")).on("create a folder in", git_dir)?;
    }
    ["index.lock", "HEAD.lock", "reftable/tables.list.lock"]
        .into_iter()
        .try_for_each(|lock| remove(git_dir.join(lock)))?;
    Ok(was_damaged)
}

/// The git directory that a set-up gets in place of the real one.
pub(super) fn stand_in(layout: &Layout) -> Utf8PathBuf {
    layout.annex().join("git")
}

/// Ties the worktree to its [`stand_in`], until the next [`repair`].
pub(super) fn lend(layout: &Layout) -> Result<()> {
    ensure(&layout.root.join(".git"), &link_to(&stand_in(layout))).map(drop)
}

fn link_to(git_dir: &Utf8Path) -> String {
    format!("gitdir: {git_dir}\n")
}

/// In one rename, so that the user's git never meets half a worktree.
fn register(git_dir: &Utf8Path, files: &[(&str, String)]) -> Result<()> {
    let worktrees = git_dir.parent().unwrap_or(git_dir);
    let draft = worktrees.with_file_name(format!("{}.new", git_dir.file_name().unwrap_or_default()));
    remove(git_dir)?;
    fs::create_dir_all(&draft).on("create", &draft)?;
    files.iter().try_for_each(|(name, content)| durable::replace(&draft.join(name), content.as_bytes(), Sync::Now))?;
    // `git gc` removes the folder of worktrees whenever it finds it empty.
    let move_in = || fs::create_dir_all(worktrees).and_then(|()| fs::rename(&draft, git_dir));
    (0..3).fold(move_in(), |moved, _| moved.or_else(|_| move_in())).on("create", git_dir)
}

/// Returns whether the file had to be written.
fn ensure(path: &Utf8Path, content: &str) -> Result<bool> {
    match text_of(path) {
        Some(present) if present == content => return Ok(false),
        // One write of the same length leaves no half-way state.
        Some(present) if present.len() == content.len() && durable::overwrite(path, content).is_ok() => {
            return Ok(true);
        }
        _ if path.is_dir() => remove(path)?,
        _ => {}
    }
    durable::replace(path, content.as_bytes(), Sync::Now).map(|()| true)
}

/// Only of a plain file: a link is never written through, and a pipe would never end.
fn text_of(path: impl AsRef<Path>) -> Option<String> {
    path.as_ref().symlink_metadata().ok().filter(fs::Metadata::is_file).and_then(|_| fs::read_to_string(path).ok())
}

/// The commit that HEAD is detached at. It may be `None` on a branch, which holds that commit anyway.
pub(super) fn head_id(layout: &Layout) -> Option<ObjectId> {
    if layout.has_reftable {
        return reftable::head_id(layout.git_dir.as_ref());
    }
    object_id(text_of(layout.git_dir.join("HEAD"))?.trim_end()).ok()
}

/// The top of the worktree that `git_dir` belongs to.
pub(super) fn root_of(git_dir: &Utf8Path) -> Option<Utf8PathBuf> {
    Utf8Path::new(text_of(git_dir.join("gitdir"))?.strip_suffix('\n')?).parent().map(Utf8Path::to_owned)
}

/// Moves a repository that the agent made out of the worktree, to a folder beside it.
pub(super) fn set_aside(layout: &Layout, dot_git: impl AsRef<Path>) -> Result<()> {
    let beside = layout.root.parent().unwrap_or(&layout.root);
    let place = tempfile::Builder::new().prefix("nested-").tempdir_in(beside).on("create a folder in", beside)?.keep();
    fs::rename(&dot_git, place.join(".git")).on("move", &dot_git)
}

/// The commits that git was told to make in the worktree of `git_dir`.
pub(super) fn commits_made(git_dir: &Path) -> BTreeSet<ObjectId> {
    let reflog = Some(git_dir.join("logs/HEAD")).filter(|log| log.is_file()).and_then(|log| fs::read(log).ok());
    let reflog = reflog.or_else(|| git_dir.join("reftable").is_dir().then(|| reftable::head_log(git_dir).into_bytes()));
    let made = |line: &str| {
        let (ids, action) = line.split_once('\t')?;
        let verbs = ["commit", "cherry-pick", "revert", "am:"];
        let makes = verbs.iter().any(|verb| action.starts_with(verb)) || action.contains("Merge made by");
        object_id(ids.split(' ').nth(1)?).ok().filter(|_| makes)
    };
    String::from_utf8_lossy(&reflog.unwrap_or_default()).lines().filter_map(made).collect()
}
