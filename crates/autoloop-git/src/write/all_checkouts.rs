//! Finding the repositories that have runs on this machine, by their worktrees.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::worktrees;
use crate::checkout::Checkout;
use crate::error::Result;

impl Checkout {
    /// The folder under which new worktrees are made. The sandbox hides all of it but a process's own worktree.
    pub fn work_folder() -> Result<PathBuf> {
        worktrees::usual_home()
    }

    /// Every repository with a run that has not been cleaned. One that has moved or is gone is passed over.
    pub fn all() -> Result<Vec<Self>> {
        let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let git_dir = |worktree: PathBuf| {
            let link = Some(worktree.join(".git")).filter(|link| link.is_file())?;
            Some(
                Path::new(fs::read_to_string(link).ok()?.strip_prefix("gitdir: ")?.trim_end())
                    .parent()?
                    .parent()?
                    .to_owned(),
            )
        };
        let found = worktrees::usual_folders()?.into_iter().flat_map(inside).flat_map(inside).filter_map(git_dir);
        let found: BTreeSet<_> = found.filter(|git_dir| git_dir.join("autoloop").is_dir()).collect();
        Ok(found.into_iter().filter_map(|git_dir| Self::discover(git_dir).ok()).collect())
    }
}
