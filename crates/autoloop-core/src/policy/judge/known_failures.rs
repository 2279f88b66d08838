//! Tests that failed before the run, which the user has accepted.

use serde::{Deserialize, Serialize};

use crate::data::state::{Measurement, State};

/// Whether the gate ran to its end, and says by name what failed.
pub(crate) fn can_be_accepted(state: &State, gate: &Measurement) -> bool {
    state.settings.accept_failing == Some(true) && is_explained(gate)
}

/// All that it takes to tell whether a run of the gate has only failed where it is known to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct KnownFailures {
    gate: Option<String>,
    tests: Vec<String>,
    /// How many more tests failed at the start than were named.
    unnamed: Option<usize>,
}

impl KnownFailures {
    pub(crate) fn of(state: &State) -> Self {
        Self {
            gate: state.settings.gate().map(str::to_owned),
            tests: state.record.known_failures.clone(),
            unnamed: state.record.baseline.gate.as_ref().map(unnamed),
        }
    }

    /// A run of `command`, which passes if that is the gate and nothing failed but what is known to.
    pub(crate) fn applied(&self, command: &str, run: Measurement) -> Measurement {
        // Two tests can have one name, so a new failure could hide behind a known one.
        let only_known_failures = self.gate.as_deref() == Some(command)
            && is_explained(&run)
            && run.failed_tests.iter().all(|test| self.tests.contains(test))
            && self.unnamed.is_some_and(|at_start| unnamed(&run) <= at_start);
        Measurement { only_known_failures, ..run }
    }
}

fn unnamed(run: &Measurement) -> usize {
    (run.failures() as usize).saturating_sub(run.failed_tests.len())
}

/// The tests that failed in a run of the gate, and are not known to.
pub(crate) fn others<'a>(state: &State, gate: &'a Measurement) -> Vec<&'a String> {
    gate.failed_tests.iter().filter(|test| !state.record.known_failures.contains(test)).collect()
}

fn is_explained(gate: &Measurement) -> bool {
    gate.exit_code.is_some() && !gate.failed_tests.is_empty() && gate.tests.is_some_and(|tests| !tests.broken)
}
