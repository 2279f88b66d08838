//! The parts of a long output that say what went wrong: each failed test's own lines, or a build's first error.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::names::Outcome;
use crate::data::text;

const SECTIONS: usize = 200;
const FIRST_LINES: usize = 10;
const LAST_LINES: usize = 15;
const ERROR_LINES: usize = 20;
const LINE_CHARS: usize = 240;
const CHARS: usize = 8000;

/// What opens the account of one failure, beyond the lines that give a result.
static HEADING: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^_+ .+ _+$|^ +\d+\) |^(?:Failure|Error):$"));
static END: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^={3,}[ A-Z]|^failures:$|^# Subtest: |^Ran \d+ test"));
static BUILD_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r"^error(?:\[\w+\])?: |^\S+\.go:\d+:\d+: |[:)] (?:- |fatal )?error\b|^\[ERROR\] |^(?:E +)?\w*Error: ")
});

#[derive(Debug, Default)]
pub(super) struct Reader {
    sections: Vec<Section>,
    is_open: bool,
    /// The lines since the last result.
    recent: VecDeque<String>,
    first_error: Vec<String>,
}

/// The start and the end of a stretch of lines.
#[derive(Debug, Default)]
struct Section {
    first: Vec<String>,
    last: VecDeque<String>,
    has_gap: bool,
}

impl Section {
    fn push(&mut self, line: String) {
        if self.first.len() < FIRST_LINES {
            return self.first.push(line);
        }
        self.last.push_back(line);
        self.has_gap |= self.last.len() > LAST_LINES && self.last.pop_front().is_some();
    }

    fn text(&self) -> String {
        let gap = self.has_gap.then_some("…");
        let lines = self.first.iter().map(String::as_str).chain(gap).chain(self.last.iter().map(String::as_str));
        lines.collect::<Vec<_>>().join("\n")
    }
}

impl Reader {
    pub(super) fn read(&mut self, line: &str, result: Option<Outcome>, is_count: bool) {
        if line.trim().is_empty() {
            return;
        }
        // In whole words, since half a credential would not be known for one.
        let cut = line.char_indices().nth(LINE_CHARS).map(|(at, _)| line[..at].trim_end_matches(|c: char| c != ' '));
        let line = cut.map_or(line.to_owned(), |start| format!("{start}…"));
        if (1..ERROR_LINES).contains(&self.first_error.len())
            || (self.first_error.is_empty() && BUILD_ERROR.is_match(&line))
        {
            self.first_error.push(line.clone());
        }
        if result == Some(Outcome::Failed) || HEADING.is_match(&line) {
            self.open(&line);
        } else if result.is_some() || is_count || END.is_match(&line) {
            self.is_open = false;
        }
        if result.is_some() {
            self.recent.clear();
        } else if !END.is_match(&line) {
            self.recent.push_back(line.clone());
            self.recent.drain(..self.recent.len().saturating_sub(LAST_LINES));
        }
        self.sections.last_mut().filter(|_| self.is_open).into_iter().for_each(|section| section.push(line.clone()));
    }

    fn open(&mut self, heading: &str) {
        // A list of failures is no account of them.
        self.sections.pop_if(|section| section.first.len() < 2);
        self.is_open = self.sections.len() < SECTIONS;
        let mut section = Section::default();
        // Go and bun print a test's output before its result.
        if ["--- FAIL", "(fail)", "✗"].iter().any(|mark| heading.trim_start().starts_with(mark)) {
            self.recent.drain(..).for_each(|line| section.push(line));
        }
        self.sections.extend(self.is_open.then_some(section));
    }

    /// Takes a failure from a report.
    pub(super) fn add(&mut self, name: &str, account: &str) {
        self.read(name, Some(Outcome::Failed), false);
        account.lines().take(FIRST_LINES + LAST_LINES).for_each(|line| self.read(line, None, false));
        self.is_open = false;
    }

    pub(super) fn finish(self, has_failures: bool) -> String {
        let sections = self.sections.iter().filter(|section| section.first.len() > 1).map(Section::text);
        let sections = sections.collect::<Vec<_>>().join("\n\n");
        let shown = if has_failures || self.first_error.is_empty() { sections } else { self.first_error.join("\n") };
        let end = shown.match_indices('\n').map(|(at, _)| at).find(|at| *at > CHARS);
        end.map_or(shown.clone(), |end| format!("{}\n…", &shown[..end]))
    }
}
