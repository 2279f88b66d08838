//! The repository of a [`World`].

use std::collections::{BTreeMap, BTreeSet};

use super::{Files, Revision, World};
use crate::data::history::{Commit, CommitId, FileChange, LeftOut, RECORD_TRAILER, TreeId};
use crate::data::paths::{RECORD_DIR, STATE_FILE};
use crate::data::request::{Request, RequestId};
use crate::ports::{Advance, Branch, LocalStore, PortResult, Record, Snapshot, Worktree};
use crate::reading::guard::{Content, Edit};

const LOG_FILE: &str = ".claude/autonomous/log.md";

struct Stored {
    parent: Option<CommitId>,
    tree: TreeId,
    message: String,
}

#[derive(Default)]
pub(super) struct Store {
    trees: BTreeMap<TreeId, Files>,
    tree_ids: BTreeMap<Files, TreeId>,
    commits: BTreeMap<CommitId, Stored>,
    parent: Option<CommitId>,
    branch: Option<CommitId>,
    kept: BTreeMap<String, CommitId>,
    journal: Option<String>,
    /// `None` until the set-up has finished; then the files that it made.
    set_up: Option<Files>,
    head: Option<TreeId>,
    pub(super) worktree: Option<Files>,
    pub(super) checked_out: bool,
    pub(super) requests: Vec<(RequestId, Request)>,
    pub(super) requests_made: u64,
}

impl Store {
    pub(super) fn new() -> Self {
        let mut store = Self::default();
        let tree = store.tree(Files::new());
        store.parent = Some(store.commit(None, &tree, "Begin").id);
        store
    }

    pub(super) fn parent(&self) -> CommitId {
        self.parent.clone().expect("a store is made with a commit")
    }

    pub(super) fn commit_file(&mut self, path: &str, content: &str) {
        let parent = self.branch.clone().unwrap_or_else(|| self.parent());
        let mut files = self.revision(&parent).files;
        files.insert(path.to_owned(), content.to_owned());
        let tree = self.tree(files);
        let id = self.commit(Some(parent), &tree, &format!("Edit {path}")).id;
        *self.branch.as_mut().or(self.parent.as_mut()).expect("a store is made with a commit") = id;
    }

    pub(super) fn history(&self) -> Vec<Revision> {
        let mut all: Vec<_> = self.ancestry(self.branch.as_ref()).map(|id| self.revision(id)).collect();
        all.reverse();
        all
    }

    pub(super) fn kept(&self) -> BTreeMap<String, Revision> {
        self.kept.iter().map(|(name, id)| (name.clone(), self.revision(id))).collect()
    }

    fn ancestry<'a>(&'a self, tip: Option<&'a CommitId>) -> impl Iterator<Item = &'a CommitId> {
        std::iter::successors(tip, |id| self.commits[*id].parent.as_ref())
    }

    fn revision(&self, id: &CommitId) -> Revision {
        let stored = &self.commits[id];
        Revision { id: id.clone(), message: stored.message.clone(), files: self.trees[&stored.tree].clone() }
    }

    fn tree(&mut self, files: Files) -> TreeId {
        let next = TreeId::new(format!("t{}", self.trees.len()));
        let id = self.tree_ids.entry(files.clone()).or_insert(next).clone();
        self.trees.insert(id.clone(), files);
        id
    }

    fn commit(&mut self, parent: Option<CommitId>, tree: &TreeId, message: &str) -> Commit {
        let id = CommitId::new(format!("c{}", self.commits.len()));
        self.commits.insert(id.clone(), Stored { parent, tree: tree.clone(), message: message.to_owned() });
        Commit::new(id, tree.clone())
    }

    fn find(&self, id: &CommitId) -> Option<Commit> {
        self.commits.get(id).map(|stored| Commit::new(id.clone(), stored.tree.clone()))
    }

    /// The worktree without set-up files, and with the records as they are in `base`.
    fn take(&mut self, base: &TreeId, take_new: bool) -> Option<Snapshot> {
        let (mut files, base) = (self.worktree.clone()?, self.trees[base].clone());
        let mut left_out = Vec::new();
        for path in differing(&base, &files.clone()) {
            if self.set_up.as_ref().is_some_and(|made| made.contains_key(path)) {
                files.remove(path);
            } else if path.starts_with(RECORD_DIR) {
                left_out.push(LeftOut::Record(path.clone()));
                set(&mut files, path, base.get(path));
            } else if !take_new && !base.contains_key(path) {
                left_out.push(LeftOut::Litter(path.clone()));
                files.remove(path);
                self.worktree.as_mut()?.remove(path);
            }
        }
        Some(Snapshot::new(self.tree(files), left_out))
    }
}

fn differing<'a>(old: &'a Files, new: &'a Files) -> BTreeSet<&'a String> {
    old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path)).collect()
}

fn set(files: &mut Files, path: &str, content: Option<&String>) {
    match content {
        Some(content) => files.insert(path.to_owned(), content.clone()),
        None => files.remove(path),
    };
}

impl Branch for World {
    fn tip(&mut self) -> PortResult<Option<Commit>> {
        let store = self.store();
        Ok(store.branch.as_ref().and_then(|id| store.find(id)))
    }

    fn record(&mut self, tip: &CommitId) -> PortResult<Option<Record>> {
        let store = self.store();
        let is_record = |id: &CommitId| {
            store.commits[id].message.lines().last().is_some_and(|last| last.starts_with(RECORD_TRAILER))
        };
        let found = store.ancestry(Some(tip)).enumerate().find(|(_, id)| is_record(id));
        Ok(found.map(|(later_commits, id)| {
            let files = &store.trees[&store.commits[id].tree];
            Record { state: files[STATE_FILE].clone(), log: files[LOG_FILE].clone(), later_commits }
        }))
    }

    fn find(&mut self, id: &CommitId) -> PortResult<Option<Commit>> {
        Ok(self.store().find(id))
    }

    fn changes(&mut self, from: &TreeId, to: &TreeId) -> PortResult<Vec<FileChange>> {
        let store = self.store();
        let (old, new) = (&store.trees[from], &store.trees[to]);
        let only_in = |one: Option<&String>, other: Option<&String>| {
            let other: BTreeSet<_> = other.iter().flat_map(|text| text.lines()).collect();
            one.iter().flat_map(|text| text.lines()).filter(|line| !other.contains(line)).count() as u64
        };
        let change = |path: &String| {
            FileChange::new(path, only_in(new.get(path), old.get(path)), only_in(old.get(path), new.get(path)))
        };
        Ok(differing(old, new).into_iter().map(change).collect())
    }

    fn edits(&mut self, from: &TreeId, to: &TreeId, each: &mut dyn FnMut(&Edit)) -> PortResult<()> {
        let (old, new) = {
            let store = self.store();
            (store.trees[from].clone(), store.trees[to].clone())
        };
        let content =
            |files: &Files, path| files.get(path).map(|text| Content::new(text.len() as u64, text.as_bytes()));
        differing(&old, &new)
            .into_iter()
            .for_each(|path| each(&Edit::new(path, content(&old, path), content(&new, path))));
        Ok(())
    }

    fn file(&mut self, tree: &TreeId, path: &str) -> PortResult<Option<String>> {
        Ok(self.store().trees[tree].get(path).cloned())
    }

    fn overlay(&mut self, base: &TreeId, from: &TreeId, paths: &[String]) -> PortResult<TreeId> {
        let mut store = self.store();
        let mut files = store.trees[base].clone();
        paths.iter().for_each(|path| set(&mut files, path, store.trees[from].get(path)));
        Ok(store.tree(files))
    }

    fn commit(&mut self, parent: &CommitId, tree: &TreeId, message: &str) -> PortResult<Commit> {
        self.effect(|| self.store().commit(Some(parent.clone()), tree, message))
    }

    fn with_record(&mut self, base: &TreeId, record: &Record) -> PortResult<TreeId> {
        let mut store = self.store();
        let mut files = store.trees[base].clone();
        files.extend([(STATE_FILE.to_owned(), record.state.clone()), (LOG_FILE.to_owned(), record.log.clone())]);
        Ok(store.tree(files))
    }

    fn obstacle(&mut self) -> PortResult<Option<String>> {
        Ok(self.store().checked_out.then(|| "the run branch is checked out".to_owned()))
    }

    fn advance(&mut self, from: Option<&CommitId>, to: &CommitId) -> PortResult<Advance> {
        self.effect(|| {
            let mut store = self.store();
            if store.checked_out || store.branch.as_ref() != from {
                return Advance::Refused;
            }
            store.branch = Some(to.clone());
            Advance::Moved
        })
    }

    fn keep(&mut self, label: &str, commit: &CommitId) -> PortResult<String> {
        self.effect(|| {
            let mut store = self.store();
            let name = format!("refs/autoloop/{label}-{commit}");
            store.kept.insert(name.clone(), commit.clone());
            name
        })
    }

    /// Merges whole files: two different changes to one file conflict.
    fn reuse(&mut self, kept: &str, onto: &TreeId) -> PortResult<Option<TreeId>> {
        let mut store = self.store();
        let Some(id) = store.kept.get(kept) else { return Ok(None) };
        let Some(parent) = &store.commits[id].parent else { return Ok(None) };
        let (base, theirs, mut ours) =
            (store.revision(parent).files, store.revision(id).files, store.trees[onto].clone());
        for path in differing(&base, &theirs) {
            if ours.get(path) != base.get(path) && ours.get(path) != theirs.get(path) {
                return Ok(None);
            }
            set(&mut ours, path, theirs.get(path));
        }
        Ok(Some(store.tree(ours)))
    }
}

impl Worktree for World {
    fn reset(&mut self, _head: &CommitId, tree: &TreeId) -> PortResult<()> {
        self.effect(|| {
            let mut store = self.store();
            let mut files = store.set_up.clone().unwrap_or_default();
            files.extend(store.trees[tree].clone());
            (store.worktree, store.head) = (Some(files), Some(tree.clone()));
        })
    }

    fn discard(&mut self) -> PortResult<()> {
        self.effect(|| self.store().set_up = None)
    }

    fn is_set_up(&mut self) -> PortResult<bool> {
        Ok(self.store().set_up.is_some())
    }

    fn finish_set_up(&mut self) -> PortResult<()> {
        self.effect(|| {
            let mut store = self.store();
            let mut made = store.worktree.clone().unwrap_or_default();
            made.retain(|path, _| store.head.as_ref().is_none_or(|head| !store.trees[head].contains_key(path)));
            store.set_up = Some(made);
        })
    }

    fn snapshot(&mut self, base: &TreeId) -> PortResult<Option<Snapshot>> {
        self.effect(|| self.store().take(base, true))
    }

    fn sweep(&mut self, base: &TreeId) -> PortResult<Snapshot> {
        self.effect(|| self.store().take(base, false).unwrap_or_else(|| Snapshot::new(base.clone(), Vec::new())))
    }
}

impl LocalStore for World {
    fn read_journal(&mut self) -> PortResult<Option<String>> {
        Ok(self.store().journal.clone())
    }

    fn write_journal(&mut self, journal: &str) -> PortResult<()> {
        self.effect(|| self.store().journal = Some(journal.to_owned()))
    }

    fn requests(&mut self) -> PortResult<Vec<(RequestId, Request)>> {
        Ok(self.store().requests.clone())
    }

    fn acknowledge(&mut self, request: &RequestId) -> PortResult<()> {
        self.effect(|| self.store().requests.retain(|(id, _)| id != request))
    }
}
