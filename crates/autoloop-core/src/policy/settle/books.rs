//! Keeping the books: what was spent, and lists that must not grow without end.

use std::time::Duration;

use crate::data::state::{Lane, State};
use crate::policy::judge::attempt::{Interruption, Proposal};
use crate::policy::judge::ruling::Ruling;

const ENTRIES_KEPT: usize = 30;

/// Books what a session used and learned, and a death, whatever came of it.
pub(crate) fn charge(state: &mut State, at: Option<usize>, proposal: &Proposal) {
    state.record.deaths += u32::from(proposal.interruption == Some(Interruption::Death));
    state.record.spend += &proposal.spend;
    state.record.review_spend += &proposal.review_spend;
    remember(&mut state.record.learned, proposal.report.iter().flat_map(|report| report.learned.clone()));
    if let Some(at) = at.filter(|_| !proposal.spend.is_nothing()) {
        state.queue[at].record.spend += &proposal.spend;
    }
}

/// Books the time of an iteration in a run with lanes. A change that had waited is verified with no lane.
pub(crate) fn time_lane(
    state: &mut State,
    lane: Option<Lane>,
    (proposal, ruling): (&Proposal, &Ruling),
    waited: Duration,
    verifying: Duration,
) {
    let times = &mut state.record.lane_times;
    if let Some(lane) = lane {
        (times.lanes, times.iterations) = (times.lanes.max(lane.number()), times.iterations + 1);
    } else if times.iterations == 0 {
        return;
    }
    let add = |total: &mut u64, more: Duration| *total = total.saturating_add(more.as_millis().try_into().unwrap_or(0));
    times.conflicts += u32::from(ruling.is_conflict());
    add(&mut times.working, proposal.took);
    add(&mut times.waiting, waited);
    add(&mut times.verifying, verifying);
}

/// Adds what is new to a bounded list. The log keeps what falls out.
pub(crate) fn remember(list: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for entry in more {
        if !list.contains(&entry) {
            list.push(entry);
        }
    }
    list.drain(..list.len().saturating_sub(ENTRIES_KEPT));
}
