//! A source file, with its code told from its comments and strings.

use super::language::Language;
use super::masking::masked;

/// Larger files and longer lines are generated.
const LARGEST_BYTES: usize = 512 * 1024;
const LONGEST_LINE: usize = 4000;

pub(super) struct Source<'a> {
    pub(super) text: &'a str,
    /// The same bytes, with spaces for comments and quotes for strings. Line breaks stay.
    pub(super) masked: String,
}

/// One line, with its line break.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// From 1.
    pub(super) number: usize,
    pub(super) text: &'a str,
    pub(super) masked: &'a str,
}

impl<'a> Source<'a> {
    /// `None` if the file is too large to read, or was not valid text.
    pub(super) fn read(language: Language, text: &'a str) -> Option<Self> {
        if text.len() > LARGEST_BYTES || text.contains('\u{fffd}') || text.lines().any(|line| line.len() > LONGEST_LINE)
        {
            return None;
        }
        Some(Self { text, masked: masked(language, text) })
    }

    /// The lines that hold code or a string.
    pub(super) fn lines(&self) -> Vec<Line<'_>> {
        let pairs = self.text.split_inclusive('\n').zip(self.masked.split_inclusive('\n'));
        let lines = (1..).zip(pairs).map(|(number, (text, masked))| Line { number, text, masked });
        lines.filter(|line| !line.masked.trim().is_empty()).collect()
    }

    /// Treats a part as if it were a comment.
    pub(super) fn blank(&mut self, part: std::ops::Range<usize>) {
        let blank: String =
            self.masked[part.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        self.masked.replace_range(part, &blank);
    }
}

impl Line<'_> {
    /// What it says, without comments and the spaces between words.
    pub(super) fn essence(&self) -> String {
        let is_kept = |at: &usize| !self.masked.as_bytes()[*at].is_ascii_whitespace();
        self.text.char_indices().filter(|(at, _)| is_kept(at)).map(|(_, c)| c).collect()
    }

    pub(super) fn indent(&self) -> usize {
        self.masked.len() - self.masked.trim_start().len()
    }
}
