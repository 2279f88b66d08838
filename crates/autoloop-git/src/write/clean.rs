//! Removes what runs leave behind. Work goes only when it is named: what a worktree alone holds is kept first.

use std::fs::File;
use std::path::PathBuf;

use autoloop_core::Grants;

use super::rescue::Rescue;
use super::worktrees;
use crate::checkout::Checkout;
use crate::error::{GitError, Refusal, Result};
use crate::local::files::RunFiles;
use crate::store::picks;
use crate::store::pins::Pins;
use crate::store::refs;
use crate::system::git::Git;
use crate::system::remove::{self, remove};
use crate::system::wait::Wait;
use crate::worktree::linked::LinkedWorktree;

impl Checkout {
    /// Removes an ended run's worktree and transcripts, and says whether it had any. It can still be carried on.
    ///
    /// Here, as in [`Self::clean_orphans`] and [`Self::delete`], edits and commits that only a worktree holds become
    /// [kept work](Self::kept_work).
    pub fn clean(&self, branch: &str) -> Result<bool> {
        let files = self.files(branch);
        if !files.directory().exists() {
            return Ok(false);
        }
        let (_lock, mut worktree) = self.idle_worktree(&files)?.ok_or_else(|| GitError::Busy(branch.to_owned()))?;
        // Until then the worktree may hold the only copy of an interrupted iteration's edits.
        if self.run(branch)?.is_some_and(|run| run.state.ending().is_none()) {
            return Err(Refusal::NotEnded(branch.to_owned()).into());
        }
        let had_any = worktree.root().exists() || files.transcripts().exists();
        // These go first, since keeping work needs some room and the disk may be full.
        remove(files.transcripts())?;
        self.rescue(&files, &mut worktree)?;
        worktree.remove()?;
        Pins::of(files.name()).release_all(&self.db).map(|()| had_any)
    }

    /// The folders of removed worktrees that are still there, because another user's files are in them.
    pub fn undeletable(&self) -> Result<Vec<PathBuf>> {
        let mut folders = remove::undeletable(&worktrees::home(self)?.join(worktrees::FOLDER));
        folders.extend(remove::undeletable(self.db.common_dir.join("worktrees").as_ref()));
        Ok(folders)
    }

    /// Removes the local files that belong to no branch, and says of how many runs.
    pub fn clean_orphans(&self) -> Result<usize> {
        let owned: Vec<_> = refs::list(&self.db.repo, "refs/heads/")?
            .iter()
            .map(|(branch, _)| self.files(branch).directory().to_owned())
            .collect();
        let mut removed = 0;
        for files in
            RunFiles::all(&self.db.common_dir).filter(|files| !owned.iter().any(|folder| folder == files.directory()))
        {
            if let Some((_lock, mut worktree)) = self.idle_worktree(&files)? {
                self.rescue(&files, &mut worktree)?;
                worktrees::remove_run(&self.db, &files, &mut worktree)?;
                removed += 1;
            }
        }
        for owner in Pins::owners(&self.db)? {
            if !picks::is_being_accepted(&owner) && RunFiles::all(&self.db.common_dir).all(|run| run.name() != owner) {
                Pins::of(&owner).release_all(&self.db)?;
            }
        }
        Ok(removed)
    }

    /// The refs of the attempts that a run has kept.
    pub fn kept_attempts(&self, branch: &str) -> Result<Vec<String>> {
        let prefix = self.files(branch).ref_prefix();
        Ok(refs::list(&self.db.repo, &prefix)?.into_iter().map(|(name, _)| format!("{prefix}{name}")).collect())
    }

    /// The refs of the work that all runs have kept, with or without a branch.
    pub fn kept_work(&self) -> Result<Vec<String>> {
        let prefix = "refs/autoloop/";
        Ok(refs::list(&self.db.repo, prefix)?.into_iter().map(|(name, _)| format!("{prefix}{name}")).collect())
    }

    /// Deletes a run's branch, or one ref under `refs/autoloop/`, and gives the commit that it was at.
    pub fn delete(&self, name: &str) -> Result<String> {
        let is_attempt = name.starts_with("refs/autoloop/");
        let full = if is_attempt { name.to_owned() } else { format!("refs/heads/{name}") };
        let tip = refs::read(&self.db.repo, &full)?
            .ok_or_else(|| GitError::failed(format!("delete {name}"), "there is no such ref"))?
            .to_string();
        if is_attempt {
            return Git::new(self.root(), "delete the attempt")
                .args(["update-ref", "-d", name, &tip])
                .run()
                .map(|_| tip);
        }
        self.run(name)?.ok_or_else(|| GitError::NoRun(name.to_owned()))?;
        let files = self.files(name);
        let (_lock, mut worktree) = self.idle_worktree(&files)?.ok_or_else(|| GitError::Busy(name.to_owned()))?;
        self.rescue(&files, &mut worktree)?;
        Git::new(self.root(), "delete the branch").args(["branch", "--quiet", "-D", "--", name]).run()?;
        worktrees::remove_run(&self.db, &files, &mut worktree)?;
        // Its work no longer waits. The next run reports a memory file that cannot be used.
        self.memory().ok();
        Ok(tip)
    }

    fn rescue(&self, files: &RunFiles, worktree: &mut LinkedWorktree) -> Result<()> {
        let (pins, wait) = (&mut Pins::of(files.name()), &Wait::default());
        Rescue { db: &self.db, files, pins, wait }.run(worktree).map(drop)
    }

    /// The worktree with the run's lock, unless an engine has that.
    fn idle_worktree(&self, files: &RunFiles) -> Result<Option<(File, LinkedWorktree)>> {
        files.lock()?.map(|lock| Ok((lock, worktrees::of_run(self, files, &Grants::default())?))).transpose()
    }
}
