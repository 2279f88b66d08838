//! Task lists as Markdown checklists and task plans.
//!
//! Read by line and not as CommonMark, which takes an indented list under a heading for code and
//! a numbered box under a paragraph for prose, and so would drop tasks without a word.

mod backlog;
mod lines;
mod list;
mod sections;

pub(super) use backlog::task;
use lines::{Line, Placed, lines, text_of};

use super::draft::Draft;
use crate::data::state::State;
use crate::data::text;

/// The list's heading as the goal, its other prose, and its items: task sections if it has any, else a list's entries.
pub(super) fn read(source: &str, notes: &mut Vec<String>) -> (State, Vec<Draft>) {
    let source = text::plain(&source.replace("\r\n", "\n").replace('\r', "\n"));
    let lines = lines(&source, notes);
    let (items, rest) = sections::read(&lines, notes).unwrap_or_else(|| list::read(&lines, notes));
    let first_box = lines.iter().position(|line| lines::CHECKBOX.is_match(line.text)).unwrap_or(lines.len());
    let title = lines[..first_box].iter().find(|line| line.heading().is_some_and(|(level, _)| level == 1));
    let mut state =
        State { goal: title.and_then(Line::heading).map(|(_, words)| words.to_owned()), ..State::default() };
    let rest: Vec<_> = rest.into_iter().filter(|line| title.is_none_or(|title| title.number != line.number)).collect();
    state.list_context.prose = prose(&rest);
    (state, with_sections(items, &rest))
}

/// Whether nothing marks its tasks.
pub(super) fn is_bare(source: &str) -> bool {
    let lines = lines(source, &mut Vec::new());
    sections::read(&lines, &mut Vec::new()).is_none() && list::is_bare(&lines)
}

/// The lines that belong to no item, less the headings that have only items under them.
fn prose(rest: &[Line<'_>]) -> Option<String> {
    let parts = rest.chunk_by(|_, next| next.heading().is_none());
    let parts = parts.filter(|part| part.iter().any(|line| line.heading().is_none() && !line.is_blank()));
    Some(parts.filter_map(text_of).collect::<Vec<_>>().join("\n\n")).filter(|prose| !prose.is_empty())
}

fn with_sections(items: Vec<Placed>, rest: &[Line<'_>]) -> Vec<Draft> {
    let mut headings = rest.iter().filter_map(|line| Some((line.number, line.heading()?))).peekable();
    let mut above: Vec<(usize, &str)> = Vec::new();
    let place = |(number, mut draft): Placed| {
        while let Some((_, (level, words))) = headings.next_if(|(at, _)| *at < number) {
            above.retain(|(outer, _)| *outer < level);
            above.push((level, words));
        }
        let names: Vec<_> = above.iter().map(|(_, words)| text::one_line(words, 200)).collect();
        draft.item.list_section = Some(names.join(" > ")).filter(|section| !section.is_empty());
        draft
    };
    items.into_iter().map(place).collect()
}
