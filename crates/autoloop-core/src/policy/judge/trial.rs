//! An attempt under verification: all that has been found out about it so far.

use super::ratchet;
use crate::data::state::counts::TestCounts;
use crate::data::state::{Facts, Measurement, Proof, State};
use crate::reading::guard::Inspection;

/// One thing that the engine can do to find out more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Probe {
    Setup,
    Gate,
    /// The gate on the tip, whose tests someone else may have changed.
    Floor,
    Check,
    Proof,
    Review,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Trial {
    /// The candidate differs from the tip.
    pub(crate) changed: bool,
    pub(crate) inspection: Inspection,
    /// This session, on top of the edits that it was given, added tests and did nothing else.
    pub(crate) only_added_tests: bool,
    /// It differs in a list of dependencies, or the worktree is new.
    pub(crate) needs_set_up: bool,
    pub(crate) setup: Option<Measurement>,
    pub(crate) facts: Facts,
    /// How often the gate has rewritten tracked files.
    pub(crate) rewrites: u32,
    /// How often the gate has failed on this very tree, and how it first did.
    pub(crate) gate_failures: u32,
    pub(crate) first_failure: Option<Measurement>,
    /// The tests of the tip, and whether they were counted on this machine as it is now.
    pub(crate) floor: Option<TestCounts>,
    pub(crate) floor_is_fresh: bool,
}

impl Trial {
    /// Takes in a run of the gate. A tree that it rewrote has not been verified.
    pub(crate) fn gate_ran(&mut self, run: Measurement, rewrote: bool) {
        self.rewrites += u32::from(rewrote);
        if rewrote && self.rewrites == 1 {
            (self.gate_failures, self.first_failure, self.facts.gate) = (0, None, None);
            return;
        }
        if !run.passed() {
            self.gate_failures += 1;
            self.first_failure.get_or_insert_with(|| run.clone());
        }
        self.facts.gate = Some(run);
    }

    /// The baseline's tests, while the gate is still red.
    pub(crate) fn failing_at_tip(&self, state: &State) -> Option<TestCounts> {
        state.record.baseline.gate.as_ref().filter(|_| state.record.gate_is_red())?.tests
    }

    /// The failure of a gate that went on to pass on the same tree.
    pub(crate) fn flake(&self) -> Option<&Measurement> {
        self.first_failure.as_ref().filter(|_| self.facts.gate.as_ref().is_some_and(Measurement::passed))
    }

    pub(crate) fn proof(&self) -> Option<Proof> {
        let Inspection { adds_tests, adds_inline_tests, changes_product, .. } = self.inspection;
        let is_tangled = adds_inline_tests && !adds_tests && changes_product && self.facts.gate.is_some();
        self.facts.proof.or(is_tangled.then_some(Proof::Impossible))
    }

    /// What the report should say of a change that lands.
    pub(crate) fn doubts(&self) -> Vec<String> {
        let mut doubts = self.inspection.doubts.clone();
        let gate = self.facts.gate.as_ref();
        let allowed = self.floor.zip(gate).and_then(|(floor, gate)| ratchet::shortfall(floor, gate.tests));
        doubts.extend(allowed.map(|how| format!("As you allowed, {how}.")));
        doubts.extend(self.proof().filter(|proof| *proof == Proof::ShowsNothing).map(|proof| proof.to_string()));
        let unreviewed =
            self.facts.review.as_ref().filter(|review| review.verdict == crate::data::state::ReviewVerdict::Failed);
        doubts.extend(unreviewed.map(ToString::to_string));
        doubts
    }
}
