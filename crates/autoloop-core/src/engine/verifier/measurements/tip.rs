//! The gate on the tip: which tests the candidate has to keep, and whether the gate can pass at all.

use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let (run, _) = case.bench.run(&case.flight.base.tree, &case.bench.gate(Purpose::Gate))?;
    case.trial.tip_ran(run);
    Ok(())
}
