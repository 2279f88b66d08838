//! Having a change in the line reviewed.

use super::underway::Underway;
use crate::data::session::Role;
use crate::data::state::{Consent, Slot, State};
use crate::engine::error::Result;
use crate::engine::journal::{Candidate, Flight};
use crate::engine::parts::Parts;

/// Whether a reviewer may yet be wanted for it.
pub(super) fn is_unreviewed(state: &State, flight: &Flight, candidate: &Candidate) -> bool {
    let task = &flight.assignment;
    let has_consent = state.item(&task.item).is_some_and(|item| item.consent() == Some(Consent::Given));
    state.settings.reviewer(task.runner).is_some()
        && task.role == Role::Work
        && !has_consent
        && candidate.review.is_none()
}

/// Whether its reviewer is at work, whose cost has to be waited for. One that has not started is called off.
pub(super) fn is_awaited(parts: &Parts, underway: &mut Underway, flight: &Flight) -> Result<bool> {
    match underway.awaited.get(&flight.iteration()) {
        None => Ok(false),
        Some(awaited) if awaited.ticket.has_started() => Ok(true),
        Some(_) => {
            underway.awaited.remove(&flight.iteration());
            parts
                .journal
                .change(|entry| entry.change_candidate(flight.iteration(), |it| it.is_being_reviewed = false))?;
            Ok(false)
        }
    }
}

/// The slot in which the flight's reviewer finds the project before the change. `None` if there is no room for one.
pub(super) fn old_copy(
    parts: &mut Parts,
    underway: &mut Underway,
    state: &State,
    iteration: u32,
) -> Result<Option<Slot>> {
    let (entry, held) = (parts.journal.entry(), &mut underway.old_copies);
    held.retain(|iteration, _| {
        entry.flight(*iteration).and_then(Flight::candidate).is_some_and(|it| it.review.is_none())
    });
    if !held.contains_key(&iteration) {
        let mut slots = parts.jobs.old_copies(state.settings.lanes())?.into_iter();
        let free = slots.find(|slot| held.values().all(|other| other != slot));
        held.extend(free.map(|slot| (iteration, slot)));
    }
    Ok(held.get(&iteration).copied())
}
