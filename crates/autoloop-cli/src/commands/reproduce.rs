//! `reproduce`: the reviewer's command for a bug that was not mended.

use autoloop_core::text::one_line;
use autoloop_git::Gates;
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::handover::until_settled;
use crate::{launch, select, terminal};

#[derive(Args)]
pub(crate) struct ReproduceArgs {
    /// The item
    #[arg(value_name = "ID")]
    id: String,
}

pub(crate) fn reproduce(branch: Option<&str>, args: &ReproduceArgs) -> Result {
    let checkout = select::checkout()?;
    let run = select::to_read(&checkout, branch)?;
    let id = one_line(&args.id, 200);
    let Some(item) = run.state.item(&args.id.as_str().into()) else {
        return Err(Error::Refused(format!("the run has no item {id}; `autoloop status` lists its items")));
    };
    if !item.has_standing_finding() {
        terminal::print(&format!("Item {id} has no bug that was not mended, so there is nothing to run."));
        return Ok(Exit::Done);
    }
    let mut gates = Gates::default();
    if checkout.needs_consent(&run) {
        launch::agree_to_commands(&run.state, "pass --yes to run its commands here")?;
        gates.has_consent = true;
    }
    let results = until_settled(&checkout, || checkout.reproduce(&run, item, &gates, autoloop_runner::engine))?;
    for (claim, run) in &results {
        let (command, output) = (one_line(&run.command, 1000), run.output.trim_end());
        terminal::print(&format!("The reviewer says: {claim}\n$ {command}\n{output}\nThe command {}.\n", run.result()));
    }
    Ok(if results.iter().all(|(_, run)| run.passed()) { Exit::Done } else { Exit::WorkLeft })
}
