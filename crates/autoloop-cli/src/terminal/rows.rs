//! An item as one line.

use autoloop_core::state::Item;
use autoloop_core::text;

/// An item's status, or for one that is done its evidence too.
pub(crate) fn standing(item: &Item) -> String {
    let doubt = if item.is_in_doubt() { ", in doubt" } else { "" };
    let status = item.status.to_string().replace('_', " ");
    item.evidence.map_or_else(|| status.clone(), |evidence| format!("{status} ({evidence}{doubt})"))
}

pub(crate) fn item_row(item: &Item) -> String {
    let needs: Vec<_> = item.depends_on.iter().map(|id| id.as_str()).collect();
    let after = if needs.is_empty() { String::new() } else { format!(" (after {})", text::some_of(&needs, 5)) };
    format!("  {:<15} {}: {}{after}", standing(item), item.id, text::one_line(&item.title, 80))
}
