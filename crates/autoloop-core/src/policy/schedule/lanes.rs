//! What may start beside the iterations that are in flight.

use jiff::Timestamp;

use super::next::{Next, is_agreed, next, role_for};
use super::{ideas, queue, shares};
use crate::data::session::Role;
use crate::data::state::{Item, ItemId, State};
use crate::policy::judge::attempt::{Allowance, Flying};
use crate::reading::named_files::NamedFiles;

/// After this many conflicts, an item has the run to itself.
const CONFLICTS: u32 = 2;
/// Changes that wait grow stale, and have to be verified even after the deadline.
const WAITING_PER_LANE: usize = 2;
/// Changes that have landed have to be labelled even after the deadline too.
pub(crate) const UNLABELLED_PER_LANE: usize = 4;

/// An iteration to begin.
#[derive(Debug, PartialEq)]
pub(crate) struct Order {
    pub(crate) item: ItemId,
    pub(crate) role: Role,
    pub(crate) allowance: Allowance,
}

/// What to begin now, if anything. With nothing in flight, it is what one lane would begin.
///
/// `may_take` leaves out the items that the user is about to change.
pub(crate) fn next_beside(
    state: &State,
    flying: &[Flying<'_>],
    free_lanes: usize,
    now: Timestamp,
    may_take: impl Fn(&Item) -> bool,
) -> Option<Order> {
    let Next::Assign(first, role) = next(state, now) else { return None };
    let order = |item: ItemId, role| Order { item, role, allowance: shares::allowance(state, flying, free_lanes) };
    if flying.is_empty() {
        return state.item(&first).is_none_or(may_take).then(|| order(first, role));
    }
    let in_flight: Vec<_> = flying.iter().map(|it| state.item(&it.assignment.item)).collect::<Option<_>>()?;
    let is_free = |item: &&Item| may_take(item) && in_flight.iter().all(|other| other.id != item.id);
    if in_flight.iter().any(|item| runs_alone(state, item)) || ideas::wait_for_quiet(state, flying) {
        return None;
    }
    if let Some(item) = state.queue.iter().filter(is_free).find(|item| is_agreed(item)) {
        return Some(Order { item: item.id.clone(), role: Role::Work, allowance: Allowance::Usd(0.0) });
    }
    if !has_room(state, flying, now) {
        return None;
    }
    let taken: Vec<_> = in_flight.iter().map(|item| NamedFiles::of(item)).collect();
    let is_apart = |item: &&Item| {
        let own = NamedFiles::of(item);
        runs_alone(state, item) || !taken.iter().any(|other| other.overlaps(&own))
    };
    let plans = queue::to_replan(state).filter(|_| state.stop_at.is_some());
    let another_idea =
        || in_flight.iter().copied().find(|item| may_take(item) && ideas::has_room_for_another(state, item, flying));
    let item = queue::in_turn(state).into_iter().chain(plans).filter(is_free).find(is_apart).or_else(another_idea)?;
    // Nothing overtakes it, so the lanes run dry and its turn comes.
    (!runs_alone(state, item)).then(|| order(item.id.clone(), role_for(state, item)))
}

fn runs_alone(state: &State, item: &Item) -> bool {
    // Ideas for one number often touch the same lines.
    (item.record.conflicts >= CONFLICTS && !item.has_number()) || state.record.gate_is_red()
}

/// Whether one more iteration stays within every limit.
fn has_room(state: &State, flying: &[Flying<'_>], now: Timestamp) -> bool {
    let proposals = || flying.iter().filter_map(|it| it.proposal);
    let spent = state.iteration.saturating_add(flying.len() as u32);
    state.stop_at.is_none_or(|stop| now < stop.timestamp())
        && state.settings.max.is_none_or(|max| spent < max)
        && proposals().count() <= WAITING_PER_LANE * state.settings.lanes()
        && !proposals().any(|proposal| proposal.is_bad_sign())
        && shares::can_afford(state, flying)
}
