//! Applying what one commit changed to another tree.

use autoloop_core::morning::{self, Versions};
use autoloop_core::paths;
use gix::ObjectId;
use gix::merge::blob::Platform;
use gix::merge::plumbing;
use gix::merge::tree::TreatAsUnresolved;
use gix::merge::tree::treat_as_unresolved::ContentMerge;

use super::{diff, objects, partial};
use crate::error::{Context, Result};

/// The trees at which a run began and now stands. They tell its lines from other people's.
#[derive(Clone, Copy)]
pub(crate) struct RunTrees {
    pub(crate) before: ObjectId,
    pub(crate) after: ObjectId,
}

pub(crate) enum Picked {
    Tree(ObjectId),
    /// The files that conflict.
    Conflict(Vec<String>),
}

/// As git would, but lines added side by side are no conflict: in a changelog, or given `run`, if its items added them.
pub(crate) fn cherry_pick(
    repo: &gix::Repository,
    commit: ObjectId,
    onto: ObjectId,
    run: Option<RunTrees>,
) -> Result<Picked> {
    let Some(parent) = objects::first_parents(repo, commit).nth(1) else { return Ok(Picked::Conflict(Vec::new())) };
    merge(repo, [objects::tree_of(repo, parent)?, objects::tree_of(repo, commit)?], onto, run)
}

/// The same for the change from one tree to another.
pub(crate) fn merge(
    repo: &gix::Repository,
    [base, theirs]: [ObjectId; 2],
    onto: ObjectId,
    run: Option<RunTrees>,
) -> Result<Picked> {
    partial::complete(repo, &[base, theirs, onto])?;
    let mut merged = without_drivers(repo, [base, theirs], onto)?;
    // `merge=union` settles a conflict by keeping both sides, and so brings back a line that one of them removed.
    let strictly = TreatAsUnresolved { content_merge: ContentMerge::ForcedResolution, ..TreatAsUnresolved::git() };
    let (mut mended, mut conflicts) = (Vec::new(), Vec::new());
    for conflict in merged.conflicts.iter().filter(|conflict| conflict.is_unresolved(strictly)) {
        let (path, is_one_file) =
            (conflict.theirs.location().to_string(), conflict.ours.location() == conflict.theirs.location());
        let is_a_list = paths::is_changelog(&path) || !conflict.is_unresolved(TreatAsUnresolved::git());
        let run = run.or(is_a_list.then_some(RunTrees { before: base, after: onto }));
        let trees = run.filter(|_| is_one_file).map(|run| [run.before, run.after, base, theirs, onto]);
        match trees.map(|trees| side_by_side(repo, &path, trees)).transpose()?.flatten() {
            Some(entry) => mended.push((path, entry)),
            None => conflicts.push(path),
        }
    }
    if !conflicts.is_empty() {
        conflicts.dedup();
        return Ok(Picked::Conflict(conflicts));
    }
    let tree =
        merged.tree.write(|tree| repo.write_object(tree).map(gix::Id::detach)).context("write a merged change")?;
    let edits = mended.iter().map(|(path, entry)| (path.as_str().into(), Some(*entry))).collect();
    objects::edit_tree(repo, tree, edits).map(Picked::Tree)
}

/// A merge driver may drop one side's edit and call that a success, as `merge=ours` does. So none is run.
fn without_drivers(
    repo: &gix::Repository,
    [base, theirs]: [ObjectId; 2],
    onto: ObjectId,
) -> Result<plumbing::tree::Outcome<'_>> {
    let action = "read the merge settings";
    let usual = repo.merge_resource_cache(Default::default()).context(action)?;
    let mut files = Platform::new(usual.filter, usual.filter_mode, usual.attr_stack, Vec::new(), Default::default());
    let mut renames = repo.diff_resource_cache_for_tree_diff().context(action)?;
    let options = repo.tree_merge_options().context(action)?;
    plumbing::tree(
        &base,
        &onto,
        &theirs,
        Default::default(),
        repo,
        |bytes| gix::objs::Write::write_buf(repo, gix::objs::Kind::Blob, bytes),
        &mut Default::default(),
        &mut renames,
        &mut files,
        plumbing::tree::Context { submodule: None },
        options.into(),
    )
    .context("merge a change")
}

fn side_by_side(repo: &gix::Repository, path: &str, trees: [ObjectId; 5]) -> Result<Option<objects::Entry>> {
    let (mut texts, mut modes) = ([const { None }; 5], [None; 5]);
    for (at, tree) in trees.into_iter().enumerate() {
        let Some(entry) = objects::entry(repo, tree, path)? else { continue };
        let text = diff::text(repo, Some(entry))?.and_then(|bytes| String::from_utf8(bytes).ok());
        let Some(text) = text.filter(|_| entry.0.is_blob()) else { return Ok(None) };
        (texts[at], modes[at]) = (Some(text), Some(entry.0));
    }
    let [before_run, after_run, parent, commit, target] = texts.each_ref().map(Option::as_deref);
    let [.., parents_mode, commits_mode, targets_mode] = modes;
    let mode = if commits_mode == parents_mode { targets_mode.or(commits_mode) } else { commits_mode };
    let merged = morning::merge(Versions { path, before_run, after_run, parent, commit, target });
    merged
        .zip(mode)
        .map(|(text, mode)| Ok((mode, repo.write_blob(text).context("write a merged file")?.detach())))
        .transpose()
}
