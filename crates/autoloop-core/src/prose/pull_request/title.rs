//! The title of a pull request: one whole statement, which a list of pull requests shows in full.

use crate::data::state::State;
use crate::data::text::{self, one_line};
use crate::prose::report::ItemReport;

/// A squash merge makes it the subject of a commit.
const CHARS: usize = 72;

/// The task, if the run had one. Otherwise its first item leads, since a list begins with what matters most.
pub(super) fn title(state: &State, items: &[&ItemReport]) -> String {
    let is_of_a_list = state.list_context.file.is_some() || state.list_context.printed_by.is_some();
    let goal = state.goal.as_deref().filter(|_| !is_of_a_list && state.follow_up.is_none() && items.len() > 1);
    if let Some(goal) = goal.map(first_sentence).filter(|goal| fits(goal, CHARS)) {
        return goal;
    }
    let Some((first, others)) = items.split_first() else { return String::new() };
    let rest = match others.len() {
        0 => String::new(),
        more => format!(", and {}", text::count(more, "more change")),
    };
    headline(&first.title, first.summary.as_deref(), CHARS - rest.len()) + &rest
}

/// The user's words if they fit, then the agent's, and only then words that are cut short.
fn headline(title: &str, summary: Option<&str>, room: usize) -> String {
    let wordings = [Some(one_line(title, 400)), Some(first_sentence(title)), summary.map(first_sentence)];
    if let Some(whole) = wordings.into_iter().flatten().find(|words| fits(words, room)) {
        return whole.trim_end_matches('.').to_owned();
    }
    let cut = one_line(title, room);
    match cut.rsplit_once(' ') {
        Some((words, _)) => format!("{}…", words.trim_end_matches([',', ';', ':'])),
        None => cut,
    }
}

fn fits(words: &str, room: usize) -> bool {
    (1..=room).contains(&words.chars().count())
}

fn first_sentence(words: &str) -> String {
    let line = one_line(words.trim().lines().next().unwrap_or_default(), 400);
    // The stop of an abbreviation follows a letter or two.
    let is_end = |at: &usize| line[..*at].chars().rev().take_while(|c| !" .".contains(*c)).count() > 2;
    let end = line.match_indices(". ").map(|(at, _)| at).find(is_end).unwrap_or(line.len());
    line[..end].trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_entry_is_cut_only_where_nothing_whole_fits() {
        let long = "Round each price, e.g. a tip. The till cuts the cents off today";
        assert_eq!(headline(long, Some("Round prices"), 40), "Round each price, e.g. a tip");
        assert_eq!(headline(long, Some("Round prices."), 20), "Round prices");
        assert_eq!(headline(long, None, 20), "Round each price…");
    }
}
