//! `pr`: a run's work as a draft pull request. Only a person runs it.

mod rework;
mod showing;

use autoloop_core::morning::Hosted;
use autoloop_core::ports::{ForgeError, RUN_MARKER};
use autoloop_git::Checkout;
use autoloop_runner::forge;
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::handover::{self, ChoiceArgs, GateArgs};
use crate::{launch, select, terminal};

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
    /// The branch that it would change, or REMOTE/BRANCH for one in another repository [default: the one that the run started from]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    #[command(flatten)]
    choice: ChoiceArgs,
    #[command(flatten)]
    gate: GateArgs,
    /// Prepare a run for this pull request's unresolved comments and failed checks
    #[arg(long, value_name = "NUMBER", value_parser = number, conflicts_with_all = ["ids", "each", "onto", "base", "squash", "signoff", "redo_conflicts", "verify", "final_verify"])]
    rework: Option<(Option<Hosted>, u64)>,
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
        Some((page, number)) => {
            rework::rework(&checkout, page.as_ref(), number, args.trust, args.dry_run, args.yes).map_err(with_retry)
        }
        None => propose(&checkout, branch, &args).map_err(with_retry),
    }
}

/// Takes `12`, `#12` and the pull request's address, which also names its repository.
fn number(text: &str) -> std::result::Result<(Option<Hosted>, u64), &'static str> {
    let wrong = "give the pull request's number or address";
    if !text.contains('/') {
        return Ok((None, text.trim_start_matches(['#', '!']).parse().map_err(|_| wrong)?));
    }
    // The address may be that of one of its tabs or comments.
    let ends = text.match_indices(['/', '#', '?']).map(|(at, _)| at).chain([text.len()]);
    let mut pages = ends.filter_map(|end| Hosted::of_page(&text[..end], "pull merge_requests"));
    pages.next().map(|(repository, number)| (Some(repository), number)).ok_or(wrong)
}

fn propose(checkout: &Checkout, branch: Option<&str>, args: &PrArgs) -> Result {
    let run = select::to_read(checkout, branch)?;
    select::reminder(checkout).iter().for_each(|reminder| terminal::say(reminder));
    let Some(mut selection) = args.choice.selection(checkout, &run, args.ids.iter().map(Into::into).collect())? else {
        terminal::print("Nothing to send: no item is done with a change that you have not rejected.");
        return Ok(Exit::Done);
    };
    (selection.onto, selection.base, selection.each) = (args.onto.clone(), args.base.clone(), args.each);
    // A dry run asks no forge.
    let sending = checkout.sending(&run, &selection, &args.gate.gates(), |root, repository| {
        if args.dry_run { Err(ForgeError::UnknownHost) } else { forge::of(root, repository) }
    })?;
    showing::show(&sending);
    let conflicts =
        Vec::from_iter(sending.branches().iter().flat_map(|it| &it.acceptance.conflicts).map(|it| it.item.clone()));
    if !conflicts.is_empty() {
        terminal::say(&format!("Left out for a conflict: {}.", handover::listed(&conflicts)));
    }
    if args.dry_run {
        return Ok(Exit::Done);
    }
    if sending.drafts().iter().any(|draft| draft.is_news()) && !args.yes {
        match terminal::confirm(&showing::question(&sending), None) {
            Some(true) => {}
            Some(false) => return Err(Error::Refused("nothing was sent".into())),
            None => {
                return Err(Error::Refused(
                    "nothing was sent, since there is no terminal to ask on; pass --yes to send this".into(),
                ));
            }
        }
    }
    if sending.needs_gate() && !args.yes {
        args.gate.ask_for_consent(checkout, &run)?;
    }
    let gated = handover::until_settled(checkout, || checkout.gate_sending(&sending, launch::attended))?;
    checkout.send(&gated, showing::tell)?;
    for outgoing in sending.branches() {
        handover::hand_back(checkout, &outgoing.acceptance, outgoing.follow_up())?;
    }
    Ok(Exit::Done)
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
