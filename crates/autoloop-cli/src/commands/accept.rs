//! `accept`: a run's work, onto the current branch.

use autoloop_core::state::{GateHealth, Item, Posture, Status};
use autoloop_core::text;
use autoloop_git::Selection;
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::{launch, select, terminal};

#[derive(Args)]
pub(crate) struct AcceptArgs {
    /// The items [default: pick them from a list]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Take every item's work
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// Take only the commits up to this iteration
    #[arg(long, value_name = "ITERATION")]
    through: Option<u32>,
    /// The gate for the result; "" for none [default: the run's]
    #[arg(long, value_name = "SHELL")]
    verify: Option<String>,
    /// The slow gate that follows it; "" for none [default: the run's, unless --verify is ""]
    #[arg(long, value_name = "SHELL")]
    final_verify: Option<String>,
    /// Ask nothing: take every item if none is named, and run the gate of a run from another machine
    #[arg(long, short)]
    yes: bool,
}

pub(crate) fn accept(branch: Option<&str>, args: AcceptArgs) -> Result {
    let checkout = select::checkout()?;
    let run = select::to_read(&checkout, branch)?;
    let mut selection = Selection::default();
    (selection.items, selection.through) = (args.ids.into_iter().map(Into::into).collect(), args.through);
    if selection.items.is_empty() && !args.all && !args.yes && args.through.is_none() {
        let offered = checkout.acceptable(&run)?;
        selection.items = pick(&offered)?.into_iter().map(|at| offered[at].id.clone()).collect();
        if selection.items.is_empty() {
            terminal::print("Nothing to accept.");
            return Ok(Exit::Done);
        }
    }
    let adopted: Vec<_> = checkout.adopted_commits(&run)?.iter().map(ToString::to_string).collect();
    if !adopted.is_empty() {
        terminal::warn(&format!(
            "commits that a person made on the run's branch are not accepted; `git cherry-pick` takes them: {}",
            text::some_of(&adopted, 20)
        ));
    }
    let acceptance = checkout.pick(&run, &selection)?;
    let onto = &acceptance.onto.branch;
    if acceptance.items.is_empty() {
        terminal::print(&format!("Nothing to accept: {onto} lacks none of that work."));
        return Ok(Exit::Done);
    }
    for item in run.state.queue.iter().filter(|item| item.is_in_doubt() && acceptance.items.contains(&item.id)) {
        terminal::warn(&format!("item {} is in doubt; `autoloop report` says why", item.id));
    }
    let taken = run.state.queue.iter().filter(|item| acceptance.items.contains(&item.id));
    let ids: Vec<_> = taken
        .map(|item| format!("{}{}", item.id, if item.status == Status::Done { "" } else { " (unfinished)" }))
        .collect();
    let (ids, mut state) = (text::some_of(&ids, 20), checkout.runnable_state(&run)?);
    let mut shown = run.state.clone();
    for state in [&mut state, &mut shown] {
        state.settings.verify = args.verify.clone().or(state.settings.verify.take());
        let none = args.verify.clone().filter(|gate| gate.trim().is_empty());
        state.settings.final_verify = args.final_verify.clone().or(none).or(state.settings.final_verify.take());
    }
    // No agent runs here, so a credential that only the agent needs may be missing.
    (state.settings.command, state.settings.agent_args) = (None, None);
    let is_gated = state.settings.gate().or(state.settings.final_gate()).is_some();
    if is_gated {
        let grants = checkout.files(&state.branch).grants();
        let is_agreed = grants
            .as_ref()
            .is_some_and(|grants| grants.full_access || state.posture() != Posture::UnattendedFullAccess);
        if !is_agreed && !args.yes {
            launch::agree_to_commands(&shown, "pass --yes to run its gate here")?;
        }
        let mut engine = launch::scratch_engine(&checkout, &grants.unwrap_or_default())?;
        let baseline = engine.baseline(&state, &acceptance.tip)?;
        let failed = match baseline.gate.filter(|_| baseline.health != GateHealth::Green) {
            Some(gate) => Some(("gate", gate, "")),
            None => {
                let other_cause = ", or fail without any; --final-verify \"\" does without it";
                engine
                    .final_gate(&state, &acceptance.tip)?
                    .filter(|run| !run.passed())
                    .map(|run| ("final gate", run, other_cause))
            }
        };
        if let Some((name, run, other_cause)) = failed {
            let why = format!(
                "with item {ids} on {onto}, the {name} {}; nothing was changed. It may need another item too{other_cause}",
                run.summary()
            );
            return Err(Error::Refused(format!("{why}. Its output ended:\n{}", run.output)));
        }
    }
    checkout.accept(&acceptance)?;
    let gate = if is_gated { "The gate passed on the result" } else { "No gate was run" };
    terminal::print(&format!(
        "Accepted {ids}: {} on {onto}, now at {}. {gate}.",
        text::count(acceptance.items.len(), "commit"),
        acceptance.tip
    ));
    Ok(Exit::Done)
}

fn pick(offered: &[&Item]) -> Result<Vec<usize>> {
    let rows: Vec<_> = offered.iter().map(|item| terminal::item_row(item)).collect();
    match () {
        () if offered.is_empty() => Ok(Vec::new()),
        () if !terminal::is_interactive() => {
            Err(Error::Usage(format!("name the items, or pass --all:\n{}", rows.join("\n"))))
        }
        () => {
            let picker = dialoguer::MultiSelect::new()
                .with_prompt("Accept which? Space toggles, Enter confirms, Esc leaves")
                .report(false);
            Ok(picker
                .items_checked(
                    rows.iter().zip(offered).map(|(row, item)| (row.trim_start(), item.status == Status::Done)),
                )
                .interact_opt()?
                .unwrap_or_default())
        }
    }
}
