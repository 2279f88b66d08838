//! `status`: what a run is doing.

use autoloop_core::ports::Request;
use autoloop_core::state::{Item, Status};
use autoloop_core::text::{self, one_line};
use autoloop_core::{InFlight, Phase, Progress, report, time};
use autoloop_git::{Checkout, Run, RunFiles};
use clap::Args;
use serde_json::json;

use crate::error::{Exit, Result};
use crate::local::job::DriverJob;
use crate::{select, terminal};

const ITEMS_SHOWN: usize = 20;

#[derive(Args)]
pub(crate) struct StatusArgs {
    /// Print an object with `branch`, `phase`, `lanes` and `state`
    #[arg(long)]
    json: bool,
    /// List the runs of every repository on this machine, until they are cleaned
    #[arg(long)]
    all: bool,
}

pub(crate) fn status(branch: Option<&str>, args: &StatusArgs) -> Result {
    if args.all {
        return everywhere(args.json);
    }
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
        status["fates"] = json!(checkout.fates(&run)?);
        let row = |branch: String| json!({"phase": checkout.run(&branch).ok().flatten().map(|run| run.presence.phase), "branch": branch});
        status["other_runs"] =
            checkout.run_branches()?.into_iter().filter(|branch| *branch != run.state.branch).map(row).collect();
        terminal::print_json(&status);
    } else {
        let mut lines = describe(&checkout, &run, armed.as_ref())?;
        lines.extend(others(&checkout, &run)?);
        lines.extend(select::reminder(&checkout).map(|reminder| format!("\n{reminder}")));
        terminal::print(&text::plain(&lines.join("\n")));
    }
    Ok(Exit::Done)
}

fn everywhere(is_json: bool) -> Result {
    let mut checkouts = Checkout::all()?;
    checkouts.extend(select::checkout().ok().filter(|here| checkouts.iter().all(|other| other.root() != here.root())));
    let (mut rows, mut lines) = (Vec::new(), Vec::new());
    for checkout in &checkouts {
        let runs = select::all(checkout).inspect_err(|error| terminal::warn(&format!("{}: {error}", checkout.root())));
        let runs = runs.unwrap_or_default();
        lines.extend((!runs.is_empty()).then(|| one_line(checkout.root().as_str(), 400)));
        for run in runs {
            let (branch, state) = (&run.state.branch, checkout.state_now(&run).unwrap_or_else(|_| run.state.clone()));
            let (headline, decisions) =
                (report::headline(&state, Some(run.presence.phase)), state.open_decisions().count());
            lines.push(format!(
                "  {branch}: {}",
                phase(&run, DriverJob::read(checkout.files(branch).directory()).as_ref())
            ));
            lines.push(format!("    {headline}"));
            lines.extend((decisions > 0).then(|| format!("    {} for you.", text::count(decisions, "decision"))));
            rows.push(json!({"repository": checkout.root(), "branch": branch, "phase": run.presence.phase, "headline": headline, "decisions": decisions}));
        }
    }
    if is_json {
        terminal::print_json(&json!({"runs": rows}));
    } else if lines.is_empty() {
        terminal::print("There is no run on this machine.");
    } else {
        terminal::print(&text::plain(&lines.join("\n")));
    }
    Ok(Exit::Done)
}

pub(crate) fn phase(run: &Run, armed: Option<&DriverJob>) -> String {
    let presence = &run.presence;
    let until = presence.waiting_until.map(|until| format!(" until {until}")).unwrap_or_default();
    match (presence.phase, &presence.working_on) {
        (Phase::Running, _) if presence.in_flight().any(|it| it.lane.is_some()) => {
            let at_work = text::count(presence.lanes.len(), "lane");
            format!("running, with {at_work} at work and {} to verify", text::count(presence.proposals.len(), "change"))
        }
        (Phase::Running, Some(id)) => {
            let work = run.state.item(id).map_or("looking for work".to_owned(), |_| format!("working on item {id}"));
            format!("running, and {work} (iteration {})", presence.in_flight().next().map_or(0, |it| it.iteration))
        }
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

/// One line for each lane that is at work, and for each change on its way through the gate. None without lanes.
pub(crate) fn lanes(run: &Run, files: &RunFiles) -> Vec<String> {
    let activities = files.activities();
    let row = |it: &InFlight| {
        let place = match (it.stage, it.lane) {
            (Progress::Waiting, _) => "Waiting".to_owned(),
            (Progress::Verifying, _) | (_, None) => "Gate".to_owned(),
            (_, Some(lane)) => format!("Lane {lane}"),
        };
        let activity = activities.get(&it.iteration).filter(|_| it.stage != Progress::Waiting);
        let activity = activity.map(|activity| format!(": {activity}")).unwrap_or_default();
        format!("{place:<8} {}", one_line(&format!("item {} (iteration {}){activity}", it.item, it.iteration), 300))
    };
    let has_lanes = run.presence.in_flight().any(|it| it.lane.is_some()) && files.is_locked();
    run.presence.in_flight().filter(|_| has_lanes).map(row).collect()
}

/// Names the items whose labels are owed, if there are any.
pub(crate) fn owed_labels(run: &Run) -> Option<String> {
    let unlabelled = run.state.queue.iter().filter(|item| item.is_unlabelled()).map(|item| format!("item {}", item.id));
    let unlabelled = text::some_of(&Vec::from_iter(unlabelled), 10);
    (!unlabelled.is_empty()).then(|| format!("Evidence is still to be measured for {unlabelled}"))
}

/// The commands that have yet to take effect.
pub(crate) fn pending(run: &Run, files: &RunFiles) -> Vec<&'static str> {
    let requests = files.requests().unwrap_or_default();
    run.presence.is_pausing.then_some("pause").into_iter().chain(requests.iter().map(|(_, it)| command(it))).collect()
}

fn command(request: &Request) -> &'static str {
    match request {
        Request::Cancel | Request::CancelNow => "cancel",
        Request::Pause => "pause",
        Request::Resume(_) => "resume",
        Request::Add { .. } | Request::AddFirst { .. } => "add",
        Request::Skip { .. } => "skip",
        Request::Answer { .. } => "answer",
        Request::Move { .. } => "move",
        _ => "retry",
    }
}

fn describe(checkout: &Checkout, run: &Run, armed: Option<&DriverJob>) -> Result<Vec<String>> {
    let (state, files, fates) = (&checkout.state_now(run)?, checkout.files(&run.state.branch), checkout.fates(run)?);
    let mut lines = vec![format!("{}: {}", state.branch, phase(run, armed))];
    lines.push(report::headline(state, Some(run.presence.phase)));
    let has_figures = state.spend().usd > 0.0 || state.spend().tokens.total() > 0;
    lines.extend(has_figures.then(|| format!("Spent: {}", state.spend())));
    if state.ending().is_none() {
        let left = state.stop_at.map(|stop| time::rough(stop.timestamp().duration_since(jiff::Timestamp::now())));
        lines.push(format!(
            "Stops {}{}",
            state.stop_conditions(),
            left.map(|left| format!(" ({left} left)")).unwrap_or_default()
        ));
    }
    lines.extend(lanes(run, &files));
    lines.extend(owed_labels(run));
    lines.extend(armed.map(|armed| format!("Driver: {}, which logs to {}", armed.driver, armed.log())));
    lines.extend(run.presence.push_failure.iter().map(|why| format!("Not pushed: {why}")));
    lines.extend(
        state
            .open_decisions()
            .take(ITEMS_SHOWN)
            .map(|(number, decision)| format!("Decision {number}: {}", one_line(decision.question(), 200))),
    );
    let waiting = pending(run, &files);
    lines.extend(
        (!waiting.is_empty()).then(|| format!("Pending, after this iteration: {}", text::some_of(&waiting, 10))),
    );
    let failures = std::fs::read_to_string(files.transcripts().join("notifications.log")).unwrap_or_default();
    lines.extend(failures.lines().next_back().map(|failure| format!("Not notified: {failure}")));
    let first_left = state.queue.iter().position(|item| item.status != Status::Done).unwrap_or(usize::MAX);
    let skipped = first_left.saturating_sub(3).min(state.queue.len().saturating_sub(ITEMS_SHOWN));
    let row = |item: &Item| {
        terminal::item_row(item) + &fates.get(&item.id).map(|fate| format!(" [{fate}]")).unwrap_or_default()
    };
    lines.push(String::new());
    lines.extend(state.queue.iter().skip(skipped).take(ITEMS_SHOWN).map(row));
    lines.extend((state.queue.len() > ITEMS_SHOWN).then(|| format!("  and {} more", state.queue.len() - ITEMS_SHOWN)));
    Ok(lines)
}

fn others(checkout: &Checkout, shown: &Run) -> Result<Vec<String>> {
    let mut branches = checkout.run_branches()?;
    branches.retain(|branch| *branch != shown.state.branch);
    let row = |branch: &String| match checkout.run(branch) {
        Ok(Some(run)) => {
            let open = run.state.open_decisions().count();
            let asks =
                if open > 0 { format!(", with {} for you", text::count(open, "decision")) } else { String::new() };
            format!("  {branch}: {}{asks}", phase(&run, DriverJob::read(checkout.files(branch).directory()).as_ref()))
        }
        _ => format!("  {branch}: unreadable"),
    };
    let heading = (!branches.is_empty()).then(|| "\nOther runs (pick one with --run):".to_owned());
    Ok(heading.into_iter().chain(branches.iter().map(row)).collect())
}
