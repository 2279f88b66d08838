//! An item's work as a whole, and the project without it.

use std::collections::BTreeSet;

use crate::data::history::{CommitId, TreeId};
use crate::data::paths::{self, Part};
use crate::data::state::State;
use crate::engine::error::Result;
use crate::engine::trees::Trees;
use crate::reading::code::change::ChangedFile;
use crate::reading::code::inline_tests;
use crate::reading::guard::old_judge;
use crate::reading::project::is_dependency_list;

/// Reading a file as code takes time, and there are never runs enough for more files than this.
const FILES_READ: usize = 30;
/// Folders whose code no test is expected to run.
const FOR_SHOW: [&str; 4] = ["benches", "benchmarks", "examples", "fuzz"];

/// What a change does to the product.
pub(super) struct Work {
    pub(super) files: Vec<ChangedFile>,
    /// The other changed files of the product.
    pub(super) unread: Vec<String>,
    /// The old product with the new tests. `None` if the product is the same.
    pub(super) without: Option<TreeId>,
}

impl Work {
    pub(super) fn between(trees: &Trees, old: &TreeId, new: &TreeId) -> Result<Self> {
        let (mut files, mut unread, mut undone, mut spliced) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        trees.edits(old, new, |edit| {
            let (path, old, new) = (&edit.path, edit.old_text(), edit.new_text());
            let [(old_code, old_tests), (new_code, new_tests)] = [old, new].map(|it| inline_tests::split(path, it));
            if !is_product(path) || (old_tests != new_tests && old_code.trim() == new_code.trim()) {
                return;
            }
            let is_for_show = path.split('/').any(|folder| FOR_SHOW.contains(&folder)) && !path.contains("src/");
            match (files.len() < FILES_READ && !is_for_show).then(|| ChangedFile::read(path, old, new)).flatten() {
                Some(file) => files.push(file),
                None if is_for_show => {}
                None => unread.push(path.clone()),
            }
            undone.push(path.clone());
            if old_tests != new_tests && edit.before.is_some() && edit.after.is_some() {
                spliced.push((path.clone(), inline_tests::with_tests(path, old, &new_tests)));
            }
        })?;
        let mut without = trees.overlay(new, old, &undone)?;
        for (path, text) in spliced {
            without = trees.with_file(&without, &path, &text)?.unwrap_or(without);
        }
        Ok(Self { files, unread, without: (!undone.is_empty()).then_some(without) })
    }
}

pub(super) fn is_product(path: &str) -> bool {
    paths::part(path) == Part::Product && !is_dependency_list(path) && !old_judge::only_sets_a_tool_up(path)
}

/// `tree`, less what these commits did to the product. `None` if later work stands on their very lines.
pub(super) fn undo(trees: &Trees, state: &State, commits: &[CommitId], tree: &TreeId) -> Result<Option<TreeId>> {
    let mut tree = tree.clone();
    for id in commits.iter().rev() {
        let Some([parent, commit]) = trees.with_parent(state, id)? else { return Ok(None) };
        let mut paths = trees.changed_paths(&parent.tree, &commit.tree)?;
        paths.retain(|path| is_product(path));
        match trees.merge_change(&commit, &trees.overlay(&commit.tree, &parent.tree, &paths)?, &tree)? {
            Some(merged) => tree = merged,
            None => return Ok(None),
        }
    }
    Ok(Some(tree))
}

/// Whether `tree` has lost at least half of the lines that the last of these commits added to the product.
pub(super) fn is_rewritten(trees: &Trees, state: &State, commits: &[CommitId], tree: &TreeId) -> Result<bool> {
    let Some([parent, commit]) = commits.last().map_or(Ok(None), |id| trees.with_parent(state, id))? else {
        return Ok(false);
    };
    let mut edits = Vec::new();
    trees.edits(&parent.tree, &commit.tree, |edit| edits.extend(is_product(&edit.path).then(|| edit.clone())))?;
    let (mut added, mut lost) = (0, 0);
    for edit in edits {
        let (now, lines) = (trees.file(tree, &edit.path)?.unwrap_or_default(), edit.added());
        let left = BTreeSet::from_iter(now.lines().map(str::trim));
        added += lines.len();
        lost += lines.iter().filter(|line| !left.contains(*line)).count();
    }
    Ok(lost > 0 && 2 * lost >= added)
}
