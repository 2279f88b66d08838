//! The reviewer's prompt.

use super::parts::{assemble, channel, describe};
use crate::data::agent_report::Outcome;
use crate::data::state::{Item, State};
use crate::policy::judge::attempt::{Assignment, Proposal};
use crate::policy::judge::trial::Trial;
use crate::prose::evidence;
use crate::prose::markdown::block;

pub(crate) fn review(
    state: &State,
    item: &Item,
    assignment: &Assignment,
    proposal: &Proposal,
    trial: &Trial,
    diff: &str,
) -> String {
    let claim = if proposal.outcome() == Some(Outcome::Done) {
        "that the item is done"
    } else {
        "that this is one sound step, and that the item needs more"
    };
    let words = proposal.summary().map(|summary| format!(" In its words: {summary}")).unwrap_or_default();
    let gate = trial.facts.gate.iter().map(|gate| format!("The gate `{}` {}.", gate.command, gate.summary()));
    let doubts = trial.doubts.iter().map(|doubt| doubt.text.clone());
    let measured: Vec<_> =
        gate.chain(evidence::sentences(&trial.facts)).chain(doubts).chain(trial.inspection.doubts.clone()).collect();
    assemble(vec![
        ("How to review", include_str!("review.md").to_owned()),
        ("Goal", state.goal.clone().unwrap_or_default()),
        ("The list", super::context::of_list(state)),
        ("Item", describe(item)),
        ("The claim", format!("The other session says {claim}.{words}")),
        ("What the engine measured", measured.join("\n")),
        ("The change", if diff.is_empty() { "It changed nothing.".to_owned() } else { block(diff, "") }),
        (
            "How to report",
            format!(
                "{} Its `outcome` is `blocked` to refute the claim or `done` to let it through, and its `summary` gives your reasons.",
                channel(assignment.runner)
            ),
        ),
    ])
}
