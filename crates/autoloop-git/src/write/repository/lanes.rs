//! The worktrees of a run's lanes. They lie beside its own, and go when that does.

use autoloop_core::ports::PortResult;
use autoloop_core::state::Lane;
use camino::Utf8Path;
use walkdir::WalkDir;

use super::git_settings;
use super::handle::RunRepository;
use crate::error::{Context, Result};
use crate::worktree::linked::LinkedWorktree;

/// What is left free beyond the lanes, with one more worktree's worth for builds that grow.
const SPARE_BYTES: u64 = 16 * 1024 * 1024;
const BLOCK_BYTES: u64 = 4096;

impl RunRepository {
    /// Mends the lanes that an earlier engine has built, since a damaged one breaks git in the whole repository.
    pub(super) fn mend_lanes(&mut self, follows_death: bool) -> Result<()> {
        for lane in self.worktree.built_lanes() {
            let mut worktree = self.open_lane(lane)?;
            if self.is_new {
                worktree.remove_own()?;
                continue;
            }
            // It may name objects that a loss of power took.
            follows_death.then(|| worktree.drop_index()).transpose()?;
            self.lanes.open.insert(lane, worktree);
        }
        Ok(())
    }

    /// Does `work` with a lane's worktree in the place of the run's own.
    pub(super) fn with_worktree_of<T>(&mut self, lane: Lane, work: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let lanes = self.lanes.open.remove(&lane).map_or_else(|| self.open_lane(lane), Ok)?;
        let own = std::mem::replace(&mut self.worktree, lanes);
        let result = work(self);
        let mut lanes = std::mem::replace(&mut self.worktree, own);
        let settings = (!lanes.is_lost()).then(|| git_settings::write(&self.checkout.db, &lanes.annex()));
        lanes.rest();
        self.lanes.open.insert(lane, lanes);
        settings.transpose().map(|_| result)
    }

    fn open_lane(&self, lane: Lane) -> Result<LinkedWorktree> {
        let mut worktree = LinkedWorktree::new(self.worktree.layout_of(lane));
        worktree.mend(&self.checkout.db.repo, self.tip_id()?)?;
        Ok(worktree)
    }

    pub(super) fn own_git_dirs(&self) -> Vec<&Utf8Path> {
        self.lanes.open.values().chain([&self.worktree]).map(LinkedWorktree::git_dir).collect()
    }

    /// The engine reads the branch while agents are at work, so this cannot wait for their snapshots.
    pub(super) fn take_back_commits_of_lanes(&mut self) -> PortResult<()> {
        if !self.lanes.open.is_empty() && self.tip_id()? != self.lanes.known_tip {
            self.take_back_commits(&self.lanes.open.values().flat_map(LinkedWorktree::commits_made).collect())?;
            self.lanes.known_tip = self.tip_id()?;
        }
        Ok(())
    }

    pub(super) fn count_room_for_lanes(&self) -> Result<usize> {
        let root = self.worktree.root();
        let files = [root.to_owned(), self.worktree.annex()].into_iter().flat_map(WalkDir::new).flatten();
        let size: u64 =
            files.filter_map(|file| file.metadata().ok()).map(|it| it.len().next_multiple_of(BLOCK_BYTES)).sum();
        let free = fs4::available_space(root).on("measure the disk of", root)?;
        let more = free.saturating_sub(SPARE_BYTES + size) / size.max(BLOCK_BYTES);
        Ok(self.worktree.built_lanes().len().saturating_add(more.try_into().unwrap_or(usize::MAX)))
    }
}
