//! The end of a run: the fresh clone, and the last log entry.

use crate::data::alert::AlertKind;
use crate::data::state::StopReason;
use crate::data::state::facts::Purpose;
use crate::engine::error::{EngineError, Result};
use crate::engine::ledger::{Account, Run};
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::engine::workshop::GateRun;
use crate::policy::settle::lifecycle;
use crate::ports::Event;
use crate::prose::log;
use crate::prose::report::{Context, Report};

const FRESH_CLONE_TRIES: u32 = 2;

/// [`Step::Continued`] means that the run cannot end just now.
pub(super) fn end(parts: &mut Parts, reason: StopReason, detail: Option<String>) -> Result<Step> {
    let mut run = Run::clone(&*parts.ledger.run()?);
    parts.journal.change(|entry| entry.end_wait(parts.clock.timestamp()))?;
    let tries = parts.journal.entry().fresh_clone_tries;
    if lifecycle::needs_fresh_clone(&run.state, reason) && tries < FRESH_CLONE_TRIES {
        parts.journal.change(|entry| entry.fresh_clone_tries += 1)?;
        let verified = verify_fresh_clone(parts, &mut run);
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
    parts.workshop.stop_services();
    let now = parts.clock.moment();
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

/// The night's gates may all have leaned on an ignored file that the branch does not hold.
fn verify_fresh_clone(parts: &mut Parts, run: &mut Run) -> Result<()> {
    parts.reporter.notice("Verifying the tip in a fresh clone.");
    parts.workshop.stop_services();
    parts.workshop.discard()?;
    match parts.workshop.run_gate(&run.state, &run.tip) {
        Ok(Some(GateRun { gate, was_flaky })) => {
            lifecycle::fresh_clone_ran(&mut run.state, Purpose::Gate, gate, was_flaky)
        }
        Err(EngineError::SetUp(setup)) => lifecycle::fresh_clone_ran(&mut run.state, Purpose::Setup, *setup, false),
        other => return other.map(drop),
    }
    Ok(())
}

fn report(parts: &Parts, run: &mut Run) -> Result<Report> {
    parts.ledger.add_doubts(&mut run.state)?;
    let mut context = Context { push_failure: parts.journal.entry().push_failure.clone(), ..Context::default() };
    if let Some(base) = parts.trees.find(run.state.base())? {
        context.changes = parts.trees.changes(&base.tree, &run.tip.tree)?;
    }
    Ok(Report::new(&run.state, &context))
}
