//! `log`: a session, as a person would tell it.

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
    /// Show every session on this item [default: only the latest session]
    id: Option<String>,
    /// Keep printing until the run stops, or the item is finished
    #[arg(long, short)]
    follow: bool,
}

pub(crate) fn log(branch: Option<&str>, args: LogArgs) -> Result {
    let checkout = select::checkout()?;
    let (mut run, item) = (select::to_read(&checkout, branch)?, args.id.map(ItemId::from));
    let (branch, files) = (run.state.branch.clone(), checkout.files(&run.state.branch));
    let latest = checkout.iterations(&run, item.as_ref())?.pop().map(|entry| entry.iteration);
    let (mut next, mut told) = (latest.filter(|_| item.is_none()).unwrap_or(0), None::<(LogEntry, Narration)>);
    loop {
        let is_open =
            |id| run.state.item(id).is_some_and(|item| matches!(item.status, Status::Open | Status::InProgress));
        let goes_on =
            args.follow && files.is_locked() && run.state.ending().is_none() && item.as_ref().is_none_or(is_open);
        for entry in checkout
            .iterations(&run, item.as_ref())?
            .into_iter()
            .filter(|entry| entry.iteration >= next)
            .collect::<Vec<_>>()
        {
            let is_over = !entry.outcome.is_empty();
            let (_, narration) = match &mut told {
                Some(same) if same.0.iteration == entry.iteration => same,
                other => {
                    terminal::print(&format!("{}{}", if other.is_some() { "\n" } else { "" }, heading(&run, &entry)));
                    other.insert((entry.clone(), Narration::new(files.transcripts(), entry.iteration)))
                }
            };
            narration.more(is_over || !goes_on).iter().for_each(|line| terminal::print(line));
            if is_over {
                terminal::print(&outcome(&checkout, &run, &entry)?);
                next = entry.iteration + 1;
            }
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
    format!("Iteration {}, {work}", entry.iteration)
}

fn outcome(checkout: &Checkout, run: &Run, entry: &LogEntry) -> Result<String> {
    let files = checkout.landed_in(run, entry)?.into_iter();
    let files = files.map(|file| format!("Changed {} (+{} -{}).", one_line(&file.path, 200), file.added, file.removed));
    let lines: String = entry.outcome.iter().cloned().chain(files).map(|line| format!("\n  {line}")).collect();
    Ok(text::plain(&format!("The outcome:{lines}")))
}
