//! Waiting: for a runner, for the user's `resume`, or for the branch.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::data::alert::AlertKind;
use crate::data::state::State;
use crate::data::time::Moment;
use crate::engine::error::Result;
use crate::engine::jobs::LOOK_EVERY;
use crate::engine::journal::Waiting;
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::policy::schedule::wait::{PATIENCE, WaitKind};
use crate::ports::Event;

const LONG_WAIT: SignedDuration = SignedDuration::from_mins(10);

/// Waits until `until`, or for a request, but not past the deadline.
pub(super) fn wait(parts: &Parts, state: &State, reason: String, until: Option<Timestamp>) -> Result<Step> {
    announce(parts, state, reason, until)?;
    Ok(Step::Waiting { until: until.into_iter().chain(state.stop_at.map(Moment::timestamp)).min() })
}

/// The branch cannot move, so nothing can be recorded, not even an ending.
pub(super) fn wait_for_branch(parts: &mut Parts, obstacle: String) -> Result<Step> {
    let (run, now, requests) = (parts.ledger.run()?, parts.clock.timestamp(), parts.inbox.requests()?);
    let ending = run.state.ending();
    if let Some(ending) = ending.filter(|_| requests.is_empty()) {
        return Ok(Step::Ended(ending.reason));
    }
    let since = parts.journal.change(|entry| entry.obstacle.get_or_insert((obstacle.clone(), now)).1)?;
    announce(parts, &run.state, obstacle, None)?;
    let give_up = run.state.stop_at.filter(|_| ending.is_none()).map_or(since + PATIENCE, Moment::timestamp);
    let is_cancelled = parts.inbox.halt().is_some() || requests.iter().any(|(_, request)| request.cancels());
    Ok(if is_cancelled || now >= give_up {
        Step::Suspended
    } else {
        Step::Waiting { until: Some(now + Duration::from_secs(1)) }
    })
}

/// A wait is announced once by each engine, and is worth at most one notification.
fn announce(parts: &Parts, state: &State, reason: String, until: Option<Timestamp>) -> Result<()> {
    let now = parts.clock.now();
    let is_worth_an_alert = parts.journal.change(|entry| {
        let waiting = entry.waiting.get_or_insert(Waiting { since: now.timestamp(), is_notified: false });
        let is_long = until.unwrap_or(now.timestamp()).duration_since(waiting.since) > LONG_WAIT && !entry.paused;
        is_long && !std::mem::replace(&mut waiting.is_notified, true)
    })?;
    let until = until.map(|until| Moment::seen_from(until, &now));
    if is_worth_an_alert {
        let until = until.map(|until| format!(" until {}", until.clock())).unwrap_or_default();
        parts.reporter.alert(AlertKind::LongWait, &state.branch, None, &format!("Waiting{until}: {reason}"));
    }
    parts.reporter.emit_once(Event::Waiting { reason, until });
    Ok(())
}

/// Whether `until` ends the short delay that follows a failed attempt.
pub(in crate::engine) fn is_retry_delay(parts: &mut Parts, until: Timestamp) -> Result<bool> {
    let (run, entry) = (parts.ledger.run()?, parts.journal.entry());
    let wait = entry.waits.holding(&run.state, parts.clock.timestamp()).err();
    Ok(wait.is_some_and(|wait| wait.kind == WaitKind::RetryDelay && wait.until == until))
}

/// Follows the wall clock, so that a machine that slept wakes on time. It returns early for
/// anything that calls for a new look: a halt, a request, or a clock that has been set back.
pub(in crate::engine) fn sleep_until(parts: &Parts, until: Timestamp) -> Result<()> {
    // Requests stay pending only while the branch cannot move, or behind a flight that waits out a pause.
    let entry = parts.journal.entry();
    let pending = if entry.obstacle.is_some() || !entry.flights.is_empty() { parts.inbox.requests()?.len() } else { 0 };
    let mut last_seen = parts.clock.timestamp();
    while last_seen < until && parts.inbox.halt().is_none() {
        parts.clock.with(|clock| clock.sleep(until.duration_since(last_seen).unsigned_abs().min(LOOK_EVERY)));
        parts.inbox.heartbeat();
        let now = parts.clock.timestamp();
        if now < last_seen || parts.inbox.requests()?.len() > pending {
            return parts.journal.change(|entry| entry.waits.follow_clock(last_seen, now));
        }
        last_seen = now;
    }
    Ok(())
}
