//! The ratchet, which keeps every test running, and test-first work.

use crate::data::state::Measurement;
use crate::data::state::counts::TestCounts;
use crate::data::text;
use crate::reading::guard::Inspection;
use crate::reading::tests::lost;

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

/// The tests that a change takes out of the gate.
#[derive(Clone, Debug)]
pub(crate) struct Loss {
    pub(crate) tests: usize,
    pub(crate) how: String,
}

/// How a passing gate falls short of the tip: by the names of the tests where both have them, and else by counts.
pub(crate) fn loss(
    floor: Option<TestCounts>,
    tip: Option<&Measurement>,
    gate: &Measurement,
    inspection: &Inspection,
) -> Option<Loss> {
    let before = tip.filter(|tip| tip.tests.is_some_and(|tests| tip.passed() || !tests.broken));
    let Some((before, after)) = before.and_then(Measurement::named_tests).zip(gate.named_tests()) else {
        let (floor, now) = (floor?, gate.tests.unwrap_or_default());
        let tests = floor.ran().saturating_sub(now.ran()).max(now.skipped.saturating_sub(floor.skipped)) as usize;
        return Some(Loss { tests, how: shortfall(floor, gate.tests)? });
    };
    let files: Vec<_> = inspection.tests.iter().map(|(old, new)| (old.as_str(), new.as_str())).collect();
    let lost = lost::lost(before, after, &files);
    let verb = if lost.len() == 1 { "runs" } else { "run" };
    let how = format!("{} no longer {verb}: {}", text::count(lost.len(), "test"), text::some_of(&lost, 10));
    (!lost.is_empty()).then_some(Loss { tests: lost.len(), how })
}
