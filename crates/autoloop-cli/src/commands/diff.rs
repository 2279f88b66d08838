//! `diff`: what a run or an item changed.

use clap::Args;

use crate::error::{Exit, Result};
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct DiffArgs {
    /// The items [default: the whole run]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// List only the files, with their counts of lines
    #[arg(long)]
    stat: bool,
}

pub(crate) fn diff(branch: Option<&str>, args: DiffArgs) -> Result {
    let checkout = select::checkout()?;
    let (run, items) = (select::to_read(&checkout, branch)?, Vec::from_iter(args.ids.into_iter().map(Into::into)));
    match checkout.diff(&run, &items, args.stat)? {
        nothing if nothing.is_empty() => {
            terminal::say("No change has landed.");
            let kept = checkout.report(&run)?.open.into_iter().filter(|open| items.contains(&open.id));
            kept.filter_map(|open| open.kept)
                .for_each(|kept| terminal::say(&format!("`git show {kept}` shows the edits that did not.")));
        }
        diff => terminal::print_diff(&diff),
    }
    Ok(Exit::Done)
}
