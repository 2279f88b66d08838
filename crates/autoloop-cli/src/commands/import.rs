//! `import`: a list of tasks becomes a queue.

use autoloop_core::state::Status;
use autoloop_core::text;
use camino::Utf8PathBuf;
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::local::prepared;
use crate::select;
use crate::terminal::{self, input};

#[derive(Args)]
pub(crate) struct ImportArgs {
    /// A Markdown list or plan, a CSV export, a YAML list, a JSON list such as prd.json or the issues that `gh` prints, a Task Master or beads
    /// file, a Backlog.md folder, or a STATE.json; `-` reads standard input
    file: Utf8PathBuf,
    /// Print the result as a STATE.json
    #[arg(long)]
    json: bool,
    /// Write it to .claude/autonomous/STATE.json, for `run` or `start`
    #[arg(long)]
    write: bool,
}

pub(crate) fn import(args: &ImportArgs) -> Result {
    let imported = input::tasks(&args.file)?;
    imported.notes.iter().for_each(|note| terminal::warn(note));
    let mut state = imported.state.afresh();
    state.check().map_err(|error| Error::file(&args.file, format!("{error}; correct it and import again")))?;
    if let Some(stop) = state.stop_at.take_if(|stop| stop.timestamp() <= jiff::Timestamp::now()) {
        terminal::warn(&format!(
            "{}: its stop_at, {stop}, is in the past and was left out; give --until when you start",
            args.file
        ));
    }
    if args.json {
        terminal::print(&state.to_json());
    } else {
        let done = state.queue.iter().filter(|item| item.status == Status::Done).count();
        let rows: String = state.queue.iter().map(|item| terminal::item_row(item) + "\n").collect();
        terminal::print(&format!("{rows}{}, {done} done.", text::count(state.queue.len(), "item")));
    }
    if args.write {
        let topic = state.goal.clone().unwrap_or_else(|| args.file.file_stem().unwrap_or_default().to_owned());
        let checkout = select::checkout()?;
        prepared::write(&checkout, &select::all(&checkout)?, state, &topic)?;
    }
    Ok(Exit::Done)
}
