//! The gate on the candidate's tests without the rest of its change.

use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;
use crate::policy::judge::ratchet;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let inspection = &case.trial.inspection;
    let paths = [&inspection.test_files[..], &inspection.dependency_lists].concat();
    let tree = case.guards.trees.overlay(&case.flight.base.tree, &case.candidate.tree, &paths)?;
    let (run, _) = case.run(&tree, Purpose::Proof, case.state.settings.gate())?;
    let failed_before = case.trial.failing_at_tip(case.state).map_or(0, |tests| tests.failed);
    case.trial.facts.proof = Some(ratchet::proof(&run, failed_before));
    Ok(())
}
