//! Reading a change with the guards.

use std::collections::BTreeSet;

use crate::data::globs::Globs;
use crate::data::history::{Commit, TreeId};
use crate::data::state::{Item, State, Status};
use crate::engine::error::Result;
use crate::engine::journal::Flight;
use crate::engine::reporter::Reporter;
use crate::engine::trees::Trees;
use crate::policy::judge::trial::Trial;
use crate::reading::guard::{Guard, Inspection, Inspector, Protection, Rules};

pub(super) struct Guards {
    pub(super) trees: Trees,
    pub(super) reporter: Reporter,
    /// Those of an embedder.
    pub(super) added: Vec<Box<dyn Guard>>,
}

impl Guards {
    /// Adds to `trial` all that can be told without running anything.
    pub(super) fn inspect(&mut self, state: &State, flight: &Flight, tree: &TreeId, trial: &mut Trial) -> Result<()> {
        trial.changed = *tree != flight.base.tree;
        trial.fingerprints = [self.trees.fingerprint(&flight.base.tree)?, self.trees.fingerprint(tree)?];
        if !trial.changed {
            trial.inspection = Inspection::default();
            return Ok(());
        }
        let protection = self.protection(state, &flight.base)?;
        let (trees, secrets) = (&self.trees, self.reporter.secrets());
        let read = |from: &TreeId, rules: Rules<'_>| {
            let mut inspector = Inspector::new(rules);
            trees.edits(from, tree, |edit| inspector.take(edit)).map(|()| inspector.finish())
        };
        let allowed = Globs::new(state.settings.allow_files.as_deref()).unwrap_or_default();
        trial.inspection = read(&flight.base.tree, Rules { protection, allowed, secrets, guards: &mut self.added })?;
        trial.only_added_tests = if flight.start == flight.base.tree {
            trial.inspection.only_adds_tests()
        } else {
            let (protection, allowed) = Default::default();
            read(&flight.start, Rules { protection, allowed, secrets, guards: &mut [] })?.only_adds_tests()
        };
        Ok(())
    }

    /// Read from the run's base, so that a script which the agent was asked to write stays its own.
    pub(super) fn protection(&self, state: &State, tip: &Commit) -> Result<Protection> {
        let base = self.trees.find(state.base())?.unwrap_or_else(|| tip.clone());
        let checks: BTreeSet<_> =
            state.queue.iter().filter(|item| item.status != Status::Skipped).filter_map(Item::check).collect();
        self.trees
            .read_with(&base.tree, |read| Protection::new(&state.settings, checks, state.record.tests.is_some(), read))
    }
}
