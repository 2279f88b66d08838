//! Task lists as Markdown checklists and task plans.
//!
//! Read by line and not as CommonMark, which takes an indented list under a heading for code and
//! a numbered box under a paragraph for prose, and so would drop tasks without a word.

use std::sync::LazyLock;

use regex::Regex;

use super::draft::Draft;
use crate::data::state::{Item, State, Status};
use crate::data::text::{self, pattern};

static CHECKBOX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:(?:[-*+•–]|[0-9]+[.)])\s*)?\[(\s*[xX~/✓✔-]?\s*)\](?:\\?\*)?(?:\s+(.*))?$"));
static NEAR_MISS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s>]*(?:[-*+]|[0-9]+[.)])\s*\[[ xX]?\][^(]"));
static SECTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^###[ \t]+(?:Task|Iteration)[ \t]+([^:]+):(.*)$"));
static LEADING_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(T[0-9]+|[0-9]+(?:\.[0-9]+)+)[.:]?\s+(\S.*)$"));

struct Entry<'a> {
    indent: usize,
    status: Status,
    title: &'a str,
    body: Vec<&'a str>,
}

/// A line, its number, and whether it belongs to a code block.
type Line<'a> = (usize, &'a str, Code);

#[derive(Clone, Copy, PartialEq)]
enum Code {
    No,
    Opens,
    Inside,
}

/// The list's heading as the goal, and its items: task sections if it has any, else its checkboxes.
pub(super) fn read(source: &str, notes: &mut Vec<String>) -> (State, Vec<Draft>) {
    let source = text::plain(&source.replace("\r\n", "\n").replace('\r', "\n"));
    let mut fence = Fence::default();
    let mark = |(number, line)| match (fence.is_open(), fence.feed(line, number)) {
        (true, _) => (number, line, Code::Inside),
        (_, true) => (number, line, Code::Opens),
        _ => (number, line, Code::No),
    };
    let lines: Vec<Line<'_>> = (1..).zip(source.lines()).map(mark).collect();
    if let Some((_, line)) = fence.open {
        notes.push(format!("the code fence on line {line} is never closed, so nothing after it is a task"));
    }
    let prose = || lines.iter().filter(|(.., code)| *code == Code::No).map(|(_, line, _)| *line);
    let goal = prose()
        .take_while(|line| !CHECKBOX.is_match(line))
        .find_map(|line| Some(line.strip_prefix("# ")?.trim().to_owned()));
    let drafts =
        if prose().any(|line| SECTION.is_match(line)) { sections(&lines, notes) } else { checklist(&lines, notes) };
    (State { goal, ..State::default() }, drafts)
}

fn status(mark: &str) -> Status {
    match mark.trim() {
        "x" | "X" | "✓" | "✔" => Status::Done,
        "-" | "/" => Status::InProgress,
        _ => Status::Open,
    }
}

/// Each `### Task N:` is an item, which is done when all of its boxes are ticked.
fn sections(lines: &[Line<'_>], notes: &mut Vec<String>) -> Vec<Draft> {
    let is_heading = |(_, line, code): &Line<'_>| {
        *code == Code::No && (line.starts_with("# ") || line.starts_with("## ") || SECTION.is_match(line))
    };
    let (mut drafts, mut outside) = (Vec::new(), Vec::new());
    for part in lines.chunk_by(|_, next| !is_heading(next)) {
        let boxes = part
            .iter()
            .filter(|(.., code)| *code == Code::No)
            .filter_map(|(number, line, _)| Some((number, status(&CHECKBOX.captures(line)?[1]))));
        let Some(heading) = SECTION.captures(part[0].1) else {
            outside.extend(boxes.map(|(number, _)| number.to_string()));
            continue;
        };
        let ticks: Vec<_> = boxes.map(|(_, status)| status == Status::Done).collect();
        let title = Some(heading[2].trim())
            .filter(|title| !title.is_empty())
            .unwrap_or(part[0].1.trim_matches(['#', ' ', ':']));
        let mut item = Item::new("", title);
        item.status = match (ticks.contains(&true), ticks.contains(&false)) {
            (true, false) => Status::Done,
            (true, true) => Status::InProgress,
            (false, _) => Status::Open,
        };
        item.details = details(&part[1..].iter().map(|(_, line, _)| *line).collect::<Vec<_>>());
        drafts.push(Draft { id: Some(heading[1].trim().to_owned()), item, has_exact_dependencies: false });
    }
    if !outside.is_empty() {
        notes.push(format!(
            "the checkbox on line {} is in no task's section and was left out",
            text::some_of(&outside, 10)
        ));
    }
    drafts
}

/// Each checkbox is an item, and what is indented under it becomes its details.
fn checklist(lines: &[Line<'_>], notes: &mut Vec<String>) -> Vec<Draft> {
    let mut entries: Vec<Entry<'_>> = Vec::new();
    let mut in_body = false;
    let mut skipped = Vec::new();
    for &(number, line, code) in lines {
        let last = entries.last_mut().filter(|_| in_body);
        if let Some(entry) =
            last.filter(|entry| code == Code::Inside || line.trim().is_empty() || indent(line) > entry.indent)
        {
            entry.body.push(line);
            continue;
        }
        in_body = false;
        if code != Code::No {
            continue;
        }
        match CHECKBOX.captures(line).map(|parts| (parts[1].trim().to_owned(), parts.get(2))) {
            Some((mark, Some(title))) if !title.as_str().trim().is_empty() => {
                let status = status(&mark);
                entries.push(Entry { indent: indent(line), status, title: title.as_str().trim(), body: Vec::new() });
                in_body = true;
            }
            Some(_) => skipped.push(number.to_string()),
            None if NEAR_MISS.is_match(line) => skipped.push(number.to_string()),
            None => {}
        }
    }
    if !skipped.is_empty() {
        notes.push(format!("line {} is not of the form `- [ ] task` and was left out", text::some_of(&skipped, 10)));
    }
    entries.into_iter().map(draft).collect()
}

fn draft(entry: Entry<'_>) -> Draft {
    let (id, title) = match LEADING_ID.captures(entry.title) {
        Some(parts) => (Some(parts[1].to_owned()), parts[2].to_owned()),
        None => (None, entry.title.to_owned()),
    };
    Draft {
        id,
        item: Item { status: entry.status, details: details(&entry.body), ..Item::new("", title) },
        has_exact_dependencies: false,
    }
}

/// The lines without their common margin.
fn details(body: &[&str]) -> Option<String> {
    let margin = body.iter().filter(|line| !line.trim().is_empty()).map(|line| indent(line)).min()?;
    let lines = body.iter().map(|line| format!("{}{}", " ".repeat(indent(line).saturating_sub(margin)), line.trim()));
    Some(lines.map(|line| line.trim_end().to_owned()).collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned())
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
