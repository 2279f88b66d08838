//! Removes what runs leave behind. Commits go only when they are named.

use std::fs;

use autoloop_core::Grants;

use crate::error::{Doing, Result, if_present};
use crate::executable::Git;
use crate::history::refs;
use crate::worktree::LinkedWorktree;
use crate::{Checkout, GitError, RunFiles};

impl Checkout {
    /// Removes an ended run's worktree and transcripts, and says whether it had any. It can still be carried on.
    pub fn clean(&self, branch: &str) -> Result<bool> {
        let files = self.files(branch);
        if !files.directory().exists() {
            return Ok(false);
        }
        let mut worktree = self.idle_worktree(&files)?.ok_or_else(|| GitError::Busy(branch.to_owned()))?;
        // Until then the worktree may hold the only copy of an interrupted iteration's edits.
        if self.run(branch)?.is_some_and(|run| run.state.ending().is_none()) {
            return Err(GitError::failed(format!("clean {branch}"), "it has not ended; `autoloop cancel` ends it"));
        }
        let had_worktree = worktree.root().exists();
        worktree.forget()?;
        worktree.remove()?;
        let transcripts = files.transcripts();
        Ok(if_present(fs::remove_dir_all(&transcripts)).on("remove", &transcripts)?.is_some() || had_worktree)
    }

    /// Removes the local files that belong to no branch, and says of how many runs.
    pub fn clean_orphans(&self) -> Result<usize> {
        let owned: Vec<_> = refs::list(&self.repo, "refs/heads/")?
            .iter()
            .map(|(branch, _)| self.files(branch).directory().to_owned())
            .collect();
        let mut removed = 0;
        for files in
            RunFiles::all(&self.common_dir).filter(|files| !owned.iter().any(|folder| folder == files.directory()))
        {
            if let Some(worktree) = self.idle_worktree(&files)? {
                files.remove_with(&worktree)?;
                removed += 1;
            }
        }
        Ok(removed)
    }

    /// The refs of the attempts that a run has kept.
    pub fn kept_attempts(&self, branch: &str) -> Result<Vec<String>> {
        let prefix = self.files(branch).ref_prefix();
        Ok(refs::list(&self.repo, &prefix)?.into_iter().map(|(name, _)| format!("{prefix}{name}")).collect())
    }

    /// Deletes a run's branch, or one ref under `refs/autoloop/`, and gives the commit that it was at.
    pub fn delete(&self, name: &str) -> Result<String> {
        let is_attempt = name.starts_with("refs/autoloop/");
        let full = if is_attempt { name.to_owned() } else { format!("refs/heads/{name}") };
        let tip = refs::read(&self.repo, &full)?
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
        let worktree = self.idle_worktree(&files)?.ok_or_else(|| GitError::Busy(name.to_owned()))?;
        Git::new(self.root(), "delete the branch").args(["branch", "--quiet", "-D", "--", name]).run()?;
        files.remove_with(&worktree).map(|()| tip)
    }

    /// The worktree with the run's lock, unless an engine has that.
    fn idle_worktree(&self, files: &RunFiles) -> Result<Option<LinkedWorktree>> {
        files.lock()?.map(|lock| LinkedWorktree::new(self, files, &Grants::default(), lock)).transpose()
    }
}
