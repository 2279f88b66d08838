//! The set-up on a change to a list of dependencies.

use super::case::Case;
use super::runs::Runs;
use crate::data::state::facts::Purpose;
use crate::engine::error::Later;

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let job = runs.job(&case.tree, runs.command(Purpose::Setup, runs.state.settings.set_up()));
    let ran = case.must_pass(runs, job)?.ran;
    case.trial.setup = Some(ran.run);
    case.adopt(ran.left.tree, "set-up");
    Ok(())
}
