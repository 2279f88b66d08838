//! Task lists in, queues out.

mod json;
mod markdown;

use std::collections::BTreeSet;

use crate::state::{Item, ItemId, Problem, State};

/// A list that gives no queue.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// Nothing in the text is a task.
    #[error("found no tasks; write one `- [ ] task` a line, or a JSON array of objects with a `title`")]
    NoTasks,
    /// One entry cannot be read.
    #[error("{0}")]
    Invalid(Problem),
}

/// A queue read from a list.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported {
    /// The work, not yet started.
    pub state: State,
    /// What was guessed or left out.
    pub notes: Vec<String>,
}

/// Reads a Markdown checklist, or a JSON array of `{id, title, done, check}`. The content decides.
pub fn read(text: &str) -> Result<Imported, ImportError> {
    let mut notes = Vec::new();
    let (goal, drafts) = if json::is_json(text) { (None, json::read(text)?) } else { markdown::read(text, &mut notes) };
    if drafts.is_empty() {
        return Err(ImportError::NoTasks);
    }
    let state = State { goal, ..State::for_queue(name_items(drafts, &mut notes)) };
    Ok(Imported { state, notes })
}

/// An item whose id, if it has one, may still clash with another's.
struct Draft {
    id: Option<String>,
    item: Item,
}

/// Written ids are kept. A missing one becomes the position, and a clash gets a suffix.
fn name_items(drafts: Vec<Draft>, notes: &mut Vec<String>) -> Vec<Item> {
    let written: BTreeSet<String> = drafts.iter().filter_map(|draft| draft.id.clone()).collect();
    let mut used = BTreeSet::new();
    let name = |(at, Draft { id, mut item }): (usize, Draft)| {
        let position = at + 1;
        let mut name = id.clone().unwrap_or_else(|| position.to_string());
        while used.contains(&name) || (id.as_ref() != Some(&name) && written.contains(&name)) {
            name = format!("{name}-{position}");
        }
        if let Some(id) = id.filter(|id| *id != name) {
            notes.push(format!("the id `{id}` is used twice, so item {position} is called `{name}`"));
        }
        used.insert(name.clone());
        item.id = ItemId::from(name);
        item
    };
    drafts.into_iter().enumerate().map(name).collect()
}
