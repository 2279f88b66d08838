//! What a session is told of the number that its item is to improve.

use super::context;
use super::parts::{assemble, channel, describe, list};
use crate::data::state::number::Attempt;
use crate::data::state::{Direction, Item, Number, Runner, State};
use crate::prose::markdown::block;
use crate::prose::number as words;

const ATTEMPTS_SHOWN: usize = 20;
const FOR_REVIEWER: &str = "A gain that fits only this command is a bug too: code that knows its inputs or their sizes, \
    results that are kept between its runs, or work that is skipped because it does not look at it. Show that by an input \
    that gets a wrong answer, or by a command that fails when like inputs gain nothing over the old code.";

/// `rivals` is how many other sessions are at work on it.
pub(super) fn for_worker(item: &Item, rivals: usize) -> String {
    let Some(number) = item.number() else { return String::new() };
    let record = &item.record.number;
    let mut parts = vec![include_str!("number.md").to_owned(), command(&number)];
    let first = record.first.as_ref().map(|first| format!("Before any work it was {}.", words::first(first)));
    let best = record
        .gains()
        .next_back()
        .map(|gain| format!("The best so far is {}, which the files here have.", words::after(gain)));
    parts.push(Vec::from_iter(first.into_iter().chain(best)).join(" ") + "\n");
    let latest = &record.attempts[record.attempts.len().saturating_sub(ATTEMPTS_SHOWN)..];
    if !latest.is_empty() {
        let rows = Vec::from_iter(latest.iter().map(row));
        parts.push(format!("These were tried last. Do not repeat one that did not help:\n\n{}", list(&rows)));
    }
    if rivals > 0 {
        parts.push(format!(
            "Other sessions are trying the most promising ideas right now. Rank yours, and take number {} of them, in \
             another part of the code if you can. Their work makes your own timings noisy.\n",
            rivals + 1
        ));
    }
    parts.retain(|part| !part.trim().is_empty());
    parts.join("\n")
}

pub(super) fn for_reviewer(item: &Item) -> String {
    item.number().map(|number| format!("{}\n{FOR_REVIEWER}", command(&number))).unwrap_or_default()
}

fn command(Number { direction, command }: &Number) -> String {
    let better = if *direction == Direction::Minimize { "lower" } else { "higher" };
    format!("The number is in the last line that this command prints, and {better} is better:\n{}", block(command, ""))
}

fn row(attempt: &Attempt) -> String {
    let edits = attempt.edits.as_ref().map(|edits| format!(" `git show {edits}` has its edits."));
    words::attempt(attempt) + &edits.unwrap_or_default()
}

/// The prompt that asks for a command for each item that lacks one.
pub(crate) fn to_propose(state: &State, runner: Runner) -> String {
    let items = state.queue.iter().filter(|item| item.is_workable() && item.lacks_number());
    assemble(vec![
        ("What to find", include_str!("proposing.md").to_owned()),
        ("The items", Vec::from_iter(items.map(describe)).join("\n\n")),
        ("Where you are", context::of_place(state, &[], None)),
        ("How to report", channel(runner).to_owned() + " It has an `outcome`, and `add` as above."),
    ])
}
