//! Which item comes next, and how the queue grows.

use std::collections::BTreeSet;

use crate::NewItem;
use crate::state::{BlockCause, Item, ItemId, Origin, State, Status};

/// The most items that one report may add.
pub(crate) const ADDS_PER_REPORT: usize = 10;
/// The most items that agents may add to one run.
pub(crate) const ADDS_PER_RUN: usize = 50;
pub(crate) const STEPS_PER_PLAN: usize = 30;
/// An item's share of a run that has no cap on iterations.
const OPEN_ENDED_SHARE: u32 = 5;

/// The next item to work on: `current`, then queue order, among those whose dependencies are done.
///
/// An item that has used its share of the run waits until the others have had theirs.
pub(crate) fn pick(state: &State) -> Option<&Item> {
    let done = done_ids(state);
    let share = share(state);
    let ready = eligible(state).filter(|item| item.is_workable() && item.depends_on.iter().all(|id| done.contains(id)));
    ready.min_by_key(|item| (item.record.iterations / share, state.current.as_ref() != Some(&item.id)))
}

/// The first item that failed its attempts and has not been planned anew.
pub(crate) fn pick_to_replan(state: &State) -> Option<&Item> {
    eligible(state).find(|item| {
        let struck_out = item.record.blocked.as_ref().is_some_and(|block| block.cause == BlockCause::Strikes);
        item.status == Status::Blocked && struck_out && !item.record.replanned
    })
}

/// Whether a red gate holds back every item but its repair.
pub(crate) fn awaits_repair(state: &State) -> bool {
    state.record.gate_is_red() && state.queue.iter().any(|item| item.record.origin == Origin::Repair && item.is_left())
}

fn eligible(state: &State) -> impl Iterator<Item = &Item> {
    let repair_only = awaits_repair(state);
    state.queue.iter().filter(move |item| !repair_only || item.record.origin == Origin::Repair)
}

pub(crate) fn done_ids(state: &State) -> BTreeSet<&ItemId> {
    state.queue.iter().filter(|item| item.status == Status::Done).map(|item| &item.id).collect()
}

fn share(state: &State) -> u32 {
    let items = state.queue.iter().filter(|item| item.is_workable() || item.record.iterations > 0).count();
    let fair = state.settings.max.map_or(OPEN_ENDED_SHARE, |max| max / u32::try_from(items.max(1)).unwrap_or(u32::MAX));
    fair.max(state.settings.attempts()).max(2)
}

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

/// Points `current` and `next_action` at what comes next.
pub(crate) fn point_at_next(state: &mut State) {
    let next = pick(state).map(|item| {
        let action = item.record.next_action.clone();
        (
            item.id.clone(),
            action.unwrap_or_else(|| format!("Work on {}: {}", item.id, crate::text::one_line(&item.title, 200))),
        )
    });
    let (current, action) = next.unzip();
    state.current = current;
    state.next_action = action.or_else(|| Some("Read the last entry of the log.".to_owned()));
}

/// An item as an agent described it.
pub(crate) fn step(id: ItemId, new: &NewItem) -> Item {
    let mut item = Item { details: new.details.clone(), check: new.check.clone(), ..Item::new(id, &new.title) };
    new.next_action.iter().for_each(|action| item.add_details(&format!("First: {action}")));
    item
}
