//! What can be read from the change itself. It runs nothing.

use super::case::Case;
use crate::data::state::State;
use crate::data::state::evidence::ChangeKind;
use crate::policy::judge::doubts;

pub(super) fn take(case: &mut Case, state: &State) {
    let (inspection, record) = (&case.trial.inspection, &case.item.record);
    // The tests that the agent set out to pass may be in files that it did not touch, and their failures quote them.
    let at_start = state.record.baseline.gate.iter().map(|gate| gate.output.as_str());
    let failures = record.failures.iter().map(|failure| failure.output.as_str());
    let quoted = at_start.filter(|_| state.record.gate_is_red()).chain(failures).chain(case.item.check());
    let found =
        doubts::of_diff(&case.item, inspection, inspection.tests.iter().map(|(_, new)| new.as_str()).chain(quoted));
    case.trial.facts.remarks.extend(doubts::edited_tests(inspection));
    case.trial.facts.remarks.extend(doubts::unmeasured_gain(&case.item));
    // One that had to change its tests has not left all behaviour as it was.
    let is_refactor = case.proposal.report.as_ref().is_some_and(|it| it.refactor) && inspection.weakened.is_empty();
    case.trial.facts.kind = inspection.kind.or(is_refactor.then_some(ChangeKind::Refactor));
    case.trial.doubts.extend(found);
}
