//! The end of a run: the last labels, the fresh clone, and the last log entry.

use super::underway::{Closing, TipTrial, Underway};
use super::{audit, labels};
use crate::data::alert::AlertKind;
use crate::data::state::StopReason;
use crate::data::state::facts::Purpose;
use crate::engine::error::{EngineError, Result, so_far};
use crate::engine::jobs::{Rebuild, Urgency};
use crate::engine::ledger::{Account, Run};
use crate::engine::measure::baseline::{self, GateRun};
use crate::engine::measure::{self, Memo};
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::policy::settle::{evidence, final_gate, lifecycle, number};
use crate::ports::{Advance, Event};
use crate::prose::log;
use crate::prose::report::{Context, Report};

/// A gate that kills the engine is not run for ever.
const FRESH_CLONE_TRIES: u32 = 2;

/// Goes on towards the end, if the run is closing. Nothing may be in flight. `None` means that jobs come first.
pub(super) fn advance(parts: &mut Parts, underway: &mut Underway, lanes: usize) -> Result<Option<Step>> {
    let Some(reason) = underway.closing.as_ref().map(|closing| closing.reason) else { return Ok(None) };
    let run = parts.ledger.run()?;
    let has_labels = !labels::due(parts, underway, &run.state).is_empty();
    let Some(Closing { fresh_clone: trial, .. }) = &mut underway.closing else { return Ok(None) };
    if let Some(stale) =
        trial.as_ref().map(|trial| parts.trees.changed_work(&trial.tip.tree, &run.tip.tree)).transpose()?
        && (stale || !lifecycle::may_measure(&run.state, reason))
    {
        give_try_back(parts, trial.take())?;
    }
    let mut weighed = Run::clone(&run);
    if weighed.record.later_commits > 0 {
        evidence::unsettle(&mut weighed.state);
        weighed.has_weighed_later_commits = true;
    }
    number::end_at_limit(&mut weighed.state, reason);
    if trial.is_none() {
        // A gate that is down would fail anywhere, and say nothing of the work.
        let entry = parts.journal.entry();
        let may_try =
            entry.fresh_clone_tries < FRESH_CLONE_TRIES && entry.gate_outage.is_none() && !parts.inbox.must_stop_now();
        let is_fresh = lifecycle::needs_fresh_clone(&weighed.state, reason);
        let is_wanted = evidence::needs_audit(&weighed.state)
            || final_gate::is_lacking(&weighed.state)
            || !number::to_measure(&weighed.state).is_empty();
        let is_due = may_try && (is_fresh || (is_wanted && lifecycle::may_measure(&weighed.state, reason)));
        // Other jobs may be using the services, which a fresh clone starts anew.
        let may_overlap = is_fresh && run.state.settings.services.is_none();
        if is_due && (may_overlap || (!has_labels && parts.jobs.is_idle())) {
            *trial = Some(begin_trial(parts, &run, is_fresh)?);
        }
    }
    let tried = match trial {
        Some(trial) if trial.memo.is_waiting() => return Ok(None),
        Some(TipTrial { tip, rebuild, memo }) => {
            let runs = &mut parts.runs(&run.state, tip, None, Urgency::First, memo);
            let tried = match rebuild {
                Rebuild::Always => baseline::take(runs, *rebuild),
                _ => baseline::prepare(runs, *rebuild).map(|()| None),
            };
            let Some(tried) = so_far(tried).transpose() else { return Ok(None) };
            Some((tried, *rebuild))
        }
        None => None,
    };
    if has_labels || !parts.jobs.is_idle() {
        return Ok(None);
    }
    let verified = tried.map_or(Ok(()), |(tried, rebuild)| verify_tip(parts, &mut weighed, tried, rebuild, lanes));
    let detail = underway.closing.as_ref().and_then(|closing| closing.detail.clone());
    give_try_back(parts, underway.closing.as_mut().and_then(|closing| closing.fresh_clone.take()))?;
    match verified {
        Err(EngineError::Halted) if !parts.inbox.is_suspended() => {}
        verified => verified?,
    }
    let step = end(parts, weighed, reason, detail)?;
    if step != Step::Continued || reason == StopReason::QueueEmpty {
        underway.closing = None;
    }
    Ok(Some(step))
}

/// The run does not end after all, or not with this engine.
pub(super) fn call_off(parts: &Parts, underway: &mut Underway) -> Result<()> {
    give_try_back(parts, underway.closing.take().and_then(|closing| closing.fresh_clone))
}

/// The night's gates may all have leaned on an ignored file that the branch does not hold.
fn begin_trial(parts: &mut Parts, run: &Run, is_fresh: bool) -> Result<TipTrial> {
    parts.journal.change(|entry| entry.fresh_clone_tries += 1)?;
    if is_fresh {
        parts.reporter.notice("Verifying the branch in a fresh clone.");
        parts.jobs.sandbox.stop_services();
    }
    let rebuild = if is_fresh { Rebuild::Always } else { Rebuild::Never };
    Ok(TipTrial { tip: run.tip.clone(), rebuild, memo: Memo::default() })
}

/// Only a death counts as a try.
fn give_try_back(parts: &Parts, trial: Option<TipTrial>) -> Result<()> {
    parts
        .journal
        .change(|entry| entry.fresh_clone_tries = entry.fresh_clone_tries.saturating_sub(trial.is_some().into()))
}

fn verify_tip(
    parts: &mut Parts,
    run: &mut Run,
    tried: Result<Option<GateRun>>,
    rebuild: Rebuild,
    lanes: usize,
) -> Result<()> {
    let gate = match tried {
        Err(EngineError::SetUp(set_up)) => {
            lifecycle::fresh_clone_ran(&mut run.state, Purpose::Setup, *set_up, false);
            return Ok(());
        }
        tried => tried?,
    };
    match &gate {
        Some(GateRun { gate, was_flaky }) => {
            lifecycle::fresh_clone_ran(&mut run.state, Purpose::Gate, gate.clone(), *was_flaky)
        }
        None if rebuild == Rebuild::Always => lifecycle::set_up_passed(&mut run.state),
        None => {}
    }
    if run.state.record.fresh_clone_failure().is_some() {
        return Ok(());
    }
    if evidence::needs_audit(&run.state) {
        audit::audit(parts, run, gate.map(|tried| tried.gate), lanes)?;
    }
    if final_gate::is_lacking(&run.state) {
        super::final_gate::verify(parts, run)?;
    }
    for at in number::to_measure(&run.state) {
        let (state, item) = (&run.state, &run.state.queue[at]);
        parts
            .reporter
            .notice(&format!("Measuring the number of item {} afresh, at its start and on the tip.", item.id));
        let about = [Some((&item.id, state.iteration))];
        let result =
            parts.finish_each(state, &run.tip, 1, &about, |runs, _| measure::number::afresh(runs, item))?.remove(0);
        number::measured_afresh(&mut run.state, at, result);
    }
    Ok(())
}

/// [`Step::Continued`] means that the run cannot end just now.
fn end(parts: &mut Parts, mut run: Run, reason: StopReason, detail: Option<String>) -> Result<Step> {
    let now = parts.clock.moment();
    parts.journal.change(|entry| entry.end_wait(now.timestamp()))?;
    if reason == StopReason::QueueEmpty {
        // Work that has just arrived is done tonight, too.
        if parts.inbox.requests()?.first().is_some_and(|(_, request)| request.changes_queue()) {
            return Ok(Step::Continued);
        }
        if parts.inbox.halt().is_none()
            && let Some(did) = final_gate::plan_repair(&mut run.state, now.timestamp())
        {
            parts.reporter.note(&did);
            let account = Account::new("plan a repair of the final gate", log::heading("Final gate", now));
            return parts.ledger.publish(run, &account).map(|_| Step::Continued);
        }
    }
    parts.jobs.sandbox.stop_services();
    parts.notebook.take_in(&run.state)?;
    let outage = || parts.journal.entry().waits.standing(&run.state).filter(|_| reason == StopReason::Deadline);
    let detail = detail.or_else(outage);
    let is_cut_short = reason == StopReason::QueueEmpty && run.state.owes_labels() && parts.inbox.must_stop_now();
    let reason = if is_cut_short { StopReason::Cancelled } else { reason };
    lifecycle::end(&mut run.state, reason, detail, now);
    let report = report(parts, &mut run)?;
    let ended = Event::Ended { reason, headline: parts.reporter.redact(&report.headline) };
    if parts.ledger.publish(run, &Account::new("end the run", log::closing(&report, now)).with_event(ended))?
        != Advance::Moved
    {
        return Ok(Step::Continued);
    }
    parts.journal.change(|entry| (entry.fresh_clone_tries, entry.deaths_in_labelling) = (0, 0))?;
    parts.reporter.alert(AlertKind::Ended, &report.branch, None, &report.headline);
    Ok(Step::Ended(reason))
}

fn report(parts: &Parts, run: &mut Run) -> Result<Report> {
    parts.ledger.add_doubts(&mut run.state)?;
    let mut context = Context { push_failure: parts.journal.entry().push_failure.clone(), ..Context::default() };
    if let Some(base) = parts.trees.find(run.state.base())? {
        context.changes = parts.trees.changes(&base.tree, &run.tip.tree)?;
    }
    Ok(Report::new(&run.state, &context))
}
