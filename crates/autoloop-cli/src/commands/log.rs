//! `log`: a session, as a person would tell it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use autoloop_core::morning::LogEntry;
use autoloop_core::state::{ItemId, Status};
use autoloop_core::text::{self, one_line};
use autoloop_git::{Checkout, Run};
use autoloop_runner::Narration;
use clap::Args;

use crate::error::{Exit, Result};
use crate::{select, terminal};

const REFRESH: Duration = Duration::from_millis(300);

#[derive(Args)]
pub(crate) struct LogArgs {
    /// Show every session on this item [default: the sessions in flight, or the latest]
    id: Option<String>,
    /// Keep printing until the run stops, or the item is finished
    #[arg(long, short)]
    follow: bool,
}

pub(crate) fn log(branch: Option<&str>, args: LogArgs) -> Result {
    let checkout = select::checkout()?;
    let (mut run, item) = (select::to_read(&checkout, branch)?, args.id.map(ItemId::from));
    let (branch, files) = (run.state.branch.clone(), checkout.files(&run.state.branch));
    let all = checkout.iterations(&run, item.as_ref())?;
    let in_flight = all.iter().filter(|entry| entry.outcome.is_empty()).count();
    let earlier = if item.is_some() { &[] } else { &all[..all.len().saturating_sub(in_flight.max(1))] };
    let mut over: BTreeSet<_> = earlier.iter().map(|entry| entry.iteration).collect();
    let (mut narrations, mut told) = (BTreeMap::new(), None);
    loop {
        let is_open =
            |id| run.state.item(id).is_some_and(|item| matches!(item.status, Status::Open | Status::InProgress));
        let goes_on =
            args.follow && files.is_locked() && run.state.ending().is_none() && item.as_ref().is_none_or(is_open);
        for entry in checkout.iterations(&run, item.as_ref())? {
            if over.contains(&entry.iteration) {
                continue;
            }
            let (is_over, is_new) = (!entry.outcome.is_empty(), !narrations.contains_key(&entry.iteration));
            let narration = narrations
                .entry(entry.iteration)
                .or_insert_with(|| Narration::new(files.transcripts(), entry.iteration));
            let mut lines = narration.more(is_over || !goes_on);
            if is_over {
                lines.push(outcome(&checkout, &run, &entry)?);
                over.insert(entry.iteration);
            }
            // Lanes take turns, so the heading comes again whenever another has spoken.
            if (is_new || !lines.is_empty()) && told != Some(entry.iteration) {
                let gap = if told.replace(entry.iteration).is_some() { "\n" } else { "" };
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

fn heading(run: &Run, entry: &LogEntry) -> String {
    let item = entry.item.as_ref().and_then(|id| run.state.item(id));
    let work =
        item.map_or("looking for work".to_owned(), |item| format!("item {}: {}", item.id, one_line(&item.title, 200)));
    let lane = run.presence.lanes.iter().find(|it| it.iteration == entry.iteration).and_then(|it| it.lane);
    format!("Iteration {}{}, {work}", entry.iteration, lane.map(|lane| format!(" in lane {lane}")).unwrap_or_default())
}

fn outcome(checkout: &Checkout, run: &Run, entry: &LogEntry) -> Result<String> {
    let files = checkout.landed_in(run, entry)?.into_iter();
    let files = files.map(|file| format!("Changed {} (+{} -{}).", one_line(&file.path, 200), file.added, file.removed));
    let lines: String = entry.outcome.iter().cloned().chain(files).map(|line| format!("\n  {line}")).collect();
    Ok(text::plain(&format!("The outcome:{lines}")))
}
