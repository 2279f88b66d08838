//! Task lists in, queues out.

mod draft;
mod entry;
mod epics;
mod error;
mod json;
mod markdown;
mod notes;
mod plan;
mod state_file;
mod status;
mod table;
mod yaml;

use std::collections::BTreeSet;

use draft::{Draft, name_items};
use entry::{Entries, Source};
pub use error::ImportError;
pub use notes::overnight_notes;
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
    layout: Layout,
}

/// How a list was written.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    /// As a tracker or a tool keeps tasks, with text from anyone in them.
    Records,
    Markdown,
    /// With nothing to mark a task but that it is a line.
    BareLines,
}

impl Imported {
    /// Makes the `check:`, `minimize:` and `maximize:` lines of a list that a person wrote count, for that person to approve.
    pub fn take_checks(&mut self) {
        if self.layout != Layout::Records {
            plan::take_checks(&mut self.state.queue, &mut self.notes);
        }
    }

    /// Whether any text, an error message too, would have been read this way.
    pub fn is_bare_lines(&self) -> bool {
        self.layout == Layout::BareLines
    }

    /// Names the file or folder that it was read from, to the user in each note, and to every agent.
    #[must_use]
    pub fn of_file(mut self, name: &str) -> Self {
        self.notes.iter_mut().for_each(|note| *note = format!("{name}: {note}"));
        self.state.list_context.file.get_or_insert_with(|| name.to_owned());
        self
    }
}

/// Reads a Markdown list or task plan, a list of tasks in JSON, JSON Lines, YAML or CSV, or a STATE.json
/// however loosely it was written. The content decides. No command is ever taken from prose.
pub fn read(text: &str) -> Result<Imported, ImportError> {
    read_tag(text, None)
}

/// Reads files that are one task each, given as names and texts. A file that is none is named in a note.
pub fn read_folder(mut files: Vec<(String, String)>) -> Result<Imported, ImportError> {
    // So that task-10 comes after task-9.
    let numbers = |name: &str| {
        name.split(' ')
            .take(1)
            .flat_map(|id| id.split(|c: char| !c.is_ascii_digit()))
            .filter_map(|it| it.parse().ok())
            .collect::<Vec<u64>>()
    };
    files.sort_by_cached_key(|(name, _)| (numbers(name), name.clone()));
    let (mut tasks, mut notes) = (Vec::new(), Vec::new());
    for (name, text) in &files {
        match markdown::task(text) {
            Some(Ok(task)) => tasks.push(task),
            Some(Err(problem)) => notes.push(format!("{name} was left out: {problem}")),
            None => notes.push(format!("{name} was left out: it has no header with an `id`, a `title` and a `status`")),
        }
    }
    of_records(tasks, notes)
}

/// As [`read`]. Of a Task Master file with several lists, the one called `current_tag` is read.
pub fn read_tag(text: &str, current_tag: Option<&str>) -> Result<Imported, ImportError> {
    let (mut notes, mut layout) = (Vec::new(), Layout::Records);
    let (state, drafts) = match markdown::task(text) {
        Some(task) => (State::default(), of_tasks(vec![task.map_err(ImportError::Invalid)?], &mut notes)?),
        None if json::is_json(text) => {
            json::read(json::values(text).map_err(ImportError::Invalid)?, current_tag, &mut notes)?
        }
        None if let Some(source) = yaml::source(text) => {
            json::read(vec![yaml::value(&source).map_err(ImportError::Invalid)?], current_tag, &mut notes)?
        }
        None if let Some(header) = table::header(text, true) => return of_table(text, header),
        None => {
            let list = markdown::read(text, &mut notes);
            layout = if markdown::is_bare(text) { Layout::BareLines } else { Layout::Markdown };
            list
        }
    };
    if drafts.is_empty() && state.settings.autopilot.is_none() {
        let wrapped = text.lines().position(|line| json::is_json(line) || line == "[");
        let cause = "JSON begins here, after something else; remove the comment or the code fence around it";
        let at = |line: usize| ImportError::Invalid(Problem::new(format!("line {}", line + 1), cause));
        return Err(wrapped.filter(|_| !json::is_json(text)).map_or(ImportError::NoTasks, at));
    }
    finish(state, drafts, notes, layout)
}

/// Reads a text that is known to be CSV, as by its file's name, so that no row is ever taken for a plain line.
pub fn read_table(text: &str) -> Result<Imported, ImportError> {
    match table::header(text, false) {
        Some(header) => of_table(text, header),
        None if text.trim().is_empty() => Err(ImportError::NoTasks),
        None => Err(ImportError::Invalid(table::lacks_header(text))),
    }
}

fn of_table(text: &str, header: table::Header) -> Result<Imported, ImportError> {
    let mut notes = Vec::new();
    let tasks = table::tasks(text, header, &mut notes).map_err(ImportError::Invalid)?;
    of_records(tasks, notes)
}

/// A list that has tasks and nothing around them.
fn of_records(tasks: Vec<serde_json::Value>, mut notes: Vec<String>) -> Result<Imported, ImportError> {
    let drafts = of_tasks(tasks, &mut notes)?;
    if drafts.is_empty() { Err(ImportError::NoTasks) } else { finish(State::default(), drafts, notes, Layout::Records) }
}

fn of_tasks(tasks: Vec<serde_json::Value>, notes: &mut Vec<String>) -> Result<Vec<Draft>, ImportError> {
    Entries::new(Source::Foreign, String::new()).read(tasks, notes).map_err(ImportError::Invalid)
}

fn finish(
    mut state: State,
    mut drafts: Vec<Draft>,
    mut notes: Vec<String>,
    layout: Layout,
) -> Result<Imported, ImportError> {
    if drafts.len() > error::MOST_ITEMS {
        return Err(ImportError::TooMany(drafts.len()));
    }
    let family = drafts.iter_mut().flat_map(|draft| std::mem::take(&mut draft.family)).collect();
    let exact: Vec<_> = drafts.iter().map(|draft| draft.has_exact_dependencies).collect();
    state.queue = name_items(drafts, &mut notes);
    keep_known_references(&mut state, &exact, &mut notes);
    epics::link(&mut state.queue, family);
    notes.extend(plan::unapproved_checks(&state.queue).into_iter().filter(|_| layout != Layout::Records));
    if state.to_json().len() > error::LARGEST_STATE_MB * 1024 * 1024 {
        return Err(ImportError::TooLarge);
    }
    Ok(Imported { state, notes, layout })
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
