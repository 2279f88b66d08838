//! Refs that keep `git gc` from what has been written and is not yet on a branch.
//!
//! A gc that is already running has read the refs, and deletes even what is pinned since. So an object
//! counts only once it is pinned, that gc has ended, and it is still there; else it is written again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use gix::ObjectId;

use super::database::Database;
use super::{diff, loose, objects, refs};
use crate::error::{GitError, Result};
use crate::system::durable;
use crate::system::remove::remove;
use crate::system::wait::Wait;

const NAMESPACE: &str = "refs/autoloop-pins/";
const TRIES: usize = 10;
/// A gc is waited for until it is this old. What a longer one deletes is noticed by [`Pins::check`].
const GC_PATIENCE: Duration = Duration::from_mins(2);

/// The pins of one owner. Each is named for the tree or commit that it holds.
#[derive(Debug)]
pub(crate) struct Pins {
    prefix: String,
    /// What each pin made by this value holds beyond its base. All of it is synced.
    held: BTreeMap<ObjectId, BTreeSet<ObjectId>>,
    /// The refs that are not synced themselves. Most are gone again within moments.
    unsynced: BTreeSet<ObjectId>,
}

impl Pins {
    pub(crate) fn of(owner: &str) -> Self {
        Self { prefix: format!("{NAMESPACE}{owner}/"), held: BTreeMap::new(), unsynced: BTreeSet::new() }
    }

    pub(crate) fn owners(db: &Database) -> Result<BTreeSet<String>> {
        let names = refs::list(&db.repo, NAMESPACE)?;
        Ok(names.iter().filter_map(|(name, _)| Some(name.split_once('/')?.0.to_owned())).collect())
    }

    /// Has `write` make a tree or commit, as often as it takes, and pins it. The tree `base` must be safe already.
    pub(crate) fn hold(
        &mut self,
        db: &Database,
        base: ObjectId,
        wait: &Wait,
        mut write: impl FnMut(&Database) -> Result<ObjectId>,
    ) -> Result<ObjectId> {
        let mut attempt = |db: &Database| write(db).and_then(|id| self.pin(db, base, id, wait).map(|()| id));
        let mut result = attempt(db);
        for _ in 1..TRIES {
            if !matches!(result, Err(GitError::Failed { .. })) {
                break;
            }
            wait_for_gc(db, wait)?;
            result = attempt(&db.reopen()?);
        }
        result
    }

    pub(crate) fn pin(&mut self, db: &Database, base: ObjectId, id: ObjectId, wait: &Wait) -> Result<()> {
        if id == base {
            return Ok(());
        }
        let tree = objects::tree_of(&db.repo, id).unwrap_or(id);
        let entries = diff::deltas(&db.repo, base, tree)?.into_iter().filter_map(|delta| delta.new);
        let mut new: BTreeSet<_> = entries.filter(|(mode, _)| !mode.is_commit()).map(|(_, id)| id).collect();
        new.extend([id, tree].into_iter().filter(|id| *id != base));
        // First, because a ref to a missing object would break the user's git.
        loose::sync(db, new.iter().filter(|id| !self.held.values().any(|synced| synced.contains(*id))))?;
        loose::check(db, &new)?;
        let name = format!("{}{id}", self.prefix);
        refs::create(db, &name, id)?;
        wait_for_gc(db, wait)?;
        loose::check(db, &new).inspect_err(|_| _ = refs::delete(db, &[name]))?;
        self.held.insert(id, new);
        self.unsynced.insert(id);
        Ok(())
    }

    /// Makes the pins whose id is in `text` survive a loss of power.
    pub(crate) fn sync_those_in(&mut self, db: &Database, text: &str) -> Result<()> {
        let mut named = self.unsynced.extract_if(.., |id| text.contains(&id.to_string()));
        named.try_for_each(|id| durable::sync_path(db.common_dir.join(format!("{}{id}", self.prefix))))
    }

    /// Removes what a death left half written: a lock, or a ref that does not hold its name.
    pub(crate) fn remove_broken(&self, db: &Database) -> Result<()> {
        let entries = db.common_dir.join(&self.prefix).read_dir_utf8().into_iter().flatten().flatten();
        let mut broken =
            entries.filter(|pin| !fs::read_to_string(pin.path()).is_ok_and(|id| id.trim_end() == pin.file_name()));
        broken.try_for_each(|pin| remove(pin.path()))
    }

    /// Fails if anything is missing from `tip`, or from the pinned commits below it.
    pub(crate) fn check(&self, db: &Database, tip: ObjectId) -> Result<()> {
        let held = objects::first_parents(&db.repo, tip).map_while(|id| self.held.get(&id));
        loose::check(db, &held.flatten().copied().chain([tip]).collect())
    }

    pub(crate) fn exist(&self, db: &Database) -> bool {
        refs::list(&db.repo, &self.prefix).is_ok_and(|pins| !pins.is_empty())
    }

    /// Drops every pin, whichever process made it, whose id is not in `wanted`.
    pub(crate) fn release_all_but(&mut self, db: &Database, wanted: &str) -> Result<()> {
        self.held.retain(|id, _| wanted.contains(&id.to_string()));
        self.unsynced.retain(|id| self.held.contains_key(id));
        let unwanted = refs::list(&db.repo, &self.prefix)?.into_iter().filter(|(id, _)| !wanted.contains(id));
        refs::delete(db, &unwanted.map(|(id, _)| format!("{}{id}", self.prefix)).collect::<Vec<_>>())
    }

    pub(crate) fn release_all(&mut self, db: &Database) -> Result<()> {
        self.release_all_but(db, "")?;
        fs::remove_dir_all(db.common_dir.join(&self.prefix)).ok();
        fs::remove_dir(db.common_dir.join(NAMESPACE)).ok();
        Ok(())
    }
}

/// Waits for the gc that is running now, and not for a later one.
fn wait_for_gc(db: &Database, wait: &Wait) -> Result<()> {
    let path = db.common_dir.join("gc.pid");
    let running = || {
        let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
        let pid = fs::read_to_string(&path).ok()?.split(' ').next()?.parse().ok()?;
        Some(pid).filter(|pid| age < GC_PATIENCE && may_be_alive(*pid))
    };
    let (first, started) = (running(), std::time::Instant::now());
    while first.is_some() && running() == first && started.elapsed() < GC_PATIENCE {
        wait.check()?;
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

#[cfg(unix)]
pub(crate) fn may_be_alive(pid: i32) -> bool {
    let pid = rustix::process::Pid::from_raw(pid.max(0));
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
pub(crate) fn may_be_alive(_: i32) -> bool {
    true
}
