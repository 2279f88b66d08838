//! The run's branch and the agent's worktree.

use serde::{Deserialize, Serialize};

use super::{LocalStore, PortResult};
use crate::data::history::{Commit, CommitId, FileChange, LeftOut, TreeId};
use crate::data::state::Slot;
use crate::reading::guard::Edit;

/// The two record files, as the engine last committed them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The text of STATE.json.
    pub state: String,
    /// The text of the log.
    pub log: String,
    /// How many commits people have made on top since.
    pub later_commits: usize,
}

/// The files of the worktree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// What would be committed.
    pub tree: TreeId,
    /// What was treated otherwise than `git add -A` would treat it.
    pub left_out: Vec<LeftOut>,
}

impl Snapshot {
    /// A tree, and what is not in it.
    pub fn new(tree: TreeId, left_out: Vec<LeftOut>) -> Self {
        Self { tree, left_out }
    }
}

/// Whose dependencies a worktree has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Dependencies {
    /// Nothing was noted.
    #[default]
    Unrecorded,
    /// The last set-up did not pass.
    Broken,
    /// The set-up last passed on this tree.
    Of(TreeId),
}

/// The result of trying to move the branch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advance {
    /// It moved, durably.
    Moved,
    /// It was not where it was expected, or [`Branch::obstacle`] forbids the move.
    Refused,
}

/// The result of a push.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Push {
    /// The remote has the tip, or there is no remote.
    Done,
    /// It failed, for this reason; trying later may work.
    Failed(String),
    /// The remote has commits that the branch lacks.
    Rejected,
    /// It would publish what the user has not agreed to. The text says what, and how to push.
    Withheld(String),
}

/// How the branch stands to the remote's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// The remote has nothing new, or there is no remote.
    Current,
    /// The remote could not be asked, for this reason.
    Unknown(String),
    /// The remote has all of the branch and more, up to this commit.
    Behind(CommitId),
    /// Each has commits that the other lacks. This is the remote's tip.
    Diverged(CommitId),
}

/// The history of one run.
pub trait Branch {
    /// The name of the run branch, if the repository is bound to one.
    fn name(&self) -> Option<&str> {
        None
    }

    /// The tip of the run branch, if it exists.
    fn tip(&mut self) -> PortResult<Option<Commit>>;

    /// The record in the newest record commit at or below `tip`.
    fn record(&mut self, tip: &CommitId) -> PortResult<Option<Record>>;

    /// Looks a commit up. `None` means that this repository lacks it.
    fn find(&mut self, id: &CommitId) -> PortResult<Option<Commit>>;

    /// The files that differ between two trees.
    fn changes(&mut self, from: &TreeId, to: &TreeId) -> PortResult<Vec<FileChange>>;

    /// The paths of [`Branch::changes`], which may be cheaper to find.
    fn changed_paths(&mut self, from: &TreeId, to: &TreeId) -> PortResult<Vec<String>> {
        Ok(self.changes(from, to)?.into_iter().map(|change| change.path).collect())
    }

    /// Shows the files that differ between two trees, one at a time.
    fn edits(&mut self, from: &TreeId, to: &TreeId, each: &mut dyn FnMut(&Edit)) -> PortResult<()>;

    /// The text of a file in a tree.
    fn file(&mut self, tree: &TreeId, path: &str) -> PortResult<Option<String>>;

    /// What is directly in a folder of a tree. The top is the empty path, and a folder's name ends in `/`.
    ///
    /// With the default, a run that has no gate finds none.
    fn list(&mut self, _tree: &TreeId, _folder: &str) -> PortResult<Vec<String>> {
        Ok(Vec::new())
    }

    /// The tree `base`, with `paths` as they are in `from`.
    fn overlay(&mut self, base: &TreeId, from: &TreeId, paths: &[String]) -> PortResult<TreeId>;

    /// The tree `base`, with this text in the file at `path`, which may be new.
    ///
    /// `None` means that no mutants are tried, and no findings that have files.
    fn with_file(&mut self, _base: &TreeId, _path: &str, _text: &str) -> PortResult<Option<TreeId>> {
        Ok(None)
    }

    /// A short text that is the same for trees which differ only in the run's records.
    fn fingerprint(&mut self, tree: &TreeId) -> PortResult<String> {
        Ok(tree.as_str().to_owned())
    }

    /// Writes a commit and moves no ref.
    fn commit(&mut self, parent: &CommitId, tree: &TreeId, message: &str) -> PortResult<Commit>;

    /// The tree `base` with the two record files replaced.
    fn with_record(&mut self, base: &TreeId, record: &Record) -> PortResult<TreeId>;

    /// Why the branch must not move now, with the remedy: it is checked out, say.
    fn obstacle(&mut self) -> PortResult<Option<String>>;

    /// Moves the branch to `to` if it is still at `from`; with no `from`, creates it.
    fn advance(&mut self, from: Option<&CommitId>, to: &CommitId) -> PortResult<Advance>;

    /// Names the trees that are still being measured, which have to outlast the next [`Branch::advance`].
    fn still_needs(&mut self, _trees: Vec<TreeId>) {}

    /// Keeps `commit` under a ref that is never pushed, replacing none, and returns its name.
    fn keep(&mut self, label: &str, commit: &CommitId) -> PortResult<String>;

    /// The change in a kept commit, merged onto `onto`. `None` if it is missing or conflicts.
    fn reuse(&mut self, kept: &str, onto: &TreeId) -> PortResult<Option<TreeId>>;

    /// A kept commit's parent, and the commit. Without them, edits that conflict are not shown to the next session.
    fn kept(&mut self, _kept: &str) -> PortResult<Option<[Commit; 2]>> {
        Ok(None)
    }

    /// The change from `base` to `tree`, merged onto `onto`. `None` if it conflicts.
    fn merge(&mut self, base: &Commit, tree: &TreeId, onto: &TreeId) -> PortResult<Option<TreeId>> {
        let commit = self.commit(&base.id, tree, "autoloop: keep edits while they are merged\n")?;
        let kept = self.keep("merged", &commit.id)?;
        self.reuse(&kept, onto)
    }

    /// Pushes the branch, never by force.
    fn push(&mut self) -> PortResult<Push> {
        Ok(Push::Done)
    }

    /// Fetches the remote's branch and compares it with this one.
    fn standing(&mut self) -> PortResult<Standing> {
        Ok(Standing::Current)
    }

    /// The commits from `base` to `tip` along first parents, oldest first. With none, no failure is traced to one.
    fn commits_between(&mut self, _base: &CommitId, _tip: &CommitId) -> PortResult<Vec<Commit>> {
        Ok(Vec::new())
    }

    /// The subjects of the latest commits up to `tip`, newest first, for a survey.
    fn subjects(&mut self, _tip: &CommitId, _limit: usize) -> PortResult<Vec<String>> {
        Ok(Vec::new())
    }

    /// Lines of `tree` that hold a TODO or FIXME, as `path:line:text`, for a survey.
    fn markers(&mut self, _tree: &TreeId, _limit: usize) -> PortResult<Vec<String>> {
        Ok(Vec::new())
    }

    /// The other branches and tags that were made, moved or deleted since the last call, in words.
    fn moved_refs(&mut self) -> PortResult<Vec<String>> {
        Ok(Vec::new())
    }

    /// Takes what the repository has to tell the log, such as a stale lock that it cleared.
    fn take_notices(&mut self) -> Vec<String> {
        Vec::new()
    }
}

/// The tree in which agent, gate and set-up run.
///
/// After each process the engine calls `snapshot`, `sweep` or `finish_set_up`, so an
/// implementation may remember what the files are from one of those calls to the next `reset`.
pub trait Worktree {
    /// Makes the files those of `tree`, with HEAD detached at `head`. Ignored files, caches and
    /// what the set-up made stay. A lost worktree is rebuilt.
    fn reset(&mut self, head: &CommitId, tree: &TreeId) -> PortResult<()>;

    /// Makes the next `reset` build the worktree anew, with no ignored file left.
    fn discard(&mut self) -> PortResult<()>;

    /// Whether [`Worktree::finish_set_up`] has been called since the worktree was built.
    fn is_set_up(&mut self) -> PortResult<bool>;

    /// Keeps what the set-up that runs next does to git's settings and hooks from the user's repository.
    fn begin_set_up(&mut self) -> PortResult<()> {
        Ok(())
    }

    /// Notes that the new files now present came from the set-up and are never to be committed.
    fn finish_set_up(&mut self) -> PortResult<()>;

    /// The files as they are, given that they began as `base`. `None` if the worktree is lost.
    fn snapshot(&mut self, base: &TreeId) -> PortResult<Option<Snapshot>>;

    /// Deletes files that are not in `base`, and gives the others as they now are.
    fn sweep(&mut self, base: &TreeId) -> PortResult<Snapshot>;

    /// What [`Worktree::note_dependencies`] was last given since the worktree was built.
    fn dependencies(&mut self) -> Dependencies {
        Dependencies::Unrecorded
    }

    /// Stores whose dependencies the worktree has, for later engines too.
    fn note_dependencies(&mut self, _dependencies: &Dependencies) -> PortResult<()> {
        Ok(())
    }

    /// Whether it has been seen to hold files that no `reset` removes.
    fn has_ignored_files(&mut self) -> bool {
        false
    }

    /// How many other slots the disk has room for, each as large as this worktree is now.
    fn room_for_slots(&mut self) -> PortResult<usize> {
        Ok(0)
    }

    /// Lends `work` the worktree of one of [`Slot::others`], unless there are none.
    fn in_slot(&mut self, _slot: Slot, _work: &mut dyn FnMut(&mut dyn Worktree) -> PortResult<()>) -> PortResult<()> {
        Ok(())
    }
}

/// All that the engine needs of a repository.
pub trait Repository: Branch + Worktree + LocalStore {}

impl<T: Branch + Worktree + LocalStore> Repository for T {}
