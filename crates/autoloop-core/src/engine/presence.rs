//! How a run looks from outside its engine.

use serde::Serialize;

use super::journal::Entry;
use crate::data::phase::Phase;
use crate::data::state::{ItemId, State, StateError};
use crate::data::time::Moment;

/// What this machine knows of a run beyond its state.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Presence {
    /// What the run is doing.
    pub phase: Phase,
    /// The item of the iteration in flight.
    pub working_on: Option<ItemId>,
    /// What it waits for.
    pub waiting_for: Option<String>,
    /// When that wait ends, if known.
    pub waiting_until: Option<Moment>,
    /// Why the last push failed.
    pub push_failure: Option<String>,
}

impl Presence {
    /// Reads the signs: the engine's journal, whether an engine holds the lock, and whether the
    /// last one left between two iterations because it was only asked for one.
    #[doc(hidden)]
    pub fn new(
        state: &State,
        journal: Option<&str>,
        locked: bool,
        between_ticks: bool,
        now: jiff::Timestamp,
        zone: impl FnOnce() -> jiff::tz::TimeZone,
    ) -> Self {
        let journal = last_entry(journal);
        let flight = journal.flight.as_ref().filter(|flight| !flight.is_published(state));
        let wait = journal.waits.holding(state, now).err().filter(|_| flight.is_none());
        let obstacle = journal.obstacle.as_ref().map(|(reason, _)| reason.clone());
        let waiting_for = obstacle.or(wait.map(|wait| wait.reason.clone()));
        let phase = match () {
            () if state.ending().is_some() => Phase::Ended,
            () if journal.paused => Phase::Paused,
            () if !locked && !between_ticks => Phase::Interrupted,
            () if locked && waiting_for.is_none() => Phase::Running,
            () => Phase::Waiting,
        };
        let waiting = phase == Phase::Waiting;
        Self {
            phase,
            working_on: flight.map(|flight| flight.assignment.item.clone()),
            waiting_until: wait.filter(|_| waiting).map(|wait| Moment::from(&wait.until.to_zoned_datetime(zone()))),
            waiting_for: waiting.then(|| waiting_for.unwrap_or_else(|| "the next `autoloop tick`".to_owned())),
            push_failure: journal.push_failure,
        }
    }
}

impl State {
    /// This state with the credentials that the journal of this machine has for it, so that its commands can run.
    #[doc(hidden)]
    pub fn with_credentials(&self, journal: Option<&str>) -> Result<Self, StateError> {
        Self::from_json(&last_entry(journal).vault.restore(&self.to_json()))
    }
}

fn last_entry(journal: Option<&str>) -> Entry {
    Entry::last_of(journal.unwrap_or_default().lines()).unwrap_or_default()
}
