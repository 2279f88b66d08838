//! Standing work: the registry of routines, and when each one fires.
//!
//! A sweep asks each routine for its [`Duty`], and tells it what came of that with
//! [`Routine::fire`] and [`Routine::settle`]. Those change only its [`History`].

mod schedule;

use std::collections::BTreeMap;

use jiff::{Timestamp, ZonedDateTime};
pub use schedule::{Schedule, ScheduleError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::data::json::Unknown;
use crate::data::state::{BlockCause, Problem, State, StateError, StopReason};
use crate::data::time::{Moment, Period};

const REGISTRY_VERSION: u32 = 1;
pub(crate) const FAILURES: u32 = 3;

/// One user's routines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "autoloop routine registry")]
#[non_exhaustive]
pub struct Registry {
    /// The version of this format.
    #[schemars(range(min = 1, max = REGISTRY_VERSION))]
    format_version: u32,
    /// The driver whose job sweeps. Absent means that the user does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<String>,
    /// The routines, by name.
    pub routines: BTreeMap<String, Routine>,
    #[serde(flatten)]
    unknown: Unknown,
}

/// Work that is done again and again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Routine {
    /// What the user asked for. A sweep never changes it.
    pub definition: Definition,
    /// What has come of it.
    pub history: History,
}

/// What a routine does, where and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Definition {
    /// When it fires, in the user's time zone.
    pub schedule: Schedule,
    /// The task.
    pub description: String,
    /// The checkout: its top, or the folder in it that the work is about.
    pub repository: String,
    /// When it was added.
    pub created_at: Moment,
    /// The most by which a firing is put off. It is never more than half the time to the next.
    pub jitter: Option<Period>,
    /// The run's options, as the keys of `autoloop.toml`.
    #[serde(default)]
    pub options: Map<String, Value>,
    /// The variables that locate the user's tools.
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    #[serde(flatten)]
    unknown: Unknown,
}

/// A routine's latest firing, and its next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct History {
    /// How the latest firing went.
    pub status: RoutineStatus,
    /// When it began.
    pub last_run: Option<Moment>,
    /// The branch of its run.
    pub branch: Option<String>,
    /// Its report's first sentence, or why it has none.
    pub result: Option<String>,
    /// How many firings in a row have failed.
    pub failures: u32,
    /// When the next period begins, jitter included.
    pub next_run: Option<Moment>,
    #[serde(flatten)]
    unknown: Unknown,
}

/// How a firing went, by its run's own record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RoutineStatus {
    /// There has been none.
    #[default]
    Pending,
    /// Its run has not ended.
    Running,
    /// Its run did all its work.
    Completed,
    /// Its run stopped where another would not help: at a limit, a question or a cancel.
    Stopped,
    /// Its run could not start or could not do the work.
    Failed,
}

crate::data::json::spelled_as_in_json!(RoutineStatus);

/// What a sweep owes a routine.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Duty {
    /// Nothing.
    Rest,
    /// A new run.
    Fire,
    /// A look at the run on this branch: to carry it on if its engine is dead, and to settle it.
    Tend(String),
}

impl Default for Registry {
    fn default() -> Self {
        Self { format_version: REGISTRY_VERSION, driver: None, routines: BTreeMap::new(), unknown: Unknown::new() }
    }
}

impl Registry {
    /// Reads a registry, and refuses one of a newer format by name.
    pub fn from_json(json: &str) -> Result<Self, StateError> {
        let read = serde_json::from_str::<Self>(json);
        let written = || serde_json::from_str::<Value>(json).ok()?["format_version"].as_u64();
        match read.as_ref().map_or_else(|_| written(), |registry| Some(registry.format_version.into())) {
            Some(version) if version > REGISTRY_VERSION.into() => Err(StateError::Newer(version)),
            _ => read.map_err(|error| StateError::Invalid(vec![Problem::syntax(&error)])),
        }
    }
}

impl Definition {
    /// A task on a schedule, with no options and no jitter.
    pub fn new(schedule: Schedule, description: &str, repository: &str, now: &ZonedDateTime) -> Self {
        let (description, repository) = (description.to_owned(), repository.to_owned());
        let (jitter, options, environment, unknown) = Default::default();
        Self { schedule, description, repository, created_at: now.into(), jitter, options, environment, unknown }
    }

    /// The jitter comes from the routine and the period, so that every sweep agrees on it.
    fn next_run(&self, now: &ZonedDateTime) -> Result<Moment, ScheduleError> {
        let origin = self.created_at.timestamp();
        let due = self.schedule.next(origin, now)?;
        let following =
            self.schedule.next(origin, &due.to_zoned_datetime(now.time_zone().clone())).unwrap_or(Timestamp::MAX);
        let most = self
            .jitter
            .map_or(0, |jitter| jitter.get().as_secs())
            .min(following.duration_since(due).as_secs().unsigned_abs() / 2);
        let bytes = self.description.bytes().chain(self.repository.bytes()).chain(due.as_second().to_le_bytes());
        let seed = bytes.fold(0u64, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        Ok(Moment::seen_from(due.checked_add(std::time::Duration::from_secs(seed % (most + 1))).unwrap_or(due), now))
    }
}

impl Routine {
    /// A routine that has not fired yet. An interval is due at once.
    pub fn new(definition: Definition, now: &ZonedDateTime) -> Result<Self, ScheduleError> {
        let next = definition.next_run(now)?;
        let next_run = Some(if definition.schedule.is_interval() { now.into() } else { next });
        Ok(Self { definition, history: History { next_run, ..History::default() } })
    }

    /// However many periods were missed, one run is due.
    pub fn duty(&self, now: Timestamp) -> Duty {
        let history = &self.history;
        match (history.status, &history.branch) {
            (RoutineStatus::Running, Some(branch)) => Duty::Tend(branch.clone()),
            (RoutineStatus::Failed, _) if history.failures < FAILURES => Duty::Fire,
            _ if history.next_run.is_none_or(|next| next.timestamp() <= now) => Duty::Fire,
            _ => Duty::Rest,
        }
    }

    /// Notes that a run is about to be started on `branch`. Store this before starting it.
    pub fn fire(&mut self, branch: &str, now: &ZonedDateTime) -> Result<(), ScheduleError> {
        let history = &mut self.history;
        if history.next_run.is_none_or(|next| next.timestamp() <= now.timestamp()) {
            history.next_run = Some(self.definition.next_run(now)?);
        }
        history.failures %= FAILURES;
        (history.status, history.last_run) = (RoutineStatus::Running, Some(now.into()));
        (history.branch, history.result) = (Some(branch.to_owned()), None);
        Ok(())
    }

    /// Notes that a firing found nothing to do, and so began no run.
    pub fn rest(&mut self, why: &str) {
        self.history.branch = None;
        self.conclude(RoutineStatus::Completed, why.to_owned());
    }

    /// Notes how a firing ended, and says whether it is the last failure that the routine is allowed.
    pub(crate) fn conclude(&mut self, status: RoutineStatus, result: String) -> bool {
        let history = &mut self.history;
        history.failures = if status == RoutineStatus::Failed { history.failures + 1 } else { 0 };
        (history.status, history.result) = (status, Some(result));
        history.failures == FAILURES
    }
}

/// What a run that has ended means for its routine.
pub(crate) fn status(state: &State) -> Option<RoutineStatus> {
    let asks = |item: &crate::data::state::Item| {
        item.record
            .blocked
            .as_ref()
            .is_some_and(|block| matches!(block.cause, BlockCause::Decision | BlockCause::HeldBack))
    };
    Some(match state.ending()?.reason {
        StopReason::Cancelled => RoutineStatus::Stopped,
        _ if state.fails_in_fresh_clone() => RoutineStatus::Failed,
        StopReason::QueueEmpty | StopReason::Deadline | StopReason::MaxIterations | StopReason::Budget
            if state.is_complete() =>
        {
            RoutineStatus::Completed
        }
        StopReason::Budget => RoutineStatus::Stopped,
        StopReason::QueueEmpty if state.queue.iter().any(asks) => RoutineStatus::Stopped,
        StopReason::Deadline | StopReason::MaxIterations if state.work_commits() > 0 => RoutineStatus::Stopped,
        _ => RoutineStatus::Failed,
    })
}
