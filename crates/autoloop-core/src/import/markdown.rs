//! Task lists as Markdown checklists.
//!
//! Read by line and not as CommonMark, which takes an indented list under a heading for code and
//! a numbered box under a paragraph for prose, and so would drop tasks without a word.

use std::sync::LazyLock;

use regex::Regex;

use super::Draft;
use crate::state::{Item, Status};
use crate::text;
use crate::time::pattern;

static CHECKBOX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:(?:[-*+•–]|[0-9]+[.)])\s*)?\[(\s*[xX~/✓✔-]?\s*)\](?:\\?\*)?(?:\s+(.*))?$"));
static NEAR_MISS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s>]*(?:[-*+]|[0-9]+[.)])\s*\[[ xX]?\][^(]"));
static LEADING_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(T[0-9]+|[0-9]+(?:\.[0-9]+)+)[.:]?\s+(\S.*)$"));

struct Entry<'a> {
    indent: usize,
    status: Status,
    title: &'a str,
    body: Vec<&'a str>,
}

/// The list's heading, and its items. What is indented under an item becomes its details.
pub(super) fn read(source: &str, notes: &mut Vec<String>) -> (Option<String>, Vec<Draft>) {
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let mut heading = None;
    let mut entries: Vec<Entry<'_>> = Vec::new();
    let mut in_body = false;
    let mut fence = Fence::default();
    let mut skipped = Vec::new();
    for (number, line) in (1..).zip(source.lines()) {
        let was_code = fence.is_open();
        let is_code = fence.feed(line, number);
        let last = entries.last_mut().filter(|_| in_body);
        if let Some(entry) = last.filter(|entry| was_code || line.trim().is_empty() || indent(line) > entry.indent) {
            entry.body.push(line);
            continue;
        }
        in_body = false;
        if is_code {
            continue;
        }
        match CHECKBOX.captures(line).map(|parts| (parts[1].trim().to_owned(), parts.get(2))) {
            Some((mark, Some(title))) if !title.as_str().trim().is_empty() => {
                let status = match mark.as_str() {
                    "x" | "X" | "✓" | "✔" => Status::Done,
                    "-" | "/" => Status::InProgress,
                    _ => Status::Open,
                };
                entries.push(Entry { indent: indent(line), status, title: title.as_str().trim(), body: Vec::new() });
                in_body = true;
            }
            Some(_) => skipped.push(number.to_string()),
            None if NEAR_MISS.is_match(line) => skipped.push(number.to_string()),
            None if entries.is_empty() && heading.is_none() => {
                heading = line.strip_prefix("# ").map(|title| title.trim().to_owned())
            }
            None => {}
        }
    }
    if !skipped.is_empty() {
        notes.push(format!("line {} is not of the form `- [ ] task` and was left out", text::some_of(&skipped, 10)));
    }
    if let Some((_, line)) = fence.open {
        notes.push(format!("the code fence on line {line} is never closed, so nothing after it is a task"));
    }
    (heading, entries.into_iter().map(draft).collect())
}

fn draft(entry: Entry<'_>) -> Draft {
    let (id, title) = match LEADING_ID.captures(entry.title) {
        Some(parts) => (Some(parts[1].to_owned()), parts[2].to_owned()),
        None => (None, entry.title.to_owned()),
    };
    let written = || entry.body.iter().filter(|line| !line.trim().is_empty());
    let margin = written().map(|line| indent(line)).min().unwrap_or(0);
    let lines =
        entry.body.iter().map(|line| format!("{}{}", " ".repeat(indent(line).saturating_sub(margin)), line.trim()));
    let details = lines.map(|line| line.trim_end().to_owned()).collect::<Vec<_>>().join("\n");
    let mut item = Item::new("", title);
    item.status = entry.status;
    item.details = written().next().map(|_| details.trim_matches('\n').to_owned());
    Draft { id, item }
}

fn indent(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

/// Tracks fenced code, where a checkbox is an example and not a task.
#[derive(Default)]
struct Fence<'a> {
    open: Option<(&'a str, usize)>,
}

impl<'a> Fence<'a> {
    fn is_open(&self) -> bool {
        self.open.is_some()
    }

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
