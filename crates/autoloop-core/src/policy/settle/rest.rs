//! How soon a runner may be used again after a session, and whether the run can go on at all.

use jiff::Timestamp;

use super::iteration::Settlement;
use crate::data::session::AgentEnd;
use crate::data::state::{Runner, State, StopReason};
use crate::policy::judge::attempt::Proposal;
use crate::policy::judge::ruling::{CutOff, FaultKind, Ruling};
use crate::policy::schedule::wait::{QUICK_FAILURE, Waits};

/// After a session that spent an iteration.
pub(crate) fn after_iteration(waits: &mut Waits, settlement: &Settlement<'_>, now: Timestamp) {
    let Settlement { assignment, proposal, trial, ruling, .. } = *settlement;
    let runner = assignment.runner;
    let is_quick = proposal.took < QUICK_FAILURE.unsigned_abs();
    waits.renew_patience(now);
    match (&proposal.rest, &proposal.end, ruling) {
        (Some(outage), ..) | (_, AgentEnd::Unavailable(outage), _) => waits.outage(runner, outage, now),
        (_, AgentEnd::Failed(_), Ruling::Strike(fault))
            if fault.kind == FaultKind::Session && is_quick && !trial.changed =>
        {
            waits.retry_delay(runner, now);
        }
        (.., Ruling::Interrupted(_)) => {}
        _ => waits.clear(runner),
    }
}

/// After a session that never had its chance. `Some` is why the run has to stop, with the particulars.
pub(crate) fn after_cut_off(
    waits: &mut Waits,
    state: &State,
    runner: Runner,
    why: &CutOff,
    now: Timestamp,
) -> Option<(StopReason, Option<String>)> {
    let is_fallback = state.runner.is_some_and(|first| first != runner);
    match why {
        CutOff::Unavailable(outage) if outage.is_doubtful && waits.is_past_doubt(runner, now) => {
            let why = CutOff::NeedsAttention(format!("for half an hour, {}", outage.reason));
            return after_cut_off(waits, state, runner, &why, now);
        }
        CutOff::Unavailable(outage) => waits.outage(runner, outage, now),
        CutOff::NeedsAttention(what) if is_fallback => waits.broken(runner, what, now),
        CutOff::NeedsAttention(what) => return Some((StopReason::NeedsAttention, Some(what.clone()))),
        CutOff::GateIsDown(_) => waits.clear(runner),
        CutOff::OverBudget => return Some((StopReason::Budget, None)),
    }
    None
}

/// After a session that was at work already when its runner's wait began. It neither ends nor lengthens that wait,
/// unless it knows of a later reset.
pub(crate) fn after_overtaken(waits: &mut Waits, runner: Runner, proposal: &Proposal, now: Timestamp) {
    let unavailable = if let AgentEnd::Unavailable(outage) = &proposal.end { Some(outage) } else { None };
    let until = waits.of(runner).map_or(now, |wait| wait.until.max(now));
    if let Some(outage) = proposal.rest.as_ref().or(unavailable).filter(|outage| outage.resets_at > Some(until)) {
        waits.outage(runner, outage, now);
    }
}
