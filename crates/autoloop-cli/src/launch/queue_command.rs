//! The work of `--queue-command`.

use autoloop_core::launch::{self, Ask};
use autoloop_git::{Checkout, Run};

use crate::error::{Error, Result};

/// Gives `ask` the unfinished run that took its list from `command`, or else what the command prints now.
pub(super) fn fill(checkout: &Checkout, runs: &[Run], command: &str, ask: &mut Ask) -> Result<()> {
    let is_its_run = |run: &&Run| run.state.ending().is_none() && launch::is_from_command(&run.state, command);
    if let Some(run) = runs.iter().find(is_its_run).filter(|_| ask.new_branch.is_none()) {
        ask.run = Some(run.state.branch.clone());
        return Ok(());
    }
    let list = autoloop_runner::list_from_command(command, checkout.root().as_ref())?;
    let waiting = checkout.waiting_work()?;
    ask.work = list.and_then(|list| launch::work_of_command(command, list, &waiting));
    if ask.work.is_some() || ask.flags.autopilot.is_some() { Ok(()) } else { Err(Error::EmptyQueue) }
}
