//! At the end of a run: whether what was shown of a finished item still holds on the tip.

use super::runs::Runs;
use super::work::{self, Work};
use crate::data::state::evidence::{Catch, Mutant};
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, Measurement, Slot};
use crate::engine::error::Later;
use crate::engine::jobs::{Job, Place};
use crate::policy::judge::mutation::{self, MutantFate};

/// The gate on the tip, which may have run there already.
pub(in crate::engine) fn gate(runs: &mut Runs<'_>) -> Later<Measurement> {
    runs.once(Job { place: Place::In(Slot::Main), ..runs.job(&runs.head.tree, runs.gate(Purpose::Gate)) })
}

/// An item's check, in the worktree that the fresh clone has made.
pub(in crate::engine) fn check(runs: &mut Runs<'_>, check: &str) -> Later<Measurement> {
    let (tip, build) = (&runs.head.tree, runs.state.settings.gate().map(|_| runs.gate(Purpose::Gate)));
    let job = runs.job_beside(tip, &runs.as_given(check, tip)?.0, runs.command(Purpose::Check, Some(check)));
    Ok(runs.run(Job { build, place: Place::In(Slot::Main), ..job })?.run)
}

/// The right code where the wrong versions will run, if it passes there.
pub(in crate::engine) fn control(runs: &mut Runs<'_>) -> Later<Option<Measurement>> {
    Ok(runs.control(&runs.head.tree.clone())?.ok())
}

/// The gate on the tip with these lines made wrong, unless one of them is gone.
pub(in crate::engine) fn with_mutants(
    runs: &mut Runs<'_>,
    mutants: &[&Mutant],
    gate: &Measurement,
) -> Later<Option<Measurement>> {
    runs.try_mutants(&runs.head.tree.clone(), mutants, mutation::patience(runs.state, gate), true)
}

/// What the tests on the tip make of the wrong version that they once caught.
pub(in crate::engine) fn catch(
    runs: &mut Runs<'_>,
    item: &Item,
    catch: &Catch,
    gate: &Measurement,
    control: Option<&Measurement>,
) -> Later<MutantFate> {
    Ok(match (&catch.mutant, &catch.test, &gate.passed_tests) {
        (Some(mutant), ..) if let Some(control) = control => {
            let run = with_mutants(runs, &[mutant], gate)?;
            run.map_or(MutantFate::ShowsNothing, |run| mutation::fate(runs.state, control, &run))
        }
        (Some(_), ..) => MutantFate::ShowsNothing,
        (None, Some(test), Some(passed)) if !passed.contains(test) => MutantFate::ShowsNothing,
        (None, ..) if work::is_rewritten(runs.trees, runs.state, item.measured_commits(), &runs.head.tree)? => {
            MutantFate::ShowsNothing
        }
        (None, ..) if control.is_some() && passes_without(runs, item, gate)? => MutantFate::Lived,
        (None, test, _) => MutantFate::Caught(test.clone()),
    })
}

/// Whether every test on the tip passes without the item's work. Later work may stand on it, which shows nothing.
fn passes_without(runs: &mut Runs<'_>, item: &Item, gate: &Measurement) -> Later<bool> {
    let tip = runs.head.tree.clone();
    let Some(before) = work::undo(runs.trees, runs.state, item.measured_commits(), &tip)? else { return Ok(false) };
    let Some(without) = Work::between(runs.trees, &before, &tip)?.without else { return Ok(true) };
    let run = runs.without_change(&tip, &without, gate)?;
    Ok(run.passed() && mutation::passes_its_tests(&run, gate))
}
