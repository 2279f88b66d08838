//! `eval list`.

use autoloop_core::eval::{Book, Case, Scoreboard};
use autoloop_core::text::{count, one_line};
use autoloop_git::Refusal;
use serde_json::json;

use crate::error::Error;
use crate::terminal;

pub(super) fn list(book: &Book, is_json: bool) {
    let boards: Vec<_> = book.rounds.iter().map(|round| Scoreboard::new(round, &[])).collect();
    let latest = |case: &Case| boards.iter().rev().find_map(|board| board.result_of(&case.id));
    if is_json {
        let row = |case: &Case| json!({"id": case.id, "title": case.title(), "run": case.run, "base": case.base, "hidden_tests": case.hidden, "latest": latest(case)});
        return terminal::print_json(&json!({"cases": Vec::from_iter(book.cases.iter().map(row))}));
    }
    if book.cases.is_empty() {
        terminal::print(&format!("Nothing to list: {}.", Error::Git(Refusal::NoCases.into())));
    }
    for case in &book.cases {
        let hidden = case.hidden.as_ref().map(|it| format!(", with the tests of {}", it.commit)).unwrap_or_default();
        let result = latest(case).unwrap_or_else(|| "not played".to_owned());
        let about = format!("{}: {} (from {}{hidden})", case.id, case.title(), case.run);
        terminal::print(&format!("  {result:<12}{}", one_line(&about, 400)));
    }
    if let Some(unfinished) = book.unfinished.as_ref().filter(|it| !it.round.left().is_empty()) {
        let left = count(unfinished.round.left().len(), "play");
        terminal::say(&format!(
            "An eval has {left} left. Unless it is still running, `autoloop eval run` goes on with it."
        ));
    }
}
