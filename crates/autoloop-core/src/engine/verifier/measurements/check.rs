//! The item's own check on the candidate.

use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    case.trial.facts.check = Some(case.run_on_candidate(Purpose::Check, case.item.check.as_deref())?.0);
    Ok(())
}
