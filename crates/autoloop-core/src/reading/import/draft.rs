//! Items as a list has them, before each has an id of its own.

use std::collections::BTreeSet;

use crate::data::state::{Item, ItemId};

/// An item whose id, if it has one, may still clash with another's.
pub(super) struct Draft {
    pub(super) id: Option<String>,
    pub(super) item: Item,
    /// Whether they were written in our own form, where an unknown id is a typo and is refused.
    pub(super) has_exact_dependencies: bool,
    /// Each is the id of a larger item and that of one of its parts. This item is one of the two.
    pub(super) family: Vec<(ItemId, ItemId)>,
}

impl Draft {
    pub(super) fn new(id: Option<String>, item: Item) -> Self {
        Self { id, item, has_exact_dependencies: false, family: Vec::new() }
    }
}

/// Written ids are kept. A missing one becomes the position, and a clash gets a suffix.
pub(super) fn name_items(drafts: Vec<Draft>, notes: &mut Vec<String>) -> Vec<Item> {
    let written: BTreeSet<String> = drafts.iter().filter_map(|draft| draft.id.clone()).collect();
    let mut used = BTreeSet::new();
    let name = |(at, Draft { id, mut item, .. }): (usize, Draft)| {
        let position = at + 1;
        let mut name = id.clone().unwrap_or_else(|| position.to_string());
        while (id.as_ref() != Some(&name) && written.contains(&name)) || !used.insert(name.clone()) {
            name = format!("{name}-{position}");
        }
        if let Some(id) = id.filter(|id| *id != name) {
            notes.push(format!("the id `{id}` is used twice, so item {position} is called `{name}`"));
        }
        item.id = ItemId::from(name);
        item
    };
    drafts.into_iter().enumerate().map(name).collect()
}
