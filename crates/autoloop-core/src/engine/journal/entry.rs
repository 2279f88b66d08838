//! What the journal holds, and how one is read.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::flight::Flight;
use crate::data::history::TreeId;
use crate::data::hosts::Refusal;
use crate::data::session::UsageWindow;
use crate::data::state::{ItemId, Lane, Runner};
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
    /// The iteration that has the run's own worktree.
    pub(crate) flight: Option<Flight>,
    /// Those that are at work in a lane, or that wait for that worktree, in the order in which they got so far.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) lanes: Vec<Flight>,
    /// The latest tree whose dependencies each lane is known to have.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) set_up_for: BTreeMap<Lane, TreeId>,
    /// The tree for which the set-up last ran during a verification.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) verifier_set_up_for: Option<TreeId>,
    /// When a change from a lane last had its turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_turn: Option<Timestamp>,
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
            entry.get_mut("flight").filter(|flight| flight.get("verifications").is_some()).map(give_stage);
            Self::deserialize(entry).ok()
        })
    }

    /// Every iteration in flight.
    pub(crate) fn flights(&self) -> impl Iterator<Item = &Flight> {
        self.flight.iter().chain(&self.lanes)
    }

    /// Gives the run's own worktree to the next change that waits for it. Bad news goes first, since it holds the lanes up.
    pub(crate) fn give_turn(&mut self, now: Timestamp) {
        let waiting = self.lanes.iter().enumerate().filter(|(_, flight)| self.flight.is_none() && flight.is_proposed());
        let next = waiting.min_by_key(|(_, flight)| !flight.flying().proposal.is_some_and(|it| it.is_bad_sign()));
        let Some(mut flight) = next.map(|(at, _)| at).map(|at| self.lanes.remove(at)) else { return };
        if let Some(in_lane) = &mut flight.in_lane {
            let uncounted = self.last_turn.replace(now).map_or(in_lane.since, |last| last.max(in_lane.since));
            in_lane.waited = now.duration_since(uncounted).try_into().unwrap_or_default();
            self.add_span(SpanKind::Queued, std::mem::replace(&mut in_lane.since, now).min(now), now);
        }
        self.flight = Some(flight);
    }

    /// Stores a flight of a lane in place of its earlier stage.
    pub(crate) fn put_in_lanes(&mut self, flight: Flight) {
        self.lanes.retain(|other| other.assignment.iteration != flight.assignment.iteration);
        self.lanes.push(flight);
    }

    pub(crate) fn add_span(&mut self, kind: SpanKind, from: Timestamp, to: Timestamp) {
        self.add_span_in(None, kind, from, to);
    }

    pub(crate) fn add_span_in(&mut self, lane: Option<Lane>, kind: SpanKind, from: Timestamp, to: Timestamp) {
        self.spans.extend((self.spans.len() < SPANS_KEPT).then_some(Span { kind, from, to, lane }));
    }

    pub(crate) fn end_wait(&mut self, now: Timestamp) {
        if let Some(waiting) = self.waiting.take() {
            self.add_span(SpanKind::Wait, waiting.since, now);
        }
    }
}

/// The first release stored no stage, but a candidate and a count of the verifications that had begun.
fn give_stage(flight: &mut Value) {
    let begun = flight["verifications"].as_u64().unwrap_or(0);
    let mut candidate = flight["candidate"].take();
    if let Some(proposal) = candidate.get_mut("proposal").filter(|proposal| proposal["end"] == "stopped") {
        proposal["interruption"] = json!(if proposal["engine_died"] == true { "death" } else { "stop" });
    }
    if let Some(candidate) = candidate.as_object_mut() {
        candidate.insert("deaths".to_owned(), begun.saturating_sub(1).into());
    }
    flight["stage"] = match (candidate, begun) {
        (Value::Null, _) => json!("working"),
        (candidate, 0) => json!({"proposed": candidate}),
        (candidate, _) => json!({"verifying": candidate}),
    };
}
