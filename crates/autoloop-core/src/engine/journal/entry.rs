//! What the journal holds, and how one is read.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::flight::{Candidate, Flight, Stage};
use super::released;
use crate::data::hosts::Refusal;
use crate::data::json::is_default;
use crate::data::session::UsageWindow;
use crate::data::state::{CheckBefore, ItemId, Lane, Runner};
use crate::data::vault::Vault;
use crate::policy::schedule::gate_outage::GateOutage;
use crate::policy::schedule::wait::Waits;
use crate::policy::settle::local_facts::LocalFacts;
use crate::prose::report::{Span, SpanKind};

const SPANS_KEPT: usize = 200;

/// All that this machine knows of a run beyond its branch. Each entry replaces the one before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Entry {
    /// Every iteration in flight. Those that are proposed stand in the order in which they may land.
    pub(crate) flights: Vec<Flight>,
    /// What the checks of unfinished items did before their first sessions.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) checks_before: BTreeMap<ItemId, CheckBefore>,
    /// A gate has failed beside another and passed alone, so no two commands run at once any more.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) takes_turns: bool,
    /// How often the engine has died while it measured labels, since it last wrote one.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) deaths_in_labelling: u32,
    pub(crate) held: Option<Held>,
    pub(crate) waits: Waits,
    /// How full each runner's usage limits were after its last session.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) windows: BTreeMap<Runner, Vec<UsageWindow>>,
    /// Set while the gate is red on the tip.
    pub(crate) gate_outage: Option<GateOutage>,
    pub(crate) paused: bool,
    /// Why the branch cannot move, and since when.
    pub(crate) obstacle: Option<(String, Timestamp)>,
    /// Why the last push failed, until one succeeds.
    pub(crate) push_failure: Option<String>,
    /// The ref of this machine's commits, once the remote has gone another way.
    pub(crate) diverged: Option<String>,
    /// What held when the run last took up the remote's commits.
    pub(crate) local_facts: Option<LocalFacts>,
    /// The counts of tests in the state were taken here, and nobody has committed since.
    pub(crate) floor_is_fresh: bool,
    /// Set while the fresh clone is verified, so that a gate which kills the engine is not run for ever.
    pub(crate) fresh_clone_tries: u32,
    pub(crate) vault: Vault,
    /// Stretches of time that no record commit holds yet.
    pub(crate) spans: Vec<Span>,
    /// Warnings for the report that no record commit holds yet.
    pub(crate) doubts: Vec<String>,
    /// The same for refused connections.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) refusals: Vec<Refusal>,
    pub(crate) waiting: Option<Waiting>,
    /// Digests of the notes that the run has put in the memory file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) remembered: Vec<u32>,
}

/// The wait that the run is in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Waiting {
    pub(crate) since: Timestamp,
    #[serde(alias = "is_told")]
    pub(crate) is_notified: bool,
}

/// The edits of a cut-off attempt that cost nothing, and so made no record commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Held {
    pub(crate) revision: u64,
    pub(crate) item: ItemId,
    pub(crate) kept: String,
}

impl Entry {
    /// The last of these lines that is an entry.
    pub(crate) fn last_of<'a>(lines: impl DoubleEndedIterator<Item = &'a str>) -> Option<Self> {
        lines.rev().find_map(|line| {
            let mut entry: serde_json::Map<_, _> = serde_json::from_str(line).ok()?;
            released::upgrade(&mut entry);
            Self::deserialize(entry).ok()
        })
    }

    pub(crate) fn flight(&self, iteration: u32) -> Option<&Flight> {
        self.flights.iter().find(|flight| flight.iteration() == iteration)
    }

    pub(crate) fn flight_mut(&mut self, iteration: u32) -> Option<&mut Flight> {
        self.flights.iter_mut().find(|flight| flight.iteration() == iteration)
    }

    /// Stores a flight in the place of its earlier stage, or else last.
    pub(crate) fn put(&mut self, flight: Flight) {
        match self.flight_mut(flight.iteration()) {
            Some(earlier) => *earlier = flight,
            None => self.flights.push(flight),
        }
    }

    pub(crate) fn end_flight(&mut self, iteration: u32) {
        self.flights.retain(|flight| flight.iteration() != iteration);
    }

    /// Changes the candidate of a flight that has one.
    pub(crate) fn change_candidate(&mut self, iteration: u32, change: impl FnOnce(&mut Candidate)) {
        if let Some(Stage::Proposed(candidate) | Stage::Verifying(candidate)) =
            self.flight_mut(iteration).map(|flight| &mut flight.stage)
        {
            change(candidate);
        }
    }

    pub(crate) fn add_span(&mut self, kind: SpanKind, from: Timestamp, to: Timestamp) {
        self.add_span_in(None, kind, from, to);
    }

    pub(crate) fn add_span_in(&mut self, lane: Option<Lane>, kind: SpanKind, from: Timestamp, to: Timestamp) {
        if self.spans.len() < SPANS_KEPT {
            self.spans.push(Span { kind, from, to, lane });
        }
    }

    pub(crate) fn end_wait(&mut self, now: Timestamp) {
        if let Some(waiting) = self.waiting.take() {
            self.add_span(SpanKind::Wait, waiting.since, now);
        }
    }
}
