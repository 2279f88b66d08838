//! The agent's files, in and out of the worktree.

use autoloop_core::ports::{Branch, CommitId, PortResult, Snapshot, TreeId, Worktree};

use super::RunRepository;
use crate::history::objects::{self, object_id, tree_id};
use crate::worktree::NewFiles;

impl Worktree for RunRepository {
    fn reset(&mut self, head: &CommitId, tree: &TreeId) -> PortResult<()> {
        Ok(self.worktree.reset(object_id(head.as_str())?, object_id(tree.as_str())?)?)
    }

    fn discard(&mut self) -> PortResult<()> {
        Ok(self.worktree.forget()?)
    }

    fn is_set_up(&mut self) -> PortResult<bool> {
        Ok(self.worktree.is_set_up())
    }

    fn finish_set_up(&mut self) -> PortResult<()> {
        let made = self.worktree.finish_set_up()?;
        if !made.is_empty() {
            let names = autoloop_core::text::some_of(&made, 5);
            self.notices.push(format!(
                "The set-up made files that .gitignore does not name, and they are never committed: {names}."
            ));
        }
        Ok(())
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
        self.take_back_commits()?;
        let base = object_id(base.as_str())?;
        let Some((tree, left_out)) = self.worktree.snapshot(base, new_files)? else { return Ok(None) };
        self.unsynced.add_tree(&self.checkout.repo, base, tree)?;
        Ok(Some(Snapshot::new(tree_id(tree), left_out)))
    }

    /// An agent can switch its worktree to the run branch and commit. Such commits passed no gate
    /// and must not pass for a person's; their files are in the snapshot.
    fn take_back_commits(&mut self) -> PortResult<()> {
        let made_here = self.worktree.commits_made();
        let Some(tip) = self.tip_id()?.filter(|tip| made_here.contains(tip)) else { return Ok(()) };
        let Some(before) = objects::first_parents(&self.checkout.repo, tip).find(|id| !made_here.contains(id)) else {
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
