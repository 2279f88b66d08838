//! Refs in a reftable repository, through git. gix reads none of them, and would write files that git ignores.

use std::path::Path;

use camino::Utf8Path;
use gix::ObjectId;

use super::objects::object_id;
use crate::error::Result;
use crate::system::git::Git;

/// What stands in a `HEAD` file when the table has the real one.
pub(crate) const HEAD_FILE: &str = "ref: refs/heads/.invalid\n";

pub(crate) fn is_used(repo: &gix::Repository) -> bool {
    repo.config_snapshot().string("extensions.refStorage").is_some_and(|format| format.as_slice() != b"files")
}

fn git(git_dir: &Path, action: &'static str) -> Git<'static> {
    let git = Git::new(Utf8Path::from_path(git_dir).unwrap_or(".".into()), action);
    git.settings(["core.fsync=reference", "reftable.lockTimeout=1000"]).args(["--git-dir", "."])
}

/// The refs at or under `pattern`, by their full names.
pub(super) fn list(repo: &gix::Repository, pattern: &str) -> Result<Vec<(String, ObjectId)>> {
    let format = "--format=%(if)%(symref)%(then)%(else)%(objectname) %(refname)%(end)";
    let listed = git(repo.git_dir(), "list refs").args(["for-each-ref", format, pattern]).run()?;
    listed
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(id, name)| Ok((name.to_owned(), object_id(id)?)))
        .collect()
}

/// False if the ref is not at `from`, or the table stays locked.
pub(super) fn swap(repo: &gix::Repository, name: &str, from: Option<ObjectId>, to: ObjectId) -> Result<bool> {
    let (from, new) = (from.unwrap_or(to.kind().null()).to_string(), to.to_string());
    let git = git(repo.git_dir(), "move a ref").args(["update-ref", "--no-deref", "-m", "autoloop: publish"]);
    let output = git.args([name, &new, &from]).output()?;
    let is_refused = ["cannot lock", "data is locked"].iter().any(|words| output.stderr.contains(words));
    if output.succeeded() || is_refused {
        Ok(output.succeeded())
    } else {
        Err(crate::error::GitError::failed(format!("move {name}"), output.stderr))
    }
}

/// The commit at the HEAD of the worktree that has this git directory.
pub(crate) fn head_id(git_dir: &Path) -> Option<ObjectId> {
    object_id(git(git_dir, "read HEAD").args(["rev-parse", "--verify", "--quiet", "HEAD"]).run().ok()?.trim()).ok()
}

/// The full name of the branch that it is on.
pub(crate) fn head_name(git_dir: &Path) -> Option<String> {
    Some(git(git_dir, "read HEAD").args(["symbolic-ref", "--quiet", "HEAD"]).run().ok()?.trim().to_owned())
}

pub(crate) fn detach(git_dir: &Path, head: ObjectId) -> Result<()> {
    git(git_dir, "move the worktree's HEAD")
        .args(["update-ref", "--no-deref", "HEAD", &head.to_string()])
        .run()
        .map(drop)
}

/// The log of its HEAD, as lines of a placeholder, the new commit, a tab and what moved it.
pub(crate) fn head_log(git_dir: &Path) -> String {
    git(git_dir, "read a reflog")
        .args(["log", "-g", "--no-show-signature", "--format=- %H%x09%gs", "HEAD", "--"])
        .run()
        .unwrap_or_default()
}
