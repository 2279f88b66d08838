//! Work that a command prints, as from an issue tracker. Its text is data, whoever wrote it.

use super::ask::Work;
use crate::data::notebook::{Notebook, Topic};
use crate::data::secrets::Secrets;
use crate::data::state::{Item, ListContext, State, Status};
use crate::data::text;
use crate::reading::import::Imported;

/// Whether this run took its list from that command, so that the command carries it on and is not run again.
pub fn is_from_command(state: &State, command: &str) -> bool {
    state.list_context.printed_by.as_deref() == Some(&shown(command))
}

/// The work of the list that `command` printed. `None` if nothing in it is left to do.
pub fn work_of_command(command: &str, list: Imported, memory: &Notebook) -> Option<Work> {
    let Imported { state: list, mut notes, .. } = list;
    let is_set = |item: &&Item| item.check.is_some() || item.model.is_some() || item.allow_test_removal;
    let disarmed: Vec<_> = list.queue.iter().filter(is_set).map(|item| item.id.as_str()).collect();
    notes.extend((!disarmed.is_empty()).then(|| {
        format!(
            "a command's list gives no checks or settings, so those of {} are ignored",
            text::some_of(&disarmed, 10)
        )
    }));
    // A tracker keeps an issue open until its fix is merged.
    let waiting: Vec<_> = memory.notes(Topic::NotAccepted).collect();
    let mut passed_over = Vec::new();
    let as_data = |item: Item| {
        let (title, id) = (text::one_line(&item.title, 200), format!("item {}", item.id));
        let is_waiting = item.is_workable() && waiting.iter().any(|note| note.work() == (&title, &id));
        passed_over.extend(is_waiting.then(|| item.id.to_string()));
        let status = if is_waiting { Status::Skipped } else { item.status };
        let Item { id, title, details, list_section, tracked_at, depends_on, .. } = item;
        Item { status, details, list_section, tracked_at, depends_on, ..Item::new(id, title) }
    };
    let mut state = State::for_queue(list.queue.into_iter().map(as_data).collect());
    notes.extend((!passed_over.is_empty()).then(|| {
        format!("an earlier run has done {}, which you have yet to accept; skipped", text::some_of(&passed_over, 10))
    }));
    state.list_context = ListContext { file: None, printed_by: Some(shown(command)), prose: list.list_context.prose };
    let work = Work { topic: Some("queue".to_owned()), notes, ..State { goal: list.goal, ..state }.into() };
    work.state.queue.iter().any(Item::is_workable).then_some(work)
}

fn shown(command: &str) -> String {
    Secrets::default().redact(command).into_owned()
}
