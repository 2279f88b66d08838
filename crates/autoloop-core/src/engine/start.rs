//! The beginning of a run: set-up, baseline, first record.

use std::time::Duration;

use super::error::{EngineError, Later, Result, so_far};
use super::jobs::{Agents, Jobs, LOOK_EVERY, Rebuild, Urgency, command_job};
use super::journal::Entry;
use super::ledger::{Account, Run};
use super::measure::baseline::{self, GateRun};
use super::measure::{Memo, Runs, number};
use super::parts::Parts;
use crate::data::history::{Commit, CommitId};
use crate::data::state::facts::Purpose;
use crate::data::state::number::FirstReading;
use crate::data::state::{Baseline, GateHealth, Item, Measurement, Slot, State};
use crate::data::time;
use crate::policy::judge::health::health;
use crate::policy::judge::known_failures;
use crate::policy::launch::branch::branch_name;
use crate::policy::schedule::next::lacking_credential;
use crate::policy::settle::lifecycle;
use crate::ports::{Advance, CommandJob, Event, Record};
use crate::prose::log;
use crate::reading::project::stale_lock;

/// Checks the state, and fills in the branch and the deadline if the caller has left them to the engine.
pub(super) fn complete(parts: &Parts, state: &mut State) -> Result<()> {
    state.check()?;
    let now = parts.clock.now();
    if let (None, Some(until)) = (state.stop_at, &state.settings.until) {
        state.stop_at = Some(time::until(until, &now)?);
    }
    match (parts.ledger.name(), state.branch.as_str()) {
        (Some(own), "") => state.branch = own,
        (None, "") => state.branch = branch_name(now.date(), state.goal.as_deref().unwrap_or_default(), |_| false),
        (Some(own), other) if own != other => {
            return Err(EngineError::CannotStart(format!(
                "the state names {other}, and the lock is on {own}; use one name"
            )));
        }
        _ => {}
    }
    Ok(())
}

/// The commit that a new run builds on: the tip of its branch if that exists, else `parent`.
pub(super) fn base(parts: &Parts, parent: &CommitId) -> Result<Commit> {
    if let Some(obstacle) = parts.ledger.obstacle()? {
        return Err(EngineError::CannotStart(obstacle));
    }
    let base = parts.ledger.unused_tip()?.or(parts.trees.find(Some(parent))?);
    base.ok_or_else(|| EngineError::CannotStart(format!("there is no commit {parent}")))
}

/// The [`base`], once it is sure that the commands can run. Services end with the engine until a run has begun.
pub(super) fn ready_base(parts: &mut Parts, state: &State, parent: &CommitId) -> Result<Commit> {
    if let Some(why) = lacking_credential(state) {
        return Err(EngineError::CannotStart(why));
    }
    parts.reporter.learn(state, &parts.journal.entry().vault);
    let base = base(parts, parent)?;
    parts.jobs.sandbox.is_rehearsing = true;
    Ok(base)
}

/// A baseline that is being measured.
pub(super) struct Measuring {
    base: Commit,
    memo: Memo,
}

impl Measuring {
    pub(super) fn begin(parts: &mut Parts, state: &State, parent: &CommitId) -> Result<Self> {
        let base = ready_base(parts, state, parent)?;
        parts.jobs.sandbox.stop_services();
        Ok(Self { base, memo: Memo::default() })
    }

    /// Goes on for at most `patience`.
    pub(super) fn poll(&mut self, parts: &mut Parts, state: &State, patience: Duration) -> Result<Option<Baseline>> {
        parts.inbox.heartbeat();
        parts.jobs.collect(patience)?;
        if !self.memo.is_waiting() {
            let runs = &mut parts.runs(state, &self.base, None, Urgency::First, &mut self.memo);
            let work = |runs: &mut Runs<'_>| Ok((baseline::take(runs, Rebuild::ForOtherDependencies)?, numbers(runs)?));
            let tried = so_far(work(runs));
            if let Some((tried, numbers)) = blame_set_up(parts, state, &self.base, tried)? {
                let mut baseline = self.conclude(parts, state, tried)?;
                for (item, reading) in numbers {
                    match reading {
                        Ok(first) => baseline.numbers.push((item.id.clone(), first)),
                        Err(why) if may_be_made_later(state, &item) => parts
                            .reporter
                            .notice(&format!("The number of item {} cannot be taken yet: {why}.", item.id)),
                        Err(why) => return Err(EngineError::Number(item.id, why)),
                    }
                }
                return Ok(Some(baseline));
            }
        }
        parts.jobs.start_waiting(1, Agents::Refused)?;
        Ok(None)
    }

    fn conclude(&self, parts: &mut Parts, state: &State, tried: Option<GateRun>) -> Result<Baseline> {
        let Some((GateRun { mut gate, was_flaky }, command)) = tried.zip(state.settings.gate()) else {
            return Ok(Baseline::default());
        };
        blame_sandbox(parts, &command_job(state, Purpose::Gate, command, None), &self.base, &mut gate)?;
        if gate.lacks_service && gate.obstacle.is_none() {
            return Err(EngineError::Service(gate.output));
        }
        if let Some(path) = gate.strayed_to {
            return Err(EngineError::GateStrays(path));
        }
        gate.only_known_failures |= !state.is_started() && known_failures::can_be_accepted(state, &gate);
        Ok(Baseline { health: health(&gate), gate: Some(gate), was_flaky, numbers: Vec::new() })
    }
}

/// The numbers of a run that has yet to begin.
fn numbers(runs: &mut Runs<'_>) -> Later<Vec<(Item, std::result::Result<FirstReading, String>)>> {
    let state = runs.state;
    let items = state.queue.iter().filter(|item| !state.is_started() && item.is_workable() && item.has_number());
    items.map(|item| Ok((item.clone(), number::first(runs, item)?))).collect()
}

/// Whether an item that comes first may be there to write its command's script.
fn may_be_made_later(state: &State, item: &Item) -> bool {
    item.depends_on.iter().any(|id| state.item(id).is_some_and(Item::is_left))
}

pub(super) fn baseline(parts: &mut Parts, state: &State, parent: &CommitId) -> Result<Baseline> {
    let mut measuring = Measuring::begin(parts, state, parent)?;
    loop {
        if let Some(baseline) = measuring.poll(parts, state, LOOK_EVERY)? {
            return Ok(baseline);
        }
    }
}

/// Runs the set-up in the main worktree, if that lacks it.
pub(super) fn prepare(parts: &mut Parts, state: &State, base: &Commit) -> Result<()> {
    let prepared = parts.finish(state, base, |runs| baseline::prepare(runs, Rebuild::ForOtherDependencies));
    blame_set_up(parts, state, base, prepared)
}

fn blame_set_up<T>(parts: &mut Parts, state: &State, base: &Commit, mut result: Result<T>) -> Result<T> {
    if let (Err(EngineError::SetUp(failed)), Some(command)) = (&mut result, state.settings.set_up()) {
        blame_sandbox(parts, &command_job(state, Purpose::Setup, command, None), base, failed)?;
    }
    result
}

/// Finds out whether the sandbox is why a command has failed on `base`, while someone is there to be asked.
pub(super) fn blame_sandbox(
    parts: &mut Parts,
    job: &CommandJob,
    base: &Commit,
    failed: &mut Measurement,
) -> Result<()> {
    let Jobs { sandbox, slots, .. } = &mut parts.jobs;
    if !sandbox.is_rehearsing || health(failed) != GateHealth::Red {
        return Ok(());
    }
    if stale_lock(&failed.output) {
        failed.obstacle = None;
        return Ok(());
    }
    slots.fill(Slot::Main, base, &base.tree)?;
    if job.purpose == Purpose::Setup {
        slots.begin_set_up(Slot::Main)?;
    }
    slots.hand_over(Slot::Main, None);
    sandbox.blame(job, failed)?;
    slots.fill(Slot::Main, base, &base.tree)
}

pub(super) fn begin(parts: &mut Parts, mut state: State, parent: &CommitId, baseline: Baseline) -> Result<()> {
    if parts.inbox.halt().is_some() {
        return Err(EngineError::Halted);
    }
    let (base, adopted) = (base(parts, parent)?, parts.ledger.unused_tip()?);
    // Whatever is here belongs to an earlier run whose branch had this name.
    parts
        .journal
        .change(|entry| *entry = Entry { floor_is_fresh: true, spans: entry.spans.clone(), ..Entry::default() })?;
    parts.inbox.requests()?.iter().try_for_each(|(id, _)| parts.inbox.acknowledge(id))?;

    baseline::start_from(
        &mut parts.runs(&state, &base, None, Urgency::First, &mut Memo::default()),
        baseline.gate.as_ref(),
    )?;
    lifecycle::begin(&mut state, base.id.clone(), baseline, parts.clock.moment());
    let account =
        Account::new("start the run", log::opening(&state)).with_event(Event::Started { branch: state.branch.clone() });
    let written = parts.ledger.write(
        Run { tip: base.clone(), state, record: Record::default(), has_weighed_later_commits: false },
        &base,
        &account,
    )?;
    if parts.ledger.advance(adopted.map(|_| &base.id), written, &account)? != Advance::Moved {
        let why = parts.ledger.obstacle()?.unwrap_or_else(|| "its branch moved meanwhile; try again".into());
        return Err(EngineError::CannotStart(why));
    }
    parts.jobs.sandbox.is_rehearsing = false;
    parts.ledger.remote.push()
}
