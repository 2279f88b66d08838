//! An attempt under verification: all that has been found out about it so far.

use super::gain::Compared;
use super::ratchet;
use crate::data::state::counts::TestCounts;
use crate::data::state::evidence::Doubt;
use crate::data::state::facts::Purpose;
use crate::data::state::number::FirstReading;
use crate::data::state::review::Finding;
use crate::data::state::shown::Shown;
use crate::data::state::{CheckBefore, Facts, ItemId, Measurement, ReviewVerdict, State};
use crate::reading::guard::Inspection;

/// One thing that the engine can do to find out more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Probe {
    Setup,
    Fix,
    Gate,
    /// The gate in another worktree, which has held no change of another item that did not land.
    Afresh,
    /// The gate while no agent is at work, since one may be running the same tests.
    Quiet,
    /// The gate on the tip, whose tests someone else may have changed, and which may be red itself.
    Tip,
    /// The command that failed, on the change as the agent left it, without what has landed since.
    Unmerged(Purpose),
    CheckBefore,
    Check,
    /// Whether a run with no gate can have one, with this change.
    NewGate,
    /// The item's number, without the change and with it.
    Number,
    /// The commands that the agent wants a person to see.
    Show,
    /// Those that an embedder has added.
    Added,
    /// Whether [`Probe::OldGate`] and [`Probe::Proof`] are left until the change has landed.
    Postponement,
    OldGate,
    Diff,
    /// Whether a test holds the change, and which of its lines the tests run.
    Proof,
    /// The commands of the bugs that the item's earlier changes had.
    Recheck,
    Review,
    /// The commands of this review's findings.
    Findings,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Trial {
    /// The candidate differs from the tip.
    pub(crate) changed: bool,
    pub(crate) inspection: Inspection,
    /// This session, on top of the edits that it was given, added tests and did nothing else.
    pub(crate) only_added_tests: bool,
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
    /// The gate on the tip.
    pub(crate) tip: Option<Measurement>,
    /// The gate last ran beside the ignored files of another item's change that did not land.
    pub(crate) met_leftovers: bool,
    /// The gate last failed where the agents of other lanes may have disturbed it.
    pub(crate) may_be_disturbed: bool,
    /// Whether the command that failed passed on the change without what landed while it was made, if that was tried.
    pub(crate) passes_unmerged: Option<bool>,
    /// How the candidate's tests fall short of the tip's.
    pub(crate) loss: Option<ratchet::Loss>,
    /// These tell the files of the tip and of the candidate from any others.
    pub(crate) base_fingerprint: String,
    pub(crate) fingerprint: String,
    pub(crate) check_before: Option<CheckBefore>,
    pub(crate) doubts: Vec<Doubt>,
    /// Why a measurement that an embedder has added refuses the change.
    pub(crate) refusal: Option<String>,
    /// Other jobs could use the time that its labels take.
    pub(crate) may_land_unlabelled: bool,
    /// Its labels are measured once it has landed.
    pub(crate) is_unlabelled: bool,
    /// Its runner's changes are reviewed.
    pub(crate) has_reviewer: bool,
    /// The bugs that have been shown in the item's changes, each as it fares on this one.
    pub(crate) findings: Vec<Finding>,
    /// What else the reviewer reported, each with why it does not count.
    pub(crate) dropped_findings: Vec<String>,
    /// The item's number, or why it could not be taken.
    pub(crate) number: Option<Result<Compared, String>>,
    /// The number without the change, if it had never been taken.
    pub(crate) first_reading: Option<Result<FirstReading, String>>,
    /// Other ideas for the same number are in flight.
    pub(crate) has_rivals: bool,
    pub(crate) shown: Vec<Shown>,
    /// The gate that the project has with this change, or why its tests cannot be one.
    pub(crate) new_gate: Option<Result<NewGate, String>>,
    /// The probes that have been taken.
    pub(crate) taken: Vec<Probe>,
}

/// The commands that a run without a gate has found.
#[derive(Clone, Debug)]
pub(crate) struct NewGate {
    /// The item whose change brings them.
    pub(crate) item: ItemId,
    pub(crate) verify: String,
    pub(crate) setup: Option<String>,
}

impl Trial {
    pub(crate) fn found_gate(&self) -> Option<&NewGate> {
        self.new_gate.as_ref()?.as_ref().ok()
    }

    /// The number's figures, if it could be taken.
    pub(crate) fn compared(&self) -> Option<&Compared> {
        self.number.as_ref()?.as_ref().ok()
    }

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
        self.compare();
    }

    /// Takes in a run of the gate on the tip.
    pub(crate) fn tip_ran(&mut self, run: Measurement) {
        (self.floor, self.floor_is_fresh) = (ratchet::floor(&run).or(self.floor), true);
        self.tip = Some(run);
        self.compare();
    }

    fn compare(&mut self) {
        let gate = self.facts.gate.as_ref().filter(|gate| gate.passed());
        self.loss = gate.and_then(|gate| ratchet::loss(self.floor, self.tip.as_ref(), gate, &self.inspection));
    }

    /// The baseline's tests, while the gate is still red.
    pub(crate) fn failing_at_tip(&self, state: &State) -> Option<TestCounts> {
        state.record.baseline.gate.as_ref().filter(|_| state.record.gate_is_red())?.tests
    }

    /// The failure of a gate that went on to pass on the same tree.
    pub(crate) fn flake(&self) -> Option<&Measurement> {
        self.first_failure.as_ref().filter(|_| self.facts.gate.as_ref().is_some_and(Measurement::passed))
    }

    /// The tests that failed in that flake.
    pub(crate) fn flaky_tests(&self) -> Vec<String> {
        self.flake().map(|run| run.failed_tests.clone()).unwrap_or_default()
    }

    /// What the report should say of a change that lands, beyond its [`Doubt`]s.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let allowed = self.loss.iter().map(|loss| format!("As you allowed, {}.", loss.how));
        let review = self.facts.review.as_ref();
        let unsettled = review.filter(|review| review.verdict != ReviewVerdict::Upheld).map(ToString::to_string);
        let of_reviewer = review.iter().flat_map(|it| &it.distrust).map(|doubt| format!("The reviewer says: {doubt}"));
        self.inspection.doubts.iter().cloned().chain(allowed).chain(unsettled).chain(of_reviewer).collect()
    }
}
