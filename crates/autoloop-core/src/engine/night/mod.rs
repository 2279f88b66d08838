//! The steps of a run that has begun, in the order in which they are due.

mod ending;
mod final_gate;
mod flight;
mod gate_outage;
pub(super) mod requests;
pub(super) mod waiting;

pub(super) use flight::{Agents, recover};

use super::error::{EngineError, Result};
use super::journal::Flight;
use super::ledger::{Relation, Run};
use super::parts::Parts;
use super::step::Step;
use crate::data::session::Role;
use crate::data::state::{Item, ItemId, Runner, StopReason, WaitingChange};
use crate::data::text;
use crate::policy::schedule::gate_outage::Move;
use crate::policy::schedule::next::{Next, lacking_credential, next};
use crate::policy::schedule::wait::Choice;

/// Why the engine can do nothing at all just now.
pub(super) fn standstill(parts: &mut Parts) -> Result<Option<Step>> {
    parts.inbox.heartbeat();
    parts.crew.hands().catch_up()?;
    if parts.inbox.is_suspended() {
        return Ok(Some(Step::Suspended));
    }
    match parts.ledger.obstacle()? {
        Some(obstacle) => waiting::wait_for_branch(parts, obstacle).map(Some),
        None => parts.journal.change(|entry| entry.obstacle = None).map(|()| None),
    }
}

/// Does the first thing that is due before a new iteration. `None` means that nothing is.
pub(super) fn attend(parts: &mut Parts, agents: Agents) -> Result<Option<Step>> {
    if let Some(step) = requests::take(parts)? {
        return Ok(Some(step));
    }
    let (before, entry) = (parts.ledger.run()?, parts.journal.entry());
    if entry.flight.is_some() || entry.lanes.iter().any(Flight::is_proposed) {
        let is_over = matches!(next(&before.state, parts.clock.timestamp()), Next::Stop(_));
        let agents = match entry.paused {
            false => agents,
            true if is_over || parts.inbox.halt().is_some() => Agents::Refused,
            true => Agents::Deferred,
        };
        return flight::conclude(parts, agents);
    }
    let is_busy = parts.crew.hands().is_busy();
    if is_busy && parts.crew.hands().is_closing() {
        return Ok(None);
    }
    let closing = parts.crew.hands().take_closing();
    if let Some((reason, detail)) = closing {
        return ending::end(parts, reason, detail).map(Some);
    }
    match parts.ledger.remote.follow(&before.state)? {
        Relation::InStep => {}
        Relation::Behind => return Ok(Some(Step::Continued)),
        Relation::Diverged(detail) => return ending::end(parts, StopReason::Diverged, Some(detail)).map(Some),
    }
    let run = parts.ledger.run()?;
    match (run.state.ending(), next(&run.state, parts.clock.timestamp())) {
        _ if is_busy => Ok(None),
        (Some(ending), _) => Ok(Some(Step::Ended(ending.reason))),
        (None, Next::Stop(reason)) => ending::end(parts, reason, None).map(Some),
        (None, Next::Assign(..)) if parts.inbox.is_suspended() => Ok(Some(Step::Suspended)),
        (None, Next::Assign(..)) if parts.inbox.halt().is_some() => {
            ending::end(parts, StopReason::Cancelled, None).map(Some)
        }
        (None, Next::Assign(..)) => Ok(None),
    }
}

/// A request that came during the last push must not be left behind by an engine that is about to go.
pub(super) fn take_late_requests(parts: &mut Parts, step: Step) -> Result<Step> {
    if !matches!(step, Step::Ended(_)) {
        return Ok(step);
    }
    let is_settled = requests::take(parts)?.is_none();
    Ok(if is_settled && parts.ledger.run()?.state.ending().is_some() { step } else { Step::Continued })
}

/// Spends the next iteration, or waits for the chance to.
pub(super) fn go_on(parts: &mut Parts) -> Result<Step> {
    let (run, now) = (parts.ledger.run()?, parts.clock.now());
    if parts.crew.hands().is_busy() {
        return beside_lanes(parts, &run);
    }
    let Next::Assign(item, role) = next(&run.state, now.timestamp()) else { return Ok(Step::Continued) };
    parts.journal.change(|entry| entry.waits.follow_clock(now.timestamp(), now.timestamp()))?;
    let entry = parts.journal.entry();
    if entry.paused {
        return waiting::wait(parts, &run.state, "paused; `autoloop resume` carries on".to_owned(), None);
    }
    if let Some(outage) = &entry.gate_outage {
        return gate_outage::attend(parts, &run, outage);
    }
    match entry.waits.choose(&run.state, &now) {
        _ if due(&run, &item, role).is_some() => iterate(parts, &run, item, role, Runner::Command),
        Choice::Use(runner) => iterate(parts, &run, item, role, runner),
        Choice::GiveUp(why) => ending::end(parts, StopReason::Unavailable, Some(why)),
        Choice::Wait(wait) => waiting::wait(parts, &run.state, wait.reason.clone(), Some(wait.until)),
    }
}

/// While agents are at work, there is nothing else to wait for.
fn beside_lanes(parts: &mut Parts, run: &Run) -> Result<Step> {
    let (entry, now) = (parts.journal.entry(), parts.clock.timestamp());
    let may_try = !entry.paused && !parts.crew.hands().is_closing() && parts.inbox.halt().is_none();
    if let Some(Move::Try { .. }) = entry.gate_outage.as_ref().filter(|_| may_try).map(|it| it.next(&run.state, now)) {
        // Their services stay as they are.
        gate_outage::try_tip(parts, run, false)?;
    }
    let mut hands = parts.crew.hands();
    hands.fill(run)?;
    if parts.journal.entry().lanes.iter().any(Flight::is_proposed) && entry.flight.is_none() {
        return Ok(Step::Continued);
    }
    hands.wait().map(|()| Step::Continued)
}

fn iterate(parts: &mut Parts, run: &Run, item: ItemId, role: Role, runner: Runner) -> Result<Step> {
    if let Some(why) = lacking_credential(&run.state) {
        return ending::end(parts, StopReason::NeedsAttention, Some(why));
    }
    match parts.workshop.prepare(&run.state, &run.tip) {
        Err(EngineError::Halted) => return Ok(Step::Continued),
        Err(error @ EngineError::SetUp(_)) => {
            return ending::end(parts, StopReason::NeedsAttention, Some(text::one_line(&error.to_string(), 600)));
        }
        prepared => prepared?,
    }
    if !parts.crew.hands().lanes(&run.state)?.is_empty() {
        // What moved while no agent was at work is the user's doing.
        parts.ledger.moved_refs()?;
        return parts.crew.hands().fill(run).map(|()| Step::Continued);
    }
    let proposed = match due(run, &item, role) {
        Some((item, change)) => flight::resubmit(parts, run, item, change),
        None => flight::work(parts, run, item, role, runner),
    };
    match proposed {
        Err(EngineError::Halted) if parts.journal.entry().flight.is_none() => return Ok(Step::Continued),
        proposed => proposed?,
    }
    Ok(flight::conclude(parts, Agents::Allowed)?.unwrap_or(Step::Continued))
}

/// The item's finished change, if that comes up in place of a session.
fn due<'a>(run: &'a Run, item: &ItemId, role: Role) -> Option<(&'a Item, &'a WaitingChange)> {
    let item = run.state.item(item).filter(|_| role == Role::Work)?;
    Some((item, item.due_change()?))
}
