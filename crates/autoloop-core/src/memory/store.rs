//! What a simulated machine stores: commits, refs, a worktree and the run's local files.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::history::{Commit, CommitId, LeftOut, TreeId};
use crate::data::paths::RECORD_DIR;
use crate::data::request::{Request, RequestId};
use crate::data::state::Slot;
use crate::ports::{Dependencies, Snapshot};

/// The files of a tree: text by path.
pub type Files = BTreeMap<String, String>;

/// A commit in a [`World`](super::World).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Revision {
    /// Its id.
    pub id: CommitId,
    /// Its message.
    pub message: String,
    /// Its files.
    pub files: Files,
}

pub(super) struct Remote {
    pub(super) branch: Option<CommitId>,
    pub(super) is_reachable: bool,
}

pub(super) struct Stored {
    pub(super) parent: Option<CommitId>,
    pub(super) tree: TreeId,
    pub(super) message: String,
}

/// One worktree.
#[derive(Default)]
pub(super) struct Desk {
    /// `None` until the set-up has finished; then the files that it made.
    pub(super) set_up: Option<Files>,
    pub(super) dependencies: Dependencies,
    pub(super) head: Option<TreeId>,
    pub(super) files: Option<Files>,
}

#[derive(Default)]
pub(super) struct Store {
    pub(super) trees: BTreeMap<TreeId, Files>,
    pub(super) tree_ids: BTreeMap<Files, TreeId>,
    pub(super) commits: BTreeMap<CommitId, Stored>,
    pub(super) parent: Option<CommitId>,
    pub(super) branch: Option<CommitId>,
    pub(super) kept: BTreeMap<String, CommitId>,
    /// The last two entries, the newer last.
    pub(super) journal: Vec<String>,
    pub(super) results: Option<String>,
    pub(super) memory: Option<String>,
    pub(super) remote: Option<Remote>,
    pub(super) desk: Desk,
    pub(super) others: BTreeMap<Slot, Desk>,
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

    /// Puts a slot's worktree in the place of the main one, or back.
    pub(super) fn swap_desk(&mut self, slot: Slot) {
        if slot != Slot::Main {
            std::mem::swap(&mut self.desk, self.others.entry(slot).or_default());
        }
    }

    pub(super) fn parent(&self) -> CommitId {
        self.parent.clone().expect("a store is made with a commit")
    }

    /// A person's commit of one file.
    pub(super) fn edit(&mut self, parent: CommitId, path: &str, content: &str) -> CommitId {
        let mut files = self.revision(&parent).files;
        files.insert(path.to_owned(), content.to_owned());
        let tree = self.tree(files);
        self.commit(Some(parent), &tree, &format!("Edit {path}")).id
    }

    pub(super) fn contains(&self, tip: &CommitId, commit: &CommitId) -> bool {
        self.ancestry(Some(tip)).any(|id| id == commit)
    }

    pub(super) fn history(&self, tip: Option<&CommitId>) -> Vec<Revision> {
        let mut all: Vec<_> = self.ancestry(tip).map(|id| self.revision(id)).collect();
        all.reverse();
        all
    }

    pub(super) fn kept(&self) -> BTreeMap<String, Revision> {
        self.kept.iter().map(|(name, id)| (name.clone(), self.revision(id))).collect()
    }

    pub(super) fn ancestry<'a>(&'a self, tip: Option<&'a CommitId>) -> impl Iterator<Item = &'a CommitId> {
        std::iter::successors(tip, |id| self.commits[*id].parent.as_ref())
    }

    pub(super) fn revision(&self, id: &CommitId) -> Revision {
        let stored = &self.commits[id];
        Revision { id: id.clone(), message: stored.message.clone(), files: self.trees[&stored.tree].clone() }
    }

    pub(super) fn tree(&mut self, files: Files) -> TreeId {
        let next = TreeId::new(format!("t{}", self.trees.len()));
        let id = self.tree_ids.entry(files.clone()).or_insert(next).clone();
        self.trees.insert(id.clone(), files);
        id
    }

    pub(super) fn commit(&mut self, parent: Option<CommitId>, tree: &TreeId, message: &str) -> Commit {
        let id = CommitId::new(format!("c{}", self.commits.len()));
        self.commits.insert(id.clone(), Stored { parent, tree: tree.clone(), message: message.to_owned() });
        Commit::new(id, tree.clone())
    }

    pub(super) fn find(&self, id: &CommitId) -> Option<Commit> {
        self.commits.get(id).map(|stored| Commit::new(id.clone(), stored.tree.clone()))
    }

    /// Merges whole files: two different changes to one file conflict.
    pub(super) fn merge(&mut self, base: &TreeId, theirs: &TreeId, onto: &TreeId) -> Option<TreeId> {
        let (base, theirs, mut ours) = (&self.trees[base], &self.trees[theirs], self.trees[onto].clone());
        for path in differing(base, theirs) {
            if ours.get(path) != base.get(path) && ours.get(path) != theirs.get(path) {
                return None;
            }
            set(&mut ours, path, theirs.get(path));
        }
        Some(self.tree(ours))
    }

    /// The worktree without set-up files, and with the records as they are in `base`.
    pub(super) fn take(&mut self, base: &TreeId, take_new: bool) -> Option<Snapshot> {
        let (mut files, base) = (self.desk.files.clone()?, self.trees[base].clone());
        let mut left_out = Vec::new();
        for path in differing(&base, &files.clone()) {
            if self.desk.set_up.as_ref().is_some_and(|made| made.contains_key(path)) {
                files.remove(path);
            } else if path.starts_with(RECORD_DIR) {
                left_out.push(LeftOut::Record(path.clone()));
                set(&mut files, path, base.get(path));
            } else if !take_new && !base.contains_key(path) {
                left_out.push(LeftOut::Litter(path.clone()));
                files.remove(path);
                self.desk.files.as_mut()?.remove(path);
            }
        }
        Some(Snapshot::new(self.tree(files), left_out))
    }
}

pub(super) fn differing<'a>(old: &'a Files, new: &'a Files) -> BTreeSet<&'a String> {
    old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path)).collect()
}

pub(super) fn set(files: &mut Files, path: &str, content: Option<&String>) {
    match content {
        Some(content) => files.insert(path.to_owned(), content.clone()),
        None => files.remove(path),
    };
}
