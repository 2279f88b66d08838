//! What ties a linked worktree to its repository: four small files.
//!
//! They are written here, and not once by `git worktree add`, because they have to be put right
//! again and again: an agent may delete `.git`, switch branches, or leave a merge or a lock behind.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;

use crate::error::{Doing, GitError, Result, if_present};
use crate::history::durable::{self, Sync};
use crate::history::objects::object_id;

const UNFINISHED: [&str; 9] = [
    "MERGE_HEAD",
    "MERGE_MSG",
    "MERGE_MODE",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "BISECT_START",
    "rebase-merge",
    "rebase-apply",
    "sequencer",
];

pub(super) struct Link {
    pub(super) root: Utf8PathBuf,
    pub(super) git_dir: Utf8PathBuf,
}

impl Link {
    /// Detaches HEAD at `head`, and forgets whatever git was in the middle of.
    pub(super) fn detach_at(&self, head: ObjectId) -> Result<()> {
        self.repair(|| Some(head))?;
        for name in UNFINISHED {
            remove(self.git_dir.join(name))?;
        }
        self.ensure(&self.git_dir.join("HEAD"), &format!("{head}\n"))
    }

    /// Makes git usable in the worktree. No process of the run is alive, so its locks are stale.
    pub(super) fn repair(&self, head: impl FnOnce() -> Option<ObjectId>) -> Result<()> {
        if !self.git_dir.join("HEAD").exists() {
            let head =
                head().ok_or_else(|| GitError::failed("restore the worktree", "there is no commit to put it on"))?;
            self.register(head)?;
        }
        let dot_git = self.root.join(".git");
        if dot_git.is_dir() {
            self.set_aside(&dot_git)?;
        }
        self.ensure(&dot_git, &format!("gitdir: {}\n", self.git_dir))?;
        self.ensure(&self.git_dir.join("gitdir"), &format!("{dot_git}\n"))?;
        ["index.lock", "HEAD.lock"].into_iter().try_for_each(|lock| remove(self.git_dir.join(lock)))
    }

    /// In one rename, so that the user's git never meets half a worktree.
    fn register(&self, head: ObjectId) -> Result<()> {
        let worktrees = self.git_dir.parent().unwrap_or(&self.git_dir);
        let draft = worktrees.with_file_name(format!("{}.new", self.git_dir.file_name().unwrap_or_default()));
        remove(&self.git_dir)?;
        [worktrees, &draft].into_iter().try_for_each(fs::create_dir_all).on("create", &draft)?;
        for (name, content) in
            [("HEAD", head.to_string()), ("commondir", "../..".into()), ("gitdir", self.root.join(".git").into())]
        {
            fs::write(draft.join(name), content + "\n").on("write in", &draft)?;
        }
        fs::rename(&draft, &self.git_dir).on("create", &self.git_dir)
    }

    fn ensure(&self, path: &Utf8Path, content: &str) -> Result<()> {
        let present = fs::read(path).ok();
        if present.as_deref() == Some(content.as_bytes()) {
            return Ok(());
        }
        // One write of the same length leaves no half-way state. A link is never written through.
        let fits = present.is_some_and(|present| present.len() == content.len()) && !path.is_symlink();
        if fits && durable::overwrite(path, content).is_ok() {
            return Ok(());
        }
        durable::replace(path, content.as_bytes(), Sync::Whenever)
    }

    /// Moves a repository that the agent made out of the worktree, to a folder beside it.
    pub(super) fn set_aside(&self, dot_git: impl AsRef<std::path::Path>) -> Result<()> {
        let beside = self.root.parent().unwrap_or(&self.root);
        let place =
            tempfile::Builder::new().prefix("nested-").tempdir_in(beside).on("create a folder in", beside)?.keep();
        fs::rename(&dot_git, place.join(".git")).on("move", &dot_git)
    }

    /// The commits that git was told to make in this worktree.
    pub(super) fn commits_made(&self) -> BTreeSet<ObjectId> {
        let reflog = fs::read(self.git_dir.join("logs/HEAD")).unwrap_or_default();
        let made = |line: &str| {
            let (ids, action) = line.split_once('\t')?;
            let verbs = ["commit", "cherry-pick", "revert", "am:"];
            let makes = verbs.iter().any(|verb| action.starts_with(verb)) || action.contains("Merge made by");
            object_id(ids.split(' ').nth(1)?).ok().filter(|_| makes)
        };
        String::from_utf8_lossy(&reflog).lines().filter_map(made).collect()
    }
}

/// Removes a file, a link or a folder, if it is there.
pub(super) fn remove(path: impl AsRef<std::path::Path>) -> Result<()> {
    let path = path.as_ref();
    match if_present(path.symlink_metadata()).on("look at", path)? {
        None => Ok(()),
        Some(found) if found.is_dir() => fs::remove_dir_all(path)
            .or_else(|error| if super::access::open_up(path) { fs::remove_dir_all(path) } else { Err(error) })
            .on("remove", path),
        Some(_) => fs::remove_file(path).on("remove", path),
    }
}
