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
