//! Reading a change with the guards.

use crate::data::globs::Globs;
use crate::data::history::TreeId;
use crate::data::state::State;
use crate::engine::error::Result;
use crate::engine::journal::Flight;
use crate::engine::reporter::Reporter;
use crate::engine::trees::Trees;
use crate::policy::judge::trial::Trial;
use crate::reading::guard::{Guard, Inspection, Inspector, Rules};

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
        let protection = self.trees.protection(state, &flight.base)?;
        let (trees, secrets) = (&self.trees, &self.reporter.secrets().clone());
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
}
