//! `prep`: a plan that a person has seen, answered and approved.

use autoloop_core::launch::Options;
use autoloop_core::ports::CommitId;
use autoloop_core::state::{Posture, State};
use autoloop_core::{Grants, import, text, time};
use autoloop_git::Checkout;
use camino::Utf8PathBuf;
use clap::Args;
use dialoguer::{Editor, Input, Select};

use crate::error::{Error, Exit, Result};
use crate::launch::{self, Launch};
use crate::local::{prepared, store};
use crate::select;
use crate::terminal::{self, input};
use crate::work::WorkArgs;

const VERIFY_RECENT: &str = "Verify the recent work: read the latest commits, run what they changed as a user would, and mend and test whatever does not do what they claim.";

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
    #[command(flatten)]
    options: Options,
}

pub(crate) fn prep(args: PrepArgs) -> Result {
    let (checkout, mut flags) = (select::checkout()?, args.options);
    let may_ask = terminal::is_interactive() && !flags.yes;
    let mut work = WorkArgs { task: args.goal, queue: args.queue, ..WorkArgs::default() }.for_later()?;
    if work.task.is_none() && work.queue.is_none() && flags.autopilot.is_none() {
        if !may_ask {
            return Err(Error::Usage(
                "say what the night is for: a goal, --queue FILE, or --autopilot to let the agent choose".into(),
            ));
        }
        choose_work(&mut work, &mut flags)?;
    }
    let mut state = match (&work.task, &work.queue) {
        (Some(goal), _) if goal.trim().is_empty() => {
            return Err(Error::Usage("the goal is empty; say what the night is for".into()));
        }
        (Some(goal), _) => draft(&checkout, goal, &flags)?,
        (_, Some(path)) => {
            let imported = input::tasks(path)?;
            imported.notes.iter().for_each(|note| terminal::warn(note));
            imported.state.afresh()
        }
        _ => State::default(),
    };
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
    show(&state);
    if may_ask {
        fill_gaps(
            &Launch::supposing(checkout.clone(), state.clone(), &Options { check: None, ..flags.clone() })?.plan.state,
            &mut state,
            &mut flags,
        )?;
        if !approve(&mut state, work.task.is_some())? {
            terminal::say("Nothing was written.");
            return Ok(Exit::WorkLeft);
        }
    } else if !flags.yes {
        terminal::say(
            "Nothing was written. To approve this plan, run the same command with --yes, and --answer N=TEXT for each decision.",
        );
        return Ok(Exit::WorkLeft);
    }
    write(&checkout, state, &flags)
}

fn choose_work(work: &mut WorkArgs, flags: &mut Options) -> Result<()> {
    let choices = ["A list of tasks that I have", "Verify the recent work", "Explore a gap", "You choose"];
    match Select::new().with_prompt("What is the night for?").items(choices).default(0).interact()? {
        0 => work.queue = Some(ask("The list's file", Some("TODO.md"))?.into()),
        1 => work.task = Some(VERIFY_RECENT.to_owned()),
        2 => {
            work.task = Some(format!(
                "Explore this gap, and close what can be closed in small steps: {}",
                ask("Which gap?", None)?
            ))
        }
        _ => flags.autopilot = Some(String::new()),
    }
    Ok(())
}

/// A draft is kept until it is approved, so that approving it later shows the same plan and calls no model.
fn draft(checkout: &Checkout, goal: &str, flags: &Options) -> Result<State> {
    let mut launch = Launch::supposing(checkout.clone(), State::for_task(goal), flags)?;
    let (path, parent) = (checkout.local_folder().join("draft.json"), launch.plan.parent().cloned());
    let kept = store::read::<(Option<CommitId>, State)>(&path)
        .filter(|(at, kept)| *at == parent && kept.goal.as_deref() == Some(goal));
    if let Some((_, state)) = kept {
        return Ok(state);
    }
    launch.plan.grants.remote = None;
    launch.plan.questions.retain(|question| !matches!(question, autoloop_core::launch::Question::Push(_)));
    launch.check()?;
    launch.confirm()?;
    terminal::say("An agent is reading the project. Whatever it edits is discarded.");
    let drafted = launch::scratch_engine(checkout, &launch.plan.grants)?
        .draft(launch.plan.state.clone(), parent.as_ref().ok_or_else(|| select::no_run(checkout))?)?;
    let mut state = State::for_queue(drafted.queue);
    (state.goal, state.decisions_for_user) = (drafted.goal, drafted.decisions_for_user);
    store::write(&path, &serde_json::json!([parent, state]).to_string())?;
    Ok(state)
}

fn show(state: &State) {
    let left: Vec<_> =
        state.queue.iter().filter(|item| item.status != autoloop_core::state::Status::Done).cloned().collect();
    let decisions = (1..).zip(&state.decisions_for_user).map(|(number, decision)| {
        let answer = decision.answer().map(|answer| format!(" Answer: {answer}")).unwrap_or_default();
        format!("\nDecision {number}: {}{answer}", text::one_line(decision.question(), 1000))
    });
    let plan = if state.queue.is_empty() {
        "The autopilot will choose the work.".to_owned()
    } else {
        import::write_plan(&left)
    };
    terminal::print(&text::plain(&(plan + &decisions.collect::<String>())));
}

/// Asks only for what flags, config and the project's files leave open.
fn fill_gaps(resolved: &State, state: &mut State, flags: &mut Options) -> Result<()> {
    for decision in state.decisions_for_user.iter_mut().filter(|decision| decision.answer().is_none()) {
        let answer = ask(&format!("{} (Enter leaves it open)", text::one_line(decision.question(), 1000)), Some(""))?;
        if !answer.trim().is_empty() {
            decision.set_answer(&answer);
        }
    }
    if resolved.settings.verify.is_none() {
        flags.verify = Some(ask("Which command runs the tests? (Enter for none)", Some(""))?);
    }
    if resolved.stop_at.is_none() && resolved.settings.max.is_none() {
        let is_time = |words: &String| time::until(words, &jiff::ZonedDateTime::now()).map(drop);
        flags.until =
            Some(Input::new().with_prompt("Stop at").default("7am".to_owned()).validate_with(is_time).interact_text()?);
    }
    Ok(())
}

fn approve(state: &mut State, is_drafted: bool) -> Result<bool> {
    let choices = ["Approve", "Leave without writing", "Edit it in $EDITOR"];
    let mut edited = None;
    loop {
        match Select::new()
            .with_prompt("This plan")
            .items(&choices[..2 + usize::from(is_drafted)])
            .default(0)
            .interact()?
        {
            0 if edited.is_some() => terminal::say("Your edit is not a plan yet; edit it again, or leave."),
            0 => return Ok(true),
            1 => return Ok(false),
            _ => {
                let plan = edited.take().unwrap_or_else(|| import::write_plan(&state.queue));
                let Some(plan) = Editor::default().extension(".md").require_save(false).edit(&plan)? else {
                    continue;
                };
                match import::read_plan(&plan) {
                    Ok((queue, notes)) => {
                        state.queue = queue;
                        show(state);
                        notes.iter().for_each(|note| terminal::warn(note));
                    }
                    Err(error) => {
                        terminal::warn(&error.to_string());
                        edited = Some(plan);
                    }
                }
            }
        }
    }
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
    std::fs::remove_file(checkout.local_folder().join("draft.json")).ok();
    try_checks(&launch)?;
    let mut grants = Grants::default();
    flags.grant(&mut grants)?;
    if grants != Grants::default() || flags.no_push || flags.permission_mode == Some(Posture::UnattendedFullAccess) {
        terminal::say(
            "A file cannot grant anything, so give `start` the flags for posture, fence, --copy, pushing and notifications again.",
        );
    }
    Ok(Exit::Done)
}

/// Only once the plan is approved, since an agent may have written them.
fn try_checks(launch: &Launch) -> Result<()> {
    let plan = &launch.plan;
    let may_run = plan.state.posture() == Posture::WorkspaceContained || plan.grants.full_access;
    let has_checks = plan.state.queue.iter().any(|item| item.check.is_some());
    let Some(parent) = plan.parent().filter(|_| may_run && has_checks) else { return Ok(()) };
    let findings = launch::scratch_engine(&launch.checkout, &plan.grants)?.checkup(&plan.state, parent)?;
    let of_checks = findings.iter().filter(|finding| finding.topic == "check");
    of_checks.for_each(|finding| terminal::warn(&format!("the check {}", finding.message)));
    Ok(())
}

fn ask(question: &str, default: Option<&str>) -> Result<String> {
    let input = Input::new().with_prompt(question).allow_empty(default == Some(""));
    Ok(default
        .filter(|default| !default.is_empty())
        .into_iter()
        .fold(input, |input, default| input.default(default.to_owned()))
        .interact_text()?)
}
