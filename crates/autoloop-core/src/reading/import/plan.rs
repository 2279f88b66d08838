//! A plan in a form that a person can edit: a checklist in which `check:` lines are commands.

use super::draft::name_items;
use super::{ImportError, markdown};
use crate::data::state::Item;
use crate::data::text;

const CHECK: &str = "check:";

/// The items as a checklist, with details and check indented under each.
pub fn write_plan(items: &[Item]) -> String {
    let entry = |item: &Item| {
        // An agent's details must not come back as a command.
        let details = item.details.iter().flat_map(|details| details.lines()).filter(|line| !line.trim().is_empty());
        let details =
            details.map(|line| format!("  {}{line}\n", if line.trim_start().starts_with(CHECK) { "> " } else { "" }));
        let check = item.check.iter().flat_map(|check| check.lines()).map(|line| format!("  {CHECK} {line}\n"));
        format!("- [ ] {}\n{}", text::one_line(&item.title, 400), details.chain(check).collect::<String>())
    };
    text::plain(&items.iter().map(entry).collect::<String>())
}

/// Reads back what [`write_plan`] wrote and a person edited, with notes on what was left out.
/// Use it for nothing else: unlike [`read`](super::read), it takes commands from the text.
pub fn read_plan(plan: &str) -> Result<(Vec<Item>, Vec<String>), ImportError> {
    let mut notes = Vec::new();
    let mut items = name_items(markdown::read(plan, &mut notes).1, &mut notes);
    for item in &mut items {
        let body = item.details.take().unwrap_or_default();
        let (check, details): (Vec<_>, Vec<_>) = body.lines().partition(|line| line.trim_start().starts_with(CHECK));
        let check: Vec<_> = check.iter().map(|line| line.trim_start()[CHECK.len()..].trim()).collect();
        [item.check, item.details] =
            [check, details].map(|lines| Some(lines.join("\n")).filter(|text| !text.trim().is_empty()));
    }
    if items.is_empty() { Err(ImportError::NoTasks) } else { Ok((items, notes)) }
}
