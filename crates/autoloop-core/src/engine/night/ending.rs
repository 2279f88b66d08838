//! The end of a run: the fresh clone, and the last log entry.

use crate::data::alert::AlertKind;
use crate::data::state::facts::Purpose;
use crate::data::state::{Measurement, StopReason};
use crate::engine::error::{EngineError, Result};
use crate::engine::ledger::{Account, Run};
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::engine::workshop::GateRun;
use crate::policy::settle::{evidence, final_gate, lifecycle};
use crate::ports::Event;
use crate::prose::log;
use crate::prose::report::{Context, Report};

const FRESH_CLONE_TRIES: u32 = 2;

/// [`Step::Continued`] means that the run cannot end just now.
pub(super) fn end(parts: &mut Parts, reason: StopReason, detail: Option<String>) -> Result<Step> {
    if !parts.journal.entry().lanes.is_empty() {
        parts.crew.hands().close(reason, detail);
        return Ok(Step::Continued);
    }
    parts.crew.hands().take_closing();
    let mut run = Run::clone(&*parts.ledger.run()?);
    parts.journal.change(|entry| entry.end_wait(parts.clock.timestamp()))?;
    let tries = parts.journal.entry().fresh_clone_tries;
    if run.record.later_commits > 0 {
        evidence::unsettle(&mut run.state);
        run.has_weighed_later_commits = true;
    }
    let is_fresh = lifecycle::needs_fresh_clone(&run.state, reason);
    let is_wanted = evidence::needs_audit(&run.state) || final_gate::is_lacking(&run.state);
    let is_due = is_fresh || (is_wanted && lifecycle::may_measure(&run.state, reason));
    // A gate that is down would fail anywhere, and say nothing of the work.
    if is_due && tries < FRESH_CLONE_TRIES && parts.journal.entry().gate_outage.is_none() {
        parts.journal.change(|entry| entry.fresh_clone_tries += 1)?;
        let verified = verify_tip(parts, &mut run, is_fresh);
        // Only a death counts as a try.
        parts.journal.change(|entry| entry.fresh_clone_tries = tries)?;
        match verified {
            Err(EngineError::Halted) if !parts.inbox.is_suspended() => {}
            verified => verified?,
        }
    }
    // Work that arrived during the fresh clone is done tonight, too.
    if reason == StopReason::QueueEmpty
        && parts.inbox.requests()?.first().is_some_and(|(_, request)| request.changes_queue())
    {
        return Ok(Step::Continued);
    }
    let now = parts.clock.moment();
    if reason == StopReason::QueueEmpty
        && parts.inbox.halt().is_none()
        && let Some(did) = final_gate::plan_repair(&mut run.state, now.timestamp())
    {
        parts.reporter.note(&did);
        let account = Account::new("plan a repair of the final gate", log::heading("Final gate", now));
        return parts.ledger.publish(run, account).map(|_| Step::Continued);
    }
    parts.workshop.stop_services();
    parts.notebook.take_in(&run.state)?;
    let outage = || parts.journal.entry().waits.standing(&run.state).filter(|_| reason == StopReason::Deadline);
    let detail = detail.or_else(outage);
    lifecycle::end(&mut run.state, reason, detail, now);
    let report = report(parts, &mut run)?;
    if !parts.ledger.publish(run, Account::new("end the run", log::closing(&report, now)))? {
        return Ok(Step::Continued);
    }
    parts.journal.change(|entry| entry.fresh_clone_tries = 0)?;
    parts.reporter.alert(AlertKind::Ended, &report.branch, None, &report.headline);
    parts.reporter.emit(&Event::Ended { reason, headline: parts.reporter.redact(&report.headline) });
    Ok(Step::Ended(reason))
}

fn verify_tip(parts: &mut Parts, run: &mut Run, is_fresh: bool) -> Result<()> {
    let prepared =
        if is_fresh { fresh_clone(parts, run) } else { parts.workshop.prepare(&run.state, &run.tip).map(|()| None) };
    match prepared {
        Ok(gate) if run.state.record.fresh_clone_failure().is_none() => {
            if evidence::needs_audit(&run.state) {
                parts.verifier.audit(&mut parts.workshop, run, gate)?;
            }
            if final_gate::is_lacking(&run.state) { super::final_gate::verify(parts, run) } else { Ok(()) }
        }
        Err(EngineError::SetUp(setup)) => {
            lifecycle::fresh_clone_ran(&mut run.state, Purpose::Setup, *setup, false);
            Ok(())
        }
        other => other.map(drop),
    }
}

/// The night's gates may all have leaned on an ignored file that the branch does not hold.
fn fresh_clone(parts: &mut Parts, run: &mut Run) -> Result<Option<Measurement>> {
    parts.reporter.notice("Verifying the branch in a fresh clone.");
    parts.workshop.stop_services();
    parts.workshop.discard()?;
    let tried = parts.workshop.run_gate(&run.state, &run.tip)?;
    match &tried {
        Some(GateRun { gate, was_flaky }) => {
            lifecycle::fresh_clone_ran(&mut run.state, Purpose::Gate, gate.clone(), *was_flaky)
        }
        None => lifecycle::set_up_passed(&mut run.state),
    }
    Ok(tried.map(|tried| tried.gate))
}

fn report(parts: &Parts, run: &mut Run) -> Result<Report> {
    parts.ledger.add_doubts(&mut run.state)?;
    let mut context = Context { push_failure: parts.journal.entry().push_failure.clone(), ..Context::default() };
    if let Some(base) = parts.trees.find(run.state.base())? {
        context.changes = parts.trees.changes(&base.tree, &run.tip.tree)?;
    }
    Ok(Report::new(&run.state, &context))
}
