//! The words with which people and trackers say how far a task is.

use crate::data::state::Status;
use crate::reading::files::fits;

const OF_DATES: &str =
    "t z am pm utc gmt jan* feb* mar* apr* may jun* jul* aug* sep* oct* nov* dec* mon* tue* wed* thu* fri* sat* sun*";

const NAMES: [(Status, &str); 5] = [
    (Status::Done, "done,complete,completed,closed,resolved,fixed,finished,shipped,released,merged,passing"),
    (Status::InProgress, "in progress,doing,started,active,wip,in development,in review"),
    (Status::Blocked, "blocked,on hold,waiting"),
    (
        Status::Skipped,
        "skipped,deferred,cancelled,canceled,duplicate,wont do,wont fix,wontfix,rejected,declined,archived,removed,\
         obsolete,invalid,cannot reproduce,not planned",
    ),
    (
        Status::Open,
        "open,opened,reopened,todo,to do,new,pending,backlog,triage,ready,planned,not started,unstarted,failing,\
         selected for development",
    ),
];

/// What a whole status means, whatever its case and its emoji.
pub(super) fn named(written: &str) -> Option<Status> {
    let written = written.to_lowercase().replace(['\'', '’'], "");
    let words = Vec::from_iter(written.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())).join(" ");
    NAMES.iter().find(|(_, names)| names.split(',').any(|name| name == words)).map(|(status, _)| *status)
}

/// Whether a cell under a name such as `done` says yes. A date does.
pub(super) fn flag(written: &str) -> Option<bool> {
    let written = written.trim().to_lowercase();
    let is_of_date = |word: &str| fits(OF_DATES, word);
    let is_date = written.chars().filter(char::is_ascii_digit).count() >= 4
        && !written.ends_with('%')
        && written
            .split('(')
            .next()
            .unwrap_or_default()
            .split(|c: char| !c.is_alphabetic())
            .all(|word| word.is_empty() || is_of_date(word));
    match written.as_str() {
        "yes" | "y" | "true" | "x" | "1" | "✓" | "✔" | "✅" | "100%" => Some(true),
        "no" | "n" | "false" | "0" | "-" | "" | "0%" => Some(false),
        _ if is_date => Some(true),
        _ => named(&written).map(|status| status == Status::Done),
    }
}
