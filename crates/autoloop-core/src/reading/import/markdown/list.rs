//! Lists in which each entry is an item, and what is indented under it becomes its details.

use std::sync::LazyLock;

use regex::Regex;

use super::lines::{CHECKBOX, Code, Line, Placed, status, text_of};
use crate::data::state::{Item, Status};
use crate::data::text::{self, pattern};
use crate::reading::import::draft::Draft;
use crate::reading::import::json;

static NEAR_MISS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s>]*(?:[-*+]|[0-9]+[.)])\s*\[[ xX]?\][^(]"));
static LEADING_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(T[0-9]+|[0-9]+(?:\.[0-9]+)+)[.:]?\s+(\S.*)$"));

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*[0-9]+[.)]\s+(\S.*)$"));
static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*[-*+•–]\s+(\S.*)$"));
/// A line at least this long may have been broken only to fit the page.
const WRAPPED_CHARS: usize = 60;

/// What makes a line an item.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Checkbox,
    Number,
    /// These two only in a file that has little else, since prose looks the same.
    Bullet,
    Bare,
}

impl Form {
    fn of(lines: &[Line<'_>]) -> Self {
        let written = || lines.iter().filter(|line| !line.is_blank() && line.heading().is_none());
        let any = |form: &Regex| written().any(|line| line.code == Code::No && form.is_match(line.text));
        let margin = written().map(Line::indent).min();
        let outer: Vec<_> = written().filter(|line| Some(line.indent()) == margin).collect();
        let is_wrapped = |pair: &[&Line<'_>]| {
            pair[0].text.chars().count() >= WRAPPED_CHARS
                && pair[1].text.starts_with(char::is_lowercase)
                && pair[0].text.starts_with(char::is_uppercase)
        };
        let is_bare = |line: &&Line<'_>| {
            line.code == Code::No
                && !BULLET.is_match(line.text)
                && !line.text.trim_start().starts_with(['|', '<', '>', '{', '}', '"'])
        };
        let is_article =
            lines.iter().any(|line| line.heading().is_some()) && outer.iter().all(|line| line.text.ends_with('.'));
        if any(&CHECKBOX) || any(&NEAR_MISS) || written().any(|line| line.code == Code::No && json::is_json(line.text))
        {
            Self::Checkbox
        } else if any(&NUMBER) {
            Self::Number
        } else if outer.iter().filter(|line| BULLET.is_match(line.text)).count() * 2 > outer.len() {
            Self::Bullet
        } else if outer.len() > 1 && outer.iter().all(is_bare) && !outer.windows(2).any(is_wrapped) && !is_article {
            Self::Bare
        } else {
            Self::Checkbox
        }
    }

    /// The status and the title on a line that is an item.
    fn entry<'a>(self, line: &Line<'a>) -> Option<(Status, &'a str)> {
        let title = match self {
            Self::Checkbox => {
                let parts = CHECKBOX.captures(line.text)?;
                return Some((status(&parts[1]), parts.get(2)?.as_str().trim())).filter(|(_, title)| !title.is_empty());
            }
            Self::Number => NUMBER.captures(line.text)?.get(1)?.as_str().trim(),
            Self::Bullet => BULLET.captures(line.text)?.get(1)?.as_str().trim(),
            Self::Bare => Some(line.text.trim()).filter(|title| !title.is_empty() && line.heading().is_none())?,
        };
        let struck_out = title.strip_prefix("~~").and_then(|rest| rest.strip_suffix("~~"));
        Some(struck_out.map_or((Status::Open, title), |title| (Status::Done, title)))
    }
}

pub(super) fn is_bare(lines: &[Line<'_>]) -> bool {
    Form::of(lines) == Form::Bare
}

/// The items and the other lines.
pub(super) fn read<'a>(lines: &[Line<'a>], notes: &mut Vec<String>) -> (Vec<Placed>, Vec<Line<'a>>) {
    let (form, mut next) = (Form::of(lines), 0);
    let (mut items, mut rest, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(line) = lines.get(next) {
        next += 1;
        let Some((status, title)) = form.entry(line).filter(|_| line.code == Code::No) else {
            let is_near_miss = line.code == Code::No && (CHECKBOX.is_match(line.text) || NEAR_MISS.is_match(line.text));
            skipped.extend(is_near_miss.then(|| line.number.to_string()));
            rest.push(*line);
            continue;
        };
        let is_under =
            |other: &&Line<'_>| other.code == Code::Inside || other.is_blank() || other.indent() > line.indent();
        let body = &lines[next..next + lines[next..].iter().take_while(is_under).count()];
        next += body.len();
        let parts = LEADING_ID.captures(title);
        let (id, title) = parts.as_ref().map_or((None, title), |parts| (Some(parts[1].to_owned()), &parts[2]));
        items.push((line.number, Draft::new(id, Item { status, details: text_of(body), ..Item::new("", title) })));
    }
    if !skipped.is_empty() {
        notes.push(format!("line {} is not of the form `- [ ] task` and was left out", text::some_of(&skipped, 10)));
    }
    let bullets = rest.iter().filter(|line| line.code == Code::No && BULLET.is_match(line.text));
    let bullets: Vec<_> = bullets.map(|line| line.number.to_string()).collect();
    let guess = match form {
        _ if items.is_empty() => None,
        Form::Bare => Some("each line at the margin is read as a task".to_owned()),
        Form::Bullet => Some("each bullet at the margin is read as a task".to_owned()),
        Form::Number if !bullets.is_empty() => Some(format!(
            "the numbered lines are read as the tasks, and the bullets on line {} only as prose; if that is wrong, begin each task with `- [ ]`",
            text::some_of(&bullets, 10)
        )),
        Form::Number | Form::Checkbox => None,
    };
    notes.extend(guess.map(|guess| format!("there are no checkboxes, so {guess}")));
    (items, rest)
}
