//! The baseline, as the person who starts a run sees it.

use autoloop_core::launch::{Guessed, Plan, Start};
use autoloop_core::ports::CommitId;
use autoloop_core::state::{Baseline, GateHealth};
use autoloop_core::{Engine, EngineError, checkup, project, text};
use autoloop_git::Checkout;

use super::engines::{release, scratch_engine};
use super::sandbox::{self, Verdict};
use crate::error::{Error, Result};
use crate::terminal;

/// Measures the baseline while the person is still there, and asks about a red one.
///
/// `None` means that they have widened the sandbox, so a new engine has to measure it.
pub(super) fn measure(
    checkout: &Checkout,
    plan: &Plan,
    parent: &CommitId,
    engine: &mut Engine,
) -> Result<Option<Baseline>> {
    let tried = engine.baseline(&plan.state, parent);
    if sandbox::settle(checkout, &tried, &engine.halt_handle())? == Verdict::TryAgain {
        return Ok(None);
    }
    let baseline = tried?;
    checkup::hidden_exit_code(&plan.state).into_iter().for_each(terminal::warn);
    match (baseline.health, &baseline.gate) {
        (_, Some(gate)) if gate.only_known_failures => {
            terminal::say("Some tests fail before any work. As you allowed, only new failures will count.")
        }
        (GateHealth::Empty, _) => terminal::say("The gate finds no tests yet; the first change has to bring one."),
        (GateHealth::Green, Some(gate)) if gate.tests.is_none() => terminal::warn(
            "a deleted test would go unnoticed, since the gate's output has no count of tests; see --junit",
        ),
        (_, Some(gate)) if gate.lacks_service => return Err(EngineError::Service(gate.output.clone()).into()),
        (GateHealth::Red, Some(gate)) if gate.lacks_its_program() && !plan.has_yes => {
            let said = text::one_line(&gate.output, 200);
            return Err(Error::Refused(format!(
                "the gate's program is missing ({said}); correct --verify or install it, or pass --yes to start anyway"
            )));
        }
        (GateHealth::Red, Some(gate)) => {
            let output: String = checkup::failure(gate).lines().map(|line| format!("  | {line}\n")).collect();
            terminal::say(&format!("The gate is red before any work: it {}.", gate.result()));
            terminal::say(output.trim_end());
            checkout.suspects(plan)?.iter().for_each(|suspect| terminal::warn(suspect));
            // No change to the project mends these. A single task may well be to write what is missing.
            let is_guess_wrong = plan.guessed == Guessed::GateAndSetUp
                && plan.state.queue.len() > 1
                && gate.tests.is_none_or(|tests| tests.failed == 0)
                && project::lacking_name(&gate.output).is_some();
            if !plan.has_yes && (is_guess_wrong || !checkout.out_of_reach(plan)?.is_empty()) {
                return Err(Error::Refused(
                    "the gate lacks something that it needs; mend that, or pass --yes to start anyway".into(),
                ));
            }
            let lacking = checkout.lacking_files(&plan.grants)?;
            if let Some(remedy) = checkup::lacking_files(gate) {
                terminal::say(&remedy);
            } else if !lacking.is_empty() {
                let lacking = text::some_of(&lacking, 10);
                terminal::say(&format!("Your checkout has ignored files that a new worktree lacks: {lacking}."));
                terminal::say("If the gate needs them, build them with --setup or bring them with --copy.");
            }
            if plan.state.settings.accept_failing == Some(true) {
                terminal::say("--accept-failing does not apply, since the gate does not name the tests that fail.");
            } else if gate.tests.is_some_and(|tests| tests.failed > 0 && !tests.broken) {
                terminal::say("If these failures are known, --accept-failing lets only new ones count.");
            }
            let halt = engine.halt_handle();
            if !plan.has_yes
                && terminal::confirm("Go on, and have the agent repair the gate first?", Some(&halt)) == Some(false)
            {
                return Err(Error::Refused("the gate is red; nothing was created".into()));
            }
            terminal::say("The agent will repair the gate first.");
        }
        _ => {}
    }
    Ok(Some(baseline))
}

/// Tries the sandbox for a run that goes on in one where its commands have never run.
pub(super) fn try_sandbox(checkout: &Checkout, plan: &Plan) -> Result<()> {
    let Some(run) = checkout.run(&plan.state.branch)? else { return Ok(()) };
    let mut state = checkout.runnable_state(&run)?;
    if let Start::Resume(amendment) = &plan.start {
        state.amend(amendment);
    }
    loop {
        let mut engine = scratch_engine(checkout, &plan.grants)?;
        let tried = engine.baseline(&state, &run.tip());
        let verdict = sandbox::settle(checkout, &tried, &engine.halt_handle())?;
        release(engine)?;
        if verdict == Verdict::Stands {
            return Ok(());
        }
    }
}
