//! Starting a run, ending it, and carrying it on.

use super::steer::{has_applied, reopen};
use super::{autopilot, books, evidence, final_gate, growth, number, stall};
use crate::data::history::CommitId;
use crate::data::request::{Request, RequestId};
use crate::data::state::facts::Purpose;
use crate::data::state::{
    Amendment, Baseline, Ending, FORMAT_VERSION, Failure, FreshClone, GateHealth, Item, ItemRecord, Measurement,
    Origin, Posture, RunRecord, State, Status, StopReason,
};
use crate::data::text;
use crate::data::time::Moment;
use crate::policy::judge::ruling::Fault;
use crate::policy::judge::{known_failures, ratchet};
use crate::policy::schedule::next::lacking_credential;
use crate::policy::schedule::queue;

const DEFAULT_LIMITS: [&str; 6] = [
    "Work only in this worktree. Do not commit, switch branches or push.",
    "Change nothing beyond this machine: no deploying, publishing, posting or sending. Reading documentation and \
     installing the project's packages are fine.",
    "Delete nothing that git could not bring back, such as data, databases or files outside this worktree.",
    "A plan for the work is not the work: report `done` only for what is there and runs.",
    "Say that something works only if you ran it. List the rest under `distrust`.",
    "Where only the user can choose, ask under `decisions`, and do not guess.",
];

impl State {
    /// Applies the user's changes to the settings.
    pub fn amend(&mut self, amendment: &Amendment) {
        if amendment.settings.final_verify.as_ref().is_some_and(|new| self.settings.final_verify.as_ref() != Some(new))
        {
            final_gate::forget(self);
        }
        // A network that nobody asked for gives way to what it cannot serve.
        let is_unserved = amendment.permission_mode == Some(Posture::UnattendedFullAccess)
            || amendment.runner.is_some_and(|new| new.is_users_command() && self.runner != Some(new));
        if self.record.is_network_default && (is_unserved || amendment.settings.network.is_some()) {
            (self.settings.network, self.record.is_network_default) = (None, false);
        }
        if amendment.settings.verify.as_ref().is_some_and(|new| self.settings.verify.as_ref() != Some(new)) {
            self.record.gate_since = None;
        }
        self.settings = amendment.settings.clone().or(std::mem::take(&mut self.settings));
        self.stop_at = amendment.stop_at.or(self.stop_at);
        self.runner = amendment.runner.or(self.runner);
        self.permission_mode = amendment.permission_mode.or(self.permission_mode);
        self.add_limits(amendment.limits.iter().cloned());
        let allowed = self.with_steps_of(&amendment.allow_test_removal);
        self.queue.iter_mut().for_each(|item| item.allow_test_removal |= allowed.contains(&item.id));
        if let Some((task, check)) = self.only_task().zip(amendment.check.as_ref()) {
            set_check(self, task, check);
        }
        if let Some((task, number)) = self.only_task().zip(amendment.number.as_ref()) {
            let last_step = self.queue[task].record.replaced_by.last().and_then(|last| self.position(last));
            number::set(&mut self.queue[last_step.unwrap_or(task)], number);
        }
        if self.record.gate_is_red() && accept_failures(self) {
            let repairs = self.queue.iter_mut().filter(|item| item.record.origin == Origin::Repair && item.is_left());
            repairs.for_each(|item| item.status = Status::Skipped);
        }
    }

    /// The place in the queue of the one item that the user gave at the start, if there was only one.
    pub(crate) fn only_task(&self) -> Option<usize> {
        let mut given = (0..self.queue.len()).filter(|at| self.queue[*at].record.origin == Origin::User);
        given.next().filter(|_| given.next().is_none())
    }

    /// This state as it will be once an engine has taken the requests that wait for it.
    #[must_use]
    pub fn with_requests(mut self, waiting: impl IntoIterator<Item = (RequestId, Request)>) -> Self {
        for (id, request) in waiting {
            match request {
                Request::Resume(amendment) => drop(resume(&mut self, &amendment)),
                _ if has_applied(&self, &id) => {}
                _ => drop(self.steer(&request)),
            }
        }
        self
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

/// Takes the tests that failed at the start for known, if the user allows it and the gate has named them.
fn accept_failures(state: &mut State) -> bool {
    let Some(gate) = state.record.baseline.gate.clone().filter(|gate| known_failures::can_be_accepted(state, gate))
    else {
        return false;
    };
    state.record.known_failures.clone_from(&gate.failed_tests);
    state.record.baseline.health = GateHealth::Green;
    state.record.baseline.gate = Some(Measurement { only_known_failures: true, ..gate });
    true
}

/// A plan's last step stands for the item. One that was done has yet to pass the new check.
fn set_check(state: &mut State, at: usize, check: &str) {
    let item = &mut state.queue[at];
    if item.check.replace(check.to_owned()).as_deref() == Some(check) {
        return;
    }
    if item.status == Status::Done {
        reopen(item);
    }
    if let Some(last) = item.record.replaced_by.last().cloned().and_then(|last| state.position(&last)) {
        set_check(state, last, check);
    }
}

/// Turns work that was asked for into a run. Nothing that a prepared file says was measured counts.
pub(crate) fn begin(state: &mut State, base: CommitId, mut baseline: Baseline, now: Moment) {
    let numbers = std::mem::take(&mut baseline.numbers);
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
        is_network_default: state.record.is_network_default,
        ..RunRecord::default()
    };
    for item in &mut state.queue {
        *item.record = ItemRecord {
            origin: if item.record.origin == Origin::Added { Origin::Added } else { Origin::User },
            ..Default::default()
        };
        item.record.number.first = numbers.iter().find(|(id, _)| *id == item.id).map(|(_, first)| first.clone());
        item.evidence = None;
    }
    let first = queue::pick(state).and_then(|item| state.position(&item.id));
    if let Some(first) = first {
        state.queue[first].record.next_action = state.next_action.take().filter(|action| !action.trim().is_empty());
    }
    if state.record.baseline.was_flaky {
        autopilot::note_flake(state, 0, "Before any work the gate failed, and then passed on the same tree.");
    }
    if !accept_failures(state) && state.record.baseline.health == GateHealth::Red {
        plan_repair(state);
    }
    queue::point_at_next(state);
}

/// A red gate is repaired by the task itself when there is only one, else by an item in front.
fn plan_repair(state: &mut State) {
    let Some(gate) = state.record.baseline.gate.clone() else { return };
    let workable = Vec::from_iter(state.queue.iter().filter(|item| item.is_workable()));
    // A repair would not land for a number, since it is no gain.
    if !matches!(workable[..], [only] if !only.has_number()) || state.settings.plan == Some(true) {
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
        let Fault { output, step, .. } = Fault::of_command(Purpose::Gate, &gate, &[]);
        item.record.failures.push(Failure { iteration: 0, reason, tried: None, output, step });
    }
}

/// Whether work has landed that no clean checkout has seen.
pub(crate) fn lacks_fresh_clone(state: &State) -> bool {
    let verified = state.record.fresh_clone.as_ref().map_or(0, |fresh| fresh.commits as usize);
    state.settings.fresh_clone != Some(false) && state.settings.gate().is_some() && state.work_commits() > verified
}

/// Someone who cancels is not kept waiting for a whole build.
pub(crate) fn needs_fresh_clone(state: &State, reason: StopReason) -> bool {
    let has_checks = state.queue.iter().any(|item| evidence::check_to_audit(item).is_some());
    let is_wanted = (has_checks && evidence::needs_audit(state)) || final_gate::is_lacking(state);
    let is_due = state.settings.fresh_clone != Some(false) && is_wanted;
    (lacks_fresh_clone(state) || state.record.fresh_clone_failure().is_some() || is_due) && may_measure(state, reason)
}

/// Whether a run that ends for this reason may still run commands.
pub(crate) fn may_measure(state: &State, reason: StopReason) -> bool {
    lacking_credential(state).is_none() && !matches!(reason, StopReason::Cancelled | StopReason::Diverged)
}

/// Records the gate in a fresh clone, or the set-up if that failed there.
pub(crate) fn fresh_clone_ran(state: &mut State, step: Purpose, run: Measurement, was_flaky: bool) {
    let commits = state.work_commits().try_into().unwrap_or(u32::MAX);
    let record = &mut state.record;
    let fewer = record.tests.filter(|_| run.passed()).and_then(|floor| ratchet::shortfall(floor, run.tests));
    let flake = was_flaky.then(|| "The gate is flaky: in a fresh clone it failed, and then passed.".to_owned());
    books::remember(
        &mut record.distrust,
        fewer.map(|how| format!("In a fresh clone, {how}.")).into_iter().chain(flake),
    );
    let has_passed = run.passed();
    record.fresh_clone = Some(FreshClone { step, run: Measurement { failed_tests: Vec::new(), ..run }, commits });
    evidence::fresh_clone_ran(state, has_passed);
}

/// Records a fresh clone of a run that has no gate.
pub(crate) fn set_up_passed(state: &mut State) {
    state.record.fresh_clone = None;
    evidence::fresh_clone_ran(state, true);
}

pub(crate) fn end(state: &mut State, reason: StopReason, detail: Option<String>, now: Moment) {
    let words = stall::acquit(state).filter(|_| reason == StopReason::Stalled);
    state.record.ended = Some(Ending { reason, at: now, detail: detail.or(words) });
}

/// Carries a run on with the user's changes. Returns a line for the log on each thing changed.
pub(crate) fn resume(state: &mut State, amendment: &Amendment) -> Vec<String> {
    let mut notes: Vec<_> =
        amend(state, amendment).into_iter().map(|(key, value)| format!("The user set {key} to {value}.")).collect();

    if let Some(ending) = state.record.ended.take() {
        notes.insert(0, "The run was resumed.".to_owned());
        number::resume(state);
        // What made it fail may have been mended outside the repository.
        if state.record.final_gate_failure().is_some() {
            final_gate::forget(state);
        }
        // These items were blocked by whatever stopped the run, which the user has had a chance to mend.
        let fruitless = std::mem::take(&mut state.record.fruitless);
        state.record.common_failure = None;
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

/// Applies the user's changes, and gives each setting that has changed with its new value.
pub(crate) fn amend(state: &mut State, amendment: &Amendment) -> Vec<(String, serde_json::Value)> {
    let before = describe(state);
    state.amend(amendment);
    describe(state).into_iter().filter(|(key, value)| before.get(key) != Some(value)).collect()
}

fn describe(state: &State) -> serde_json::Map<String, serde_json::Value> {
    let mut all = serde_json::json!(state.settings);
    all["stop_at"] = serde_json::json!(state.stop_at);
    all["runner"] = serde_json::json!(state.runner);
    all["fallback"] = serde_json::json!(state.settings.fallback);
    all["review_runner"] = serde_json::json!(state.settings.review_runner);
    all["permission_mode"] = serde_json::json!(state.permission_mode);
    all["limits"] = serde_json::json!(state.limits);
    all["check"] = serde_json::json!(state.only_task().map(|at| &state.queue[at].check));
    all["the number"] = serde_json::json!(state.only_task().map(|at| state.queue[at].number()));
    all["the items that may remove tests"] =
        state.queue.iter().filter(|item| item.allow_test_removal).map(|item| item.id.as_str()).collect();
    all.as_object().cloned().into_iter().flatten().filter(|(key, _)| !key.ends_with("_profile")).collect()
}
