//! What counts of tests say: the ratchet, test-first work, and proof.

use crate::data::state::counts::TestCounts;
use crate::data::state::{Measurement, Proof};

/// How a passing gate falls short of the tests that ran before.
pub(crate) fn shortfall(floor: TestCounts, now: Option<TestCounts>) -> Option<String> {
    match now {
        None if floor.ran() > 0 => {
            Some(format!("the gate no longer shows a count of tests, where {} ran before", floor.ran()))
        }
        Some(now) if now.ran() < floor.ran() => {
            Some(format!("fewer tests ran: {}, down from {}", now.ran(), floor.ran()))
        }
        Some(now) if now.skipped > floor.skipped => {
            Some(format!("more tests were skipped: {}, up from {}", now.skipped, floor.skipped))
        }
        _ => None,
    }
}

/// The floor that a gate's counts set. One that did not build says too little about its skips.
pub(crate) fn floor(gate: &Measurement) -> Option<TestCounts> {
    let tests = gate.tests.filter(|tests| gate.passed() || !tests.broken)?;
    // A failing run may have stopped before the suites that skip.
    let stopped_early = !gate.passed() && gate.output.contains("to rerun pass");
    Some(TestCounts { skipped: if stopped_early { u32::MAX } else { tests.skipped }, ..tests })
}

/// Whether fewer tests fail than before, with none taken away to get there.
pub(crate) fn is_closer(before: TestCounts, now: TestCounts) -> bool {
    if now.broken || now.failed == 0 || now.ran() < before.ran() {
        return false;
    }
    before.broken || now.failed < before.failed
}

/// Reads a run of the new tests on the old product. `failed_before` tests failed without them too.
pub(crate) fn proof(run: &Measurement, failed_before: u32) -> Proof {
    match run.tests {
        _ if run.passed() => Proof::ShowsNothing,
        Some(tests) if tests.failed > failed_before => Proof::Proven,
        _ => Proof::Inconclusive,
    }
}
