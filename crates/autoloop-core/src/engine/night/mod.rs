//! The loop of a run that has begun: take the news, ask the policy, start jobs, and publish.

mod audit;
mod ending;
mod final_gate;
mod gate_outage;
mod labels;
mod line;
mod record;
mod recover;
mod requests;
mod reviews;
mod sessions;
mod starting;
mod underway;
pub(super) mod waiting;

use std::time::Duration;

pub(super) use recover::recover;
pub(super) use sessions::wind_down;
pub(super) use underway::Underway;

use super::error::Result;
use super::jobs::{Agents, LOOK_EVERY};
use super::journal::{Flight, Stage};
use super::ledger::{Relation, Run};
use super::parts::Parts;
use super::step::Step;
use crate::data::state::StopReason;
use crate::policy::judge::attempt::Interruption;
use crate::policy::schedule::next::{Next, lacking_credential, next, next_in_pause};
use crate::policy::schedule::wait::Choice;

/// How much of the run a caller wants done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scope {
    /// The user's requests, and no more than they need.
    Requests,
    /// All that is due short of starting an agent.
    NoAgent,
    /// The caller may leave after any iteration, so nothing is begun beside one.
    OneAtATime,
    Everything,
}

/// What one turn of the loop came to.
pub(super) enum Turn {
    Took(Step),
    /// Jobs are under way, and the next turn has to wait for their news.
    Busy,
    /// All that is in the caller's scope is done.
    Done,
}

pub(super) fn turn(parts: &mut Parts, underway: &mut Underway, scope: Scope) -> Result<Turn> {
    parts.inbox.heartbeat();
    sessions::collect(parts, underway, Duration::ZERO, Interruption::Stop)?;
    keep_trees(parts, underway);
    if parts.inbox.is_suspended() {
        return suspend(parts, underway).map(Turn::Took);
    }
    match parts.ledger.obstacle()? {
        Some(_) if parts.jobs.is_busy() => return Ok(Turn::Busy),
        Some(obstacle) => return waiting::wait_for_branch(parts, obstacle).map(Turn::Took),
        None => parts.journal.change(|entry| entry.obstacle = None)?,
    }
    if let Some(step) = requests::take(parts, underway)? {
        return Ok(Turn::Took(step));
    }
    let is_cancelled = parts.inbox.has_cancel()?;
    if scope == Scope::Requests && !is_cancelled {
        return Ok(Turn::Done);
    }
    let starts_agents = matches!(scope, Scope::OneAtATime | Scope::Everything);
    let lanes = if scope == Scope::Everything { parts.ledger.run()?.state.settings.lanes() } else { 1 };
    if let Some(step) = attend(parts, underway, lanes, is_cancelled)? {
        return take_late_requests(parts, underway, step).map(Turn::Took);
    }

    let run = parts.ledger.run()?;
    let agents = agents(parts, underway, &run, starts_agents, is_cancelled);
    if starts_agents || underway.closing.is_some() {
        labels::advance(parts, underway, &run, lanes)?;
    }
    if starts_agents {
        gate_outage::advance(parts, underway, &run)?;
        starting::fill(parts, underway, &run, lanes)?;
    }
    let ruled = line::advance(parts, underway, &run, lanes, agents)?;
    parts.jobs.start_waiting(lanes, agents)?;
    keep_trees(parts, underway);
    if let Some(ruled) = ruled {
        return record::record(parts, underway, Run::clone(&run), ruled).map(Turn::Took);
    }
    if let Some(step) = labels::publish(parts, underway, &run)? {
        return Ok(Turn::Took(step));
    }

    let is_wanted = starts_agents || is_cancelled || underway.closing.is_some() || !underway.verifications.is_empty();
    if parts.jobs.has_news() || (parts.jobs.is_busy() && is_wanted) {
        Ok(Turn::Busy)
    } else if starts_agents {
        stand_by(parts, underway, &run).map(Turn::Took)
    } else {
        Ok(Turn::Done)
    }
}

/// Waits at most `patience`, until a job has ended or the user has asked for something.
pub(super) fn wait_for_news(parts: &mut Parts, underway: &mut Underway, patience: Duration) -> Result<()> {
    if parts.jobs.take_news() {
        return Ok(());
    }
    let asked = |parts: &Parts| parts.inbox.requests().map(|requests| (requests.len(), parts.inbox.halt()));
    let (before, since) = (asked(parts)?, parts.clock.timestamp());
    while !sessions::collect(parts, underway, patience.min(LOOK_EVERY), Interruption::Stop)? && parts.jobs.is_busy() {
        parts.inbox.heartbeat();
        if asked(parts)? != before || parts.clock.timestamp().duration_since(since).unsigned_abs() >= patience {
            break;
        }
    }
    Ok(())
}

fn keep_trees(parts: &Parts, underway: &Underway) {
    parts.trees.keep_alive([parts.jobs.trees(), underway.trees()].concat());
}

fn agents(parts: &Parts, underway: &Underway, run: &Run, starts_agents: bool, is_cancelled: bool) -> Agents {
    if parts.journal.entry().paused {
        let is_over = matches!(next_in_pause(&run.state, parts.clock.timestamp()), Next::Stop(_));
        if is_over || is_cancelled || parts.inbox.halt().is_some() { Agents::Refused } else { Agents::Deferred }
    } else if is_cancelled && !(starts_agents && underway.has_started) {
        // Only an engine that is at work lets its iterations finish.
        Agents::Refused
    } else if starts_agents {
        Agents::Allowed
    } else {
        Agents::Deferred
    }
}

/// Follows the remote, and ends the run if that is due. Changes that wait for their verdicts come first.
fn attend(parts: &mut Parts, underway: &mut Underway, lanes: usize, is_cancelled: bool) -> Result<Option<Step>> {
    let entry = parts.journal.entry();
    if entry.flights.iter().any(Flight::is_proposed) {
        return Ok(None);
    }
    if underway.closing.is_none() && !(is_cancelled && entry.flights.is_empty()) {
        let before = parts.ledger.run()?;
        match parts.ledger.remote.follow(&before.state)? {
            Relation::InStep => {}
            Relation::Behind => return Ok(Some(Step::Continued)),
            Relation::Diverged(detail) => underway.close(StopReason::Diverged, Some(detail)),
        }
    }
    if !entry.flights.is_empty() {
        return Ok(None);
    }
    let run = parts.ledger.run()?;
    if let Some(ending) = run.state.ending() {
        underway.closing = None;
        return Ok(Some(Step::Ended(ending.reason)));
    }
    if is_cancelled {
        underway.close_instead(if run.state.is_complete() { StopReason::QueueEmpty } else { StopReason::Cancelled });
        return ending::advance(parts, underway, lanes);
    }
    let now = parts.clock.timestamp();
    let next = if entry.paused { next_in_pause(&run.state, now) } else { next(&run.state, now) };
    // Work that arrives during the fresh clone is done tonight, too.
    if underway.closing.as_ref().is_some_and(|it| it.reason == StopReason::QueueEmpty && next != Next::Stop(it.reason))
    {
        ending::call_off(parts, underway)?;
    }
    match next {
        Next::Stop(reason) => underway.close(reason, None),
        Next::Assign(..) if parts.inbox.is_suspended() => return Ok(Some(Step::Continued)),
        Next::Assign(..) if parts.inbox.halt().is_some() => underway.close(StopReason::Cancelled, None),
        Next::Assign(..) => {}
    }
    ending::advance(parts, underway, lanes)
}

/// A request that came during the last push must not be left behind by an engine that is about to go.
fn take_late_requests(parts: &mut Parts, underway: &mut Underway, step: Step) -> Result<Step> {
    if !matches!(step, Step::Ended(_)) {
        return Ok(step);
    }
    let is_settled = requests::take(parts, underway)?.is_none();
    Ok(if is_settled && parts.ledger.run()?.state.ending().is_some() { step } else { Step::Continued })
}

/// Nothing runs and nothing could be started, so the run waits or gives up.
fn stand_by(parts: &mut Parts, underway: &mut Underway, run: &Run) -> Result<Step> {
    if std::mem::take(&mut underway.has_labels_to_push) {
        return parts.ledger.remote.push().map(|()| Step::Continued);
    }
    let (entry, now) = (parts.journal.entry(), parts.clock.now());
    if entry.paused && (underway.closing.is_none() || !entry.flights.is_empty()) {
        return waiting::wait(parts, &run.state, "paused; `autoloop resume` carries on".to_owned(), None);
    }
    if underway.closing.is_some() || matches!(next(&run.state, now.timestamp()), Next::Stop(_)) {
        return Ok(Step::Continued);
    }
    if let Some(outage) = &entry.gate_outage {
        return gate_outage::wait(parts, underway, run, outage);
    }
    match (lacking_credential(&run.state), entry.waits.choose(&run.state, &now)) {
        (Some(why), _) => underway.close(StopReason::NeedsAttention, Some(why)),
        (None, Choice::GiveUp(why)) => underway.close(StopReason::Unavailable, Some(why)),
        (None, Choice::Wait(wait)) => return waiting::wait(parts, &run.state, wait.reason.clone(), Some(wait.until)),
        (None, Choice::Use(_)) => {}
    }
    Ok(Step::Continued)
}

/// The machine is going down. What needs no more jobs is recorded, and the next engine verifies the rest.
fn suspend(parts: &mut Parts, underway: &mut Underway) -> Result<Step> {
    sessions::stop(parts, underway, Interruption::Stop)?;
    for _ in 0..parts.journal.entry().flights.len() {
        let run = parts.ledger.run()?;
        let Some(ruled) = line::advance(parts, underway, &run, 1, Agents::Deferred)? else { break };
        keep_trees(parts, underway);
        record::record(parts, underway, Run::clone(&run), ruled)?;
    }
    ending::call_off(parts, underway)?;
    *underway = Underway::default();
    parts.journal.change(|entry| {
        for flight in &mut entry.flights {
            if let Stage::Verifying(candidate) = &flight.stage {
                flight.stage = Stage::Proposed(candidate.clone());
            }
        }
    })?;
    Ok(Step::Suspended)
}
