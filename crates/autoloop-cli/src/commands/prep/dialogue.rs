//! What `prep` shows and asks in a terminal.

use autoloop_core::launch::Options;
use autoloop_core::state::State;
use autoloop_core::{import, text, time};
use dialoguer::{Editor, Input, Select};

use super::planner::Planner;
use crate::error::Result;
use crate::terminal;
use crate::work::WorkArgs;

const VERIFY_RECENT: &str = "Verify the recent work: read the latest commits, run what they changed as a user would, and mend and test whatever does not do what they claim.";

pub(super) fn choose_work(work: &mut WorkArgs, flags: &mut Options) -> Result<()> {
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

pub(super) fn show(state: &State) {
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

/// Asks each open question once. A plan is made anew with the answers, and may then bring more.
pub(super) fn settle_decisions(state: &mut State, planner: Option<&Planner<'_>>) -> Result<()> {
    let mut asked = 0;
    while asked < state.decisions_for_user.len() {
        let mut has_answers = false;
        for decision in state.decisions_for_user[asked..].iter_mut().filter(|decision| decision.answer().is_none()) {
            let answer =
                ask(&format!("{} (Enter leaves it open)", text::one_line(decision.question(), 1000)), Some(""))?;
            if !answer.trim().is_empty() {
                decision.set_answer(&answer);
                has_answers = true;
            }
        }
        asked = state.decisions_for_user.len();
        if let Some(planner) = planner.filter(|_| has_answers) {
            *state = planner.again(state)?;
            show(state);
        }
    }
    Ok(())
}

/// Asks only for what flags, config and the project's files leave open.
pub(super) fn fill_gaps(resolved: &State, flags: &mut Options) -> Result<()> {
    if resolved.settings.verify.is_none() {
        let answer = ask("Which command runs the tests? (Enter for none yet)", Some(""))?;
        flags.verify = Some(answer).filter(|command| !command.trim().is_empty());
    }
    if resolved.stop_at.is_none() && resolved.settings.max.is_none() {
        let is_time = |words: &String| time::until(words, &jiff::ZonedDateTime::now()).map(drop);
        flags.until =
            Some(Input::new().with_prompt("Stop at").default("7am".to_owned()).validate_with(is_time).interact_text()?);
    }
    Ok(())
}

pub(super) fn approve(state: &mut State, planner: Option<&Planner<'_>>) -> Result<bool> {
    let choices = ["Approve", "Leave without writing", "Edit it in $EDITOR", "Tell the agent what to change"];
    let (choices, mut edited) = (&choices[..if planner.is_some() { 4 } else { 2 }], None);
    loop {
        match (Select::new().with_prompt("This plan").items(choices).default(0).interact()?, planner) {
            (0, _) if edited.is_some() => terminal::say("Your edit is not a plan yet; edit it again, or leave."),
            (0, _) => return Ok(true),
            (2, _) => edited = edit(state, edited.take())?,
            (3, Some(planner)) => {
                state.add_feedback(&ask("What should change?", None)?);
                (*state, edited) = (planner.again(state)?, None);
                show(state);
                settle_decisions(state, Some(planner))?;
            }
            _ => return Ok(false),
        }
    }
}

/// Gives the user's text back if it is no plan, so that they can mend it.
fn edit(state: &mut State, earlier: Option<String>) -> Result<Option<String>> {
    let plan = earlier.unwrap_or_else(|| import::write_plan(&state.queue));
    let Some(plan) = Editor::default().extension(".md").require_save(false).edit(&plan)? else { return Ok(None) };
    let read = import::read_plan(&plan)
        .and_then(|(queue, notes)| Ok((State::for_queue(queue.clone()).check().map(|()| queue)?, notes)));
    match read {
        Ok((queue, notes)) => {
            state.queue = queue;
            show(state);
            notes.iter().for_each(|note| terminal::warn(note));
            Ok(None)
        }
        Err(error) => {
            terminal::warn(&error.to_string());
            Ok(Some(plan))
        }
    }
}

fn ask(question: &str, default: Option<&str>) -> Result<String> {
    let input = Input::new().with_prompt(question).allow_empty(default == Some(""));
    Ok(default
        .filter(|default| !default.is_empty())
        .into_iter()
        .fold(input, |input, default| input.default(default.to_owned()))
        .interact_text()?)
}
