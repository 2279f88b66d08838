//! The set-up on the candidate, whose dependencies may have changed.

use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    case.note_set_up_for(&case.candidate.tree)?;
    let (run, rewritten) = case.run_on_candidate(Purpose::Setup, case.state.settings.set_up())?;
    case.trial.setup = Some(run);
    rewritten.map_or(Ok(()), |tree| case.adopt(tree, "set-up"))
}
