//! Taking a run's lock, clearing up after the last engine, and letting go.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use autoloop_core::ports::TreeId;
use autoloop_core::state::{Lane, State};
use autoloop_core::{Engine, EngineError, Grants, HaltHandle};
use camino::Utf8PathBuf;
use gix::ObjectId;

use super::open_slots::OpenSlots;
use super::other_refs;
use crate::checkout::Checkout;
use crate::error::{Context, Result};
use crate::local::events::{EVENTS, EventFile};
use crate::local::files::RunFiles;
use crate::local::journal::JournalFile;
use crate::store::objects::{self, object_id};
use crate::store::pins::Pins;
use crate::store::{commits, loose, record, refs};
use crate::system::room;
use crate::system::wait::{Heartbeat, Wait};
use crate::worktree::linked::LinkedWorktree;
use crate::write::rescue::Rescue;
use crate::write::spare::{self, Recipe};
use crate::write::worktrees;

const SWAP_NOTE: &str = "swap";

/// The branch, worktree and local files of one run. Holding it is holding the run's lock.
pub struct RunRepository {
    pub(super) checkout: Checkout,
    pub(super) branch: String,
    pub(super) files: RunFiles,
    pub(super) grants: Grants,
    pub(super) worktree: LinkedWorktree,
    pub(super) slots: OpenSlots,
    pub(super) pins: Pins,
    /// Those that the engine is still measuring, and that the journal may not name.
    pub(super) needed_trees: Vec<TreeId>,
    pub(super) journal: JournalFile,
    pub(super) events: EventFile,
    pub(super) signs: bool,
    /// Whether this engine has pushed, so that the remote has all that the branch stood on then.
    pub(super) has_pushed: bool,
    pub(super) notices: Vec<String>,
    /// The files in the inbox that a notice has named.
    pub(super) unreadable_requests: BTreeSet<Utf8PathBuf>,
    pub(super) halt: HaltHandle,
    pub(super) heartbeat: Heartbeat,
    /// Whether the branch holds no run yet. If it never does, the worktree and the local files go with this value.
    pub(super) is_new: bool,
    /// Whether its worktree is kept for the next run all the same.
    pub(crate) leaves_spare: bool,
    /// For a case of an eval: the lane that it is played in, and the folders that the fence hides from it.
    pub(crate) on_stage: Option<(Lane, Vec<PathBuf>)>,
    /// Whether the processes of an engine that died have yet to be looked for.
    pub(super) follows_death: bool,
    /// It is not empty from when it is taken until it is let go in good order.
    lock: File,
}

impl Checkout {
    /// Takes the lock of the run on `branch`, which need not exist yet, with what the user allows
    /// it. `None` means that another engine is driving it.
    pub fn lock(&self, branch: &str, grants: &Grants) -> Result<Option<RunRepository>> {
        let (db, files) = (&self.db, self.files(branch));
        let Some(lock) = files.lock()? else { return Ok(None) };
        let follows_death = lock.metadata().context("read the run's lock")?.len() > 0;
        // Synced, since it is how a loss of power is noticed.
        lock.set_len(1).and_then(|()| lock.sync_data()).context("mark the run's lock")?;
        let kept = files.keep_damaged_grants()?;
        let notice = |place| format!("The record of what this run is allowed was damaged; it is kept at {place}.");
        files.set_grants(grants)?;
        files.remove("parked")?;
        let tip = refs::read(&db.repo, &format!("refs/heads/{branch}"))?;
        let is_new = tip.map(|tip| record::newest(&db.repo, branch, tip)).transpose()?.flatten().is_none();
        let mut repository = RunRepository {
            worktree: worktrees::of_run(self, &files, grants)?,
            slots: OpenSlots::default(),
            needed_trees: Vec::new(),
            events: EventFile::default(),
            pins: Pins::of(files.name()),
            journal: JournalFile::default(),
            signs: commits::wants_signature(db) && !grants.unsigned,
            notices: kept.map(notice).into_iter().collect(),
            unreadable_requests: BTreeSet::new(),
            halt: HaltHandle::default(),
            heartbeat: Heartbeat::new(files.path("heartbeat")),
            checkout: self.clone(),
            branch: branch.to_owned(),
            grants: grants.clone(),
            // The files of a run that never began are removed, and that mark with them.
            follows_death: follows_death || is_new,
            is_new,
            has_pushed: false,
            leaves_spare: false,
            on_stage: None,
            lock,
            files,
        };
        repository.clear_stale_locks()?;
        if is_new {
            repository.forget_earlier_run()?;
        }
        if follows_death {
            repository.recover_objects()?;
        }
        repository.worktree.mend(&db.repo, tip.or_else(|| refs::head_id(&db.repo)))?;
        repository.mend_slots(follows_death)?;
        Ok(Some(repository))
    }
}

impl RunRepository {
    /// Takes the spare worktree for a run that has yet to begin, if that was built from `recipe`.
    pub(crate) fn take_spare(&mut self, recipe: &Recipe) -> Result<()> {
        if self.is_new && !self.worktree.root().exists() {
            self.files.remove(worktrees::MANIFEST)?;
            spare::hand_to(&self.checkout, &self.files, recipe)?;
            self.worktree = worktrees::of_run(&self.checkout, &self.files, &self.grants)?;
        }
        Ok(())
    }

    fn clear_stale_locks(&mut self) -> Result<()> {
        let db = &self.checkout.db;
        if refs::clear_own_lock(db, &self.ref_name(), &self.files.path(SWAP_NOTE))? {
            self.notices.push("Cleared a lock on the branch that a dead engine had left.".to_owned());
        }
        refs::clear_locks_under(db, &self.files.ref_prefix())?;
        self.pins.remove_broken(db)
    }

    /// A run of the same name, whose branch was deleted or renamed, may have left files.
    fn forget_earlier_run(&mut self) -> Result<()> {
        let wait = &self.wait();
        let mut rescue = Rescue { db: &self.checkout.db, files: &self.files, pins: &mut self.pins, wait };
        for name in rescue.run(&mut self.worktree)? {
            self.notices.push(format!("An earlier run of this name had left work, which is kept at {name}."));
        }
        for name in ["pushed", EVENTS, other_refs::SEEN, other_refs::STASH_SEEN] {
            self.files.remove(name)?;
        }
        self.worktree.take_notices();
        if self.worktree.is_lost() { Ok(()) } else { self.worktree.discard() }
    }

    /// Keeps what a person has done in the worktree since the last engine left it.
    pub(super) fn take_worktree_over(&mut self) -> Result<()> {
        if self.worktree.left().is_none() {
            return Ok(());
        }
        let wait = &self.wait();
        let mut rescue = Rescue { db: &self.checkout.db, files: &self.files, pins: &mut self.pins, wait };
        for name in rescue.worktree(&mut self.worktree)? {
            self.notices.push(format!("The worktree was changed while no run used it; that work is kept at {name}."));
        }
        self.worktree.take_over()
    }

    fn recover_objects(&mut self) -> Result<()> {
        let (db, wait) = (&self.checkout.db, self.wait());
        if loose::remove_empty(db) > 0 {
            // It may name them.
            self.worktree.drop_index()?;
        }
        // A loss of power may have taken a pin, and release 0.1.0 made none.
        let Some(tip) = self.tip_id()? else { return Ok(()) };
        let (base, entries) = (objects::tree_of(&db.repo, tip)?, self.journal.standing_entries(&self.files)?);
        let ids =
            entries.lines().rev().take(2).flat_map(|line| line.split('"')).filter_map(|word| object_id(word).ok());
        for tree in ids.filter(|id| id.kind() == tip.kind() && db.repo.find_tree(*id).is_ok()) {
            // What is missing already shows when the engine asks for it.
            self.pins.pin(db, base, tree, &wait).ok();
        }
        Ok(())
    }

    pub(super) fn wait(&self) -> Wait {
        Wait::new(self.halt.clone(), self.heartbeat.clone())
    }

    pub(super) fn ref_name(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    pub(super) fn tip_id(&self) -> Result<Option<ObjectId>> {
        refs::read(&self.checkout.db.repo, &self.ref_name())
    }

    pub(super) fn swap(&mut self, from: Option<ObjectId>, to: ObjectId) -> Result<bool> {
        refs::swap(&self.checkout.db, &self.ref_name(), from, to, Some(&self.files.path(SWAP_NOTE)))
    }

    /// Agents and gates need the temporary folder as much as the worktree.
    pub(super) fn check_room(&self) -> Result<()> {
        let temporary = std::env::temp_dir();
        [self.files.directory().as_ref(), self.worktree.root().as_ref(), &*temporary]
            .into_iter()
            .try_for_each(room::check)
    }

    /// Lets go of all that is not needed any more. What cannot go now goes the next time.
    pub(super) fn release_pins(&mut self) {
        if let Ok(mut wanted) = self.journal.standing_entries(&self.files) {
            wanted.extend(self.needed_trees.iter().flat_map(|tree| [" ", tree.as_str()]));
            self.pins.release_all_but(&self.checkout.db, &wanted).ok();
        }
    }

    fn has_ended(&self) -> bool {
        let record = self
            .tip_id()
            .ok()
            .flatten()
            .and_then(|tip| record::read(&self.checkout.db.repo, &self.branch, tip).ok()?);
        record.and_then(|record| State::from_json(&record.state).ok()).is_some_and(|state| state.ending().is_some())
    }
}

/// Lets go of `engine` once `work` is done with it. A halt that came too late to stop that work is an error all the same.
pub(crate) fn with_engine<T, E: From<EngineError>>(
    mut engine: Engine,
    work: impl FnOnce(&mut Engine) -> std::result::Result<T, E>,
) -> std::result::Result<T, E> {
    let (halt, result) = (engine.halt_handle(), work(&mut engine));
    drop(engine);
    if halt.get().is_some() { Err(EngineError::Halted.into()) } else { result }
}

impl Drop for RunRepository {
    fn drop(&mut self) {
        self.needed_trees.clear();
        if !self.follows_death && !std::thread::panicking() {
            self.lock.set_len(0).ok();
        }
        if !self.is_new {
            for worktree in self.slots.open.values_mut().chain([&mut self.worktree]) {
                // Without this note, more is kept than need be, and nothing is lost.
                worktree.leave(&self.checkout.db.repo).ok();
            }
        }
        if self.is_new
            && self.leaves_spare
            && spare::keep(&self.checkout, &self.branch, &self.worktree).is_ok_and(|kept| kept)
        {
            self.pins.release_all(&self.checkout.db).and_then(|()| self.files.remove_all()).ok();
        } else if self.is_new {
            worktrees::remove_run(&self.checkout.db, &self.files, &mut self.worktree).ok();
        } else if self.pins.exist(&self.checkout.db) && !self.has_ended() {
            self.release_pins();
        } else {
            self.pins.release_all(&self.checkout.db).ok();
        }
    }
}

impl std::fmt::Debug for RunRepository {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RunRepository").finish_non_exhaustive()
    }
}
