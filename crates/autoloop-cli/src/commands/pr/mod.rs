//! `pr`: a run's work as a draft pull request. Only a person runs it.

mod rework;
mod sending;

use autoloop_core::morning::Way;
use autoloop_core::ports::RUN_MARKER;
use autoloop_core::state::FollowUp;
use autoloop_git::{Checkout, Outgoing, Requests};
use clap::Args;
use sending::Sending;

use crate::error::{Error, Exit, Result};
use crate::handover::{self, ChoiceArgs, GateArgs, Gates};
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct PrArgs {
    /// The items [default: all that are done and not rejected]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// The same as naming none
    #[arg(long, conflicts_with = "ids", hide = true)]
    all: bool,
    /// Open one for each item, stacked where they depend on each other
    #[arg(long, conflicts_with = "redo_conflicts")]
    each: bool,
    /// The branch to push [default: the same as last time, or autoloop/ and the run's name]
    #[arg(long, value_name = "BRANCH")]
    onto: Option<String>,
    /// The branch that it would change [default: the one that the run started from]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    #[command(flatten)]
    choice: ChoiceArgs,
    #[command(flatten)]
    gate: GateArgs,
    /// Prepare a run for this pull request's unresolved comments and failed checks
    #[arg(long, value_name = "NUMBER", value_parser = number, conflicts_with_all = ["ids", "each", "onto", "base", "squash", "redo_conflicts", "verify", "final_verify"])]
    rework: Option<u64>,
    /// With --rework, take this person's comments although they may not write to the repository
    #[arg(long, value_name = "NAME", requires = "rework")]
    trust: Vec<String>,
    /// Only print what would be sent or prepared
    #[arg(long)]
    dry_run: bool,
    /// Send without asking, and run the gate of a run from another machine
    #[arg(long, short)]
    yes: bool,
}

pub(crate) fn pr(branch: Option<&str>, args: PrArgs) -> Result {
    if std::env::var_os(RUN_MARKER).is_some() {
        return Err(Error::Refused("only a person opens a pull request, and this is one of a run's processes".into()));
    }
    let checkout = select::checkout()?;
    match args.rework {
        Some(number) => rework::rework(&checkout, number, args.trust, args.dry_run, args.yes).map_err(with_retry),
        None => propose(&checkout, branch, &args).map_err(with_retry),
    }
}

/// Takes `12`, `#12` and the pull request's address.
fn number(text: &str) -> std::result::Result<u64, &'static str> {
    let last = text.trim_end_matches('/').rsplit(['/', '#', '!']).next().unwrap_or_default();
    last.parse().map_err(|_| "give the pull request's number")
}

fn propose(checkout: &Checkout, branch: Option<&str>, args: &PrArgs) -> Result {
    let run = select::to_read(checkout, branch)?;
    select::reminder(checkout).iter().for_each(|reminder| terminal::say(reminder));
    let Some(mut selection) = args.choice.selection(checkout, &run, args.ids.iter().map(Into::into).collect())? else {
        terminal::print("Nothing to send: no item is done with a change that you have not rejected.");
        return Ok(Exit::Done);
    };
    let given = Way { onto: args.onto.clone(), base: args.base.clone(), each: args.each, squash: selection.squash };
    let way = checkout.way_to_send(&run, given)?;
    (selection.onto, selection.base, selection.squash) = (way.onto.clone(), way.base.clone(), way.squash);
    let requests = if way.each { Requests::Each } else { Requests::One };
    let all = checkout.outgoing(&run, &selection, requests).map_err(handover::with_way_out)?;
    let mut gates = Gates::new(checkout, &run, &args.gate);
    let commands = gates.commands();
    let sending = Sending::new(checkout, &run, all.iter().filter(|it| !it.items.is_empty()), &commands, args.dry_run)?;
    sending.show();
    let conflicts = Vec::from_iter(all.iter().flat_map(|it| &it.acceptance.conflicts).map(|it| it.item.clone()));
    if !conflicts.is_empty() {
        terminal::say(&format!("Left out for a conflict: {}.", handover::listed(&conflicts)));
    }
    if args.dry_run {
        return Ok(Exit::Done);
    }
    if sending.has_news() && !args.yes {
        match terminal::confirm(&sending.question(), None) {
            Some(true) => {}
            Some(false) => return Err(Error::Refused("nothing was sent".into())),
            None => {
                return Err(Error::Refused(
                    "nothing was sent, since there is no terminal to ask on; pass --yes to send this".into(),
                ));
            }
        }
    }
    for outgoing in all.iter().filter(|it| !it.items.is_empty() && !it.has_passed(&commands)) {
        let what = format!("item {} on {}", handover::listed(&outgoing.items), outgoing.base);
        gates.pass(&outgoing.acceptance.tip, &what, args.yes)?;
    }
    gates.finish()?;
    sending.send(&way, &commands)?;
    all.iter().try_for_each(|outgoing| handover::hand_back(checkout, &outgoing.acceptance, follow_up(outgoing)))?;
    Ok(Exit::Done)
}

/// The work that is made again joins the pull request, if there is one.
fn follow_up(outgoing: &Outgoing) -> FollowUp {
    if outgoing.items.is_empty() && !outgoing.is_pushed() {
        return FollowUp { from: format!("{}/{}", outgoing.base_remote, outgoing.base), pull_request_into: None };
    }
    FollowUp {
        from: format!("{}/{}", outgoing.remote, outgoing.branch()),
        pull_request_into: Some(outgoing.base.clone()),
    }
}

/// Every step can be repeated, so a remote or a forge that fails only calls for the same command.
fn with_retry(error: Error) -> Error {
    match error {
        Error::Forge(_) | Error::Git(autoloop_git::GitError::Failed { .. }) => {
            let args = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
            Error::Refused(format!(
                "{error}\nNothing is lost. Once that is mended, run this again: autoloop {}",
                shell_words::join(args)
            ))
        }
        error => error,
    }
}
