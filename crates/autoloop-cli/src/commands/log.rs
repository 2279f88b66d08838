//! `log`: a session as a person would tell it, or the run's events.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use autoloop_core::Phase;
use autoloop_core::state::{Item, ItemId, Status};
use autoloop_core::text::{self, one_line};
use autoloop_git::{Bookmark, Checkout, Iteration, Run};
use autoloop_runner::Narration;
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::local::job::DriverJob;
use crate::{select, terminal};

const REFRESH: Duration = Duration::from_millis(300);

#[derive(Args)]
pub(crate) struct LogArgs {
    /// Show every session on this item [default: the sessions in flight, or the latest]
    id: Option<String>,
    /// Keep printing until the run stops, or the item is finished
    #[arg(long, short)]
    follow: bool,
    /// Print the stored events of the run or the item, one JSON object a line
    #[arg(long)]
    json: bool,
}

pub(crate) fn log(branch: Option<&str>, args: LogArgs) -> Result {
    let checkout = select::checkout()?;
    let (mut run, item) = (select::to_read(&checkout, branch)?, args.id.map(ItemId::from));
    if args.json {
        return events(&checkout, run, item.as_ref(), args.follow);
    }
    let (branch, files) = (run.state.branch.clone(), checkout.files(&run.state.branch));
    let all = checkout.iterations(&run, item.as_ref())?;
    let in_flight = all.iter().filter(|entry| entry.outcome.is_none()).count();
    let earlier = if item.is_some() { &[] } else { &all[..all.len().saturating_sub(in_flight.max(1))] };
    let mut over: BTreeSet<_> = earlier.iter().map(|entry| entry.number).collect();
    let (mut narrations, mut told) = (BTreeMap::new(), None);
    loop {
        let goes_on = args.follow && is_at_work(&checkout, &run, item.as_ref());
        for entry in checkout.iterations(&run, item.as_ref())? {
            if over.contains(&entry.number) {
                continue;
            }
            // The label of a change that has landed is a part of its outcome.
            let is_unlabelled = entry.item.as_ref().and_then(|id| run.state.item(id)).is_some_and(Item::is_unlabelled);
            let is_over = entry.outcome.is_some() && !(is_unlabelled && goes_on);
            let is_new = !narrations.contains_key(&entry.number);
            let narration =
                narrations.entry(entry.number).or_insert_with(|| Narration::new(files.transcripts(), entry.number));
            let mut lines = narration.more(is_over || !goes_on);
            if is_over {
                lines.push(outcome(&checkout, &entry)?);
                over.insert(entry.number);
            }
            // Lanes take turns, so the heading comes again whenever another has spoken.
            if (is_new || !lines.is_empty()) && told != Some(entry.number) {
                let gap = if told.replace(entry.number).is_some() { "\n" } else { "" };
                terminal::print(&format!("{gap}{}", heading(&run, &entry)));
            }
            lines.iter().for_each(|line| terminal::print(line));
        }
        if !goes_on || terminal::has_no_reader() {
            break;
        }
        std::thread::sleep(REFRESH);
        run = checkout.find_run(&branch)?;
    }
    match told {
        None => terminal::say("No agent has worked on that yet."),
        Some(_) if !files.transcripts().exists() => terminal::say("This machine has no transcripts of these sessions."),
        Some(_) => {}
    }
    Ok(Exit::Done)
}

fn events(checkout: &Checkout, mut run: Run, item: Option<&ItemId>, follows: bool) -> Result {
    let mut bookmark = Bookmark::default();
    loop {
        let goes_on = follows && is_at_work(checkout, &run, item);
        let wanted = item.map(|id| run.with_steps(std::slice::from_ref(id))).transpose()?;
        for stored in checkout.events_since(&run, &mut bookmark)? {
            if wanted.as_ref().is_none_or(|wanted| stored.event.about().is_some_and(|(_, id)| wanted.contains(id))) {
                terminal::print(&serde_json::json!(stored).to_string());
            }
        }
        if !goes_on || terminal::has_no_reader() {
            break;
        }
        std::thread::sleep(REFRESH);
        run = checkout.find_run(&run.state.branch)?;
    }
    if follows && checkout.find_run(&run.state.branch)?.presence.phase == Phase::Interrupted {
        return Err(Error::Refused(
            "the run has not ended, but its engine is dead; `autoloop run` carries it on".into(),
        ));
    }
    Ok(Exit::Done)
}

fn is_at_work(checkout: &Checkout, run: &Run, item: Option<&ItemId>) -> bool {
    let is_open = |item: &Item| matches!(item.status, Status::Open | Status::InProgress) || item.is_unlabelled();
    let files = checkout.files(&run.state.branch);
    // A watchdog starts another engine in the place of one that has died.
    let is_driven = files.is_locked() || DriverJob::read(files.directory()).is_some_and(|job| job.is_watched());
    let is_running = is_driven && run.state.ending().is_none();
    is_running && item.is_none_or(|id| run.state.item(id).is_some_and(is_open))
}

fn heading(run: &Run, entry: &Iteration) -> String {
    let item = entry.item.as_ref().and_then(|id| run.state.item(id));
    let work =
        item.map_or("looking for work".to_owned(), |item| format!("item {}: {}", item.id, one_line(&item.title, 200)));
    let lane = run.presence.lanes.iter().find(|it| it.iteration == entry.number).and_then(|it| it.lane);
    format!("Iteration {}{}, {work}", entry.number, lane.map(|lane| format!(" in lane {lane}")).unwrap_or_default())
}

fn outcome(checkout: &Checkout, entry: &Iteration) -> Result<String> {
    let files = entry.commit.as_ref().map(|commit| checkout.changes_of(commit)).transpose()?.into_iter().flatten();
    let files = files.map(|file| format!("Changed {} (+{} -{}).", one_line(&file.path, 200), file.added, file.removed));
    let lines: String =
        entry.outcome.iter().flatten().cloned().chain(files).map(|line| format!("\n  {line}")).collect();
    Ok(text::plain(&format!("The outcome:{lines}")))
}
