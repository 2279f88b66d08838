//! How the queue grows.

use std::collections::BTreeSet;

use crate::data::agent_report::NewItem;
use crate::data::state::{Item, ItemId, Origin, State, Status};

/// The most items that one report may add.
pub(crate) const ADDS_PER_REPORT: usize = 10;
/// The most items that agents may add to one run.
pub(crate) const ADDS_PER_RUN: usize = 50;
pub(crate) const STEPS_PER_PLAN: usize = 30;

/// What became of the items that an agent asked for.
#[derive(Debug, Default)]
pub(crate) struct Added {
    pub(crate) ids: Vec<ItemId>,
    /// Titles turned away by a cap.
    pub(crate) refused: Vec<String>,
}

/// Puts an agent's items right after `parent`. Repeats of a title in the queue are dropped.
pub(crate) fn add(state: &mut State, parent: usize, wanted: &[NewItem], is_breakdown: bool) -> Added {
    let mut added = Added::default();
    if wanted.is_empty() {
        return added;
    }
    let mut titles: BTreeSet<_> = state.queue.iter().map(|item| item.title.to_lowercase()).collect();
    let so_far = state.queue.iter().filter(|item| matches!(item.record.origin, Origin::Agent | Origin::Repair)).count();
    let room = if is_breakdown { STEPS_PER_PLAN } else { ADDS_PER_REPORT.min(ADDS_PER_RUN.saturating_sub(so_far)) };
    for new in wanted.iter().filter(|new| titles.insert(new.title.to_lowercase())) {
        if added.ids.len() == room {
            added.refused.push(new.title.clone());
            continue;
        }
        let source = &state.queue[parent];
        let mut item = step(free_id(state, &format!("{}.", source.id.as_str())), new);
        item.check = item.check.filter(|_| is_breakdown);
        item.record
            .distrust
            .extend(item.check.iter().map(|_| "Its check was written by the agent that planned it.".to_owned()));
        (item.record.answers, item.record.approved) = (source.record.answers.clone(), source.record.approved);
        item.model.clone_from(&source.model);
        item.record.replanned = source.record.replanned;
        item.record.origin = match source.record.origin {
            inherited @ (Origin::Repair | Origin::Survey) => inherited,
            _ => Origin::Agent,
        };
        added.ids.push(item.id.clone());
        state.queue.insert(parent + added.ids.len(), item);
    }
    added
}

/// Lets `steps` take the place of a blocked item: in order, with its check and its dependents.
pub(crate) fn replace(state: &mut State, at: usize, steps: &[ItemId]) {
    let Some(last) = steps.last() else { return };
    if state.queue[at].is_workable() {
        state.queue[at].status = Status::Skipped;
    }
    let (replaced, check) = (state.queue[at].id.clone(), state.queue[at].check.clone());
    state.queue[at].record.replaced_by = steps.to_vec();
    for item in &mut state.queue {
        item.depends_on.iter_mut().filter(|id| **id == replaced).for_each(|id| id.clone_from(last));
        if let Some(nth) = steps.iter().position(|id| *id == item.id) {
            item.depends_on.extend(nth.checked_sub(1).map(|before| steps[before].clone()));
        }
        if item.id == *last {
            item.check = check.clone().or(item.check.take());
        }
    }
}

/// `prefix` and the lowest number that makes an unused id.
pub(crate) fn free_id(state: &State, prefix: &str) -> ItemId {
    let used: BTreeSet<_> = state.queue.iter().filter_map(|item| item.id.as_str().strip_prefix(prefix)).collect();
    let number = (1..=used.len() + 1).map(|number| number.to_string()).find(|number| !used.contains(number.as_str()));
    format!("{prefix}{}", number.unwrap_or_default()).into()
}

/// An item as an agent described it.
pub(crate) fn step(id: ItemId, new: &NewItem) -> Item {
    let mut item = Item { details: new.details.clone(), check: new.check.clone(), ..Item::new(id, &new.title) };
    new.next_action.iter().for_each(|action| item.add_details(&format!("First: {action}")));
    item
}
