//! While the gate is red on the tip, no agent starts, and the tip is tried now and then.

use super::underway::{TipTrial, Underway};
use super::waiting;
use crate::data::state::StopReason;
use crate::engine::error::{EngineError, Result, so_far};
use crate::engine::jobs::{Rebuild, Urgency};
use crate::engine::ledger::Run;
use crate::engine::measure::{Memo, baseline};
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::policy::schedule::gate_outage::{GateOutage, Move};

/// Tries the tip if that is due.
pub(super) fn advance(parts: &mut Parts, underway: &mut Underway, run: &Run) -> Result<()> {
    let (entry, now) = (parts.journal.entry(), parts.clock.timestamp());
    let may_try = !entry.paused && underway.closing.is_none() && parts.inbox.halt().is_none();
    let mut trial = match (underway.outage_trial.take(), entry.gate_outage.as_ref().filter(|_| may_try)) {
        (Some(trial), Some(_)) => trial,
        (None, Some(outage)) if let Move::Try { rebuild } = outage.next(&run.state, now) => {
            // The changes that wait are put aside first.
            if entry.flights.iter().any(|flight| flight.is_proposed()) {
                return Ok(());
            }
            // Agents are using the services, so do not restart them.
            let rebuild = if rebuild && entry.flights.is_empty() { Rebuild::Always } else { Rebuild::Never };
            if rebuild == Rebuild::Always {
                parts.jobs.sandbox.stop_services();
            }
            TipTrial { tip: run.tip.clone(), rebuild, memo: Memo::default() }
        }
        _ => return Ok(()),
    };
    if trial.memo.is_waiting() {
        underway.outage_trial = Some(trial);
        return Ok(());
    }
    let mut state = run.state.clone();
    state.settings.gate_retries = Some(0);
    let runs = &mut parts.runs(&state, &trial.tip, None, Urgency::First, &mut trial.memo);
    match so_far(baseline::take(runs, trial.rebuild)) {
        Ok(None) => underway.outage_trial = Some(trial),
        Ok(Some(tried)) if tried.as_ref().is_none_or(|tried| tried.gate.passed()) => {
            baseline::start_from(runs, tried.map(|tried| tried.gate).as_ref())?;
            parts.reporter.note("The gate passes on the run's branch again, so the work goes on.");
            parts.journal.change(|entry| entry.gate_outage = None)?;
        }
        Ok(Some(_)) | Err(EngineError::SetUp(_)) => {
            let (now, was_rebuilt) = (parts.clock.timestamp(), trial.rebuild == Rebuild::Always);
            parts
                .journal
                .change(|entry| entry.gate_outage.iter_mut().for_each(|it| it.is_still_down(now, was_rebuilt)))?;
        }
        Err(EngineError::Halted) => {}
        Err(error) => return Err(error),
    }
    Ok(())
}

/// Waits for the next try, or gives up.
pub(super) fn wait(parts: &mut Parts, underway: &mut Underway, run: &Run, outage: &GateOutage) -> Result<Step> {
    let (reason, now) = (outage.reason.clone(), parts.clock.timestamp());
    match outage.next(&run.state, now) {
        Move::Wait(until) => return waiting::wait(parts, &run.state, reason, Some(until)),
        Move::GiveUp => {
            // Whoever carries the run on has had a chance to mend it.
            parts.journal.change(|entry| entry.gate_outage = Some(GateOutage::new(reason.clone(), now)))?;
            underway.close(StopReason::Unavailable, Some(reason));
        }
        Move::Try { .. } => {}
    }
    Ok(Step::Continued)
}
