//! The gate on the tip, to count the tests that the candidate has to keep.

use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;
use crate::policy::judge::ratchet;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let (run, _) = case.run(&case.flight.base.tree, Purpose::Gate, case.state.settings.gate())?;
    (case.trial.floor, case.trial.floor_is_fresh) = (ratchet::floor(&run).or(case.trial.floor), true);
    Ok(())
}
