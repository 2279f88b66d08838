//! Looking for a gate on a change, as `init` would, in a run that has none. Its set-up then follows the project.

use super::case::Case;
use super::runs::{ALONE, Runs};
use crate::data::state::Measurement;
use crate::data::state::facts::Purpose;
use crate::data::text;
use crate::engine::error::{Later, NotYet};
use crate::engine::jobs::{Job, Rebuild};
use crate::policy::judge::trial::NewGate;
use crate::policy::settle::new_gate::with_gate;
use crate::policy::tryout;
use crate::reading::project::survey;

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let found = match runs.state.settings.gate() {
        Some(gate) => with_new_set_up(case, runs, gate)?.map(Ok),
        None => find(case, runs)?,
    };
    case.trial.new_gate = match found {
        Some(Ok(gate)) => Some(confirm(case, runs, gate)?),
        other => other,
    };
    Ok(())
}

fn find(case: &Case, runs: &mut Runs<'_>) -> Later<Option<Result<NewGate, String>>> {
    let (state, item) = (runs.state, &case.item.id);
    let start = state.settings.start_folder.as_deref().unwrap_or_default();
    let mut found = runs.trees.look_at(&case.tree, |files| survey(files, start))?;
    found.overrule(&state.settings);
    let defined_tests = found.defined_tests;
    let Some(steps) = tryout::steps_for_new_gate(found) else { return Ok(None) };
    let tried = tryout::try_steps(steps, defined_tests, |purpose, command| {
        // The fence opens the caches of the folders that the run's commands name.
        let state = &with_gate(state, &NewGate { item: item.clone(), verify: command.to_owned(), setup: None });
        let runs = &mut runs.with_state(state);
        let ran = runs.run(Job { place: ALONE, ..runs.job(&case.tree, runs.command(purpose, Some(command))) })?;
        Ok::<_, NotYet>((ran.run, ran.left.tree != case.tree))
    })?;
    let settings = tryout::settings(&tried);
    Ok(match settings.verify {
        Some(verify) => Some(Ok(NewGate { item: item.clone(), verify, setup: settings.setup })),
        None => tried.iter().find(|it| !it.passed()).map(|it| Err(why_not(&it.run))),
    })
}

/// The gate with another set-up, if the change calls for one, as by a first list of dependencies.
fn with_new_set_up(case: &Case, runs: &Runs<'_>, gate: &str) -> Later<Option<NewGate>> {
    let settings = &runs.state.settings;
    let start = settings.start_folder.as_deref().unwrap_or_default();
    let read = |tree| runs.trees.look_at(tree, |files| survey(files, start));
    let found = tryout::with_new_set_up(gate, settings.set_up(), &read(&case.base.tree)?, &read(&case.tree)?);
    Ok(found.map(|(verify, setup)| NewGate { item: case.item.id.clone(), verify, setup: Some(setup) }))
}

/// Tries it in a new worktree, since it may have leaned on what the agent had installed.
fn confirm(case: &Case, runs: &mut Runs<'_>, gate: NewGate) -> Later<Result<NewGate, String>> {
    let state = &with_gate(runs.state, &gate);
    let runs = &mut runs.with_state(state);
    let job = Job { place: ALONE, rebuild: Rebuild::Always, ..runs.job(&case.tree, runs.gate(Purpose::Gate)) };
    let run = runs.judge(job)?.ran.run;
    Ok(if run.passed() && run.tests.is_some_and(|tests| tests.ran() > 0) { Ok(gate) } else { Err(why_not(&run)) })
}

fn why_not(run: &Measurement) -> String {
    let command = text::one_line(&run.command, 200);
    if run.passed() {
        return format!(
            "When last tried, `{command}` passed and counted no tests. Pass it as --verify to use it anyway."
        );
    }
    format!("When last tried, `{command}` {} ({}).", run.result(), text::one_line(&run.excerpt(5), 400))
}
