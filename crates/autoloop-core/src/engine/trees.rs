//! Reading commits and trees. Nothing here can move a ref.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::error::{EngineError, Result};
use super::shared::Shared;
use crate::data::history::{Commit, CommitId, FileChange, TreeId};
use crate::data::paths::{self, Part};
use crate::data::state::{Item, State, Status};
use crate::ports::Branch;
use crate::prose::prompt::{self, Overview};
use crate::reading::guard::{Edit, Protection};
use crate::reading::project::{Files, is_dependency_list};

const INSTRUCTIONS: [&str; 3] = ["CLAUDE.md", "AGENTS.md", "CONTRIBUTING.md"];
const COMMITS_SHOWN: usize = 20;
const MARKERS_SHOWN: usize = 40;

#[derive(Clone)]
pub(super) struct Trees(Shared<dyn Branch>);

struct TreeFiles<'a> {
    trees: &'a Trees,
    tree: &'a TreeId,
    failure: RefCell<Option<EngineError>>,
}

impl TreeFiles<'_> {
    fn or_nothing<T: Default>(&self, result: Result<T>) -> T {
        result.map_err(|error| self.failure.replace(Some(error))).unwrap_or_default()
    }
}

impl Files for TreeFiles<'_> {
    fn read(&self, path: &str) -> Option<String> {
        self.or_nothing(self.trees.file(self.tree, path))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.or_nothing(self.trees.0.with(|branch| branch.list(self.tree, folder)).map_err(EngineError::from))
    }
}

impl Trees {
    pub(super) fn new(branch: Shared<dyn Branch>) -> Self {
        Self(branch)
    }

    pub(super) fn find(&self, id: Option<&CommitId>) -> Result<Option<Commit>> {
        Ok(id.map_or(Ok(None), |id| self.0.with(|branch| branch.find(id)))?)
    }

    pub(super) fn file(&self, tree: &TreeId, path: &str) -> Result<Option<String>> {
        Ok(self.0.with(|branch| branch.file(tree, path))?)
    }

    /// Lets a pure function read the files of a tree. A read that fails is the error of the whole.
    pub(super) fn read_with<T>(
        &self,
        tree: &TreeId,
        work: impl FnOnce(&mut dyn FnMut(&str) -> Option<String>) -> T,
    ) -> Result<T> {
        let mut failure = None;
        let result = work(&mut |path| self.file(tree, path).map_err(|error| failure = Some(error)).ok()?);
        failure.map_or(Ok(result), Err)
    }

    /// The same for one that lists folders too.
    pub(super) fn look_at<T>(&self, tree: &TreeId, work: impl FnOnce(&dyn Files) -> T) -> Result<T> {
        let files = TreeFiles { trees: self, tree, failure: RefCell::default() };
        let result = work(&files);
        files.failure.into_inner().map_or(Ok(result), Err)
    }

    /// From `base` to `tip`, oldest first, without those that change only the run's records.
    pub(super) fn work_between(&self, base: &CommitId, tip: &CommitId) -> Result<Vec<Commit>> {
        let (mut commits, mut last) = (Vec::new(), None);
        for commit in self.0.with(|branch| branch.commits_between(base, tip))? {
            let fingerprint = Some(self.fingerprint(&commit.tree)?);
            commits.extend((std::mem::replace(&mut last, fingerprint) != last).then_some(commit));
        }
        Ok(commits)
    }

    /// A commit of the run, after its parent.
    pub(super) fn with_parent(&self, state: &State, id: &CommitId) -> Result<Option<[Commit; 2]>> {
        let (Some(base), Some(_)) = (state.base(), self.find(Some(id))?) else { return Ok(None) };
        Ok(self.0.with(|branch| branch.commits_between(base, id))?.last_chunk().cloned())
    }

    pub(super) fn changes(&self, from: &TreeId, to: &TreeId) -> Result<Vec<FileChange>> {
        Ok(self.0.with(|branch| branch.changes(from, to))?)
    }

    pub(super) fn edits(&self, from: &TreeId, to: &TreeId, mut each: impl FnMut(&Edit)) -> Result<()> {
        Ok(self.0.with(|branch| branch.edits(from, to, &mut each))?)
    }

    /// The tree `base`, with `paths` as they are in `from`.
    pub(super) fn overlay(&self, base: &TreeId, from: &TreeId, paths: &[String]) -> Result<TreeId> {
        Ok(self.0.with(|branch| branch.overlay(base, from, paths))?)
    }

    /// The tree `base`, with this text in a file. `None` if the repository cannot make one.
    pub(super) fn with_file(&self, base: &TreeId, path: &str, text: &str) -> Result<Option<TreeId>> {
        Ok(self.0.with(|branch| branch.with_file(base, path, text))?)
    }

    /// The same for trees that differ only in the run's records.
    pub(super) fn fingerprint(&self, tree: &TreeId) -> Result<String> {
        Ok(self.0.with(|branch| branch.fingerprint(tree))?)
    }

    /// Whether they differ in more than the run's records.
    pub(super) fn changed_work(&self, from: &TreeId, to: &TreeId) -> Result<bool> {
        Ok(from != to && self.fingerprint(from)? != self.fingerprint(to)?)
    }

    /// The change in a kept commit, merged onto `onto`. `None` if it is missing or conflicts.
    pub(super) fn merge(&self, kept: &str, onto: &TreeId) -> Result<Option<TreeId>> {
        Ok(self.0.with(|branch| branch.reuse(kept, onto))?)
    }

    /// A kept commit's parent, and the commit.
    pub(super) fn kept(&self, kept: &str) -> Result<Option<[Commit; 2]>> {
        Ok(self.0.with(|branch| branch.kept(kept))?)
    }

    /// The change from `base` to `tree`, merged onto `onto`. `None` if it conflicts.
    pub(super) fn merge_change(&self, base: &Commit, tree: &TreeId, onto: &TreeId) -> Result<Option<TreeId>> {
        if *tree == base.tree {
            return Ok(Some(onto.clone()));
        }
        Ok(self.0.with(|branch| branch.merge(base, tree, onto))?)
    }

    /// Whether a set-up for one would not do for the other. A tree that git has dropped since tells nothing.
    pub(super) fn differ_in_dependencies(&self, old: &TreeId, new: &TreeId) -> bool {
        old != new
            && !self.changed_paths(old, new).is_ok_and(|paths| !paths.iter().any(|path| is_dependency_list(path)))
    }

    pub(super) fn changed_paths(&self, from: &TreeId, to: &TreeId) -> Result<Vec<String>> {
        Ok(self.0.with(|branch| branch.changed_paths(from, to))?)
    }

    /// Has these outlast the branch's next move.
    pub(super) fn keep_alive(&self, trees: Vec<TreeId>) {
        self.0.with(|branch| branch.still_needs(trees));
    }

    /// Which commits from `base` to `tip` changed these `paths`, in words.
    pub(super) fn landed(&self, state: &State, base: &Commit, tip: &Commit, paths: &[String]) -> Result<String> {
        let files: Vec<_> = paths.iter().filter(|path| paths::part(path) != Part::Record).cloned().collect();
        let (wanted, mut commits) = (BTreeSet::from_iter(&files), Vec::new());
        for pair in self.0.with(|branch| branch.commits_between(&base.id, &tip.id))?.windows(2) {
            if self.changed_paths(&pair[0].tree, &pair[1].tree)?.iter().any(|path| wanted.contains(path)) {
                commits.push(pair[1].clone());
            }
        }
        Ok(prompt::landed(state, &commits, &files))
    }

    /// Those of the paths `gained` that a conflicting change from `base` to `tree` has touched too.
    pub(super) fn contested(&self, base: &TreeId, tree: &TreeId, gained: &[String]) -> Result<Vec<String>> {
        let own = BTreeSet::from_iter(self.changed_paths(base, tree)?);
        let both = Vec::from_iter(gained.iter().filter(|path| paths::overlaps(path, &own)).cloned());
        // A conflict over a file that was moved has no path in common.
        Ok(if both.is_empty() { gained.to_vec() } else { both })
    }

    /// What a change for the item `own` may not touch.
    ///
    /// It is read from the run's base, so that a script which the agent was asked to write stays its own. But one that
    /// takes a number is nobody's to change once that number can be worked on.
    pub(super) fn protection(&self, state: &State, own: &Item, tip: &Commit) -> Result<Protection> {
        let base = self.find(state.base())?.unwrap_or_else(|| tip.clone());
        let items = || state.queue.iter().filter(|item| item.status != Status::Skipped);
        let (checks, is_counted) = (BTreeSet::from_iter(items().filter_map(Item::check)), state.record.tests.is_some());
        let mut protection =
            self.read_with(&base.tree, |read| Protection::new(&state.settings, checks, is_counted, read))?;
        for (item, command) in items().filter_map(|item| Some((item, item.number_command()?))) {
            let is_its_own = item.id == own.id;
            let tree = if is_its_own || item.record.iterations > 0 { &tip.tree } else { &base.tree };
            self.look_at(tree, |files| protection.add_number(command, is_its_own, files))?;
        }
        Ok(protection)
    }

    /// The files in which the project says how to work on it.
    pub(super) fn instructions(&self, tree: &TreeId) -> Result<Vec<&'static str>> {
        self.read_with(tree, |read| INSTRUCTIONS.into_iter().filter(|path| read(path).is_some()).collect())
    }

    /// What a survey is shown of the project.
    pub(super) fn overview(&self, tip: &Commit) -> Result<Overview> {
        let read = |paths: &[&str]| -> Result<String> {
            let files = paths.iter().filter_map(|path| self.file(&tip.tree, path).transpose());
            Ok(files.collect::<Result<Vec<_>>>()?.join("\n"))
        };
        Ok(Overview {
            readme: read(&["README.md", "readme.md", "README.rst", "README.txt", "README"])?,
            instructions: read(&INSTRUCTIONS)?,
            commits: self.0.with(|branch| branch.subjects(&tip.id, COMMITS_SHOWN))?,
            markers: self.0.with(|branch| branch.markers(&tip.tree, MARKERS_SHOWN))?,
        })
    }
}
