//! Keeps the work that only a run's worktrees or its journal hold, before those are reset or removed.

use autoloop_core::InFlight;
use autoloop_core::ports::RECORD_TRAILER;
use gix::ObjectId;

use crate::error::{GitError, Result};
use crate::local::files::RunFiles;
use crate::store::database::Database;
use crate::store::objects::{self, object_id};
use crate::store::pins::Pins;
use crate::store::{commits, record, refs};
use crate::system::git::Git;
use crate::system::wait::Wait;
use crate::worktree::linked::LinkedWorktree;
use crate::worktree::scan::NewFiles;

const MESSAGE: &str = "autoloop: keep edits that were left in a worktree\n\nThey passed no gate.\n";

/// Needs the run's lock. Each method gives the refs that it made.
pub(super) struct Rescue<'a> {
    pub(super) db: &'a Database,
    pub(super) files: &'a RunFiles,
    pub(super) pins: &'a mut Pins,
    pub(super) wait: &'a Wait,
}

impl Rescue<'_> {
    /// All that would be lost with the run's local files.
    pub(super) fn run(&mut self, own: &mut LinkedWorktree) -> Result<Vec<String>> {
        // With no journal no run began here, and the files are those of a trial of the gate.
        let journal = self.files.journal()?;
        if journal.is_none() && own.left().is_none() {
            return Ok(Vec::new());
        }
        let mut kept = Vec::new();
        for (base, tree) in InFlight::changes(&journal.unwrap_or_default()) {
            let (base, tree) = (object_id(base.as_str())?, object_id(tree.as_str())?);
            if self.db.repo.has_object(base) && self.db.repo.has_object(tree) {
                kept.extend(self.edits(base, tree)?);
            }
        }
        for slot in own.built_slots() {
            kept.extend(self.worktree(&mut LinkedWorktree::new(own.layout_of(slot)))?);
        }
        kept.extend(self.worktree(own)?);
        Ok(kept)
    }

    /// The edits and commits in one worktree that no engine left there.
    pub(super) fn worktree(&mut self, worktree: &mut LinkedWorktree) -> Result<Vec<String>> {
        let root = worktree.root().to_owned();
        self.search(worktree).map_err(|error| match error {
            GitError::Stopped => error,
            error => GitError::failed(
                format!("keep what was left in {root}"),
                format!("{error}. Nothing there was removed; delete that folder if you need none of it"),
            ),
        })
    }

    fn search(&mut self, worktree: &mut LinkedWorktree) -> Result<Vec<String>> {
        let (repo, left) = (&self.db.repo, worktree.left().cloned());
        let mut kept = Vec::new();
        let mut commits = Vec::from_iter(worktree.head_id());
        if let Some(left) = &left {
            commits.extend(worktree.commits_made());
            commits.retain(|id| repo.has_object(id) && !left.commits.contains(&id.to_string()));
        } else {
            // The engine's own commit is in no branch only if the user has deleted that.
            commits.retain(|id| objects::message(repo, *id).is_ok_and(|message| !message.contains(RECORD_TRAILER)));
        }
        for commit in self.unreachable_tips(&commits)? {
            kept.push(self.keep(commit)?);
        }
        if worktree.is_lost() {
            return Ok(kept);
        }
        let head = worktree.head_id().filter(|id| repo.has_object(id)).or_else(|| {
            let on_branch = gix::open(worktree.root()).ok().and_then(|inside| refs::head_id(&inside));
            on_branch.filter(|id| repo.has_object(id)).or_else(|| refs::head_id(repo))
        });
        let head = head.ok_or(GitError::NoCommits)?;
        worktree.mend(repo, Some(head))?;
        let base = objects::tree_of(repo, head)?;
        let tree = self.pins.hold(self.db, base, self.wait, |_| {
            worktree.forget_scan();
            Ok(worktree.snapshot(base, NewFiles::Take, self.wait)?.0)
        })?;
        if left.map(|left| left.files) != Some(record::fingerprint(repo, tree)?) {
            kept.extend(self.edits(head, tree)?);
        }
        Ok(kept)
    }

    /// Those of `commits` that neither a lasting ref nor another of them leads to.
    fn unreachable_tips(&self, commits: &[ObjectId]) -> Result<Vec<ObjectId>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let starts: String = commits.iter().map(|id| format!("{id}\n")).collect();
        let lasting = ["--not", "--branches", "--tags", "--remotes", "--glob=refs/autoloop/*"];
        let git = Git::new(&self.db.root, "look for commits that no branch has").input(starts);
        let listed = git.args(["rev-list", "--children", "--stdin"]).args(lasting).run()?;
        listed.lines().filter(|line| !line.contains(' ')).map(object_id).collect()
    }

    /// Commits `tree` on `parent` and keeps that, unless one of the run's kept attempts has those files.
    fn edits(&mut self, parent: ObjectId, tree: ObjectId) -> Result<Option<String>> {
        let repo = &self.db.repo;
        let files = record::fingerprint(repo, tree)?;
        let attempts = refs::list(repo, &self.files.ref_prefix())?.into_iter().map(|(_, id)| id);
        let files_of = |commit| objects::tree_of(repo, commit).and_then(|tree| record::fingerprint(repo, tree));
        if std::iter::once(parent).chain(attempts).any(|commit| files_of(commit).is_ok_and(|known| known == files)) {
            return Ok(None);
        }
        let base = objects::tree_of(repo, parent)?;
        let commit = self.pins.hold(self.db, base, self.wait, |db| commits::write(db, parent, tree, MESSAGE))?;
        self.keep(commit).map(Some)
    }

    fn keep(&self, commit: ObjectId) -> Result<String> {
        let name = format!("{}left-{}", self.files.ref_prefix(), commit.to_hex_with_len(10));
        if refs::swap(self.db, &name, None, commit, None)? || refs::read(&self.db.repo, &name)? == Some(commit) {
            Ok(name)
        } else {
            Err(GitError::failed(format!("make {name}"), "it is locked by another program"))
        }
    }
}
