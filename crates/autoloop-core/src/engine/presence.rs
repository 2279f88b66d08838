//! How a run looks from outside its engine.

use serde::Serialize;

use super::journal::{Entry, Flight, Stage};
use crate::data::history::{CommitId, TreeId};
use crate::data::phase::Phase;
use crate::data::request::Request;
use crate::data::state::{ItemId, Lane, State, StateError};
use crate::data::time::Moment;

/// What this machine knows of a run beyond its state.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Presence {
    /// What the run is doing.
    pub phase: Phase,
    /// It will be paused once the iterations in flight have ended.
    pub is_pausing: bool,
    /// The item of the iteration in flight. Of several, it is the next to get its verdict, or else the oldest.
    pub working_on: Option<ItemId>,
    /// The iterations that have a worktree for their agent.
    pub lanes: Vec<InFlight>,
    /// Those whose agent has finished in a lane, and which have yet to get their verdict.
    pub proposals: Vec<InFlight>,
    /// What it waits for.
    pub waiting_for: Option<String>,
    /// When that wait ends, if known.
    pub waiting_until: Option<Moment>,
    /// Why the last push failed.
    pub push_failure: Option<String>,
}

/// One iteration in flight.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InFlight {
    /// The lane that it is in, or was in. `None` in the run's own worktree.
    pub lane: Option<Lane>,
    /// Its item.
    pub item: ItemId,
    /// Its number.
    pub iteration: u32,
    /// How far it has come.
    pub stage: Progress,
}

/// How far an iteration has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Progress {
    /// Its worktree is being made ready.
    SettingUp,
    /// Its agent is at work.
    Working,
    /// Its change waits for its turn at the gate.
    Waiting,
    /// Its change is being verified.
    Verifying,
}

impl InFlight {
    /// The changes that wait for their verdict in a run's journal, each as its base and its tree. No ref holds them yet.
    pub fn changes(journal: &str) -> Vec<(CommitId, TreeId)> {
        let change = |flight: &Flight| match &flight.stage {
            Stage::Proposed(it) | Stage::Verifying(it) => Some((flight.base.id.clone(), it.tree.clone())),
            _ => None,
        };
        last_entry(Some(journal)).flights.iter().filter_map(change).collect()
    }

    fn of(flight: &Flight, is_alone: bool) -> Self {
        let stage = match flight.stage {
            Stage::Preparing => Progress::SettingUp,
            Stage::Working | Stage::Reported(_) => Progress::Working,
            Stage::Proposed(_) if !is_alone => Progress::Waiting,
            Stage::Proposed(_) | Stage::Verifying(_) | Stage::Verified(..) => Progress::Verifying,
        };
        Self {
            lane: flight.lane(),
            item: flight.assignment.item.clone(),
            iteration: flight.assignment.iteration,
            stage,
        }
    }
}

impl Presence {
    /// Every iteration in flight.
    pub fn in_flight(&self) -> impl Iterator<Item = &InFlight> {
        self.lanes.iter().chain(&self.proposals)
    }

    /// Whether the run is paused or is going to be, once these requests, which wait for its engine, have been taken.
    pub fn is_paused_after<'a>(&self, requests: impl IntoIterator<Item = &'a Request>) -> bool {
        let mut is_paused = self.phase == Phase::Paused || self.is_pausing;
        for request in requests {
            match request {
                Request::Pause => is_paused = true,
                Request::Resume(_) => is_paused = false,
                _ => {}
            }
        }
        is_paused
    }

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
        let flights = Vec::from_iter(journal.flights.iter().filter(|flight| !flight.is_published(state)));
        let all = flights.iter().map(|flight| InFlight::of(flight, flights.len() == 1));
        let has_worktree = |it: &InFlight| match it.stage {
            Progress::SettingUp | Progress::Working => true,
            Progress::Waiting => false,
            Progress::Verifying => it.lane.is_none() && flights.len() == 1,
        };
        let (mut lanes, proposals): (Vec<_>, Vec<_>) = all.partition(has_worktree);
        lanes.sort_by_key(|it| it.lane);
        let flight = flights.iter().find(|flight| flight.is_proposed()).or(flights.first());
        let wait = journal.waits.holding(state, now).err().filter(|_| flight.is_none());
        let obstacle = journal.obstacle.as_ref().map(|(reason, _)| reason.clone());
        let waiting_for = obstacle.or(wait.map(|wait| wait.reason.clone()));
        let is_pausing = journal.paused && locked && !flights.is_empty() && journal.waiting.is_none();
        let phase = if state.ending().is_some() {
            Phase::Ended
        } else if journal.paused && !is_pausing {
            Phase::Paused
        } else if !locked && !between_ticks {
            Phase::Interrupted
        } else if locked && waiting_for.is_none() {
            Phase::Running
        } else {
            Phase::Waiting
        };
        let waiting = phase == Phase::Waiting;
        Self {
            phase,
            is_pausing,
            working_on: flight.map(|flight| flight.assignment.item.clone()),
            lanes,
            proposals,
            waiting_until: wait.filter(|_| waiting).map(|wait| Moment::from(&wait.until.to_zoned_datetime(zone()))),
            waiting_for: waiting.then(|| waiting_for.unwrap_or_else(|| "the next `autoloop tick`".to_owned())),
            push_failure: journal.push_failure.clone(),
        }
    }
}

impl State {
    /// This state with the credentials that the journal of this machine has for it, so that its commands can run.
    pub fn with_credentials(&self, journal: Option<&str>) -> Result<Self, StateError> {
        Self::from_json(&last_entry(journal).vault.restore(&self.to_json()))
    }
}

fn last_entry(journal: Option<&str>) -> Entry {
    Entry::last_of(journal.unwrap_or_default().lines()).unwrap_or_default()
}
