//! One run's repository, behind the engine's traits.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::time::{Duration, Instant};

use autoloop_core::Grants;
use autoloop_core::guard::Edit;
use autoloop_core::ports::{
    Advance, Branch, Commit, CommitId, FileChange, LocalStore, PortResult, Push, Record, Request, RequestId, Site,
    Sited, Snapshot, Standing, TreeId, Worktree,
};
use camino::Utf8Path;
use gix::ObjectId;

use crate::Checkout;
use crate::error::{Doing, GitError, Result};
use crate::executable::Git;
use crate::history::durable::Unsynced;
use crate::history::objects::{self, object_id, tree_id};
use crate::history::{commits, diff, others, record, refs, remote};
use crate::local::{JournalFile, RunFiles};
use crate::worktree::{LinkedWorktree, NewFiles, edit_tree, no_push};

/// With less room than this, a failure of the agent or the gate is likely the disk's.
const LEAST_FREE_BYTES: u64 = 256 * 1024;
const HEARTBEAT_PERIOD: Duration = Duration::from_secs(1);
const SWAP_NOTE: &str = "swap";

/// The branch, worktree and local files of one run. Holding it is holding the run's lock.
pub struct RunRepository {
    checkout: Checkout,
    branch: String,
    files: RunFiles,
    grants: Grants,
    worktree: LinkedWorktree,
    unsynced: Unsynced,
    journal: JournalFile,
    signs: bool,
    notices: Vec<String>,
    last_beat: Option<Instant>,
    /// Whether the branch holds no run yet. If it never does, the worktree and the local files go with this value.
    is_new: bool,
    _lock: File,
}

impl Checkout {
    /// Takes the lock of the run on `branch`, which need not exist yet, with what the user allows
    /// it. `None` means that another engine is driving it.
    pub fn lock(&self, branch: &str, grants: &Grants) -> Result<Option<RunRepository>> {
        let files = self.files(branch);
        let Some(lock) = files.lock()? else { return Ok(None) };
        files.set_grants(grants)?;
        files.remove("parked")?;
        let mut notices = Vec::new();
        if refs::clear_own_lock(self, &format!("refs/heads/{branch}"), &files.path(SWAP_NOTE))? {
            notices.push("Cleared a lock on the branch that a dead engine had left.".to_owned());
        }
        // Only this run writes under its prefix, so any lock there is a dead engine's.
        let kept = self.common_dir.join(files.ref_prefix()).read_dir_utf8().into_iter().flatten().flatten();
        for entry in kept.filter(|entry| entry.file_name().ends_with(".lock")) {
            fs::remove_file(entry.path()).on("remove", entry.path())?;
        }
        let mut worktree = LinkedWorktree::new(self, &files, grants, lock.try_clone().doing("share the run's lock")?)?;
        let tip = refs::read(&self.repo, &format!("refs/heads/{branch}"))?;
        let is_new = tip.map(|tip| record::newest(&self.repo, branch, tip)).transpose()?.flatten().is_none();
        if is_new {
            // A deleted run of the same name may have left these.
            ["pushed", "refs"].into_iter().try_for_each(|name| files.remove(name).map(drop))?;
            worktree.forget()?;
        }
        Ok(Some(RunRepository {
            worktree,
            is_new,
            unsynced: Unsynced::new(&self.common_dir),
            journal: JournalFile::default(),
            signs: commits::wants_signature(self) && !grants.unsigned,
            checkout: self.clone(),
            branch: branch.to_owned(),
            grants: grants.clone(),
            last_beat: None,
            _lock: lock,
            files,
            notices,
        }))
    }

    /// Finds, while the user is still there, what would fail in the night: a signer that needs a
    /// passphrase, or a `copy` pattern that matches nothing.
    pub fn check_grants(&self, grants: &Grants) -> Result<()> {
        crate::worktree::files_to_copy(self.root(), &grants.copy)?;
        if commits::wants_signature(self) && !grants.unsigned {
            let head = self.repo.head_id().doing("read HEAD")?.detach();
            commits::write_signed(self, head, objects::tree_of(&self.repo, head)?, "autoloop: try signing\n")?;
        }
        Ok(())
    }

    /// Whether `branch` could be pushed to `remote` without a prompt. It pushes nothing.
    pub fn try_push(&self, remote: &str, branch: &str) -> Result<Push> {
        let tip = refs::read(&self.repo, &format!("refs/heads/{branch}"))?;
        let tip = tip.map_or_else(|| self.repo.head_id().map(gix::Id::detach).doing("read HEAD"), Ok)?;
        remote::push(self, remote, branch, tip, true)
    }
}

impl RunRepository {
    /// The run's local files.
    pub fn files(&self) -> &RunFiles {
        &self.files
    }

    fn ref_name(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    fn tip_id(&self) -> Result<Option<ObjectId>> {
        refs::read(&self.checkout.repo, &self.ref_name())
    }

    fn swap(&mut self, from: Option<ObjectId>, to: ObjectId) -> Result<bool> {
        self.unsynced.sync()?;
        refs::swap(&self.checkout, &self.ref_name(), from, to, Some(&self.files.path(SWAP_NOTE)))
    }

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

    fn check_room(&self) -> Result<()> {
        let is_full = |path: &&Utf8Path| fs4::available_space(path).is_ok_and(|free| free < LEAST_FREE_BYTES);
        let full = [self.files.directory(), self.worktree.root()].into_iter().find(is_full);
        full.map_or(Ok(()), |path| Err(GitError::DiskFull(path.to_owned())))
    }
}

impl Sited for RunRepository {
    fn site(&self) -> PortResult<Site> {
        let mut site =
            Site::new(self.worktree.root().into(), self.files.transcripts().into(), self.files.marker().to_owned());
        site.checkout = Some(self.checkout.root().into());
        site.git_dir = Some(self.checkout.common_dir.clone().into());
        site.private = vec![self.checkout.common_dir.join("autoloop").into()];
        site.git_config = no_push::settings(&self.checkout, self.worktree.root())?;
        site.grants = self.grants.clone();
        Ok(site)
    }
}

impl Drop for RunRepository {
    fn drop(&mut self) {
        if self.is_new {
            self.files.remove_with(&self.worktree).ok();
        }
    }
}

impl Branch for RunRepository {
    fn tip(&mut self) -> PortResult<Option<Commit>> {
        Ok(self.tip_id()?.map(|id| objects::commit(&self.checkout.repo, id)).transpose()?)
    }

    fn record(&mut self, tip: &CommitId) -> PortResult<Option<Record>> {
        Ok(record::read(&self.checkout.repo, &self.branch, object_id(tip.as_str())?)?)
    }

    fn find(&mut self, id: &CommitId) -> PortResult<Option<Commit>> {
        let id = object_id(id.as_str()).ok().filter(|id| self.checkout.repo.has_object(id));
        Ok(id.map(|id| objects::commit(&self.checkout.repo, id)).transpose()?)
    }

    fn changes(&mut self, from: &TreeId, to: &TreeId) -> PortResult<Vec<FileChange>> {
        Ok(diff::line_counts(&self.checkout.repo, object_id(from.as_str())?, object_id(to.as_str())?)?)
    }

    fn edits(&mut self, from: &TreeId, to: &TreeId, each: &mut dyn FnMut(&Edit)) -> PortResult<()> {
        Ok(diff::edits(&self.checkout.repo, object_id(from.as_str())?, object_id(to.as_str())?, each)?)
    }

    fn file(&mut self, tree: &TreeId, path: &str) -> PortResult<Option<String>> {
        let bytes = objects::file(&self.checkout.repo, object_id(tree.as_str())?, path)?;
        Ok(bytes.map(|bytes| autoloop_core::text::decode(&bytes).0.into_owned()))
    }

    fn overlay(&mut self, base: &TreeId, from: &TreeId, paths: &[String]) -> PortResult<TreeId> {
        let (repo, base) = (&self.checkout.repo, object_id(base.as_str())?);
        let paths: BTreeSet<_> = paths.iter().collect();
        let deltas = diff::deltas(repo, base, object_id(from.as_str())?)?;
        let wanted = deltas.iter().filter(|delta| !delta.is_folder() && paths.contains(&delta.path.to_string()));
        Ok(tree_id(edit_tree(repo, base, wanted.map(|delta| (delta.path.as_ref(), delta.new)).collect())?))
    }

    fn moved_refs(&mut self) -> PortResult<Vec<String>> {
        Ok(others::moved(&self.checkout, &self.files)?)
    }

    fn commit(&mut self, parent: &CommitId, tree: &TreeId, message: &str) -> PortResult<Commit> {
        let (parent, tree_oid) = (object_id(parent.as_str())?, object_id(tree.as_str())?);
        let signed = self.signs.then(|| commits::write_signed(&self.checkout, parent, tree_oid, message));
        let id = match signed {
            Some(Ok(id)) => id,
            unsigned => {
                // A key that locks itself at 01:00 should cost the signatures and not the night.
                if let Some(Err(error)) = unsigned {
                    self.signs = false;
                    self.notices.push(format!("Some commits are unsigned: {error}."));
                }
                commits::write(&self.checkout, parent, tree_oid, message)?
            }
        };
        self.unsynced.add(id);
        Ok(Commit::new(CommitId::new(id.to_string()), tree.clone()))
    }

    fn with_record(&mut self, base: &TreeId, record: &Record) -> PortResult<TreeId> {
        let base = object_id(base.as_str())?;
        let tree = record::write(&self.checkout.repo, &self.branch, base, record)?;
        self.unsynced.add_tree(&self.checkout.repo, base, tree)?;
        Ok(tree_id(tree))
    }

    fn obstacle(&mut self) -> PortResult<Option<String>> {
        let (name, branch) = (self.ref_name(), &self.branch);
        if let Some(place) = refs::holder(&self.checkout, &name, self.worktree.git_dir())? {
            let remedy = "run `git switch --detach` there, or switch to another branch";
            return Ok(Some(format!("{branch} is checked out in {place}, and cannot move while it is; {remedy}")));
        }
        let lock = refs::lock_of(&self.checkout.common_dir.join(name));
        Ok(lock.exists().then(|| format!("{branch} is locked by another program; if none is running, remove {lock}")))
    }

    fn advance(&mut self, from: Option<&CommitId>, to: &CommitId) -> PortResult<Advance> {
        let from = from.map(|id| object_id(id.as_str())).transpose()?;
        self.unsynced.sync()?;
        // A swap that fails may still have moved the branch.
        let was_new = std::mem::take(&mut self.is_new);
        let moved = self.obstacle()?.is_none() && self.swap(from, object_id(to.as_str())?)?;
        self.is_new = was_new && !moved;
        Ok(if moved { Advance::Moved } else { Advance::Refused })
    }

    fn keep(&mut self, label: &str, commit: &CommitId) -> PortResult<String> {
        self.unsynced.sync()?;
        let (repo, id) = (&self.checkout.repo, object_id(commit.as_str())?);
        let content = |id| (objects::tree_of(repo, id).ok(), objects::first_parents(repo, id).nth(1));
        let first = format!("{}{label}", self.files.ref_prefix());
        for name in std::iter::once(first.clone()).chain((2..10_000).map(|number| format!("{first}-{number}"))) {
            match refs::read(repo, &name)? {
                Some(other) if content(other) == content(id) => return Ok(name),
                None if refs::swap(&self.checkout, &name, None, id, None)? => return Ok(name),
                _ => {}
            }
        }
        Err(GitError::failed("keep an attempt", format!("every name after {first} is taken")).into())
    }

    fn reuse(&mut self, kept: &str, onto: &TreeId) -> PortResult<Option<TreeId>> {
        let (repo, onto) = (&self.checkout.repo, object_id(onto.as_str())?);
        let Some(commit) = refs::read(repo, kept)?.filter(|_| kept.starts_with(&self.files.ref_prefix())) else {
            return Ok(None);
        };
        let Some(tree) = diff::cherry_pick(repo, commit, onto)? else { return Ok(None) };
        self.unsynced.add_tree(repo, onto, tree)?;
        Ok(Some(tree_id(tree)))
    }

    fn push(&mut self) -> PortResult<Push> {
        let Some(remote) = &self.grants.remote else { return Ok(Push::Done) };
        let Some(tip) = self.tip_id()?.filter(|tip| self.files.pushed() != Some(*tip)) else { return Ok(Push::Done) };
        let push = remote::push(&self.checkout, remote, &self.branch, tip, false)?;
        if push == Push::Done {
            self.files.set_pushed(tip)?;
        }
        Ok(push)
    }

    fn standing(&mut self) -> PortResult<Standing> {
        match (&self.grants.remote, self.tip_id()?) {
            (Some(remote), Some(tip)) => Ok(remote::standing(&self.checkout, remote, &self.branch, tip)?),
            _ => Ok(Standing::Current),
        }
    }

    fn subjects(&mut self, tip: &CommitId, limit: usize) -> PortResult<Vec<String>> {
        let repo = &self.checkout.repo;
        let messages =
            objects::first_parents(repo, object_id(tip.as_str())?).filter_map(|id| objects::message(repo, id).ok());
        let of_work = messages.filter(|message| !message.contains(autoloop_core::ports::RECORD_TRAILER));
        Ok(of_work.map(|message| message.lines().next().unwrap_or_default().to_owned()).take(limit).collect())
    }

    fn markers(&mut self, tree: &TreeId, limit: usize) -> PortResult<Vec<String>> {
        let args = [
            "grep",
            "--no-color",
            "-I",
            "-n",
            "-o",
            "-E",
            "(TODO|FIXME).{0,160}",
            tree.as_str(),
            "--",
            ":!.claude/autonomous",
        ];
        let found = Git::new(self.checkout.root(), "look for TODO markers").args(args).output()?.stdout;
        Ok(found.lines().filter_map(|line| Some(line.split_once(':')?.1.to_owned())).take(limit).collect())
    }

    fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }
}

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

impl LocalStore for RunRepository {
    fn read_journal(&mut self) -> PortResult<Option<String>> {
        Ok(self.files.read_journal()?)
    }

    fn write_journal(&mut self, journal: &str) -> PortResult<()> {
        self.check_room()?;
        self.unsynced.sync()?;
        Ok(self.journal.write(&self.files, journal)?)
    }

    fn requests(&mut self) -> PortResult<Vec<(RequestId, Request)>> {
        Ok(self.files.requests()?)
    }

    fn acknowledge(&mut self, request: &RequestId) -> PortResult<()> {
        Ok(self.files.acknowledge(request)?)
    }

    fn show(&mut self, activity: &str) {
        fs::write(self.files.path("activity"), activity).ok();
    }

    fn heartbeat(&mut self) {
        if self.last_beat.is_none_or(|last| last.elapsed() >= HEARTBEAT_PERIOD) {
            self.last_beat = Some(Instant::now());
            // A disk that refuses this is reported by the next write that matters.
            fs::write(self.files.path("heartbeat"), std::process::id().to_string()).ok();
        }
    }
}
