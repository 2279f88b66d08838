//! The gate on the candidate. If it rewrites files, as a formatter does, that tree gets one chance.

use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let (run, rewritten) = case.run_on_candidate(Purpose::Gate, case.state.settings.gate())?;
    case.trial.gate_ran(run, rewritten.is_some());
    rewritten.filter(|_| case.trial.rewrites == 1).map_or(Ok(()), |tree| case.adopt(tree, "gate"))
}
