//! Taking in the end of a session, or of a job that came before one.

use std::time::Duration;

use super::underway::{Awaited, Underway};
use crate::data::state::{CheckBefore, ReviewVerdict, Settings, Slot, StopReason};
use crate::data::text;
use crate::engine::error::{EngineError, Result};
use crate::engine::jobs::{LOOK_EVERY, Outcome, proposal_of};
use crate::engine::journal::{Flight, Stage};
use crate::engine::parts::Parts;
use crate::policy::judge::attempt::{Interruption, Proposal};

/// Waits at most `patience` for a process to end, and says whether any has. A session that was stopped counts as cut
/// short by `cause`.
pub(super) fn collect(
    parts: &mut Parts,
    underway: &mut Underway,
    mut patience: Duration,
    cause: Interruption,
) -> Result<bool> {
    let mut has_ended = false;
    loop {
        let ended = parts.jobs.collect(std::mem::take(&mut patience))?;
        for (iteration, awaited) in
            Vec::from_iter(underway.awaited.extract_if(.., |_, awaited| awaited.ticket.has_ended()))
        {
            let flight = parts.journal.entry().flight(iteration).cloned();
            if let Some((flight, outcome)) = flight.zip(awaited.ticket.take()) {
                take_in(parts, underway, flight, &awaited, outcome, cause)?;
            }
        }
        if ended.is_none() {
            return Ok(has_ended);
        }
        has_ended = true;
    }
}

/// Ends every process, and keeps what it can of each.
pub(super) fn stop(parts: &mut Parts, underway: &mut Underway, cause: Interruption) -> Result<()> {
    loop {
        parts.jobs.stop_all();
        collect(parts, underway, LOOK_EVERY, cause)?;
        if parts.jobs.is_idle() {
            return Ok(());
        }
    }
}

/// The same after an error. The next takeover keeps the edits that this cannot.
pub(in crate::engine) fn wind_down(parts: &mut Parts, underway: &mut Underway, cause: Interruption) {
    // A write that failed may have been made all the same.
    if parts.jobs.is_busy() && parts.journal.open().is_ok() {
        stop(parts, underway, cause).ok();
    }
    parts.jobs.abandon_all();
    *underway = Underway::default();
}

fn take_in(
    parts: &mut Parts,
    underway: &mut Underway,
    flight: Flight,
    awaited: &Awaited,
    outcome: Outcome,
    cause: Interruption,
) -> Result<()> {
    if flight.stage == Stage::Preparing {
        return prepared(parts, underway, &flight, awaited, outcome);
    }
    let (mut proposal, slot) = match outcome {
        Outcome::Session { session, took, slot } => {
            (proposal_of(session, took, parts.inbox.must_stop_now(), &awaited.settings, &parts.reporter), Some(slot))
        }
        Outcome::SetUpFailed(run) => {
            (Proposal::failed(format!("did not start, since the set-up {}", run.result())), None)
        }
        _ => (Proposal { interruption: Some(cause), ..Proposal::default() }, None),
    };
    proposal.interruption = proposal.interruption.map(|_| cause);
    if flight.is_proposed() {
        return reviewed(parts, &flight, &proposal, &awaited.settings, slot);
    }
    // Before anything else can fail, since only this says what the session cost.
    parts.journal.put(Flight { stage: Stage::Reported(proposal.clone()), ..flight.clone() })?;
    propose(parts, flight, proposal)
}

fn prepared(
    parts: &mut Parts,
    underway: &mut Underway,
    flight: &Flight,
    awaited: &Awaited,
    outcome: Outcome,
) -> Result<()> {
    let before = match (outcome, awaited.check.clone()) {
        (Outcome::Command(ran), Some(command)) => Some(CheckBefore { command, passed: ran.run.passed() }),
        (Outcome::SetUpFailed(run), _) if flight.slot == Slot::Main && !parts.jobs.slots.is_set_up(Slot::Main)? => {
            let error = EngineError::SetUp(Box::new(run));
            underway.close(StopReason::NeedsAttention, Some(text::one_line(&error.to_string(), 600)));
            None
        }
        _ => None,
    };
    parts.journal.change(|entry| {
        entry.end_flight(flight.iteration());
        entry.checks_before.extend(before.map(|before| (flight.assignment.item.clone(), before)));
    })
}

/// Takes the agent's files, which frees its slot, and puts the flight last in the line for the branch.
pub(super) fn propose(parts: &Parts, flight: Flight, proposal: Proposal) -> Result<()> {
    let snapshot = parts.jobs.slots.snapshot(flight.slot, &flight.start)?;
    parts.journal.change(|entry| {
        entry.end_flight(flight.iteration());
        entry.put(flight.proposed(proposal, snapshot));
    })
}

fn reviewed(
    parts: &mut Parts,
    flight: &Flight,
    answer: &Proposal,
    settings: &Settings,
    slot: Option<Slot>,
) -> Result<()> {
    let has_findings = answer.report.as_ref().is_some_and(|report| !report.findings.is_empty());
    let written = slot.filter(|_| has_findings).map(|slot| parts.jobs.slots.edits(slot));
    // What it cost is written down even if its files cannot be read.
    let (written, unread) = written.transpose().map_or_else(|error| (None, Some(error)), |written| (written, None));
    let mut review = (answer.interruption.is_none() && unread.is_none())
        .then(|| answer.as_review(settings, &written.unwrap_or_default()));
    for text in review.iter_mut().flat_map(|review| &mut review.untried).flat_map(|it| it.files.values_mut()) {
        *text = parts.reporter.redact(text);
    }
    let is_same_runner = settings.reviewer(flight.assignment.runner) == Some(flight.assignment.runner);
    // After a shutdown or an error, the next engine asks another reviewer.
    let is_stopped = answer.interruption == Some(Interruption::Stop) && !parts.inbox.is_suspended();
    parts.journal.change(|entry| {
        entry.change_candidate(flight.iteration(), |candidate| {
            candidate.proposal.add_review(answer, is_same_runner);
            (candidate.review, candidate.is_being_reviewed) = (review.clone(), false);
            if is_stopped {
                candidate.proposal.interruption = Some(Interruption::Stop);
            }
        });
    })?;
    if let Some(review) = review.filter(|review| review.verdict == ReviewVerdict::Failed) {
        parts.reporter.notice(&format!("The change is not reviewed, since the reviewer {}.", review.reasons));
    }
    match (unread, slot) {
        (Some(error), _) => Err(error),
        (None, Some(slot)) => parts.jobs.slots.tidy(slot),
        (None, None) => Ok(()),
    }
}
