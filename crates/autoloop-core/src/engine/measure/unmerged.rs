//! The gate on the change as its agent left it, which tells a clash with other work from a fault of its own.

use super::case::Case;
use super::runs::{ALONE, Runs};
use crate::data::state::facts::Purpose;
use crate::engine::error::Later;
use crate::engine::jobs::Job;

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let Some(mut tree) = case.unmerged.clone() else { return Ok(()) };
    if let Some(formatter) = runs.state.settings.formatter() {
        tree = runs.run(runs.job(&tree, runs.command(Purpose::Fix, Some(formatter))).without_change())?.left.tree;
    }
    let job = Job { place: ALONE, ..runs.job(&tree, runs.gate(Purpose::Gate)).without_change() };
    let run = runs.announce("trying the gate without what has landed meanwhile", |runs| runs.once(job))?;
    case.trial.passes_unmerged = Some(run.passed());
    Ok(())
}
