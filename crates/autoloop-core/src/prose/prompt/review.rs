//! The reviewer's prompt. It has nothing of what the change's own agent says, so that the reviewer judges the code.

use super::parts::{assemble, channel, describe, list};
use crate::data::agent_report::Outcome;
use crate::data::state::{Item, State};
use crate::policy::judge::attempt::{Assignment, Proposal};
use crate::policy::judge::trial::Trial;
use crate::prose::markdown::block;
use crate::prose::{evidence, number};

const WITH_OLD_COPY: &str = "The environment variable AUTOLOOP_OLD names a folder with the project as it was before \
    the change, set up as this one is. It is read-only, so run your script from here with that folder as the working \
    directory, or copy the folder to $TMPDIR if you have to add a file. Make sure that it is the old code that gets loaded.";
const WITHOUT_OLD_COPY: &str =
    "HEAD is the project as it was before the change. To try that, unpack `git archive HEAD` in $TMPDIR.";
const STEP: &str = "The change is only one step of this item, so what it leaves for later is no bug.";
const WHOLE_ITEM: &str =
    "What follows is about all of the item's work, and may name earlier lines that your copy lacks.";
const OBJECTION: &str = " If the change is wrong in a way that no command can show, or does more than the item asks, \
    make the `outcome` `blocked` and give your reasons in the `summary`. That fails the attempt.";

/// `has_old_copy` says that the session gets AUTOLOOP_OLD.
pub(crate) fn review(
    state: &State,
    item: &Item,
    assignment: &Assignment,
    proposal: &Proposal,
    trial: &Trial,
    diff: &str,
    has_old_copy: bool,
) -> String {
    let step = if proposal.outcome() == Some(Outcome::Progress) { format!("\n\n{STEP}") } else { String::new() };
    let gate = trial.facts.gate.iter().map(|gate| format!("The gate `{}` {}.", gate.command, gate.summary()));
    let doubts = trial.doubts.iter().map(|doubt| doubt.text.clone()).chain(trial.inspection.doubts.clone());
    let number = trial.compared().map(|it| format!("The number went {}.", number::change(&it.figures)));
    let measured = gate
        .chain(number)
        .chain((!item.commits().is_empty()).then(|| WHOLE_ITEM.to_owned()))
        .chain(evidence::sentences(&trial.facts))
        .chain(evidence::mutants(&trial.facts))
        .chain(doubts);
    let known = Vec::from_iter(trial.findings.iter().map(|finding| finding.reproduction.claim.clone()));
    let old = if has_old_copy { WITH_OLD_COPY } else { WITHOUT_OLD_COPY };
    let objection = if state.settings.review == Some(true) { OBJECTION } else { "" };
    assemble(vec![
        ("How to review", format!("{}\n{old}", include_str!("review.md"))),
        ("Goal", super::parts::goal(state)),
        ("The list", super::context::of_list(state)),
        ("Item", describe(item) + &step),
        ("What the user decided", item.record.answers.join("\n\n")),
        ("The number", super::number::for_reviewer(item)),
        ("What the engine measured", Vec::from_iter(measured).join("\n")),
        ("What a person will be shown", super::show::for_reviewer(&trial.shown)),
        ("Bugs that are known already, and not to be reported again", list(&known)),
        ("The change", if diff.is_empty() { "It changed nothing.".to_owned() } else { block(diff, "") }),
        ("How to show a bug", include_str!("findings.md").to_owned()),
        (
            "How to report",
            format!(
                "{} Its `outcome` is `done`, and its `summary` says in one sentence what you tried. Its `findings` is a \
                 list, which may be empty. Each has a `claim` (one sentence on what a user would expect and what happens), \
                 `run` (the command) and `files` (a list of the paths that you wrote for it).{objection}",
                channel(assignment.runner)
            ),
        ),
    ])
}
