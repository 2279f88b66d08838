//! The message of a commit that takes an item's work to another branch.

use super::commit::{ITEM_TRAILER, ITERATION_TRAILER, subject};
use super::inert::inert;
use crate::data::history::CommitId;
use crate::data::state::Item;

/// It names the commit on the run's branch, which is how a branch is known to have the work.
pub const ACCEPTED_TRAILER: &str = "Autoloop-Accepted: ";

/// The iteration that made a work commit, by its message.
pub fn iteration_of(message: &str) -> Option<u32> {
    message.lines().rev().find_map(|line| line.strip_prefix(ITERATION_TRAILER)?.parse().ok())
}

/// The message for one commit in place of `commits`, each of which comes with its own message.
pub fn picked_message(item: &Item, commits: &[(CommitId, String)]) -> String {
    let is_trailer = |line: &&str| line.starts_with(ITEM_TRAILER) || line.starts_with(ITERATION_TRAILER);
    let words = |(_, message): &(CommitId, String)| {
        let words = message.lines().filter(|line| !is_trailer(line)).collect::<Vec<_>>().join("\n");
        // The tree is another one now.
        words.trim_end().replace(" on this tree.", " on the run's branch.")
    };
    let title = (commits.len() > 1).then(|| subject(item, &item.title));
    // Among other lines, a subject could be read as a trailer.
    let bullet = if title.is_some() { "* " } else { "" };
    let parts: Vec<_> = title.into_iter().chain(commits.iter().map(|it| format!("{bullet}{}", words(it)))).collect();
    let iteration = commits.last().and_then(|(_, message)| iteration_of(message));
    let trailers = iteration.map(|iteration| format!("{ITERATION_TRAILER}{iteration}\n")).into_iter();
    let trailers = trailers.chain(commits.iter().map(|(id, _)| format!("{ACCEPTED_TRAILER}{}\n", id.as_str())));
    inert(&format!("{}\n\n{ITEM_TRAILER}{}\n{}", parts.join("\n\n"), item.id, trailers.collect::<String>()))
}

/// What the user's hook has made of a message. It keeps the trailers by which the work is known, whatever the hook did.
pub fn edited_message(message: &str, edited: &str) -> String {
    let is_lost = |line: &&str| line.starts_with(ACCEPTED_TRAILER) && edited.lines().all(|it| it != *line);
    let lost: String = message.lines().filter(is_lost).map(|line| format!("{line}\n")).collect();
    let edited = edited.trim();
    let last = edited.rsplit_once("\n\n").map(|(_, last)| last);
    let is_trailer = |line: &str| line.split_once(": ").is_some_and(|(key, _)| !key.contains(' '));
    let gap = if lost.is_empty() || last.is_some_and(|last| last.lines().all(is_trailer)) { "" } else { "\n" };
    format!("{edited}\n{gap}{lost}")
}
