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

use super::database::Database;
use super::reftable;
use crate::error::{Context, Result, if_present};
use crate::system::durable::{self, Sync};
use crate::system::git::Git;

/// Git holds a ref's lock for moments; one that lasts longer is reported as an obstacle.
const LOCK_PATIENCE: Duration = Duration::from_millis(200);

/// What the note of a swap says between two swaps.
const NO_SWAP: &str = "none";

pub(crate) fn read(repo: &gix::Repository, name: &str) -> Result<Option<ObjectId>> {
    let Ok(name) = gix::refs::FullName::try_from(name) else { return Ok(None) };
    if reftable::is_used(repo) {
        let name = name.as_bstr().to_string();
        return Ok(reftable::list(repo, &name)?.into_iter().find(|(found, _)| *found == name).map(|(_, id)| id));
    }
    let reference = repo.try_find_reference(name.as_ref()).on("read", name.as_bstr().to_string())?;
    Ok(reference
        .filter(|reference| reference.name() == name.as_ref())
        .and_then(|reference| Some(reference.try_id()?.detach())))
}

/// The refs under `prefix`, named without it.
pub(crate) fn list(repo: &gix::Repository, prefix: &str) -> Result<Vec<(String, ObjectId)>> {
    if reftable::is_used(repo) {
        let short = |(name, id): (String, _)| Some((name.strip_prefix(prefix)?.to_owned(), id));
        return Ok(reftable::list(repo, prefix)?.into_iter().filter_map(short).collect());
    }
    let all = repo.references().context("list refs")?;
    let named = |reference: gix::Reference<'_>| {
        Some((reference.name().as_bstr().to_string().strip_prefix(prefix)?.to_owned(), reference.try_id()?.detach()))
    };
    Ok(all.prefixed(prefix).context("list refs")?.flatten().filter_map(named).collect())
}

/// The commit that is checked out.
pub(crate) fn head_id(repo: &gix::Repository) -> Option<ObjectId> {
    if reftable::is_used(repo) { reftable::head_id(repo.git_dir()) } else { Some(repo.head_id().ok()?.detach()) }
}

/// The short name of the branch that is checked out.
pub(crate) fn head_name(repo: &gix::Repository) -> Result<Option<String>> {
    if reftable::is_used(repo) {
        return Ok(reftable::head_name(repo.git_dir()).map(|name| name.trim_start_matches("refs/heads/").to_owned()));
    }
    Ok(repo.head_name().context("read HEAD")?.map(|name| name.shorten().to_string()))
}

/// Moves `name` from `from` to `to`. False if it is elsewhere or locked.
///
/// `note` is a file that says, while the lock is held, what it is held for.
pub(crate) fn swap(
    db: &Database,
    name: &str,
    from: Option<ObjectId>,
    to: ObjectId,
    note: Option<&Utf8Path>,
) -> Result<bool> {
    if reftable::is_used(&db.repo) {
        return reftable::swap(&db.repo, name, from, to);
    }
    let (path, value) = (db.common_dir.join(name), format!("{to}\n"));
    if let Some(note) = note {
        durable::overwrite(note, &value).on("write", note)?;
    }
    let moved = swap_file(db, name, &path, from, &value, Sync::Now);
    if let Some(note) = note {
        durable::overwrite(note, NO_SWAP).on("write", note)?;
    }
    if !moved? {
        return Ok(false);
    }
    // A new ref may have made its folders too.
    let folders = path.ancestors().skip(1).take_while(|folder| *folder != db.common_dir);
    folders.take(if from.is_some() { 1 } else { usize::MAX }).try_for_each(durable::sync_path)?;
    append_to_reflog(db, name, from, to);
    Ok(true)
}

/// Makes a ref unless it exists. It is not synced.
pub(crate) fn create(db: &Database, name: &str, id: ObjectId) -> Result<()> {
    if reftable::is_used(&db.repo) {
        return reftable::swap(&db.repo, name, None, id).map(drop);
    }
    swap_file(db, name, &db.common_dir.join(name), None, &format!("{id}\n"), Sync::Whenever).map(drop)
}

/// Deletes refs that nobody else writes. Only those that git has packed need git.
pub(crate) fn delete(db: &Database, names: &[String]) -> Result<()> {
    let mut packed = String::new();
    for name in names {
        if_present(fs::remove_file(db.common_dir.join(name))).on("delete", name)?;
        packed.extend(read(&db.repo, name)?.map(|_| format!("delete {name}\n")));
    }
    if packed.is_empty() {
        return Ok(());
    }
    let git = Git::new(&db.root, "delete a ref").settings(["core.filesRefLockTimeout=1000"]);
    git.args(["update-ref", "--stdin"]).input(packed).run().map(drop)
}

/// Removes every lock under a prefix that only the caller writes, and so was left by a death.
pub(crate) fn clear_locks_under(db: &Database, prefix: &str) -> Result<()> {
    let entries = db.common_dir.join(prefix).read_dir_utf8().into_iter().flatten().flatten();
    let mut locks = entries.map(|entry| entry.into_path()).filter(|path| path.extension() == Some("lock"));
    locks.try_for_each(|lock| if_present(fs::remove_file(&lock)).on("remove", &lock).map(drop))
}

fn swap_file(
    db: &Database,
    name: &str,
    path: &Utf8Path,
    from: Option<ObjectId>,
    value: &str,
    sync: Sync,
) -> Result<bool> {
    let config = db.repo.config_snapshot();
    let shared = config.string("core.sharedRepository");
    let shared = shared
        .and_then(|value| gix::config::tree::Core::SHARED_REPOSITORY.try_into_shared_repository(Some(value)).ok());
    let boundary = Some(db.common_dir.clone().into());
    let patience = Fail::AfterDurationWithBackoff(LOCK_PATIENCE);
    let mut lock =
        match gix::lock::File::acquire_to_update_resource(path, patience, boundary, shared.unwrap_or_default()) {
            Err(_) if lock_of(path).exists() => return Ok(false),
            lock => lock.on("lock", path)?,
        };
    if read(&db.repo, name)? != from {
        return Ok(false);
    }
    lock.write_all(value.as_bytes()).on("write", path)?;
    if sync == Sync::Now {
        lock.with_mut(|file| file.sync_all()).on("write", path)?;
    }
    lock.commit().map_err(|failed| failed.error).on("write", path)?;
    Ok(true)
}

/// The reflog is a convenience, so failing to write it fails nothing.
fn append_to_reflog(db: &Database, name: &str, from: Option<ObjectId>, to: ObjectId) {
    let path = db.common_dir.join("logs").join(name);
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

/// The file that locks a ref while it is changed.
pub(crate) fn lock_for(db: &Database, name: &str) -> Utf8PathBuf {
    lock_of(&db.common_dir.join(if reftable::is_used(&db.repo) { "reftable/tables.list" } else { name }))
}

/// Removes a branch's lock if `note` shows that a dead engine took it. Needs the run's lock.
pub(crate) fn clear_own_lock(db: &Database, name: &str, note: &Utf8Path) -> Result<bool> {
    let intended = if_present(fs::read(note)).on("read", note)?;
    let Some(intended) = intended.filter(|value| !value.is_empty() && !value.starts_with(NO_SWAP.as_bytes())) else {
        return Ok(false);
    };
    let lock = lock_of(&db.common_dir.join(name));
    let is_ours = if_present(fs::read(&lock)).on("read", &lock)?.is_some_and(|written| intended.starts_with(&written));
    if is_ours {
        fs::remove_file(&lock).on("remove", &lock)?;
    }
    fs::remove_file(note).on("remove", note).map(|()| is_ours)
}

/// The worktree that has `name` checked out, or is rebasing or bisecting it.
pub(crate) fn holder(db: &Database, name: &str, own: &[&Utf8Path]) -> Result<Option<String>> {
    let common = &db.common_dir;
    let linked = if_present(common.join("worktrees").read_dir_utf8()).on("list the worktrees of", common)?;
    let linked = linked
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.into_path())
        .filter(|dir| !own.contains(&dir.as_path()));
    let is_bare = db.repo.config_snapshot().boolean("core.bare") == Some(true);
    let text = |path: Utf8PathBuf| fs::read_to_string(path).unwrap_or_default().trim().to_owned();
    for dir in linked.chain((!is_bare).then(|| common.clone())) {
        let short = name.trim_start_matches("refs/heads/");
        let mut marks = ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"]
            .map(|file| text(dir.join(file)));
        if reftable::is_used(&db.repo) {
            marks[0] = reftable::head_name(dir.as_ref()).unwrap_or_default();
        }
        if marks.iter().any(|mark| [name, short].contains(&mark.trim_start_matches("ref: "))) {
            if dunce::canonicalize(db.repo.git_dir()).is_ok_and(|own| own == dir) {
                return Ok(Some(db.root.to_string()));
            }
            let link = if dir == *common { common.to_string() } else { text(dir.join("gitdir")) };
            return Ok(Some(link.strip_suffix(".git").unwrap_or(&link).trim_end_matches(['/', '\\']).to_owned()));
        }
    }
    Ok(None)
}
