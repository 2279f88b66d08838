//! One change under measurement.

use std::rc::Rc;

use super::runs::{Judged, Runs};
use super::work::Work;
use crate::data::globs::Globs;
use crate::data::history::{Commit, CommitId, TreeId};
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, Slot};
use crate::engine::error::{Later, Result};
use crate::engine::jobs::{Job, Place, Ran, Urgency};
use crate::policy::judge::attempt::Proposal;
use crate::policy::judge::trial::Trial;
use crate::ports::Snapshot;
use crate::reading::guard::{Inspection, Inspector, Protection, Rules};

pub(in crate::engine) struct Case {
    pub(in crate::engine) item: Item,
    /// What it is a change to. For one that runs ahead, the tree has the changes before it too.
    pub(in crate::engine) base: Commit,
    /// The tree that its agent was given, with what the base has gained since.
    pub(in crate::engine) start: TreeId,
    pub(in crate::engine) tree: TreeId,
    /// The tree that its agent left, if that has been merged with other work.
    pub(in crate::engine) unmerged: Option<TreeId>,
    pub(in crate::engine) proposal: Proposal,
    /// All that has been found out so far.
    pub(in crate::engine) trial: Trial,
    /// The last command that it has to pass has failed, and may yet be run again.
    pub(in crate::engine) is_failing: bool,
    /// Its work commit, if it has landed.
    pub(in crate::engine) commit: Option<CommitId>,
    /// What it does to the product, once that has been read.
    pub(super) work: Option<Rc<Work>>,
}

impl Case {
    pub(in crate::engine) fn new(item: Item, base: Commit, tree: TreeId, proposal: Proposal) -> Self {
        let (start, trial) = (base.tree.clone(), Trial::default());
        Self { item, base, start, tree, unmerged: None, proposal, trial, is_failing: false, commit: None, work: None }
    }

    /// Adds to the trial all that can be told without running anything.
    pub(in crate::engine) fn inspect(&mut self, runs: &mut Runs<'_>) -> Result<()> {
        let (trees, trial) = (runs.trees, &mut self.trial);
        trial.changed = self.tree != self.base.tree;
        trial.base_fingerprint = trees.fingerprint(&self.base.tree)?;
        trial.fingerprint = trees.fingerprint(&self.tree)?;
        if !trial.changed {
            trial.inspection = Inspection::default();
            return Ok(());
        }
        let (protection, secrets) = (trees.protection(runs.state, &self.item, &self.base)?, &*runs.reporter.secrets());
        let read = |from: &TreeId, rules: Rules<'_>| {
            let mut inspector = Inspector::new(rules);
            trees.edits(from, &self.tree, |edit| inspector.take(edit)).map(|()| inspector.finish())
        };
        // An embedder's guards have had their say on a change that has landed.
        let guards = if runs.urgency == Urgency::Label { &mut [] } else { runs.additions.guards.as_mut_slice() };
        let allowed = Globs::new(runs.state.settings.allow_files.as_deref()).unwrap_or_default();
        trial.inspection = read(&self.base.tree, Rules { protection, allowed, secrets, guards })?;
        trial.only_added_tests = if self.start == self.base.tree {
            trial.inspection.only_adds_tests()
        } else {
            let rules =
                Rules { protection: Protection::default(), allowed: Globs::default(), secrets, guards: &mut [] };
            read(&self.start, rules)?.only_adds_tests()
        };
        Ok(())
    }

    /// Runs a command that the change has to pass, unless it has passed on these files.
    pub(super) fn must_pass(&mut self, runs: &mut Runs<'_>, job: Job) -> Later<Judged> {
        let earlier = job.command().map(|command| runs.recall(&self.tree, command)).transpose()?.flatten();
        if let Some(run) = earlier.filter(|run| run.passed()) {
            let ran = Ran {
                run,
                left: Snapshot::new(self.tree.clone(), Vec::new()),
                was_alone: true,
                preparing: Default::default(),
            };
            return Ok(Judged { ran, in_company: None });
        }
        // The changes behind this one need not wait for its second run.
        let first = runs.run(job.clone())?;
        self.is_failing = !first.run.passed();
        let judged = runs.confirm(job, first)?;
        self.is_failing = !judged.ran.run.passed();
        self.proposal.note_left_out(&judged.ran.left.left_out);
        Ok(judged)
    }

    /// A change that has landed passed its gate a while ago. Since then a database may have gone away, or have been
    /// migrated by a later change.
    ///
    /// A failure counts once it is seen in the main worktree, so only a pass among the same ignored files clears that.
    pub(super) fn see_if_still_green(&mut self, runs: &mut Runs<'_>) -> Later<()> {
        if runs.urgency == Urgency::Label {
            let job = runs.job(&self.tree, runs.gate(Purpose::Gate)).without_change();
            let has_passed = runs.judge(Job { place: Place::In(Slot::Main), ..job })?.ran.run.passed();
            let is_same_worktree = runs.memo.main_discards == Some(runs.jobs.slots.main_discards);
            let is_clean = runs.memo.wants_clean_copy && runs.has_clean_copy()?;
            self.is_failing = !has_passed || !(is_same_worktree || is_clean);
        }
        Ok(())
    }

    /// Takes a tree that a command rewrote in the place of its own. It is inspected again.
    pub(super) fn adopt(&mut self, tree: TreeId, by: &str) {
        if tree != self.tree {
            self.proposal.notes.push(format!("The {by} changed tracked files, and that tree was verified instead."));
            self.tree = tree;
        }
    }
}
