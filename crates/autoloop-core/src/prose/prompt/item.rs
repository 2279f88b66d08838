//! The prompt for working on an item, or for planning it.

use std::collections::BTreeMap;

use super::parts::{assemble, channel, describe, list, time};
use super::{context, mending, number, show};
use crate::data::notebook::Notebook;
use crate::data::session::Role;
use crate::data::state::{GateHealth, Item, ItemId, Lane, Origin, Runner, State};
use crate::data::text;
use crate::policy::judge::attempt::Assignment;
use crate::policy::judge::steps::MAX_DIFF_LINES;
use crate::policy::settle::growth::{ADDS_PER_REPORT, STEPS_PER_PLAN};
use crate::prose::markdown::block;

const ANSWERS_SHOWN: usize = 20;
const FIRST_STEP: &str = "The project has no tests that the engine could run, so it has no gate yet. Make the first step \
    the one that brings them: the project's manifest, a .gitignore, and a small first piece with a real test. Every other \
    step has to depend on it.";
const HOW_TESTS_ARE_FOUND: &str = "After each change the engine looks for tests in the places that are usual for the \
    language, such as a `test` script in package.json, pytest beside a pyproject.toml, Cargo.toml, go.mod or a `test` target \
    in a Makefile. Once they pass, they are the gate for all later changes, so their command should find new files of tests \
    by itself.";

/// What the worktree holds when the agent starts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Start {
    Tip,
    KeptEdits,
    /// The tip, although an earlier attempt left edits; its handoff would mislead.
    EditsLost,
    /// The tip, with an earlier attempt's edits to all but the files that others have changed since.
    Conflict {
        files: Vec<String>,
        /// Its edits to those.
        diff: String,
        /// What the others did, in words.
        landed: String,
    },
}

/// What the engine has looked up for a session.
pub(crate) struct Surroundings {
    pub(crate) start: Start,
    pub(crate) protected: Vec<String>,
    /// The path of the whole output of the last failure.
    pub(crate) log: Option<String>,
    pub(crate) memory: Notebook,
    /// The items of this run that the user has rejected, with their reasons.
    pub(crate) rejected: BTreeMap<ItemId, Option<String>>,
    /// The project's files of instructions.
    pub(crate) instructions: Vec<&'static str>,
    pub(crate) lane: Option<Lane>,
    /// The other items that are in flight.
    pub(crate) beside: Vec<ItemId>,
    /// How many other sessions are trying ideas for this item's number.
    pub(crate) rivals: usize,
    /// The program of a browser that commands can start.
    pub(crate) browser: Option<String>,
}

pub(crate) fn prompt(state: &State, item: &Item, assignment: &Assignment, around: &Surroundings) -> String {
    let Surroundings { start, protected, log, memory, rejected, instructions, lane, beside, rivals, browser } = around;
    let log = log.as_ref();
    let mut sections = vec![
        ("Goal", super::parts::goal(state)),
        ("The list", context::of_list(state)),
        ("Item", describe(item)),
        ("What the user decided", answers(state, item)),
        ("The number", number::for_worker(item, *rivals)),
        ("Where the item stands", standing(item, start)),
        (
            "What failed before",
            failures(item, assignment.role)
                + &log.map(|path| format!("The whole output is in {path}")).unwrap_or_default(),
        ),
        ("What to mend", if assignment.role == Role::Work { mending::to_mend(item) } else { String::new() }),
        ("The other items", context::of_queue(state, item, rejected, beside)),
        ("What is known", context::of_memory(state, memory)),
        ("Where you are", context::of_place(state, instructions, *lane)),
        ("Limits", list(&state.limits)),
        ("Time", time(state, assignment) + last_attempt(state, item, assignment.role)),
    ];
    sections.push(match assignment.role {
        Role::Work => ("How to work", how_to_work(state, item, protected)),
        _ if item.is_workable() => {
            let gate = match state.settings.gate() {
                Some(gate) => format!("The gate is `{gate}`."),
                None if state.seeks_gate() => format!("{FIRST_STEP} {HOW_TESTS_ARE_FOUND}"),
                None => "There is no gate.".to_owned(),
            };
            ("How to plan", include_str!("breakdown.md").replace("{steps}", &STEPS_PER_PLAN.to_string()) + &gate)
        }
        _ => ("How to plan", include_str!("plan.md").replace("{adds}", &ADDS_PER_REPORT.to_string())),
    });
    if assignment.role == Role::Work {
        sections.push(("How to show the change", show::for_worker(browser.as_deref())));
    }
    sections.push(("How to report", how_to_report(state, assignment)));
    assemble(sections)
}

fn last_attempt(state: &State, item: &Item, role: Role) -> &'static str {
    match role == Role::Work && !item.has_number() && item.record.strikes + 1 >= state.settings.attempts() {
        true => {
            " This is the last attempt: if it fails, the item is blocked. A sound part, reported as `progress`, is no failure."
        }
        false => "",
    }
}

fn standing(item: &Item, start: &Start) -> String {
    let record = &item.record;
    let mut parts = Vec::new();
    if !record.commits.is_empty() {
        let last = record.summary.as_ref().map(|summary| format!(" The last: {summary}")).unwrap_or_default();
        parts.push(format!("Steps landed so far: {}.{last}", record.commits.len()));
    }
    match start {
        Start::Tip => {}
        Start::KeptEdits if record.mending.is_some() && record.failures.is_empty() => parts.push(
            "The working tree holds an earlier session's change for this item, uncommitted. Look at `git status` and \
             `git diff` first, and go on from it."
                .to_owned(),
        ),
        Start::KeptEdits => parts.push(
            "The working tree holds the uncommitted edits of an earlier attempt, which may be half-made. \
             Look at `git status` and `git diff` first, then finish or undo them."
                .to_owned(),
        ),
        Start::Conflict { files, diff, landed } => parts.push(format!(
            "An earlier attempt's edits conflict with what has landed since: {landed}.\n\n\
             The working tree has all that landed, and those of the edits that are to other files; `git status` shows them. \
             Its edits to {} are not in it, and are shown below as they were made then. Make them again so that they fit \
             those files as they are now, and keep what the others did working.\n\n{}",
            text::some_of(files, 20),
            block(diff, "").trim_end()
        )),
        Start::EditsLost => {
            parts.push("The edits of an earlier attempt could not be restored; start afresh.".to_owned())
        }
    }
    if *start != Start::EditsLost {
        parts.extend(record.next_action.iter().map(|action| format!("Next action: {action}")));
        parts.extend(record.handoff.iter().map(|handoff| format!("Handoff from the last attempt:\n{handoff}")));
    }
    parts.join("\n\n")
}

/// A worker needs the last failure; a planner needs all that are known.
fn failures(item: &Item, role: Role) -> String {
    let all = &item.record.failures;
    if item.has_number() && all.last().is_some_and(|last| last.output.is_empty()) {
        // The list of attempts has said it all.
        return String::new();
    }
    let shown = if role == Role::Plan { all } else { &all[all.len().saturating_sub(1)..] };
    let show = |failure: &crate::data::state::Failure| {
        let tried = failure.tried.as_ref().map(|tried| format!("Tried: {tried}\n")).unwrap_or_default();
        let output = if failure.output.is_empty() { String::new() } else { block(&failure.output, "") };
        format!("{tried}Seen: {}\n{output}", failure.reason)
    };
    shown.iter().map(show).collect::<Vec<_>>().join("\n")
}

fn how_to_work(state: &State, item: &Item, protected: &[String]) -> String {
    let mut lines = vec![include_str!("work.md").trim_end().to_owned()];
    lines.extend((!item.has_number()).then(|| include_str!("steps.md").trim_end().to_owned()));
    lines.push(match state.settings.gate() {
        Some(gate) => {
            let advice = context::gate_advice(state);
            format!("- When you finish, the engine runs the gate, and your change lands only if it passes: `{gate}`\n  {advice}")
        }
        None if state.seeks_gate() => {
            let why = state.record.why_no_gate.as_ref().map(|why| format!(" {why}")).unwrap_or_default();
            format!("- There is no gate yet, so check your work yourself. {HOW_TESTS_ARE_FOUND}{why}")
        }
        None => "- There is no gate, so check your work yourself.".to_owned(),
    });
    let (formatter, final_gate) = (state.settings.formatter(), state.settings.final_gate());
    lines.extend(
        formatter.map(|fix| format!("- Before the gate, the engine formats the files that you changed: `{fix}`")),
    );
    lines.extend(
        final_gate.map(|gate| format!("- At the end of the run, all the work has to pass a slower gate too: `{gate}`")),
    );
    let known = &state.record.known_failures;
    lines.extend((!known.is_empty()).then(|| {
        format!(
            "- These tests failed before the run and may go on failing; no other may: {}.",
            text::some_of(known, 20)
        )
    }));
    match state.record.baseline.health {
        _ if state.record.gate_has_passed => {}
        GateHealth::Red => {
            lines.push("- The gate failed before any work. Repair that first: nothing lands until it passes.".into())
        }
        GateHealth::Empty => {
            lines.push("- The gate finds no tests yet and fails until there is one, so add one.".into())
        }
        GateHealth::Green | GateHealth::Absent => {}
    }
    lines.extend(
        item.check.iter().map(|check| format!("- The item is done only when this command succeeds: `{check}`")),
    );
    let protected: Vec<_> = protected.iter().chain(state.settings.protect.iter().flatten()).collect();
    lines.extend((!protected.is_empty()).then(|| format!("- Also protected: {}.", text::some_of(&protected, 20))));
    if item.allow_test_removal || state.settings.allow_test_removal == Some(true) {
        lines.push("- The user allows you to remove tests that this item makes obsolete.".to_owned());
    }
    if item.record.origin == Origin::Survey {
        let limit = state.settings.max_diff_lines.unwrap_or(MAX_DIFF_LINES);
        lines.push(include_str!("restraint.md").trim_end().replace("{lines}", &limit.to_string()));
        lines.extend(
            (!item.record.approved).then(|| {
                "- A change to a list of dependencies or to a migration is held back for the user.".to_owned()
            }),
        );
    }
    lines.push(format!("- You may add up to {} in one report.", text::count(ADDS_PER_REPORT, "item")));
    lines.join("\n")
}

fn how_to_report(state: &State, assignment: &Assignment) -> String {
    let channel = channel(assignment.runner);
    let promise = match (assignment.role, assignment.runner) {
        (Role::Work, Runner::Command) => format!(
            "\nIf you cannot write that file, make {} the last line of your final message, and only when the item is done.\n",
            state.settings.promise()
        ),
        _ => String::new(),
    };
    format!("{channel} {}{promise}", include_str!("report.md"))
}

/// The item's own answers, and the latest of those that belong to no item.
fn answers(state: &State, item: &Item) -> String {
    let is_general =
        |question: &str| !state.queue.iter().any(|item| item.record.questions.iter().any(|asked| asked == question));
    let answered =
        state.decisions_for_user.iter().rev().filter_map(|decision| Some((decision.question(), decision.answer()?)));
    let general = answered.take(ANSWERS_SHOWN).filter(|(question, _)| is_general(question));
    let general =
        general.map(|(question, answer)| format!("Asked: {}\nAnswer: {answer}", text::one_line(question, 600)));
    general.chain(item.record.answers.iter().cloned()).collect::<Vec<_>>().join("\n\n")
}
