//! Starting a run, ending it, and carrying it on.

use super::steer::reopen;
use super::{autopilot, growth};
use crate::data::history::CommitId;
use crate::data::state::{
    Amendment, Baseline, Ending, FORMAT_VERSION, Failure, GateHealth, Item, ItemRecord, Origin, Posture, RunRecord,
    State, Status, StopReason,
};
use crate::data::text;
use crate::data::time::{self, Moment, TimeError};
use crate::policy::judge::ratchet;
use crate::policy::schedule::next::{Next, next};
use crate::policy::schedule::queue;

const DEFAULT_LIMITS: [&str; 6] = [
    "Stay on the branch.",
    "Nothing outward-facing.",
    "Nothing destructive.",
    "A plan is not completion.",
    "Measure a claim or label it.",
    "The user's decisions are written down, not guessed.",
];

impl State {
    /// Applies the user's changes to the settings.
    pub fn amend(&mut self, amendment: &Amendment) {
        self.settings = amendment.settings.clone().or(std::mem::take(&mut self.settings));
        self.stop_at = amendment.stop_at.or(self.stop_at);
        self.runner = amendment.runner.or(self.runner);
        self.permission_mode = amendment.permission_mode.or(self.permission_mode);
        self.add_limits(amendment.limits.iter().cloned());
        self.queue
            .iter_mut()
            .for_each(|item| item.allow_test_removal |= amendment.allow_test_removal.contains(&item.id));
    }

    /// Why the run would stop again at once if it were carried on with `amendment`.
    #[doc(hidden)]
    pub fn would_stop(&self, amendment: &Amendment, now: jiff::Timestamp) -> Option<StopReason> {
        let mut resumed = self.clone();
        resume(&mut resumed, amendment);
        match next(&resumed, now) {
            Next::Stop(reason) => Some(reason),
            Next::Assign(..) => None,
        }
    }

    /// How to carry this run on now that the same `work` is given again, if it has ended and could go on.
    #[doc(hidden)]
    pub fn resumption(&self, work: State, now: &jiff::ZonedDateTime) -> Result<Option<Amendment>, TimeError> {
        let until = work.settings.until.as_ref().filter(|until| self.moves_deadline(until, now.timestamp()));
        let stop_at = work.stop_at.or(until.map(|until| time::until(until, now)).transpose()?);
        let (runner, permission_mode) = (work.runner, work.permission_mode);
        let amendment = Amendment { settings: work.settings, stop_at, runner, permission_mode, ..Amendment::default() };
        Ok(Some(amendment).filter(|it| self.ending().is_some() && self.would_stop(it, now.timestamp()).is_none()))
    }

    /// The same `8h` given again after a crash does not move the deadline, unless the run has outlived it.
    #[doc(hidden)]
    pub fn moves_deadline(&self, until: &str, now: jiff::Timestamp) -> bool {
        let has_run_out = self.ending().is_some() && self.stop_at.is_some_and(|stop| stop.timestamp() <= now);
        has_run_out || self.settings.until.as_deref() != Some(until)
    }

    /// Adds lines to `limits`, after the defaults if there were none.
    pub fn add_limits(&mut self, more: impl IntoIterator<Item = String>) {
        if self.limits.is_empty() {
            self.limits = DEFAULT_LIMITS.map(str::to_owned).into();
        }
        for limit in more {
            if !self.limits.contains(&limit) {
                self.limits.push(limit);
            }
        }
    }
}

/// Turns work that was asked for into a run. Nothing that a prepared file says was measured counts.
pub(crate) fn begin(state: &mut State, base: CommitId, baseline: Baseline, now: Moment) {
    state.format_version = Some(FORMAT_VERSION);
    state.parent_sha.get_or_insert_with(|| base.as_str().to_owned());
    state.started_at = Some(now);
    state.permission_mode = Some(state.posture());
    state.settings.resolve(state.stop_at.is_some());
    // A prepared file may bring a count of its own, which must not eat into the cap.
    state.settings.max = state.settings.max.map(|max| max.saturating_add(state.iteration));
    state.add_limits([]);
    let full_access_accepted_at = (state.posture() == Posture::UnattendedFullAccess).then_some(now);
    let tests = baseline.gate.as_ref().and_then(ratchet::floor);
    let distrust = baseline
        .was_flaky
        .then(|| "The gate is flaky: before any work it failed, and then passed on the same tree.".to_owned());
    state.record = RunRecord {
        base: Some(base),
        baseline,
        tests,
        distrust: distrust.into_iter().collect(),
        full_access_accepted_at,
        ..RunRecord::default()
    };
    for item in &mut state.queue {
        *item.record = ItemRecord {
            origin: if item.record.origin == Origin::Added { Origin::Added } else { Origin::User },
            ..Default::default()
        };
        item.evidence = None;
    }
    let first = queue::pick(state).and_then(|item| state.position(&item.id));
    if let Some(first) = first {
        state.queue[first].record.next_action = state.next_action.take().filter(|action| !action.trim().is_empty());
    }
    if state.record.baseline.was_flaky {
        autopilot::note_flake(state, "Before any work the gate failed, and then passed on the same tree.");
    }
    if state.record.baseline.health == GateHealth::Red {
        plan_repair(state);
    }
    queue::point_at_next(state);
}

/// A red gate is repaired by the task itself when there is only one, else by an item in front.
fn plan_repair(state: &mut State) {
    let Some(gate) = state.record.baseline.gate.clone() else { return };
    if state.queue.iter().filter(|item| item.is_workable()).count() != 1 || state.settings.plan == Some(true) {
        let taken = state.item(&"repair-gate".into()).is_some();
        let id = if taken { growth::free_id(state, "repair-gate-") } else { "repair-gate".into() };
        let mut repair = Item::new(id, "Repair the gate, which failed before any work");
        repair.details =
            Some("Find the cause and fix it. Do not delete, skip or weaken a test to get there.".to_owned());
        repair.record.origin = Origin::Repair;
        state.queue.insert(0, repair);
    }
    let reason = format!("before any work, the gate `{}` {}", text::one_line(&gate.command, 200), gate.result());
    if let Some(item) = state.queue.iter_mut().find(|item| item.is_workable()) {
        item.record.failures.push(Failure { iteration: 0, reason, tried: None, output: gate.output });
    }
}

/// Whether work has landed that no clean checkout has seen.
pub(crate) fn lacks_fresh_clone(state: &State) -> bool {
    let verified = state.record.fresh_clone.as_ref().map_or(0, |fresh| fresh.commits as usize);
    state.settings.fresh_clone != Some(false) && state.settings.gate().is_some() && state.work_commits() > verified
}

/// Someone who cancels is not kept waiting for a whole build.
pub(crate) fn needs_fresh_clone(state: &State, reason: StopReason) -> bool {
    (lacks_fresh_clone(state) || state.fails_in_fresh_clone())
        && !matches!(reason, StopReason::Cancelled | StopReason::Diverged)
}

pub(crate) fn end(state: &mut State, reason: StopReason, detail: Option<String>, now: Moment) {
    state.record.ended = Some(Ending { reason, at: now, detail });
}

/// Carries a run on with the user's changes. Returns a line for the log on each thing changed.
pub(crate) fn resume(state: &mut State, amendment: &Amendment) -> Vec<String> {
    let before = describe(state);
    state.amend(amendment);
    let changed = describe(state).into_iter().filter(|(key, value)| before.get(key) != Some(value));
    let mut notes: Vec<_> = changed.map(|(key, value)| format!("The user set {key} to {value}.")).collect();

    if let Some(ending) = state.record.ended.take() {
        notes.insert(0, "The run was resumed.".to_owned());
        // These items were blocked by whatever stopped the run, which the user has had a chance to mend.
        let fruitless = std::mem::take(&mut state.record.fruitless);
        state.record.surveys.empty *= u32::from(ending.reason != StopReason::QueueEmpty);
        for item in state.queue.iter_mut().filter(|item| item.status == Status::Blocked && !item.is_replaced()) {
            let caught_up = match ending.reason {
                StopReason::Stalled => fruitless.contains(&item.id),
                StopReason::GateRed => item.record.origin == Origin::Repair,
                _ => false,
            };
            if caught_up {
                reopen(item);
            }
        }
        queue::point_at_next(state);
    }
    notes
}

fn describe(state: &State) -> serde_json::Map<String, serde_json::Value> {
    let mut all = serde_json::json!(state.settings);
    all["stop_at"] = serde_json::json!(state.stop_at);
    all["runner"] = serde_json::json!(state.runner);
    all["permission_mode"] = serde_json::json!(state.permission_mode);
    all["limits"] = serde_json::json!(state.limits);
    all["the items that may remove tests"] =
        state.queue.iter().filter(|item| item.allow_test_removal).map(|item| item.id.as_str()).collect();
    all.as_object().cloned().unwrap_or_default()
}
