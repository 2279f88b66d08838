//! The run's branch: objects, the ref, kept attempts and the remote.

use std::collections::BTreeSet;

use autoloop_core::guard::Edit;
use autoloop_core::ports::{Advance, Branch, Commit, CommitId, FileChange, PortResult, Push, Record, Standing, TreeId};

use super::RunRepository;
use crate::error::GitError;
use crate::executable::Git;
use crate::history::objects::{self, object_id, tree_id};
use crate::history::{commits, diff, others, record, refs, remote};
use crate::worktree::edit_tree;

impl Branch for RunRepository {
    fn name(&self) -> Option<&str> {
        Some(&self.branch)
    }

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
