//! Plans in which each `## Task N:` is an item, which is done when all of its boxes are ticked.

use std::sync::LazyLock;

use regex::Regex;

use super::lines::{CHECKBOX, Code, Line, Placed, status, text_of};
use crate::data::state::{Item, Status};
use crate::data::text::{self, pattern};
use crate::reading::import::draft::Draft;

static NUMBERED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:Task|Iteration)[ \t]+(\w*\d[\w.-]*?)(?:[ \t]*:|\.? [-–—]|\.[ \t]|$)(.*)$"));
static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:Task|Iteration)[ \t]+([^:]+):(.*)$"));

/// A task's heading: its level, its id and its title.
fn task<'a>(line: &Line<'a>) -> Option<(usize, &'a str, &'a str)> {
    let (level, words) = line.heading().filter(|(level, _)| *level > 1)?;
    let parts = NAMED.captures(words).filter(|_| level == 3).or_else(|| NUMBERED.captures(words))?;
    let title = Some(parts.get(2)?.as_str().trim()).filter(|title| !title.is_empty());
    Some((level, parts.get(1)?.as_str().trim(), title.unwrap_or(words.trim_end_matches(':'))))
}

/// The items and the other lines. `None` if there is no such section.
pub(super) fn read<'a>(lines: &[Line<'a>], notes: &mut Vec<String>) -> Option<(Vec<Placed>, Vec<Line<'a>>)> {
    let level = lines.iter().filter_map(task).map(|(level, ..)| level).min()?;
    let own = |line: &Line<'a>| task(line).filter(|(at, ..)| *at == level);
    let begins_part = |line: &Line<'a>| own(line).is_some() || line.heading().is_some_and(|(at, _)| at < level.max(3));
    let (mut items, mut rest, mut outside) = (Vec::new(), Vec::new(), Vec::new());
    for part in lines.chunk_by(|_, next| !begins_part(next)) {
        let prose = part.iter().filter(|line| line.code == Code::No);
        let boxes = prose.filter_map(|line| Some((line.number, status(&CHECKBOX.captures(line.text)?[1]))));
        let Some((_, id, title)) = own(&part[0]) else {
            outside.extend(boxes.map(|(number, _)| number.to_string()));
            rest.extend(part);
            continue;
        };
        let ticks: Vec<_> = boxes.map(|(_, status)| status == Status::Done).collect();
        let status = match (ticks.contains(&true), ticks.contains(&false)) {
            (true, false) => Status::Done,
            (true, true) => Status::InProgress,
            (false, _) => Status::Open,
        };
        let item = Item { status, details: text_of(&part[1..]), ..Item::new("", title) };
        items.push((part[0].number, Draft::new(Some(id.to_owned()), item)));
    }
    if !outside.is_empty() {
        let lines = text::some_of(&outside, 10);
        notes.push(format!("the checkbox on line {lines} is in no task's section, so it is only read as prose"));
    }
    Some((items, rest))
}
