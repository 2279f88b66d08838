//! The first commit of a repository that has none, for a user who has agreed to it.

use std::fs::File;
use std::io::Read;

use autoloop_core::first_commit::{MOST_FILES, is_fit, is_ours};
use autoloop_core::guard::LARGEST_FILE;

use crate::checkout::Checkout;
use crate::error::{GitError, Result};
use crate::store::commits;
use crate::system::git::Git;

/// What a repository's first commit would hold. Making this has changed nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FirstCommit {
    /// The files that git does not ignore.
    pub files: Vec<String>,
    /// Those of them that stay out, because they are large or may hold a credential.
    pub left_out: Vec<String>,
}

impl Checkout {
    /// What its first commit would hold. `None` if the repository has a commit, or has too many files to offer one.
    pub fn first_commit(&self) -> Result<Option<FirstCommit>> {
        let git = || Git::new(self.root(), "look for a commit");
        if !matches!(self.head(), Err(GitError::NoCommits))
            || !git().args(["rev-list", "-1", "--all"]).run()?.trim().is_empty()
        {
            return Ok(None);
        }
        let listed = git().args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).run()?;
        let paths = Vec::from_iter(listed.split_terminator('\0').filter(|path| !is_ours(path)));
        if paths.len() > MOST_FILES {
            return Ok(None);
        }
        let (files, left_out) = paths.into_iter().map(str::to_owned).partition(|path| self.is_fit(path));
        Ok(Some(FirstCommit { files, left_out }))
    }

    /// Commits those files on the current branch, as the user would. Whatever else is staged stays staged.
    pub fn make_first_commit(&self, first: &FirstCommit) -> Result<()> {
        let git = || {
            commits::as_user(&self.db, Git::attended(self.root(), "make the first commit"))
                .env("GIT_LITERAL_PATHSPECS", "1")
        };
        let paths = || ["--"].into_iter().chain(first.files.iter().map(String::as_str));
        if !first.files.is_empty() {
            git().args(["add"]).args(paths()).run()?;
        }
        git()
            .args(["commit", "--quiet", "--allow-empty", "--only", "--message", "Begin the project"])
            .args(paths())
            .run()
            .map(drop)
    }

    fn is_fit(&self, path: &str) -> bool {
        let (place, mut start) = (self.root().join(path), Vec::new());
        let is_file = place.symlink_metadata().is_ok_and(|it| it.is_file());
        is_file
            && File::open(place).and_then(|it| it.take(LARGEST_FILE + 1).read_to_end(&mut start)).is_ok()
            && is_fit(path, &start)
    }
}
