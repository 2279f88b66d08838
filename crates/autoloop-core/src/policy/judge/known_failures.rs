//! Tests that failed before the run, which the user has accepted.

use crate::data::state::{Measurement, State};

/// Whether the gate ran to its end, and says by name what failed.
pub(crate) fn can_be_accepted(state: &State, gate: &Measurement) -> bool {
    state.settings.accept_failing == Some(true) && is_explained(gate)
}

/// A run of `command`, which passes if that is the gate and nothing failed but what is known to.
pub(crate) fn applied(state: &State, command: &str, run: Measurement) -> Measurement {
    Measurement { only_known_failures: Some(command) == state.settings.gate() && are_all(state, &run), ..run }
}

fn are_all(state: &State, gate: &Measurement) -> bool {
    let record = &state.record;
    // Two tests can have one name, so a new failure could hide behind a known one.
    let unnamed = |run: &Measurement| (run.failures() as usize).saturating_sub(run.failed_tests.len());
    is_explained(gate)
        && gate.failed_tests.iter().all(|test| record.known_failures.contains(test))
        && record.baseline.gate.as_ref().is_some_and(|start| unnamed(gate) <= unnamed(start))
}

/// The tests that failed in a run of the gate, and are not known to.
pub(crate) fn others<'a>(state: &State, gate: &'a Measurement) -> Vec<&'a String> {
    gate.failed_tests.iter().filter(|test| !state.record.known_failures.contains(test)).collect()
}

fn is_explained(gate: &Measurement) -> bool {
    gate.exit_code.is_some() && !gate.failed_tests.is_empty() && gate.tests.is_some_and(|tests| !tests.broken)
}
