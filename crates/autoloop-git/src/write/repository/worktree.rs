//! The agent's files, in and out of the worktree.

use std::collections::BTreeSet;

use autoloop_core::ports::{Branch, CommitId, Dependencies, PortResult, Snapshot, TreeId, Worktree};
use autoloop_core::state::Slot;
use gix::ObjectId;

use super::git_settings;
use super::handle::RunRepository;
use crate::store::objects::{self, object_id, tree_id};
use crate::worktree::scan::NewFiles;

impl Worktree for RunRepository {
    fn room_for_slots(&mut self) -> PortResult<usize> {
        Ok(self.count_room_for_slots()?)
    }

    fn in_slot(&mut self, slot: Slot, work: &mut dyn FnMut(&mut dyn Worktree) -> PortResult<()>) -> PortResult<()> {
        self.with_worktree_of(slot, |repository| work(repository))?
    }

    fn reset(&mut self, head: &CommitId, tree: &TreeId) -> PortResult<()> {
        // Or a reset that failed for lack of room would have the worktree built anew.
        self.check_room()?;
        self.take_worktree_over()?;
        Ok(self.worktree.reset(
            &self.checkout.db,
            object_id(head.as_str())?,
            object_id(tree.as_str())?,
            &self.wait(),
        )?)
    }

    fn discard(&mut self) -> PortResult<()> {
        self.take_worktree_over()?;
        Ok(self.worktree.discard()?)
    }

    fn is_set_up(&mut self) -> PortResult<bool> {
        Ok(self.worktree.is_set_up())
    }

    fn begin_set_up(&mut self) -> PortResult<()> {
        let db = &self.checkout.db;
        Ok(self.worktree.lend_to_set_up(db, &git_settings::for_stand_in(db, &self.worktree.annex(), false))?)
    }

    fn finish_set_up(&mut self) -> PortResult<()> {
        Ok(self.worktree.finish_set_up(&self.wait())?)
    }

    fn dependencies(&mut self) -> Dependencies {
        self.worktree.dependencies().clone()
    }

    fn note_dependencies(&mut self, dependencies: &Dependencies) -> PortResult<()> {
        Ok(self.worktree.note_dependencies(dependencies)?)
    }

    fn has_ignored_files(&mut self) -> bool {
        self.worktree.has_ignored_files()
    }

    fn snapshot(&mut self, base: &TreeId) -> PortResult<Option<Snapshot>> {
        self.take(base, NewFiles::Take)
    }

    fn sweep(&mut self, base: &TreeId) -> PortResult<Snapshot> {
        Ok(self.take(base, NewFiles::Delete)?.unwrap_or_else(|| Snapshot::new(base.clone(), Vec::new())))
    }
}

impl RunRepository {
    fn take(&mut self, base: &TreeId, new_files: NewFiles) -> PortResult<Option<Snapshot>> {
        self.check_room()?;
        self.take_back_commits(&self.worktree.commits_made())?;
        // The engine asks for the files, so it takes their edits for those of an iteration that was cut short.
        self.worktree.take_over()?;
        if self.worktree.is_lost() {
            return Ok(None);
        }
        let (base, wait) = (object_id(base.as_str())?, self.wait());
        // A second scan does not find again what the first one removed.
        let (mut left_out, mut is_retry) = (BTreeSet::new(), false);
        let tree = self.pins.hold(&self.checkout.db, base, &wait, |_| {
            if std::mem::replace(&mut is_retry, true) {
                self.worktree.forget_scan();
            }
            let (tree, more) = self.worktree.snapshot(base, new_files, &wait)?;
            left_out.extend(more);
            Ok(tree)
        })?;
        Ok(Some(Snapshot::new(tree_id(tree), left_out.into_iter().collect())))
    }

    /// An agent can switch its worktree to the run branch and commit. Such commits passed no gate
    /// and must not pass for a person's; their files are in the snapshot.
    pub(super) fn take_back_commits(&mut self, made_here: &BTreeSet<ObjectId>) -> PortResult<()> {
        let Some(tip) = self.tip_id()?.filter(|tip| made_here.contains(tip)) else { return Ok(()) };
        let Some(before) = objects::first_parents(&self.checkout.db.repo, tip).find(|id| !made_here.contains(id))
        else {
            return Ok(());
        };
        let kept = self.keep("agent-commits", &CommitId::new(tip.to_string()))?;
        if self.swap(Some(tip), before)? {
            self.notices
                .push(format!("The agent committed on the run branch itself; those commits were moved to {kept}."));
        }
        Ok(())
    }
}
