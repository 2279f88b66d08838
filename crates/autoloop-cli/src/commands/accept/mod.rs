//! `accept`: a run's work, onto the current branch or a new one.

mod review;

use autoloop_core::state::{FollowUp, Status};
use autoloop_core::text;
use autoloop_git::{Acceptance, Checkout, Run};
use clap::Args;

use crate::error::{Exit, Result};
use crate::handover::{self, ChoiceArgs, GateArgs};
use crate::{launch, select, terminal};

#[derive(Args)]
pub(crate) struct AcceptArgs {
    /// The items [default: review them one by one]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Take every item that is done and not rejected
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// Make this new branch of them, and leave the checkout alone
    #[arg(long, value_name = "BRANCH")]
    onto: Option<String>,
    /// What that branch starts from [default: the branch that the run started from, as it is now]
    #[arg(long, value_name = "COMMIT", requires = "onto")]
    base: Option<String>,
    /// Take only the commits up to this iteration
    #[arg(long, value_name = "ITERATION")]
    through: Option<u32>,
    #[command(flatten)]
    choice: ChoiceArgs,
    #[command(flatten)]
    gate: GateArgs,
    /// Ask nothing: as --all if no item is named, and run the gate of a run from another machine
    #[arg(long, short)]
    yes: bool,
}

pub(crate) fn accept(branch: Option<&str>, args: AcceptArgs) -> Result {
    let checkout = select::checkout()?;
    let run = select::to_read(&checkout, branch)?;
    let selection = match Vec::from_iter(args.ids.iter().map(Into::into)) {
        ids if !ids.is_empty() || args.all => args.choice.selection(&checkout, &run, ids)?,
        _ if args.through.is_some() => Some(args.choice.of_any_item(&checkout, &run)?),
        ids if args.yes => args.choice.selection(&checkout, &run, ids)?,
        _ => match review::walk(&checkout, &run)? {
            none if none.is_empty() => None,
            ids => args.choice.selection(&checkout, &run, ids)?,
        },
    };
    let Some(mut selection) = selection else {
        terminal::print("Nothing to accept.");
        return Ok(Exit::Done);
    };
    (selection.through, selection.onto, selection.base) = (args.through, args.onto.clone(), args.base.clone());
    let acceptance = checkout.pick(&run, &selection)?;
    acceptance.warnings.iter().for_each(|warning| terminal::warn(warning));
    let mut from = acceptance.onto.branch.clone();
    if !acceptance.items.is_empty() {
        land(&checkout, &run, &acceptance, &args)?;
    } else if acceptance.conflicts.is_empty() {
        terminal::print(&format!("Nothing to accept: {from} would gain no commit."));
    } else if args.onto.is_some() && !checkout.is_name_taken(&from) {
        from = args.base.or(run.state.parent_branch).unwrap_or(from);
    }
    handover::hand_back(&checkout, &acceptance, FollowUp { from, pull_request_into: None })?;
    Ok(Exit::Done)
}

fn land(checkout: &Checkout, run: &Run, acceptance: &Acceptance, args: &AcceptArgs) -> Result<()> {
    let taken = || run.state.queue.iter().filter(|item| acceptance.items.contains(&item.id));
    for item in taken().filter(|item| item.is_in_doubt()) {
        terminal::warn(&format!("item {} is in doubt; `autoloop report` says why", item.id));
    }
    for item in taken().filter(|item| item.is_unlabelled()) {
        terminal::warn(&format!(
            "the evidence of item {} has yet to be measured, and may show a doubt; carrying the run on measures it",
            item.id
        ));
    }
    let ids =
        taken().map(|item| format!("{}{}", item.id, if item.status == Status::Done { "" } else { " (unfinished)" }));
    let (ids, onto) = (text::some_of(&Vec::from_iter(ids), 20), &acceptance.onto.branch);
    if !args.yes {
        args.gate.ask_for_consent(checkout, run)?;
    }
    let gates = args.gate.gates();
    checkout.accept(&handover::until_settled(checkout, || checkout.gate(acceptance, &gates, launch::attended))?)?;
    let gate = ["No gate was run", "The gate passed on the result", "The gate and the final gate passed on the result"];
    let (commits, gate) = (text::count(acceptance.items.len(), "commit"), gate[gates.commands(run).len().min(2)]);
    terminal::print(&format!("Accepted {ids}: {commits} on {onto}, now at {}. {gate}.", acceptance.tip));
    Ok(())
}
