//! The worktrees of a run's other slots. They lie beside its own, and go when that does.

use autoloop_core::ports::PortResult;
use autoloop_core::state::Slot;
use camino::Utf8Path;
use walkdir::WalkDir;

use super::git_settings;
use super::handle::RunRepository;
use crate::error::{Context, Result};
use crate::store::refs;
use crate::worktree::linked::LinkedWorktree;

/// What is left free beyond the slots, with one more worktree's worth for builds that grow.
const SPARE_BYTES: u64 = 16 * 1024 * 1024;
const BLOCK_BYTES: u64 = 4096;

impl RunRepository {
    /// Mends the slots that an earlier engine has built, since a damaged one breaks git in the whole repository.
    pub(super) fn mend_slots(&mut self, follows_death: bool) -> Result<()> {
        for slot in self.worktree.built_slots() {
            let mut worktree = self.open_slot(slot)?;
            if self.is_new {
                worktree.remove_own()?;
                continue;
            }
            if follows_death {
                // It may name objects that a loss of power took.
                worktree.drop_index()?;
            }
            self.slots.open.insert(slot, worktree);
        }
        Ok(())
    }

    /// Does `work` with a slot's worktree in the place of the run's own.
    pub(super) fn with_worktree_of<T>(&mut self, slot: Slot, work: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let other = self.slots.open.remove(&slot).map_or_else(|| self.open_slot(slot), Ok)?;
        let own = std::mem::replace(&mut self.worktree, other);
        let result = work(self);
        let mut other = std::mem::replace(&mut self.worktree, own);
        let settings = (!other.is_lost()).then(|| git_settings::write(&self.checkout.db, &other.annex()));
        other.rest();
        self.slots.open.insert(slot, other);
        settings.transpose().map(|_| result)
    }

    fn open_slot(&self, slot: Slot) -> Result<LinkedWorktree> {
        let mut worktree = LinkedWorktree::new(self.worktree.layout_of(slot));
        let repo = &self.checkout.db.repo;
        worktree.mend(repo, self.tip_id()?.or_else(|| refs::head_id(repo)))?;
        Ok(worktree)
    }

    pub(super) fn own_git_dirs(&self) -> Vec<&Utf8Path> {
        self.slots.open.values().chain([&self.worktree]).map(LinkedWorktree::git_dir).collect()
    }

    /// The engine reads the branch while agents are at work, so this cannot wait for their snapshots.
    pub(super) fn take_back_commits_of_agents(&mut self) -> PortResult<()> {
        if self.tip_id()? != self.slots.known_tip {
            // What was committed in a worktree that an engine has left is a person's.
            let own = Some(&self.worktree).filter(|own| own.left().is_none());
            let made = self.slots.open.values().chain(own).flat_map(LinkedWorktree::commits_made).collect();
            self.take_back_commits(&made)?;
            self.slots.known_tip = self.tip_id()?;
        }
        Ok(())
    }

    pub(super) fn count_room_for_slots(&self) -> Result<usize> {
        let root = self.worktree.root();
        let files = [root.to_owned(), self.worktree.annex()].into_iter().flat_map(WalkDir::new).flatten();
        let size: u64 =
            files.filter_map(|file| file.metadata().ok()).map(|it| it.len().next_multiple_of(BLOCK_BYTES)).sum();
        let free = fs4::available_space(root).on("measure the disk of", root)?;
        let more = free.saturating_sub(SPARE_BYTES + size) / size.max(BLOCK_BYTES);
        Ok(self.worktree.built_slots().len().saturating_add(more.try_into().unwrap_or(usize::MAX)))
    }
}
