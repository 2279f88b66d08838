//! The run's branch: objects, the ref, kept attempts and the remote.

use std::collections::BTreeSet;

use autoloop_core::guard::Edit;
use autoloop_core::ports::{
    Advance, Branch, Commit, CommitId, FileChange, PortResult, Push, Record, Request, Standing, TreeId,
};
use autoloop_core::project::Files;

use super::handle::RunRepository;
use super::other_refs;
use crate::error::{Context, GitError};
use crate::read::unpublished::Reach;
use crate::store::cherry_pick::{self, Picked};
use crate::store::objects::{self, object_id, tree_id};
use crate::store::remote::{RemoteBranch, Sending};
use crate::store::tree_files::TreeFiles;
use crate::store::{commits, diff, record, refs};
use crate::system::git::Git;

impl Branch for RunRepository {
    fn name(&self) -> Option<&str> {
        Some(&self.branch)
    }

    fn tip(&mut self) -> PortResult<Option<Commit>> {
        self.take_back_commits_of_agents()?;
        Ok(self.tip_id()?.map(|id| objects::commit(&self.checkout.db.repo, id)).transpose()?)
    }

    fn record(&mut self, tip: &CommitId) -> PortResult<Option<Record>> {
        Ok(record::read(&self.checkout.db.repo, &self.branch, object_id(tip.as_str())?)?)
    }

    fn find(&mut self, id: &CommitId) -> PortResult<Option<Commit>> {
        let id = object_id(id.as_str()).ok().filter(|id| self.checkout.db.repo.has_object(id));
        Ok(id.map(|id| objects::commit(&self.checkout.db.repo, id)).transpose()?)
    }

    fn changes(&mut self, from: &TreeId, to: &TreeId) -> PortResult<Vec<FileChange>> {
        Ok(diff::line_counts(&self.checkout.db.repo, object_id(from.as_str())?, object_id(to.as_str())?)?)
    }

    fn changed_paths(&mut self, from: &TreeId, to: &TreeId) -> PortResult<Vec<String>> {
        let deltas = diff::deltas(&self.checkout.db.repo, object_id(from.as_str())?, object_id(to.as_str())?)?;
        let paths: BTreeSet<_> = deltas.iter().filter(|it| !it.is_folder()).map(|it| it.path.to_string()).collect();
        Ok(paths.into_iter().collect())
    }

    fn edits(&mut self, from: &TreeId, to: &TreeId, each: &mut dyn FnMut(&Edit)) -> PortResult<()> {
        Ok(diff::edits(&self.checkout.db.repo, object_id(from.as_str())?, object_id(to.as_str())?, each)?)
    }

    fn file(&mut self, tree: &TreeId, path: &str) -> PortResult<Option<String>> {
        let bytes = objects::file(&self.checkout.db.repo, object_id(tree.as_str())?, path)?;
        Ok(bytes.map(|bytes| autoloop_core::text::decode(&bytes).0.into_owned()))
    }

    fn list(&mut self, tree: &TreeId, folder: &str) -> PortResult<Vec<String>> {
        Ok(TreeFiles { repo: &self.checkout.db.repo, tree: object_id(tree.as_str())? }.list(folder))
    }

    fn overlay(&mut self, base: &TreeId, from: &TreeId, paths: &[String]) -> PortResult<TreeId> {
        let (base, from) = (object_id(base.as_str())?, object_id(from.as_str())?);
        let paths: BTreeSet<_> = paths.iter().collect();
        let tree = self.pins.hold(&self.checkout.db, base, &self.wait(), |db| {
            let deltas = diff::deltas(&db.repo, base, from)?;
            let wanted = deltas.iter().filter(|delta| !delta.is_folder() && paths.contains(&delta.path.to_string()));
            objects::edit_tree(&db.repo, base, wanted.map(|delta| (delta.path.as_ref(), delta.new)).collect())
        })?;
        Ok(tree_id(tree))
    }

    fn with_file(&mut self, base: &TreeId, path: &str, text: &str) -> PortResult<Option<TreeId>> {
        let base = object_id(base.as_str())?;
        let entry = objects::entry(&self.checkout.db.repo, base, path)?;
        let mode = match entry {
            Some((mode, _)) if mode.is_blob() => mode,
            Some(_) => return Ok(None),
            None if text.starts_with("#!") => gix::object::tree::EntryKind::BlobExecutable.into(),
            None => gix::object::tree::EntryKind::Blob.into(),
        };
        let tree = self.pins.hold(&self.checkout.db, base, &self.wait(), |db| {
            let blob = db.repo.write_blob(text).context("write a file to git")?.detach();
            objects::edit_tree(&db.repo, base, vec![(path.into(), Some((mode, blob)))])
        })?;
        Ok(Some(tree_id(tree)))
    }

    fn fingerprint(&mut self, tree: &TreeId) -> PortResult<String> {
        Ok(record::fingerprint(&self.checkout.db.repo, object_id(tree.as_str())?)?)
    }

    fn moved_refs(&mut self) -> PortResult<Vec<String>> {
        Ok(other_refs::moved(&self.checkout, &self.files)?)
    }

    fn commit(&mut self, parent: &CommitId, tree: &TreeId, message: &str) -> PortResult<Commit> {
        let (parent, tree_oid) = (object_id(parent.as_str())?, object_id(tree.as_str())?);
        let (base, wait) = (objects::tree_of(&self.checkout.db.repo, parent)?, self.wait());
        let id = self.pins.hold(&self.checkout.db, base, &wait, |db| {
            match self.signs.then(|| commits::write_signed(db, parent, tree_oid, message, &wait)) {
                Some(result @ (Ok(_) | Err(GitError::Stopped))) => return result,
                // A key that locks itself at 01:00 should cost the signatures and not the night.
                Some(Err(error)) => {
                    self.signs = false;
                    self.notices.push(format!("Some commits are unsigned: {error}."));
                }
                None => {}
            }
            commits::write(db, parent, tree_oid, message)
        })?;
        Ok(Commit::new(CommitId::new(id.to_string()), tree.clone()))
    }

    fn with_record(&mut self, base: &TreeId, record: &Record) -> PortResult<TreeId> {
        let base = object_id(base.as_str())?;
        let tree = self
            .pins
            .hold(&self.checkout.db, base, &self.wait(), |db| record::write(&db.repo, &self.branch, base, record))?;
        Ok(tree_id(tree))
    }

    fn obstacle(&mut self) -> PortResult<Option<String>> {
        let (name, branch) = (self.ref_name(), &self.branch);
        if let Some(place) = refs::holder(&self.checkout.db, &name, &self.own_git_dirs())? {
            let remedy = "run `git switch --detach` there, or switch to another branch";
            return Ok(Some(format!("{branch} is checked out in {place}, and cannot move while it is; {remedy}")));
        }
        let lock = refs::lock_for(&self.checkout.db, &name);
        Ok(lock.exists().then(|| format!("{branch} is locked by another program; if none is running, remove {lock}")))
    }

    fn advance(&mut self, from: Option<&CommitId>, to: &CommitId) -> PortResult<Advance> {
        let from = from.map(|id| object_id(id.as_str())).transpose()?;
        let to = object_id(to.as_str())?;
        self.pins.check(&self.checkout.db, to)?;
        // A swap that fails may still have moved the branch.
        let was_new = std::mem::take(&mut self.is_new);
        let moved = self.obstacle()?.is_none() && self.swap(from, to)?;
        self.is_new = was_new && !moved;
        if moved {
            self.slots.known_tip = Some(to);
            self.release_pins();
        }
        Ok(if moved { Advance::Moved } else { Advance::Refused })
    }

    fn still_needs(&mut self, trees: Vec<TreeId>) {
        self.needed_trees = trees;
    }

    fn keep(&mut self, label: &str, commit: &CommitId) -> PortResult<String> {
        let (repo, id) = (&self.checkout.db.repo, object_id(commit.as_str())?);
        self.pins.check(&self.checkout.db, id)?;
        let content = |id| (objects::tree_of(repo, id).ok(), objects::first_parents(repo, id).nth(1));
        let first = format!("{}{label}", self.files.ref_prefix());
        for name in std::iter::once(first.clone()).chain((2..10_000).map(|number| format!("{first}-{number}"))) {
            match refs::read(repo, &name)? {
                Some(other) if content(other) == content(id) => return Ok(name),
                None if refs::swap(&self.checkout.db, &name, None, id, None)? => return Ok(name),
                _ => {}
            }
        }
        Err(GitError::failed("keep an attempt", format!("every name after {first} is taken")).into())
    }

    fn reuse(&mut self, kept: &str, onto: &TreeId) -> PortResult<Option<TreeId>> {
        let Some([parent, commit]) = self.kept(kept)? else { return Ok(None) };
        self.merge(&parent, &commit.tree, onto)
    }

    fn kept(&mut self, kept: &str) -> PortResult<Option<[Commit; 2]>> {
        let repo = &self.checkout.db.repo;
        let commit = refs::read(repo, kept)?.filter(|_| kept.starts_with(&self.files.ref_prefix()));
        let Some((parent, commit)) = commit.and_then(|id| objects::first_parents(repo, id).nth(1)).zip(commit) else {
            return Ok(None);
        };
        Ok(Some([objects::commit(repo, parent)?, objects::commit(repo, commit)?]))
    }

    fn merge(&mut self, base: &Commit, tree: &TreeId, onto: &TreeId) -> PortResult<Option<TreeId>> {
        let (change, onto) = ([object_id(base.tree.as_str())?, object_id(tree.as_str())?], object_id(onto.as_str())?);
        let mut conflicts = false;
        let tree = self.pins.hold(&self.checkout.db, onto, &self.wait(), |db| {
            let merged = cherry_pick::merge(&db.repo, change, onto, None)?;
            conflicts = matches!(merged, Picked::Conflict(_));
            Ok(if let Picked::Tree(tree) = merged { tree } else { onto })
        })?;
        Ok((!conflicts).then(|| tree_id(tree)))
    }

    fn push(&mut self) -> PortResult<Push> {
        let Some(remote) = &self.grants.remote else { return Ok(Push::Done) };
        let Some(tip) = self.tip_id()?.filter(|tip| self.files.pushed() != Some(*tip)) else { return Ok(Push::Done) };
        let reach = if self.has_pushed { Reach::News } else { Reach::Whole };
        let foundations = self.checkout.foundations(&self.branch, tip, reach)?;
        let push = self.on_remote(remote, |branch| match self.checkout.unpublished_of(&branch, foundations) {
            Ok(None) => branch.push(tip, Sending::Real),
            Ok(Some(unpublished)) => Ok(Push::Withheld(unpublished.reason(&self.branch))),
            Err(GitError::Unreachable { why, .. }) => Ok(Push::Failed(why)),
            Err(error) => Ok(Push::Failed(error.to_string())),
        })?;
        if push == Push::Done {
            self.has_pushed = true;
            self.files.set_pushed(tip)?;
        }
        Ok(push)
    }

    fn standing(&mut self) -> PortResult<Standing> {
        let (Some(remote), Some(tip)) = (&self.grants.remote, self.tip_id()?) else { return Ok(Standing::Current) };
        let (standing, pushed) = match self.on_remote(remote, |branch| branch.standing(tip, &self.files.remote_ref())) {
            Err(stopped @ GitError::Stopped) => (Standing::Unknown(stopped.to_string()), None),
            result => result?,
        };
        pushed.map(|id| self.files.set_pushed(id)).transpose()?;
        Ok(standing)
    }

    fn commits_between(&mut self, base: &CommitId, tip: &CommitId) -> PortResult<Vec<Commit>> {
        let (repo, base) = (&self.checkout.db.repo, object_id(base.as_str())?);
        let ids: Vec<_> = objects::first_parents(repo, object_id(tip.as_str())?).take_while(|id| *id != base).collect();
        Ok([base]
            .into_iter()
            .chain(ids.into_iter().rev())
            .map(|id| objects::commit(repo, id))
            .collect::<Result<_, _>>()?)
    }

    fn subjects(&mut self, tip: &CommitId, limit: usize) -> PortResult<Vec<String>> {
        let repo = &self.checkout.db.repo;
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
        let found =
            Git::new(self.checkout.root(), "look for TODO markers").args(args).during(&self.wait()).output()?.stdout;
        Ok(found.lines().filter_map(|line| Some(line.split_once(':')?.1.to_owned())).take(limit).collect())
    }

    fn take_notices(&mut self) -> Vec<String> {
        self.notices.drain(..).chain(self.worktree.take_notices()).chain(self.slots.take_notices()).collect()
    }
}

impl RunRepository {
    /// The run can end without the remote, so `cancel --now` stops this too.
    fn on_remote<T>(&self, remote: &str, work: impl FnOnce(RemoteBranch<'_>) -> T) -> T {
        let files = self.files.clone();
        let is_cancelled =
            move || files.requests().is_ok_and(|all| all.iter().any(|(_, it)| *it == Request::CancelNow));
        let wait = &self.wait().unless(is_cancelled);
        work(RemoteBranch { db: &self.checkout.db, remote, branch: &self.branch, marker: self.files.marker(), wait })
    }
}
