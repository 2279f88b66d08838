//! Work that a command prints, as from an issue tracker. Its text is data, whoever wrote it.

use std::collections::{BTreeMap, BTreeSet};

use super::ask::Work;
use super::same_work::without_credentials;
use crate::data::state::{Item, ItemId, ListContext, State, Status};
use crate::data::{secrets, text};
use crate::reading::import::Imported;

/// Whether this run took its list from that command, so that the command carries it on and is not run again.
pub fn is_from_command(state: &State, command: &str) -> bool {
    state.list_context.printed_by.as_ref().is_some_and(|recorded| secrets::is_redaction_of(recorded, command))
}

/// The work of the list that `command` printed. `None` if nothing in it is left to do.
///
/// `waiting` is what earlier runs have finished, and the user has neither accepted nor rejected.
pub fn work_of_command(command: &str, list: Imported, waiting: &[Item]) -> Option<Work> {
    let Imported { state: list, mut notes, .. } = list;
    let is_set = |item: &&Item| item.commands().next().is_some() || item.model.is_some() || item.allow_test_removal;
    let disarmed: Vec<_> = list.queue.iter().filter(is_set).map(|item| item.id.as_str()).collect();
    notes.extend((!disarmed.is_empty()).then(|| {
        format!(
            "a command's list gives no checks or settings, so those of {} are ignored",
            text::some_of(&disarmed, 10)
        )
    }));
    // A tracker keeps an issue open until its fix is merged.
    let finished = finished(&list.queue, waiting);
    let mut passed_over = Vec::new();
    let as_data = |item: Item| {
        let is_waiting = item.is_workable() && finished.contains(&item.id);
        passed_over.extend(is_waiting.then(|| item.id.to_string()));
        let status = if is_waiting { Status::Skipped } else { item.status };
        let Item { id, title, details, list_section, tracked_at, depends_on, .. } = item;
        Item { status, details, list_section, tracked_at, depends_on, ..Item::new(id, title) }
    };
    let mut state = State::for_queue(list.queue.into_iter().map(as_data).collect());
    notes.extend((!passed_over.is_empty()).then(|| {
        format!("an earlier run has done {}, which you have yet to accept; skipped", text::some_of(&passed_over, 10))
    }));
    state.list_context =
        ListContext { file: None, printed_by: Some(secrets::record_of(command)), prose: list.list_context.prose };
    let work = Work { topic: Some("queue".to_owned()), notes, ..State { goal: list.goal, ..state }.into() };
    work.state.queue.iter().any(Item::is_workable).then_some(work)
}

impl State {
    /// The finished items of whose work `waits` is true. One that a plan replaced stands for its steps.
    pub fn finished_with(&self, waits: impl Fn(&Item) -> bool) -> impl Iterator<Item = &Item> {
        self.queue.iter().filter(move |item| {
            let mut steps = vec![*item];
            if item.is_replaced() {
                let ids = self.with_steps_of(&item.record.replaced_by);
                steps = ids.iter().filter_map(|id| self.item(id)).filter(|step| !step.is_replaced()).collect();
            }
            let is_done = steps.iter().all(|step| step.status == Status::Done);
            // An issue may be finished by an explanation alone. Any other task that changed nothing may be due again.
            if item.tracked_at.is_none() || steps.iter().any(|step| !step.commits().is_empty()) {
                steps.retain(|step| !step.commits().is_empty());
            }
            is_done && steps.into_iter().any(&waits)
        })
    }
}

/// The listed items that are the same issue as one that waits. Each of those stands for one at most.
fn finished(listed: &[Item], waiting: &[Item]) -> BTreeSet<ItemId> {
    type Sign = fn(&Item) -> Option<[String; 2]>;
    // An issue may be given a new title. And where ids are only positions, they move as other issues close.
    let signs: [Sign; 3] = [
        |item| Some([item.id.to_string(), without_credentials(&item.title)]),
        |item| Some([item.id.to_string(), item.tracked_at.clone().filter(|address| address.contains("://"))?]),
        |item| {
            let details = item.details.as_deref().unwrap_or_default();
            item.tracked_at.is_none().then(|| [&item.title, details].map(without_credentials))
        },
    ];
    let (mut finished, mut unmatched) = (BTreeSet::new(), Vec::from_iter(waiting));
    for sign in signs {
        if unmatched.is_empty() {
            break;
        }
        let mut open: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for item in listed.iter().rev().filter(|item| !finished.contains(&item.id)) {
            if let Some(sign) = sign(item) {
                open.entry(sign).or_default().push(item.id.clone());
            }
        }
        unmatched.retain(|item| {
            let same = sign(item).and_then(|sign| open.get_mut(&sign)?.pop());
            let is_unmatched = same.is_none();
            finished.extend(same);
            is_unmatched
        });
    }
    finished
}
