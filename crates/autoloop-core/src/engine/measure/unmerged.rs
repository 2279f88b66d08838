//! The command that failed, on the change as its agent left it. That tells a clash with other work from a fault of its own.

use super::case::Case;
use super::runs::{ALONE, Runs};
use crate::data::state::facts::Purpose;
use crate::engine::error::Later;
use crate::engine::jobs::Job;

pub(super) fn take(step: Purpose, case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let Some(mut tree) = case.unmerged.clone() else { return Ok(()) };
    let settings = &runs.state.settings;
    if let Some(formatter) = settings.formatter().filter(|_| step != Purpose::Setup) {
        tree = runs.run(runs.job(&tree, runs.command(Purpose::Fix, Some(formatter))).without_change())?.left.tree;
    }
    let (command, build) = match step {
        Purpose::Setup => (settings.set_up(), None),
        Purpose::Check => (case.item.check(), settings.gate().map(|_| runs.gate(Purpose::Gate))),
        _ => (settings.gate(), None),
    };
    let job = Job { place: ALONE, build, ..runs.job(&tree, runs.command(step, command)) }.without_change();
    let action = format!("trying the {} without what has landed meanwhile", step.words());
    case.trial.passes_unmerged = Some(runs.announce(&action, |runs| runs.once(job))?.passed());
    Ok(())
}
