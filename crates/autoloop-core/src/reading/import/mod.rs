//! Task lists in, queues out.

mod draft;
mod entry;
mod error;
mod json;
mod markdown;
mod notes;
mod plan;
mod state_file;

use std::collections::BTreeSet;

use draft::name_items;
pub use error::ImportError;
#[doc(hidden)]
pub use notes::overnight_notes;
#[doc(hidden)]
pub use plan::{read_plan, write_plan};

use crate::data::state::{ItemId, Problem, State};
use crate::data::text;

/// A queue read from a list.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported {
    /// The work, not yet started.
    pub state: State,
    /// What was guessed or left out.
    pub notes: Vec<String>,
}

/// Reads a Markdown checklist or task plan, a JSON or JSON Lines list of tasks, or a STATE.json
/// however loosely it was written. The content decides. No command is ever taken from prose.
pub fn read(text: &str) -> Result<Imported, ImportError> {
    let mut notes = Vec::new();
    let (mut state, drafts) =
        if json::is_json(text) { json::read(text, &mut notes)? } else { markdown::read(text, &mut notes) };
    if drafts.is_empty() && state.settings.autopilot.is_none() {
        let wrapped = text.lines().position(|line| json::is_json(line) || line == "[");
        let cause = "JSON begins here, after something else; remove the comment or the code fence around it";
        let at = |line: usize| ImportError::Invalid(Problem::new(format!("line {}", line + 1), cause));
        return Err(wrapped.filter(|_| !json::is_json(text)).map_or(ImportError::NoTasks, at));
    }
    let exact: Vec<_> = drafts.iter().map(|draft| draft.has_exact_dependencies).collect();
    state.queue = name_items(drafts, &mut notes);
    keep_known_references(&mut state, &exact, &mut notes);
    Ok(Imported { state, notes })
}

/// Real files name sub-steps and whole sentences where an id belongs. Those become prose.
fn keep_known_references(state: &mut State, exact: &[bool], notes: &mut Vec<String>) {
    let ids: BTreeSet<ItemId> = state.queue.iter().map(|item| item.id.clone()).collect();
    let mut loose = Vec::new();
    for (item, _) in state.queue.iter_mut().zip(exact).filter(|(_, exact)| !**exact) {
        let unknown: Vec<_> = item.depends_on.extract_if(.., |id| !ids.contains(id) || *id == item.id).collect();
        for id in unknown {
            loose.push(format!("`{}` of item {}", text::one_line(id.as_str(), 40), item.id));
            item.add_details(&format!("Depends on: {}", id.as_str()));
        }
    }
    if !loose.is_empty() {
        notes.push(format!(
            "these dependencies name no other item, so they only appear in the details: {}",
            text::some_of(&loose, 5)
        ));
    }
    if let Some(current) = state.current.take_if(|id| !ids.contains(id)) {
        notes.push("`current` names no item, so the queue's order decides; it is kept as `source_current`".to_owned());
        state.unknown.insert("source_current".to_owned(), current.as_str().into());
    }
}
