//! The worktrees of the slots, and what each is ready for. Nothing else knows that.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::history::{Commit, CommitId, TreeId};
use crate::data::state::{ItemId, Slot};
use crate::engine::error::{EngineError, Result};
use crate::engine::shared::Shared;
use crate::engine::trees::Trees;
use crate::ports::{Dependencies, PortError, PortResult, Snapshot, Worktree};
use crate::reading::guard::Edit;

const EDITS_READ: usize = 500;

pub(in crate::engine) struct Slots {
    worktrees: Shared<dyn Worktree>,
    trees: Trees,
    known: BTreeMap<Slot, Known>,
    /// How many other slots the disk has room for, once that has been asked.
    room: Option<usize>,
    /// Those whose set-up failed.
    retired: BTreeSet<Slot>,
    /// How often the main worktree has lost its ignored files.
    pub(in crate::engine) main_discards: u32,
}

/// What this engine has seen of one worktree.
#[derive(Default)]
struct Known {
    /// What its HEAD and its files were last made, and whether no process has started there since.
    filled: Option<(CommitId, TreeId)>,
    is_untouched: bool,
    /// `None` until the worktree has been asked.
    dependencies: Option<Dependencies>,
    /// The tree that the gate last ran on.
    built_for: Option<TreeId>,
    /// The gate has passed here, so a throwaway run need not build everything.
    is_warm: bool,
    /// The items that have run here since it was built. `None` if an earlier engine built it.
    visitors: Option<BTreeSet<ItemId>>,
}

impl Slots {
    pub(super) fn new(worktrees: Shared<dyn Worktree>, trees: Trees) -> Self {
        Self { worktrees, trees, known: BTreeMap::new(), room: None, retired: BTreeSet::new(), main_discards: 0 }
    }

    /// `None` if the repository has no such slot.
    fn if_there<T>(&self, slot: Slot, mut work: impl FnMut(&mut dyn Worktree) -> PortResult<T>) -> Result<Option<T>> {
        if slot == Slot::Main {
            return Ok(Some(self.worktrees.with(|main| work(main))?));
        }
        let mut result = None;
        self.worktrees.with(|all| all.in_slot(slot, &mut |worktree| work(worktree).map(|it| result = Some(it))))?;
        Ok(result)
    }

    fn with<T>(&self, slot: Slot, work: impl FnMut(&mut dyn Worktree) -> PortResult<T>) -> Result<T> {
        let missing = || EngineError::from(PortError::new(format!("the repository has no worktree for {slot}")));
        self.if_there(slot, work)?.ok_or_else(missing)
    }

    fn known(&mut self, slot: Slot) -> &mut Known {
        self.known.entry(slot).or_default()
    }

    /// Makes the files those of `tree`, on top of the commit `head`.
    pub(in crate::engine) fn fill(&mut self, slot: Slot, head: &Commit, tree: &TreeId) -> Result<()> {
        let wanted = Some((head.id.clone(), tree.clone()));
        if !std::mem::take(&mut self.known(slot).is_untouched) || self.known(slot).filled != wanted {
            let is_set_up = self.with(slot, |worktree| {
                worktree.reset(&head.id, tree)?;
                worktree.is_set_up()
            })?;
            if !is_set_up {
                // It is new, or was lost and has been built anew.
                let dependencies = Some(Dependencies::Unrecorded);
                *self.known(slot) = Known { dependencies, visitors: Some(BTreeSet::new()), ..Known::default() };
            }
        }
        let known = self.known(slot);
        (known.filled, known.is_untouched) = (wanted, true);
        Ok(())
    }

    /// Says that a process of `item` starts, or that the engine no longer watches the files.
    pub(in crate::engine) fn hand_over(&mut self, slot: Slot, item: Option<&ItemId>) {
        let known = self.known(slot);
        known.is_untouched = false;
        if let Some(visitors) = &mut known.visitors {
            visitors.extend(item.cloned());
        }
    }

    /// Has the worktree built anew, as a clone would be.
    pub(in crate::engine) fn discard(&mut self, slot: Slot) -> Result<()> {
        self.known.remove(&slot);
        self.main_discards += u32::from(slot == Slot::Main);
        self.with(slot, |worktree| worktree.discard())
    }

    /// Whether any set-up has passed since the worktree was built.
    pub(in crate::engine) fn is_set_up(&self, slot: Slot) -> Result<bool> {
        self.with(slot, |worktree| worktree.is_set_up())
    }

    fn dependencies(&mut self, slot: Slot, head: &Commit) -> Result<Dependencies> {
        let noted = match self.known(slot).dependencies.take() {
            Some(noted) => noted,
            None => self.with(slot, |worktree| Ok(worktree.dependencies()))?,
        };
        // Released engines noted nothing, and the set-up in the main worktree may work only outside the sandbox.
        let is_trusted = noted == Dependencies::Unrecorded && slot == Slot::Main && self.is_set_up(slot)?;
        let noted = if is_trusted { Dependencies::Of(head.tree.clone()) } else { noted };
        Ok(self.known(slot).dependencies.insert(noted).clone())
    }

    /// Whether a slot that has been filled has the dependencies of `tree`.
    pub(in crate::engine) fn has_dependencies_of(&mut self, slot: Slot, head: &Commit, tree: &TreeId) -> Result<bool> {
        let Dependencies::Of(last) = self.dependencies(slot, head)? else { return Ok(false) };
        if self.trees.differ_in_dependencies(&last, tree) {
            return Ok(false);
        }
        // The next comparison is quicker with a later tree.
        self.known(slot).dependencies = Some(Dependencies::Of(tree.clone()));
        Ok(true)
    }

    /// Whether a set-up has passed here, and a later one has not.
    pub(in crate::engine) fn has_broken_set_up(&mut self, slot: Slot, head: &Commit) -> Result<bool> {
        Ok(self.is_set_up(slot)? && self.dependencies(slot, head)? == Dependencies::Broken)
    }

    pub(in crate::engine) fn begin_set_up(&mut self, slot: Slot) -> Result<()> {
        self.note(slot, Dependencies::Broken)?;
        self.with(slot, |worktree| worktree.begin_set_up())
    }

    /// Notes that the new files came from a set-up that has passed on `tree`.
    pub(in crate::engine) fn finish_set_up(&mut self, slot: Slot, tree: &TreeId) -> Result<()> {
        self.known(slot).is_untouched = false;
        self.with(slot, |worktree| worktree.finish_set_up())?;
        self.note(slot, Dependencies::Of(tree.clone()))
    }

    pub(super) fn note(&mut self, slot: Slot, dependencies: Dependencies) -> Result<()> {
        self.with(slot, |worktree| worktree.note_dependencies(&dependencies))?;
        self.known(slot).dependencies = Some(dependencies);
        Ok(())
    }

    /// The run has gained a set-up, which no worktree but the main one has had.
    pub(in crate::engine) fn want_set_up(&mut self) -> Result<()> {
        for slot in Slot::others() {
            if self.if_there(slot, |worktree| worktree.is_set_up())? == Some(true) {
                self.note(slot, Dependencies::Broken)?;
            }
        }
        Ok(())
    }

    /// The files as an agent left them. `None` if the worktree is lost.
    pub(in crate::engine) fn snapshot(&self, slot: Slot, base: &TreeId) -> Result<Option<Snapshot>> {
        Ok(self.if_there(slot, |worktree| worktree.snapshot(base))?.flatten())
    }

    /// The files of `base` as a command left them. Any others are deleted.
    pub(in crate::engine) fn sweep(&self, slot: Slot, base: &TreeId) -> Result<Snapshot> {
        self.with(slot, |worktree| worktree.sweep(base))
    }

    /// What a session has changed in the files that it was given.
    pub(in crate::engine) fn edits(&self, slot: Slot) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        if let Some((_, given)) = self.known.get(&slot).and_then(|known| known.filled.as_ref())
            && let Some(snapshot) = self.snapshot(slot, given)?
        {
            self.trees
                .edits(given, &snapshot.tree, |edit| edits.extend((edits.len() < EDITS_READ).then(|| edit.clone())))?;
        }
        Ok(edits)
    }

    /// Whether anything has been installed or built in the main worktree.
    pub(in crate::engine) fn has_built_files(&self) -> Result<bool> {
        self.with(Slot::Main, |worktree| Ok(worktree.has_ignored_files()))
    }

    /// Deletes what a session has made whose files count for nothing.
    pub(in crate::engine) fn tidy(&self, slot: Slot) -> Result<()> {
        let filled = self.known.get(&slot).and_then(|known| known.filled.as_ref());
        filled.map_or(Ok(()), |(_, tree)| self.sweep(slot, tree).map(drop))
    }

    /// Notes what the ignored files were last built from, if that is known.
    pub(super) fn note_build(&mut self, slot: Slot, tree: Option<&TreeId>, has_passed: bool) {
        let known = self.known(slot);
        known.built_for = tree.cloned();
        known.is_warm |= has_passed;
    }

    pub(super) fn built_for(&self, slot: Slot) -> Option<&TreeId> {
        self.known.get(&slot)?.built_for.as_ref()
    }

    pub(super) fn is_built_for(&self, slot: Slot, tree: &TreeId) -> Result<bool> {
        let Some(built) = self.built_for(slot) else { return Ok(false) };
        Ok(built == tree || self.trees.fingerprint(built).ok() == Some(self.trees.fingerprint(tree)?))
    }

    pub(super) fn is_warm(&self, slot: Slot) -> bool {
        slot == Slot::Main || self.known.get(&slot).is_some_and(|known| known.is_warm)
    }

    /// Whether one of these items may have left ignored files there.
    pub(in crate::engine) fn may_have_files_of(&self, slot: Slot, items: &[&ItemId]) -> Result<bool> {
        let visitors = self.known.get(&slot).and_then(|known| known.visitors.as_ref());
        let has_visited = items.iter().any(|item| visitors.is_none_or(|visitors| visitors.contains(item)));
        Ok(has_visited && (slot != Slot::Main || self.has_built_files()?))
    }

    /// How many other slots there can be. That is told from the main worktree, so there are none until it is set up.
    pub(super) fn room(&mut self) -> Result<Option<usize>> {
        if self.room.is_none() && self.is_set_up(Slot::Main)? {
            self.room = Some(self.with(Slot::Main, |worktree| worktree.room_for_slots())?);
        }
        Ok(self.room)
    }

    pub(in crate::engine) fn retire(&mut self, slot: Slot) {
        self.retired.insert(slot);
    }

    pub(in crate::engine) fn is_retired(&self, slot: Slot) -> bool {
        self.retired.contains(&slot)
    }

    /// The trees that later jobs are compared with.
    pub(super) fn trees(&self) -> impl Iterator<Item = &TreeId> {
        self.known.values().filter_map(|known| match &known.dependencies {
            Some(Dependencies::Of(tree)) => Some(tree),
            _ => None,
        })
    }

    /// After an error, nothing that was seen is trusted.
    pub(super) fn forget(&mut self) {
        self.known.clear();
    }
}
