//! Finds what in the repository would kill a night.

use autoloop_core::checkup::{self, Finding, Level};
use autoloop_core::ports::Push;
use autoloop_core::{Grants, text};
use gix::ObjectId;

use super::worktrees;
use crate::checkout::Checkout;
use crate::error::{Context, GitError, Result};
use crate::store::remote::{RemoteBranch, Sending};
use crate::store::{commits, objects, refs};
use crate::system::wait::Wait;
use crate::worktree::copy;

impl Checkout {
    /// Checks the disk, the ignored files, signing, and that `branch` could be pushed. It pushes nothing.
    pub fn checkup(&self, branch: &str, grants: &Grants) -> Result<Vec<Finding>> {
        let ignored = match text::some_of(&self.lacking_files(grants)?, 10) {
            lacking if lacking.is_empty() => {
                Finding::new("ignored", Level::Ok, "the worktree will lack no ignored file")
            }
            lacking => {
                let message =
                    format!("the worktree will lack {lacking}; if the work needs them, use --setup or --copy");
                Finding::new("ignored", Level::Warning, message)
            }
        };
        let signing = match self.check_grants(grants) {
            Err(error @ GitError::Copy { .. }) => Finding::new("ignored", Level::Problem, error),
            Err(error) => Finding::new("signing", Level::Problem, format!("{error}, or pass --no-sign")),
            Ok(()) => Finding::new("signing", Level::Ok, "commits need no prompt"),
        };
        let push = match &grants.remote {
            None => Finding::new("push", Level::Ok, "the branch stays on this machine"),
            Some(remote) => match self.check_push(remote, branch) {
                Err(error) => Finding::new("push", Level::Problem, format!("{error}, or pass --no-push")),
                Ok(()) => Finding::new("push", Level::Ok, format!("{remote} takes a push with no prompt")),
            },
        };
        Ok(vec![self.check_disk(), ignored, signing, push])
    }

    /// The room on the fuller of the disks that hold the repository and the worktrees.
    pub fn check_disk(&self) -> Finding {
        let free = |path: &std::path::Path| fs4::available_space(path).on("measure the disk of", path);
        let least = worktrees::home(self).and_then(|home| {
            let nearest = home.ancestors().find(|folder| folder.exists()).unwrap_or(self.root().as_ref());
            Ok(free(self.db.common_dir.as_ref())?.min(free(nearest)?))
        });
        least.map_or_else(|error| Finding::new("disk", Level::Problem, error), checkup::disk)
    }

    /// The checkout's ignored files that a worktree would not have.
    pub fn lacking_files(&self, grants: &Grants) -> Result<Vec<String>> {
        let mut lacking = self.local_changes()?.ignored;
        lacking.retain(|path| !grants.copy.contains(path));
        Ok(lacking)
    }

    /// Finds a signer that needs a passphrase, and a `copy` pattern that matches nothing.
    pub fn check_grants(&self, grants: &Grants) -> Result<()> {
        copy::files_to_copy(self.root(), &grants.copy)?;
        if commits::wants_signature(&self.db) && !grants.unsigned {
            let head = self.head_id()?;
            commits::write_signed(
                &self.db,
                head,
                objects::tree_of(&self.db.repo, head)?,
                "autoloop: try signing\n",
                &Wait::default(),
            )?;
        }
        Ok(())
    }

    /// Whether `branch` could be pushed to `remote` without a prompt.
    pub fn check_push(&self, remote: &str, branch: &str) -> Result<()> {
        let tip = refs::read(&self.db.repo, &format!("refs/heads/{branch}"))?.map_or_else(|| self.head_id(), Ok)?;
        let (files, wait) = (self.files(branch), &Wait::default());
        match (RemoteBranch { db: &self.db, remote, branch, marker: files.marker(), wait })
            .push(tip, Sending::DryRun)?
        {
            Push::Failed(why) => Err(GitError::Unreachable { remote: remote.to_owned(), why }),
            _ => Ok(()),
        }
    }

    fn head_id(&self) -> Result<ObjectId> {
        refs::head_id(&self.db.repo).ok_or(GitError::NoCommits)
    }
}
