//! `status`: what a run is doing.

use autoloop_core::ports::Request;
use autoloop_core::state::Status;
use autoloop_core::text::{self, one_line};
use autoloop_core::{Phase, time};
use autoloop_git::{Checkout, Run};
use clap::Args;
use serde_json::json;

use crate::error::{Exit, Result};
use crate::local::job::DriverJob;
use crate::{select, terminal};

const ITEMS_SHOWN: usize = 20;

#[derive(Args)]
pub(crate) struct StatusArgs {
    /// Print an object with `branch`, `phase` and `state`
    #[arg(long)]
    json: bool,
}

pub(crate) fn status(branch: Option<&str>, args: &StatusArgs) -> Result {
    let checkout = select::checkout()?;
    let trigger = crate::local::trigger::describe(&checkout).filter(|_| !args.json);
    if let Some(trigger) = &trigger {
        terminal::print(&text::plain(trigger));
        if checkout.run_branches()?.is_empty() {
            return Ok(Exit::Done);
        }
    }
    let run = select::to_read(&checkout, branch)?;
    let armed =
        DriverJob::read(checkout.files(&run.state.branch).directory()).filter(|_| run.presence.phase != Phase::Ended);
    if args.json {
        let mut status = json!({"branch": run.state.branch});
        if let Some((all, presence)) = status.as_object_mut().zip(json!(run.presence).as_object_mut()) {
            all.append(presence);
        }
        (status["driver"], status["state"]) = (json!(armed.map(|armed| armed.driver)), json!(run.state));
        let row = |branch: String| json!({"phase": checkout.run(&branch).ok().flatten().map(|run| run.presence.phase), "branch": branch});
        status["other_runs"] =
            checkout.run_branches()?.into_iter().filter(|branch| *branch != run.state.branch).map(row).collect();
        terminal::print_json(&status);
    } else {
        let mut lines = describe(&run, &checkout.files(&run.state.branch), armed.as_ref());
        lines.extend(others(&checkout, &run)?);
        terminal::print(&text::plain(&lines.join("\n")));
    }
    Ok(Exit::Done)
}

pub(crate) fn phase(run: &Run, armed: Option<&DriverJob>) -> String {
    let presence = &run.presence;
    let until = presence.waiting_until.map(|until| format!(" until {until}")).unwrap_or_default();
    match (presence.phase, &presence.working_on) {
        (Phase::Running, Some(item)) => format!("running iteration {} on {item}", run.state.iteration + 1),
        (Phase::Waiting, _) => format!("waiting{until}: {}", presence.waiting_for.as_deref().unwrap_or_default()),
        (Phase::Paused, _) => "paused; `autoloop resume` carries it on".to_owned(),
        (Phase::Interrupted, _) if armed.is_some_and(DriverJob::is_watched) => {
            "interrupted; its watchdog is restarting it".to_owned()
        }
        (Phase::Interrupted, _) => {
            "interrupted: its engine is dead; `autoloop run` or `start` carries it on".to_owned()
        }
        (phase, _) => phase.to_string(),
    }
}

/// The command that made a request.
pub(crate) fn command(request: &Request) -> &'static str {
    match request {
        Request::Cancel | Request::CancelNow => "cancel",
        Request::Pause => "pause",
        Request::Resume(_) => "resume",
        Request::Add { .. } => "add",
        Request::Answer { .. } => "answer",
        _ => "retry",
    }
}

fn describe(run: &Run, files: &autoloop_git::RunFiles, armed: Option<&DriverJob>) -> Vec<String> {
    let state = &run.state;
    let mut lines = vec![format!("{}: {}", state.branch, phase(run, armed))];
    lines.push(autoloop_core::report::headline(state, Some(run.presence.phase)));
    lines.push(format!("Spent: {}", state.spend()));
    if state.ending().is_none() {
        let left = state.stop_at.map(|stop| time::rough(stop.timestamp().duration_since(jiff::Timestamp::now())));
        lines.push(format!(
            "Stops {}{}",
            state.stop_conditions(),
            left.map(|left| format!(" ({left} left)")).unwrap_or_default()
        ));
    }
    lines.extend(armed.map(|armed| format!("Driver: {}, which logs to {}", armed.driver, armed.log())));
    lines.extend(run.presence.push_failure.iter().map(|why| format!("Not pushed: {why}")));
    lines.extend(
        state
            .open_decisions()
            .take(ITEMS_SHOWN)
            .map(|(number, decision)| format!("Decision {number}: {}", one_line(decision.question(), 200))),
    );
    let waiting: Vec<_> = files.requests().unwrap_or_default().iter().map(|(_, request)| command(request)).collect();
    lines.extend(
        (!waiting.is_empty()).then(|| format!("Pending, after this iteration: {}", text::some_of(&waiting, 10))),
    );
    let failures = std::fs::read_to_string(files.transcripts().join("notifications.log")).unwrap_or_default();
    lines.extend(failures.lines().next_back().map(|failure| format!("Not notified: {failure}")));
    let first_left = state.queue.iter().position(|item| item.status != Status::Done).unwrap_or(usize::MAX);
    let skipped = first_left.saturating_sub(3).min(state.queue.len().saturating_sub(ITEMS_SHOWN));
    lines.push(String::new());
    lines.extend(state.queue.iter().skip(skipped).take(ITEMS_SHOWN).map(terminal::item_row));
    lines.extend((state.queue.len() > ITEMS_SHOWN).then(|| format!("  and {} more", state.queue.len() - ITEMS_SHOWN)));
    lines
}

fn others(checkout: &Checkout, shown: &Run) -> Result<Vec<String>> {
    let mut branches = checkout.run_branches()?;
    branches.retain(|branch| *branch != shown.state.branch);
    let row = |branch: &String| match checkout.run(branch) {
        Ok(Some(run)) => {
            format!("  {branch}: {}", phase(&run, DriverJob::read(checkout.files(branch).directory()).as_ref()))
        }
        _ => format!("  {branch}: unreadable"),
    };
    let heading = (!branches.is_empty()).then(|| "\nOther runs (pick one with --run):".to_owned());
    Ok(heading.into_iter().chain(branches.iter().map(row)).collect())
}
