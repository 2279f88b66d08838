//! `add`, `answer`, `retry` and `skip`: changes to the queue of a run that has begun.

use std::collections::BTreeSet;
use std::time::Duration;

use autoloop_core::ports::Request;
use autoloop_core::state::{Item, ItemId, State};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use crate::error::{Error, Exit, Result};
use crate::{select, steering, terminal};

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
    /// A command whose last line is a number that it is to lower
    #[arg(long, value_name = "SHELL", conflicts_with = "maximize", value_parser = NonEmptyStringValueParser::new())]
    minimize: Option<String>,
    /// The same for a number to raise
    #[arg(long, value_name = "SHELL", value_parser = NonEmptyStringValueParser::new())]
    maximize: Option<String>,
    /// Its id [default: added-N]
    #[arg(long)]
    id: Option<String>,
    /// An item that has to be done first
    #[arg(long, value_name = "ID")]
    after: Vec<String>,
    /// Make it the next item to be worked on
    #[arg(long)]
    first: bool,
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
    /// The items; `autoloop answer` also says what to do differently
    #[arg(value_name = "ID", required_unless_present = "all")]
    ids: Vec<String>,
    /// Every blocked item that does not wait for an answer
    #[arg(long, conflicts_with = "ids")]
    all: bool,
}

#[derive(Args)]
pub(crate) struct SkipArgs {
    /// The items; `autoloop retry` brings one back
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

pub(crate) fn add(branch: Option<&str>, args: AddArgs) -> Result {
    let mut item = Box::new(Item::new(args.id.unwrap_or_default(), args.title.join(" ")));
    (item.details, item.check, item.depends_on) =
        (args.details, args.check, args.after.into_iter().map(Into::into).collect());
    (item.minimize, item.maximize) = (args.minimize, args.maximize);
    send(branch, |_| Ok(vec![if args.first { Request::AddFirst { item } } else { Request::Add { item } }]))
}

pub(crate) fn answer(branch: Option<&str>, args: &AnswerArgs) -> Result {
    send(branch, |state| Ok(vec![Request::Answer { to: state.addressee(&args.id)?, text: args.text.join(" ") }]))
}

pub(crate) fn retry(branch: Option<&str>, args: RetryArgs) -> Result {
    send(branch, |state| match if args.all { state.retriable() } else { each_once(args.ids) } {
        none if none.is_empty() => {
            let hint = if state.open_decisions().next().is_some() {
                " but for want of an answer; see `autoloop report`"
            } else {
                ""
            };
            Err(Error::NoWork(format!("no item is blocked{hint}")))
        }
        items => Ok(items.into_iter().map(|item| Request::Retry { item }).collect()),
    })
}

pub(crate) fn skip(branch: Option<&str>, args: SkipArgs) -> Result {
    send(branch, |_| Ok(each_once(args.ids).into_iter().map(|item| Request::Skip { item }).collect()))
}

fn each_once(ids: Vec<String>) -> Vec<ItemId> {
    let mut seen = BTreeSet::new();
    ids.into_iter().filter(|id| seen.insert(id.clone())).map(Into::into).collect()
}

fn send(branch: Option<&str>, requests: impl FnOnce(&State) -> Result<Vec<Request>>) -> Result {
    let checkout = select::checkout()?;
    let run = select::to_steer(&checkout, branch)?;
    terminal::print(&steering::send(&checkout, &run, Duration::from_millis(600), requests)?.join("\n"));
    terminal::say(&steering::outlook(&checkout, &run.state.branch)?);
    Ok(Exit::Done)
}
