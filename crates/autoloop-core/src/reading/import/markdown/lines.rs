//! A Markdown file as lines, each known to be prose or code.

use std::sync::LazyLock;

use regex::Regex;

use crate::data::state::Status;
use crate::data::text::pattern;
use crate::reading::import::draft::Draft;

pub(super) static CHECKBOX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:(?:[-*+•–]|[0-9]+[.)])\s*)?\[(\s*[xX~/✓✔-]?\s*)\](?:\\?\*)?(?:\s+(.*))?$"));

/// An item, with the number of the line that it begins on.
pub(super) type Placed = (usize, Draft);

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) number: usize,
    pub(super) text: &'a str,
    pub(super) code: Code,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Code {
    No,
    Opens,
    Inside,
}

impl<'a> Line<'a> {
    /// The level and the words of a heading.
    pub(super) fn heading(&self) -> Option<(usize, &'a str)> {
        let words = self.text.trim_start_matches('#');
        let level = self.text.len() - words.len();
        (self.code == Code::No && level > 0 && words.starts_with([' ', '\t'])).then(|| (level, words.trim()))
    }

    pub(super) fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub(super) fn indent(&self) -> usize {
        self.text.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum()
    }
}

pub(super) fn lines<'a>(source: &'a str, notes: &mut Vec<String>) -> Vec<Line<'a>> {
    let mut fence = Fence::default();
    let mark = |(number, text)| match (fence.open.is_some(), fence.feed(text, number)) {
        (true, _) => Line { number, text, code: Code::Inside },
        (_, true) => Line { number, text, code: Code::Opens },
        _ => Line { number, text, code: Code::No },
    };
    let lines = (1..).zip(source.lines()).map(mark).collect();
    if let Some((_, line)) = fence.open {
        notes.push(format!("the code fence on line {line} is never closed, so nothing after it is a task"));
    }
    lines
}

pub(super) fn status(mark: &str) -> Status {
    match mark.trim() {
        "x" | "X" | "✓" | "✔" => Status::Done,
        "-" | "/" => Status::InProgress,
        _ => Status::Open,
    }
}

/// The lines without their common margin.
pub(super) fn text_of(lines: &[Line<'_>]) -> Option<String> {
    let margin = lines.iter().filter(|line| !line.is_blank()).map(Line::indent).min()?;
    let lines = lines.iter().map(|line| " ".repeat(line.indent().saturating_sub(margin)) + line.text.trim());
    Some(lines.map(|line| line.trim_end().to_owned()).collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned())
}

/// Tracks fenced code, where a checkbox is an example and not a task.
#[derive(Default)]
struct Fence<'a> {
    open: Option<(&'a str, usize)>,
}

impl<'a> Fence<'a> {
    /// Whether the line belongs to a fence, its first and last lines included.
    fn feed(&mut self, line: &'a str, number: usize) -> bool {
        let line = line.trim();
        let sign = if line.starts_with('~') { '~' } else { '`' };
        let (run, rest) = line.split_at(line.len() - line.trim_start_matches(sign).len());
        match self.open {
            Some((opening, _)) if rest.is_empty() && run.starts_with(opening) => self.open = None,
            Some(_) => {}
            None if run.len() >= 3 && !(sign == '`' && rest.contains('`')) => self.open = Some((run, number)),
            None => return false,
        }
        true
    }
}
