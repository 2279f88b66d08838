//! How many ideas are tried for a number, in a row and side by side.

use crate::data::state::{Item, State};
use crate::policy::judge::attempt::Flying;

const WITHOUT_GAIN: usize = 5;
const ROUNDS_WITHOUT_GAIN: usize = 2;

/// After this many attempts in a row without a gain, the search is over.
pub(crate) fn patience(state: &State) -> usize {
    WITHOUT_GAIN.max(ROUNDS_WITHOUT_GAIN * state.settings.lanes())
}

pub(crate) fn have_run_dry(state: &State, item: &Item) -> bool {
    item.record.number.without_gain as usize >= patience(state)
}

/// Whether one more idea may be tried beside those in flight. A change that is being mended has the item to itself.
pub(super) fn has_room_for_another(state: &State, item: &Item, flying: &[Flying<'_>]) -> bool {
    let in_flight = flying.iter().filter(|it| it.assignment.item == item.id).count();
    let (record, has_number) = (&item.record, item.has_number() && item.is_workable());
    has_number
        && record.mending.is_none()
        && record.waiting.is_none()
        && record.number.without_gain as usize + in_flight < patience(state)
}

/// A number is taken while nothing else runs. A session that began now would keep it waiting to its end.
pub(super) fn wait_for_quiet(state: &State, flying: &[Flying<'_>]) -> bool {
    flying.iter().any(|it| it.proposal.is_some() && state.item(&it.assignment.item).is_some_and(Item::has_number))
}
