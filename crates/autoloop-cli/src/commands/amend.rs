//! `add`, `answer` and `retry`: changes to the queue of a run that has begun.

use std::time::Duration;

use autoloop_core::ports::Request;
use autoloop_core::state::{Item, State};
use clap::Args;

use crate::error::{Exit, Result};
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct AddArgs {
    /// What to do
    #[arg(required = true)]
    title: Vec<String>,
    /// What a stranger needs to know to do it
    #[arg(long, value_name = "TEXT")]
    details: Option<String>,
    /// A command that succeeds once it is done
    #[arg(long, value_name = "SHELL")]
    check: Option<String>,
    /// Its id [default: added-N]
    #[arg(long)]
    id: Option<String>,
    /// An item that has to be done first
    #[arg(long, value_name = "ID")]
    after: Vec<String>,
}

#[derive(Args)]
pub(crate) struct AnswerArgs {
    /// An item's id or a decision's number; d2 is always decision 2
    id: String,
    /// The answer; for a proposal, begin it with yes or no
    #[arg(required = true)]
    text: Vec<String>,
}

#[derive(Args)]
pub(crate) struct RetryArgs {
    /// A blocked or skipped item
    id: String,
}

pub(crate) fn add(branch: Option<&str>, args: AddArgs) -> Result {
    let mut item = Box::new(Item::new(args.id.unwrap_or_default(), args.title.join(" ")));
    (item.details, item.check, item.depends_on) =
        (args.details, args.check, args.after.into_iter().map(Into::into).collect());
    send(branch, |_| Ok(Request::Add { item }))
}

pub(crate) fn answer(branch: Option<&str>, args: &AnswerArgs) -> Result {
    send(branch, |state| Ok(Request::Answer { to: state.addressee(&args.id)?, text: args.text.join(" ") }))
}

pub(crate) fn retry(branch: Option<&str>, args: RetryArgs) -> Result {
    send(branch, |_| Ok(Request::Retry { item: args.id.into() }))
}

fn send(branch: Option<&str>, request: impl FnOnce(&State) -> Result<Request>) -> Result {
    let checkout = select::checkout()?;
    let state = select::to_steer(&checkout, branch)?.state;
    let (branch, files) = (state.branch.clone(), checkout.files(&state.branch));
    // Tried on a copy first, behind the commands that still wait, so that a mistake is refused here.
    let mut state = state.with_requests(files.requests()?);
    let request = request(&state)?;
    let did = state.steer(&request)?;
    let is_applied = checkout.deliver(&branch, &request, Duration::from_millis(600), autoloop_runner::engine)?;
    terminal::print(&did);
    let phase = checkout.find_run(&branch)?.presence.phase;
    terminal::say(&match phase {
        _ if !is_applied && files.is_locked() => format!("{branch} takes this up after the iteration in flight."),
        autoloop_core::Phase::Paused => format!("{branch} is paused; `autoloop resume` carries it on."),
        _ if files.is_locked() => format!("{branch} is going on."),
        _ => format!("{branch} is not running; `autoloop run` or `start` carries it on."),
    });
    Ok(Exit::Done)
}
