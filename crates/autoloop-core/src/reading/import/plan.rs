//! A plan in a form that a person can edit: a checklist in which `check:`, `minimize:` and `maximize:` lines are commands.

use super::draft::name_items;
use super::{ImportError, markdown};
use crate::data::state::{Item, ItemId};
use crate::data::text;

const CHECK: &str = "check:";
const MINIMIZE: &str = "minimize:";
const MAXIMIZE: &str = "maximize:";
const COMMANDS: [&str; 3] = [CHECK, MINIMIZE, MAXIMIZE];
const AFTER: &str = "after:";
/// Ends the warning about checks that nobody has approved.
const REMEDY: &str = "`autoloop prep --queue FILE` shows it, and makes it count once you approve";

/// The items as a checklist, with details, check and the titles of prerequisites indented under each.
pub fn write_plan(items: &[Item]) -> String {
    let title = |item: &Item| text::one_line(&item.title, 400);
    let entry = |item: &Item| {
        // An agent's details must not come back as a command.
        let details = item.details.iter().flat_map(|details| details.lines()).filter(|line| !line.trim().is_empty());
        let is_keyed = |line| COMMANDS.iter().chain([&AFTER]).any(|key| value(key, line).is_some());
        let details = details.map(|line| format!("  {}{line}\n", if is_keyed(line) { "> " } else { "" }));
        let commands = COMMANDS.into_iter().zip([&item.check, &item.minimize, &item.maximize]);
        let check = commands.flat_map(|(key, command)| {
            command.iter().flat_map(|it| it.lines()).map(move |line| format!("  {key} {line}\n"))
        });
        let needed = item.depends_on.iter().filter_map(|id| items.iter().find(|other| other.id == *id));
        let after = needed.map(|other| format!("  {AFTER} {}\n", title(other)));
        format!("- [ ] {}\n{}", title(item), details.chain(check).chain(after).collect::<String>())
    };
    text::plain(&items.iter().map(entry).collect::<String>())
}

/// Reads back what [`write_plan`] wrote and a person edited, with notes on what was left out.
/// Use it for nothing else: unlike [`read`](super::read), it takes commands from the text.
pub fn read_plan(plan: &str) -> Result<(Vec<Item>, Vec<String>), ImportError> {
    let mut notes = Vec::new();
    let mut items = name_items(markdown::read(plan, &mut notes).1, &mut notes);
    take_checks(&mut items, &mut notes);
    let titles: Vec<(String, ItemId)> = items.iter().map(|item| (item.title.clone(), item.id.clone())).collect();
    for item in &mut items {
        for wanted in take_lines(item, AFTER) {
            match titles.iter().find(|(title, id)| *title == wanted && *id != item.id) {
                Some((_, id)) => item.depends_on.push(id.clone()),
                None => notes
                    .push(format!("item {} does not wait for `{wanted}`, since no other item has that title", item.id)),
            }
        }
    }
    if items.is_empty() { Err(ImportError::NoTasks) } else { Ok((items, notes)) }
}

/// Makes each line of the details that has a command count, for a person to approve, and drops the warnings of them.
pub(super) fn take_checks(items: &mut [Item], notes: &mut Vec<String>) {
    notes.retain(|note| !note.ends_with(REMEDY));
    let take = |item: &mut Item, key| Some(take_lines(item, key).join("\n")).filter(|it| !it.trim().is_empty());
    for item in items {
        if item.check.is_none() {
            item.check = take(item, CHECK);
        }
        if !item.has_number() {
            (item.minimize, item.maximize) = (take(item, MINIMIZE), take(item, MAXIMIZE));
        }
    }
}

/// Warnings of the lines that look like commands, and will not be run.
pub(super) fn unapproved_checks(items: &[Item]) -> Vec<String> {
    let warning = |key: &str| {
        let is_open = |item: &&Item| if key == CHECK { item.check.is_none() } else { !item.has_number() };
        let has_one =
            |item: &&Item| item.details.iter().flat_map(|it| it.lines()).any(|line| value(key, line).is_some());
        let ids: Vec<_> = items.iter().filter(is_open).filter(has_one).map(|it| it.id.as_str()).collect();
        (!ids.is_empty()).then(|| {
            format!("the `{key}` line of item {} is only prose, and is not run; {REMEDY}", text::some_of(&ids, 10))
        })
    };
    COMMANDS.into_iter().filter_map(warning).collect()
}

/// What follows `key` on a line, also in a list or in backticks.
fn value<'a>(key: &str, line: &'a str) -> Option<&'a str> {
    let value = line.trim_start().trim_start_matches("- ").strip_prefix(key)?.trim();
    let quoted = value.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).filter(|inner| !inner.contains('`'));
    Some(quoted.unwrap_or(value)).filter(|value| !value.is_empty())
}

fn take_lines(item: &mut Item, key: &str) -> Vec<String> {
    let body = item.details.clone().unwrap_or_default();
    let values: Vec<_> = body.lines().filter_map(|line| value(key, line)).map(str::to_owned).collect();
    if !values.is_empty() {
        let rest: Vec<_> = body.lines().filter(|line| value(key, line).is_none()).collect();
        item.details = Some(rest.join("\n")).filter(|text| !text.trim().is_empty());
    }
    values
}
