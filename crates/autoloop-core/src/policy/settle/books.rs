//! Keeping the books: what was spent, and lists that must not grow without end.

use crate::data::state::State;
use crate::policy::judge::attempt::{Interruption, Proposal};

const ENTRIES_KEPT: usize = 30;

/// Books what a session used and learned, and a death, whatever came of it.
pub(crate) fn charge(state: &mut State, at: Option<usize>, proposal: &Proposal) {
    state.record.deaths += u32::from(proposal.interruption == Some(Interruption::Death));
    state.record.spend += &proposal.spend;
    remember(&mut state.record.learned, proposal.report.iter().flat_map(|report| report.learned.clone()));
    if let Some(at) = at.filter(|_| !proposal.spend.is_nothing()) {
        state.queue[at].record.spend += &proposal.spend;
    }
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
