//! Trying a project's commands, for `init`.

use super::error::{EngineError, Result};
use super::jobs::command_job;
use super::parts::Parts;
use super::{draft, rehearsal, start};
use crate::data::history::CommitId;
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, Measurement, Settings, Slot, State};
use crate::policy::judge::known_failures;
use crate::policy::tryout::{self, Tryout};
use crate::prose::prompt;
use crate::reading::project::Survey;

pub(super) fn try_out(parts: &mut Parts, state: &State, parent: &CommitId, survey: Survey) -> Result<Tryout> {
    let base = start::ready_base(parts, state, parent)?;
    parts.jobs.slots.discard(Slot::Main)?;
    let tried = tryout::try_steps(survey.steps, survey.defined_tests, |purpose, command| {
        // The fence opens the caches of the folders that the run's commands name.
        let settings = Settings { verify: Some(command.to_owned()), ..state.settings.clone() };
        let state = &State { settings, ..state.clone() };
        let (mut run, has_rewritten) = rehearsal::run(parts, state, &base, purpose, command)?;
        start::blame_sandbox(parts, &command_job(state, purpose, command, None), &base, &mut run)?;
        run.only_known_failures = purpose == Purpose::Gate && known_failures::can_be_accepted(state, &run);
        Ok::<_, EngineError>((run, has_rewritten))
    })?;
    let settings = tryout::settings(&tried);
    if tryout::needs_new_worktree(&tried, &settings) {
        parts.jobs.slots.discard(Slot::Main)?;
    }
    let together = together(parts, state, &settings, parent)?;
    Ok(Tryout { tried, omissions: survey.omissions, settings, together, defined_tests: survey.defined_tests })
}

/// The whole gate, or the set-up if that has to run again and fails.
fn together(parts: &mut Parts, state: &State, found: &Settings, parent: &CommitId) -> Result<Option<Measurement>> {
    let Settings { setup, verify, .. } = found.clone();
    let whole = State { settings: Settings { setup, verify, ..state.settings.clone() }, ..state.clone() };
    Ok(match found.gate().map(|_| start::baseline(parts, &whole, parent)) {
        Some(Err(EngineError::SetUp(set_up))) => Some(*set_up),
        baseline => baseline.transpose()?.and_then(|baseline| baseline.gate),
    })
}

pub(super) fn propose(parts: &mut Parts, state: &State, parent: &CommitId, failed: &Tryout) -> Result<Settings> {
    let (base, item) = (start::base(parts, parent)?, Item::new("init", "Find the project's set-up and gate"));
    let mut told = state.clone();
    told.settings.setup = None;
    let report = draft::ask(parts, state, &base, &item, |it| prompt::commands(&told, it.runner, &failed.account()))?;
    let command = |title: &str| report.add.iter().find(|entry| entry.title.eq_ignore_ascii_case(title))?.check.clone();
    let verify =
        command("gate").ok_or_else(|| EngineError::NoPlan("its report has no entry called `gate`".to_owned()))?;
    let (setup, fix, final_verify) = (command("setup"), command("fix"), command("final"));
    Ok(Settings { setup, fix, verify: Some(verify), final_verify, ..Settings::default() })
}
