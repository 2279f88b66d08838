//! `prep`: a plan that a person has seen, answered and approved.

mod dialogue;
mod planner;

use autoloop_core::launch::Options;

use autoloop_core::Grants;
use autoloop_core::checkup::Level;
use autoloop_core::state::{Posture, State};
use autoloop_git::Checkout;
use camino::Utf8PathBuf;
use clap::Args;
use planner::Planner;

use crate::error::{Error, Exit, Result};
use crate::launch::{self, Launch};
use crate::local::prepared;
use crate::select;
use crate::terminal::{self, input};
use crate::work::WorkArgs;

#[derive(Args)]
pub(crate) struct PrepArgs {
    /// What the night is for; `-` reads it from standard input
    #[arg(conflicts_with = "queue")]
    goal: Option<String>,
    /// A list of tasks to take as the plan
    #[arg(long, value_name = "FILE")]
    queue: Option<Utf8PathBuf>,
    /// The answer to one of the plan's decisions
    #[arg(long, value_name = "N=TEXT")]
    answer: Vec<String>,
    /// What should change in the plan; the agent plans again
    #[arg(long, value_name = "TEXT", conflicts_with = "queue")]
    feedback: Vec<String>,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn prep(args: PrepArgs) -> Result {
    let (checkout, mut flags) = (select::checkout()?, args.options);
    if flags.queue_command.is_some() {
        return Err(Error::Usage(
            "--queue-command is for `run`, `start` and routines; save its output, and give that file to --queue".into(),
        ));
    }
    let may_ask = terminal::is_interactive() && !flags.yes;
    let mut work = WorkArgs { task: args.goal, queue: args.queue, ..WorkArgs::default() }.for_later()?;
    if work.task.is_none() && work.queue.is_none() && flags.autopilot.is_none() {
        if !may_ask {
            return Err(Error::Usage(
                "say what the night is for: a goal, --queue FILE, or --autopilot to let the agent choose".into(),
            ));
        }
        dialogue::choose_work(&mut work, &mut flags)?;
    }
    if work.is_given() {
        launch::offer_first_commit(&checkout, &flags)?;
    }
    let planner = work.task.as_deref().map(|goal| Planner { checkout: &checkout, goal, flags: flags.clone() });
    let mut state = match (&planner, &work.queue) {
        (Some(planner), _) if planner.goal.trim().is_empty() => {
            return Err(Error::Usage("the goal is empty; say what the night is for".into()));
        }
        (Some(planner), _) => planner.first()?,
        (_, Some(path)) => {
            let mut imported = input::tasks(path)?;
            imported.take_checks();
            imported.notes.iter().for_each(|note| terminal::warn(note));
            planner::with_numbers(&checkout, imported.state.afresh(), &flags)
        }
        _ => State::default(),
    };
    let shown = state.decisions_for_user.clone();
    for answer in &args.answer {
        let decision = answer.split_once('=').and_then(|(number, text)| {
            Some((state.decisions_for_user.get_mut(number.trim().parse::<usize>().ok()?.checked_sub(1)?)?, text))
        });
        let (decision, text) = decision.ok_or_else(|| {
            Error::Usage(format!(
                "--answer {answer}: give a decision's number and the answer, as in --answer 1=Postgres"
            ))
        })?;
        decision.set_answer(text);
    }
    let has_feedback = args.feedback.iter().filter(|feedback| state.add_feedback(feedback)).count() > 0;
    // With --yes, the user approves the very plan that they were shown.
    if let Some(planner) =
        planner.as_ref().filter(|_| has_feedback || (!flags.yes && state.decisions_for_user != shown))
    {
        state = planner.again(&state)?;
    }
    dialogue::show(&state);
    if may_ask {
        dialogue::settle_decisions(&mut state, planner.as_ref())?;
        let resolved = Launch::supposing(checkout.clone(), state.clone(), &Options { check: None, ..flags.clone() })?;
        dialogue::fill_gaps(&resolved.plan.state, &mut flags)?;
        if !dialogue::approve(&mut state, planner.as_ref())? {
            terminal::say("Nothing was written.");
            return Ok(Exit::WorkLeft);
        }
    } else if !flags.yes {
        terminal::say(
            "Nothing was written. To approve this plan, run the same command with --yes, and --answer N=TEXT for each decision.\n\
             To see another, give --answer or --feedback TEXT without --yes.",
        );
        return Ok(Exit::WorkLeft);
    }
    write(&checkout, state, &flags)
}

fn write(checkout: &Checkout, mut state: State, flags: &Options) -> Result {
    // A drafted plan has the check on its last step.
    let check =
        flags.check.clone().filter(|check| state.queue.last().is_none_or(|last| last.check.as_ref() != Some(check)));
    let flags = &Options { check, ..flags.clone() };
    state.amend(&autoloop_core::launch::amendment(&state, flags, &jiff::ZonedDateTime::now())?);
    // The deadline is fixed when the run starts, and the items are steps already.
    (state.stop_at, state.settings.plan) = (None, None);
    let launch = Launch::supposing(checkout.clone(), state.clone(), &Options { topic: None, ..flags.clone() })?;
    let topic = flags.topic.clone().or(state.goal.clone()).unwrap_or_else(|| "night".to_owned());
    prepared::write(checkout, &select::all(checkout)?, state, &topic)?;
    planner::forget(checkout);
    try_checks(&launch)?;
    let mut grants = Grants::default();
    flags.grant(&mut grants)?;
    if grants != Grants::default() || flags.no_push || flags.permission_mode == Some(Posture::UnattendedFullAccess) {
        terminal::say(
            "A file cannot grant anything, so give `start` the flags for access, the sandbox, --copy, pushing and notifications again.",
        );
    }
    Ok(Exit::Done)
}

/// Only once the plan is approved, since an agent may have written them.
fn try_checks(launch: &Launch) -> Result<()> {
    let plan = &launch.plan;
    let may_run = plan.state.posture() == Posture::WorkspaceContained || plan.grants.full_access;
    let has_checks = plan.state.queue.iter().any(|item| item.check.is_some() || item.number().is_some());
    let Some(parent) = plan.parent().filter(|_| may_run && has_checks) else { return Ok(()) };
    let findings = launch::scratch_engine(&launch.checkout, &plan.grants)?.checkup(&plan.state, parent)?;
    let of_checks = findings.iter().filter(|finding| finding.topic == "check");
    of_checks.for_each(|finding| terminal::warn(&format!("the check {}", finding.message)));
    for finding in findings.iter().filter(|finding| finding.topic == "number") {
        match finding.level {
            Level::Ok => terminal::say(&format!("The number: {}.", finding.message)),
            _ => terminal::warn(&finding.message),
        }
    }
    Ok(())
}
