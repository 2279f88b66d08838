//! One run's repository, behind the engine's traits.

mod branch;
mod files;

use std::fs::{self, File};
use std::time::{Duration, Instant};

use autoloop_core::Grants;
use autoloop_core::ports::{LocalStore, PortResult, Request, RequestId, Site, Sited};
use camino::Utf8Path;
use gix::ObjectId;

use crate::Checkout;
use crate::error::{Doing, GitError, Result};
use crate::history::durable::Unsynced;
use crate::history::{commits, durable, record, refs};
use crate::local::{JournalFile, RunFiles};
use crate::worktree::{LinkedWorktree, no_push};

/// With less room than this, a failure of the agent or the gate is likely the disk's.
const LEAST_FREE_BYTES: u64 = 256 * 1024;
const HEARTBEAT_PERIOD: Duration = Duration::from_secs(1);
const SWAP_NOTE: &str = "swap";

/// The branch, worktree and local files of one run. Holding it is holding the run's lock.
pub struct RunRepository {
    checkout: Checkout,
    branch: String,
    files: RunFiles,
    grants: Grants,
    worktree: LinkedWorktree,
    unsynced: Unsynced,
    journal: JournalFile,
    signs: bool,
    notices: Vec<String>,
    last_beat: Option<Instant>,
    /// Whether the branch holds no run yet. If it never does, the worktree and the local files go with this value.
    is_new: bool,
    /// Whether the processes of an engine that died have yet to be looked for.
    follows_death: bool,
    /// It is not empty from when it is taken until it is let go in good order.
    lock: File,
}

impl Checkout {
    /// Takes the lock of the run on `branch`, which need not exist yet, with what the user allows
    /// it. `None` means that another engine is driving it.
    pub fn lock(&self, branch: &str, grants: &Grants) -> Result<Option<RunRepository>> {
        let files = self.files(branch);
        let Some(lock) = files.lock()? else { return Ok(None) };
        let follows_death = lock.metadata().doing("read the run's lock")?.len() > 0;
        lock.set_len(1).doing("mark the run's lock")?;
        files.set_grants(grants)?;
        files.remove("parked")?;
        let mut notices = Vec::new();
        if refs::clear_own_lock(self, &format!("refs/heads/{branch}"), &files.path(SWAP_NOTE))? {
            notices.push("Cleared a lock on the branch that a dead engine had left.".to_owned());
        }
        // Only this run writes under its prefix, so any lock there is a dead engine's.
        let kept = self.common_dir.join(files.ref_prefix()).read_dir_utf8().into_iter().flatten().flatten();
        for entry in kept.filter(|entry| entry.file_name().ends_with(".lock")) {
            fs::remove_file(entry.path()).on("remove", entry.path())?;
        }
        let mut worktree = LinkedWorktree::new(self, &files, grants, lock.try_clone().doing("share the run's lock")?)?;
        let tip = refs::read(&self.repo, &format!("refs/heads/{branch}"))?;
        let is_new = tip.map(|tip| record::newest(&self.repo, branch, tip)).transpose()?.flatten().is_none();
        if is_new {
            // A deleted run of the same name may have left these.
            ["pushed", "refs"].into_iter().try_for_each(|name| files.remove(name).map(drop))?;
            worktree.forget()?;
        }
        Ok(Some(RunRepository {
            worktree,
            is_new,
            unsynced: Unsynced::new(&self.common_dir),
            journal: JournalFile::default(),
            signs: commits::wants_signature(self) && !grants.unsigned,
            checkout: self.clone(),
            branch: branch.to_owned(),
            grants: grants.clone(),
            last_beat: None,
            // The files of a run that never began are removed, and that mark with them.
            follows_death: follows_death || is_new,
            lock,
            files,
            notices,
        }))
    }
}

impl RunRepository {
    fn ref_name(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    fn tip_id(&self) -> Result<Option<ObjectId>> {
        refs::read(&self.checkout.repo, &self.ref_name())
    }

    fn swap(&mut self, from: Option<ObjectId>, to: ObjectId) -> Result<bool> {
        self.unsynced.sync()?;
        refs::swap(&self.checkout, &self.ref_name(), from, to, Some(&self.files.path(SWAP_NOTE)))
    }

    fn check_room(&self) -> Result<()> {
        let is_full = |path: &&Utf8Path| fs4::available_space(path).is_ok_and(|free| free < LEAST_FREE_BYTES);
        let full = [self.files.directory(), self.worktree.root()].into_iter().find(is_full);
        full.map_or(Ok(()), |path| Err(GitError::DiskFull(path.to_owned())))
    }
}

impl Sited for RunRepository {
    fn site(&self) -> PortResult<Site> {
        let mut site =
            Site::new(self.worktree.root().into(), self.files.transcripts().into(), self.files.marker().to_owned());
        site.checkout = Some(self.checkout.root().into());
        site.git_dir = Some(self.checkout.common_dir.clone().into());
        site.private = vec![self.checkout.common_dir.join("autoloop").into()];
        site.git_config = no_push::settings(&self.checkout, self.worktree.root())?;
        site.grants = self.grants.clone();
        Ok(site)
    }
}

impl Drop for RunRepository {
    fn drop(&mut self) {
        if !self.follows_death && !std::thread::panicking() {
            self.lock.set_len(0).ok();
        }

        if self.is_new {
            self.files.remove_with(&self.worktree).ok();
        }
    }
}

impl LocalStore for RunRepository {
    fn read_journal(&mut self) -> PortResult<Option<String>> {
        Ok(self.files.read_journal()?)
    }

    fn write_journal(&mut self, journal: &str) -> PortResult<()> {
        self.check_room()?;
        self.unsynced.sync()?;
        Ok(self.journal.write(&self.files, journal)?)
    }

    fn requests(&mut self) -> PortResult<Vec<(RequestId, Request)>> {
        Ok(self.files.requests()?)
    }

    fn acknowledge(&mut self, request: &RequestId) -> PortResult<()> {
        Ok(self.files.acknowledge(request)?)
    }

    fn follows_death(&mut self) -> bool {
        std::mem::take(&mut self.follows_death)
    }

    fn show(&mut self, activity: &str) {
        durable::overwrite(self.files.path("activity"), activity).ok();
    }

    fn heartbeat(&mut self) {
        if self.last_beat.is_none_or(|last| last.elapsed() >= HEARTBEAT_PERIOD) {
            self.last_beat = Some(Instant::now());
            // A disk that refuses this is reported by the next write that matters.
            durable::overwrite(self.files.path("heartbeat"), std::process::id().to_string()).ok();
        }
    }
}

impl std::fmt::Debug for RunRepository {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RunRepository").finish_non_exhaustive()
    }
}
