//! Looking for a gate on a change, as `init` would, in a run that has none.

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
    let state = runs.state;
    let start = state.settings.start_folder.as_deref().unwrap_or_default();
    let mut found = runs.trees.look_at(&case.tree, |files| survey(files, start))?;
    found.overrule(&state.settings);
    let Some(steps) = tryout::steps_for_new_gate(found) else { return Ok(()) };
    let tried = tryout::try_steps(steps, |purpose, command| {
        // The fence opens the caches of the folders that the run's commands name.
        let state = &with_gate(state, &NewGate { item: case.item.id.clone(), verify: command.to_owned(), setup: None });
        let runs = &mut runs.with_state(state);
        let ran = runs.run(Job { place: ALONE, ..runs.job(&case.tree, runs.command(purpose, Some(command))) })?;
        Ok::<_, NotYet>((ran.run, ran.left.tree != case.tree))
    })?;
    let settings = tryout::settings(&tried);
    let Some(verify) = settings.verify else {
        case.trial.new_gate = tried.iter().find(|it| !it.passed()).map(|it| Err(why_not(&it.run)));
        return Ok(());
    };
    let gate = NewGate { item: case.item.id.clone(), verify, setup: settings.setup };
    let state = &with_gate(state, &gate);
    let runs = &mut runs.with_state(state);
    // In a new worktree, since it may have leaned on what the agent had installed.
    let job = Job { place: ALONE, rebuild: Rebuild::Always, ..runs.job(&case.tree, runs.gate(Purpose::Gate)) };
    let run = runs.judge(job)?.ran.run;
    let is_gate = run.passed() && run.tests.is_some_and(|tests| tests.ran() > 0);
    case.trial.new_gate = Some(if is_gate { Ok(gate) } else { Err(why_not(&run)) });
    Ok(())
}

fn why_not(run: &Measurement) -> String {
    let command = text::one_line(&run.command, 200);
    if run.passed() {
        return format!("When last tried, `{command}` passed and counted no tests.");
    }
    format!("When last tried, `{command}` {} ({}).", run.result(), text::one_line(&run.excerpt(5), 400))
}
