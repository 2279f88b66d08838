//! Which item comes next.

use std::collections::BTreeSet;

use crate::data::state::{BlockCause, Item, ItemId, Origin, State, Status, StopReason};

/// An item's share of a run that has no cap on iterations.
const OPEN_ENDED_SHARE: u32 = 5;

/// The next item to work on: `current`, then queue order, among those whose dependencies are done.
///
/// An item that has used its share of the run waits until the others have had theirs.
pub(crate) fn pick(state: &State) -> Option<&Item> {
    ready(state).min_by_key(turn(state))
}

/// All that could be [picked](pick), in that order.
pub(super) fn in_turn(state: &State) -> Vec<&Item> {
    let mut items: Vec<_> = ready(state).collect();
    items.sort_by_key(turn(state));
    items
}

fn ready(state: &State) -> impl Iterator<Item = &Item> {
    let done = done_ids(state);
    eligible(state).filter(move |item| item.is_workable() && item.depends_on.iter().all(|id| done.contains(id)))
}

fn turn(state: &State) -> impl Fn(&&Item) -> (u32, bool) {
    let share = share(state);
    move |item| (item.record.iterations / share, state.current.as_ref() != Some(&item.id))
}

/// The items that failed their attempts and have not been planned anew.
pub(super) fn to_replan(state: &State) -> impl Iterator<Item = &Item> {
    eligible(state).filter(|item| {
        let struck_out = item.record.blocked.as_ref().is_some_and(|block| block.cause == BlockCause::Strikes);
        item.status == Status::Blocked && struck_out && !item.record.replanned && !item.has_number()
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

/// Points `current` and `next_action` at what comes next.
pub(crate) fn point_at_next(state: &mut State) {
    let next = pick(state).map(|item| {
        let action = item.record.next_action.clone();
        (
            item.id.clone(),
            action.unwrap_or_else(|| format!("Work on {}: {}", item.id, crate::data::text::one_line(&item.title, 200))),
        )
    });
    let (current, action) = next.unzip();
    state.current = current;
    state.next_action = action.or_else(|| Some("Read the last entry of the log.".to_owned()));
}

impl State {
    /// Whether carrying the run on could get more done.
    pub fn is_unfinished(&self) -> bool {
        let has_work =
            self.ending().is_none_or(|ending| ending.reason != StopReason::QueueEmpty) || self.has_new_work();
        has_work || self.owes_labels()
    }

    /// Whether some change has landed, and has yet to be measured for its label.
    pub(crate) fn owes_labels(&self) -> bool {
        self.queue.iter().any(Item::is_unlabelled)
    }

    /// Whether the run ended for want of work, and has been given some since.
    pub fn has_new_work(&self) -> bool {
        self.ending().is_some_and(|ending| ending.reason == StopReason::QueueEmpty) && pick(self).is_some()
    }
}
