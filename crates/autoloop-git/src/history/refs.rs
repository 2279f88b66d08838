//! Reading refs, and moving them by compare-and-swap.
//!
//! The swap is done here and not by gix's transaction, for two reasons: the new value is synced
//! before it is renamed into place, and `packed-refs.lock`, which a kill would leave behind to
//! block the user's git, is never taken.

use std::fs;
use std::io::Write;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;
use gix::lock::acquire::Fail;

use super::durable::{self};
use crate::Checkout;
use crate::error::{Doing, Result, if_present};

/// Git holds a ref's lock for moments; one that lasts longer is reported as an obstacle.
const LOCK_PATIENCE: Duration = Duration::from_millis(200);

/// What the note of a swap says between two swaps.
const NO_SWAP: &str = "none";

pub(crate) fn read(repo: &gix::Repository, name: &str) -> Result<Option<ObjectId>> {
    let Ok(name) = gix::refs::FullName::try_from(name) else { return Ok(None) };
    let reference = repo.try_find_reference(name.as_ref()).on("read", name.as_bstr().to_string())?;
    Ok(reference
        .filter(|reference| reference.name() == name.as_ref())
        .and_then(|reference| Some(reference.try_id()?.detach())))
}

/// The refs under `prefix`, named without it.
pub(crate) fn list(repo: &gix::Repository, prefix: &str) -> Result<Vec<(String, ObjectId)>> {
    let all = repo.references().doing("list refs")?;
    let named = |reference: gix::Reference<'_>| {
        Some((reference.name().as_bstr().to_string().strip_prefix(prefix)?.to_owned(), reference.try_id()?.detach()))
    };
    Ok(all.prefixed(prefix).doing("list refs")?.flatten().filter_map(named).collect())
}

/// Moves `name` from `from` to `to`. False if it is elsewhere or locked.
///
/// `note` is a file that says, while the lock is held, what it is held for.
pub(crate) fn swap(
    checkout: &Checkout,
    name: &str,
    from: Option<ObjectId>,
    to: ObjectId,
    note: Option<&Utf8Path>,
) -> Result<bool> {
    let (path, value) = (checkout.common_dir.join(name), format!("{to}\n"));
    if let Some(note) = note {
        durable::overwrite(note, &value).on("write", note)?;
    }
    let moved = swap_file(checkout, name, &path, from, &value);
    if let Some(note) = note {
        durable::overwrite(note, NO_SWAP).on("write", note)?;
    }
    if matches!(moved, Ok(true)) {
        append_to_reflog(checkout, name, from, to);
    }
    moved
}

fn swap_file(checkout: &Checkout, name: &str, path: &Utf8Path, from: Option<ObjectId>, value: &str) -> Result<bool> {
    let config = checkout.repo.config_snapshot();
    let shared = config.string("core.sharedRepository");
    let shared = shared
        .and_then(|value| gix::config::tree::Core::SHARED_REPOSITORY.try_into_shared_repository(Some(value)).ok());
    let boundary = Some(checkout.common_dir.clone().into());
    let patience = Fail::AfterDurationWithBackoff(LOCK_PATIENCE);
    let mut lock =
        match gix::lock::File::acquire_to_update_resource(path, patience, boundary, shared.unwrap_or_default()) {
            Err(_) if lock_of(path).exists() => return Ok(false),
            lock => lock.on("lock", path)?,
        };
    if read(&checkout.repo, name)? != from {
        return Ok(false);
    }
    lock.with_mut(|file| file.write_all(value.as_bytes()).and_then(|()| file.sync_all())).on("write", path)?;
    lock.commit().map_err(|failed| failed.error).on("write", path)?;
    // A new ref may have made its folders too.
    let folders = path.ancestors().skip(1).take_while(|folder| *folder != checkout.common_dir);
    folders.take(if from.is_some() { 1 } else { usize::MAX }).try_for_each(durable::sync_folder)?;
    Ok(true)
}

/// The reflog is a convenience, so failing to write it fails nothing.
fn append_to_reflog(checkout: &Checkout, name: &str, from: Option<ObjectId>, to: ObjectId) {
    let path = checkout.common_dir.join("logs").join(name);
    let (from, time) = (from.unwrap_or(to.kind().null()), gix::date::Time::now_local_or_utc());
    let append = || {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let line = format!("{from} {to} autoloop <autoloop@localhost> {time}\tautoloop: publish\n");
        fs::File::options().append(true).create(true).open(&path)?.write_all(line.as_bytes())
    };
    if name.starts_with("refs/heads/") {
        append().ok();
    }
}

pub(crate) fn lock_of(path: &Utf8Path) -> Utf8PathBuf {
    format!("{path}.lock").into()
}

/// Removes a branch's lock if `note` shows that a dead engine took it. Needs the run's lock.
pub(crate) fn clear_own_lock(checkout: &Checkout, name: &str, note: &Utf8Path) -> Result<bool> {
    let intended = if_present(fs::read(note)).on("read", note)?;
    let Some(intended) = intended.filter(|value| !value.is_empty() && !value.starts_with(NO_SWAP.as_bytes())) else {
        return Ok(false);
    };
    let lock = lock_of(&checkout.common_dir.join(name));
    let is_ours = if_present(fs::read(&lock)).on("read", &lock)?.is_some_and(|written| intended.starts_with(&written));
    if is_ours {
        fs::remove_file(&lock).on("remove", &lock)?;
    }
    fs::remove_file(note).on("remove", note).map(|()| is_ours)
}

/// The worktree that has `name` checked out, or is rebasing or bisecting it.
pub(crate) fn holder(checkout: &Checkout, name: &str, own: &Utf8Path) -> Result<Option<String>> {
    let common = &checkout.common_dir;
    let linked = if_present(common.join("worktrees").read_dir_utf8()).on("list the worktrees of", common)?;
    let linked = linked.into_iter().flatten().flatten().map(|entry| entry.into_path()).filter(|dir| dir != own);
    let is_bare = checkout.repo.config_snapshot().boolean("core.bare") == Some(true);
    let text = |path: Utf8PathBuf| fs::read_to_string(path).unwrap_or_default().trim().to_owned();
    for dir in linked.chain((!is_bare).then(|| common.clone())) {
        let short = name.trim_start_matches("refs/heads/");
        let marks = ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"]
            .map(|file| text(dir.join(file)));
        if marks.iter().any(|mark| [name, short].contains(&mark.trim_start_matches("ref: "))) {
            let link = if dir == *common { common.to_string() } else { text(dir.join("gitdir")) };
            return Ok(Some(link.strip_suffix(".git").unwrap_or(&link).trim_end_matches(['/', '\\']).to_owned()));
        }
    }
    Ok(None)
}
