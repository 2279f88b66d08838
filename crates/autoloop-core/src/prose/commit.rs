//! Commit messages. Outside text is one labelled line, or is indented where it could forge a trailer.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::inert::inert;
use crate::data::event::StoredEvent;
use crate::data::history::RECORD_TRAILER;
use crate::data::state::{Item, Origin, State};
use crate::data::text::{one_line, pattern};
use crate::policy::judge::attempt::Assignment;
use crate::policy::judge::ruling::Ruling;
use crate::policy::settle::iteration::Settlement;
use crate::prose::report::Span;

pub(super) const ITEM_TRAILER: &str = "Autoloop-Item: ";
pub(super) const ITERATION_TRAILER: &str = "Autoloop-Iteration: ";
const EVENT_TRAILER: &str = "Autoloop-Event: ";
pub(crate) const UNCLAIMED: &str =
    "autoloop: keep edits that no iteration claims\n\nThe journal was lost or damaged.\n";

pub(crate) fn work(item: &Item, settlement: &Settlement<'_>) -> String {
    let Settlement { assignment, proposal, trial, ruling, .. } = *settlement;
    let what = proposal.summary().unwrap_or(&item.title);
    let subject = subject(item, what);

    let purpose = if *ruling == Ruling::Done { "Finishes" } else { "A step towards" };
    let explanation = proposal.report.as_ref().and_then(|report| report.explanation.as_deref());
    let mut body = Vec::from_iter(explanation.map(as_prose));
    body.push(format!("{purpose} the item \"{}\".", one_line(&item.title, 400)));
    let why = item.details.as_ref().filter(|_| item.record.origin == Origin::Survey);
    body.extend(why.map(|why| format!("The autopilot chose it, and says why: {}", one_line(why, 600))));
    body.extend(
        proposal
            .summary()
            .filter(|summary| *summary != subject)
            .map(|summary| format!("In the agent's words: {summary}")),
    );
    body.push(match &trial.facts.gate {
        Some(gate) => format!("The gate `{}` {} on this tree.", one_line(&gate.command, 200), gate.result()),
        None => "No gate was run on this tree.".to_owned(),
    });
    body.extend(
        trial.facts.check.iter().map(|check| format!("The item's check `{}` passed.", one_line(&check.command, 200))),
    );
    body.extend(item.number_command().zip(trial.compared()).map(|(command, compared)| {
        format!("The number of `{}` went {}.", one_line(command, 200), super::number::change(&compared.figures))
    }));
    format!(
        "{}\n\n{ITEM_TRAILER}{}\n{ITERATION_TRAILER}{}\n",
        inert(&format!("{subject}\n\n{}", body.join("\n"))),
        item.id,
        assignment.iteration
    )
}

pub(super) fn subject(item: &Item, what: &str) -> String {
    // Git reads these openings as a comment, a patch or an order to `rebase --autosquash`.
    let is_order = ["#", "---", "fixup!", "squash!", "amend!"].iter().any(|opening| what.starts_with(opening));
    one_line(
        &if is_order || what.trim().is_empty() { format!("Work on {}: {what}", item.id) } else { what.to_owned() },
        72,
    )
}

/// Git and autoloop read a line as a trailer, a comment, a patch or a commit's id only at the margin.
fn as_prose(explanation: &str) -> String {
    let line = |line: &str| {
        let first = line.split([' ', ':']).next().unwrap_or_default();
        let is_word =
            first.chars().all(|c| c.is_alphabetic() || ",.'’".contains(c)) && !line[first.len()..].starts_with(':');
        let is_safe = (is_word && !line.starts_with("diff -")) || line.starts_with("- ") || line.starts_with('`');
        format!("{}{}\n", if is_safe { "" } else { " " }, line.trim_end())
    };
    explanation.lines().map(line).collect()
}

pub(crate) fn kept(assignment: &Assignment) -> String {
    format!(
        "autoloop: keep the edits of iteration {} on {}\n\nThey did not land.\n",
        assignment.iteration, assignment.item
    )
}

/// Only the last record of a run starts CI, so a night costs one job and not a hundred.
pub(crate) fn record(state: &State, subject: &str, spans: &[Span], events: &[StoredEvent]) -> String {
    let skip = if state.ending().is_some() { "" } else { " [skip ci]" };
    let spans: String = spans.iter().map(Span::trailer).collect();
    let events: String = events.iter().map(StoredEvent::trailer).collect();
    format!("autoloop: {subject}{skip}\n\n{spans}{events}{RECORD_TRAILER}: {}\n", state.branch)
}

impl StoredEvent {
    /// The events in the message of a record commit.
    pub fn in_message(message: &str) -> impl Iterator<Item = Self> {
        message.lines().filter_map(|line| serde_json::from_str(line.strip_prefix(EVENT_TRAILER)?).ok())
    }

    /// A forge acts on some words in a commit's message. Where it would, the JSON spells them with escapes.
    fn trailer(&self) -> String {
        let mut json = serde_json::json!(self).to_string();
        if inert(&json) != json {
            json = STRING.replace_all(&json, |string: &Captures<'_>| escaped(&string[0])).into_owned();
        }
        format!("{EVENT_TRAILER}{json}\n")
    }
}

static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*""#));

fn escaped(string: &str) -> String {
    let escape = |c: char| if "@#[/-".contains(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    string.chars().map(escape).collect()
}
