//! From a ruling to the branch.

use jiff::Timestamp;

use super::line::Ruled;
use super::underway::Underway;
use crate::data::alert::AlertKind;
use crate::data::event::Verdict;
use crate::data::history::{Commit, CommitId};
use crate::data::session::Role;
use crate::data::state::{Evidence, Item, Runner, State};
use crate::data::text;
use crate::engine::error::Result;
use crate::engine::journal::{Candidate, Entry, Flight, Held, Stage};
use crate::engine::ledger::{Account, Run};
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::policy::judge::attempt::{Allowance, Proposal};
use crate::policy::judge::ruling::{CutOff, Ruling};
use crate::policy::schedule::gate_outage::GateOutage;
use crate::policy::schedule::reserve::Reserve;
use crate::policy::schedule::wait::Waits;
use crate::policy::settle::iteration::{Settlement, settle};
use crate::policy::settle::{autopilot, books, mending, rest, waiting};
use crate::ports::{Advance, Event};
use crate::prose::{commit, log};

/// An iteration that the state holds, and the branch does not yet.
struct Recorded {
    /// The work commit, or else the tip.
    parent: Commit,
    log: String,
    verdict: Verdict,
    summary: String,
    details: Vec<String>,
    evidence: Option<Evidence>,
    commit: Option<CommitId>,
    questions: Vec<String>,
}

pub(super) fn record(parts: &mut Parts, underway: &mut Underway, mut run: Run, ruled: Ruled) -> Result<Step> {
    let Ruled { flight, mut candidate, trial, ruling, verifying } = ruled;
    let (assignment, iteration) = (&flight.assignment, flight.iteration());
    underway.verifications.remove(&iteration);
    let Some(ruling) = &ruling else { return abandon(parts, run, &flight, &candidate) };
    let moved = text::some_of(&parts.ledger.moved_refs()?, 10);
    if !moved.is_empty() {
        let doubt = format!(
            "During iteration {iteration}, {moved}. If that was not you, it was the agent; nothing was moved back."
        );
        candidate.proposal.doubts.push(doubt);
    }
    keep_reserve(parts, &run.state, assignment.runner, &mut candidate.proposal)?;
    let at = run.state.position(&assignment.item).filter(|_| assignment.role != Role::Survey);
    if let Some(at) = at.filter(|_| ruling.lands()) {
        mending::restore_words(&run.state.queue[at].record, &mut candidate.proposal);
    }
    let (proposal, trial) = (&candidate.proposal, &trial);
    let kept = match not_yet_redone(parts, at.map(|at| &run.state.queue[at]), &flight, &candidate)? {
        _ if ruling.lands() => None,
        Some(earlier) => Some(earlier),
        None => keep(parts, &flight, &candidate)?,
    };
    books::time_lane(&mut run.state, flight.lane(), (proposal, ruling), parts.jobs.take_queued(), verifying);
    if let Ruling::CutOff(why) = ruling {
        return record_cut_off(parts, underway, run, (&flight, &candidate), kept, why);
    }
    if ruling.lands() && trial.found_gate().is_some_and(|gate| gate.setup != run.state.settings.setup) {
        parts.jobs.slots.want_set_up()?;
    }
    let (lane, tip) = (flight.lane(), run.tip.id.clone());
    let settlement = Settlement { assignment, proposal, trial, ruling, lane, tip, commit: None, kept };
    if at.is_none_or(|at| run.state.queue[at].due_change().is_none()) {
        let now = parts.clock.timestamp();
        parts.journal.change(|entry| {
            rest_runner(entry, &flight, proposal, now, |waits| rest::after_iteration(waits, &settlement, now));
        })?;
    }
    let Recorded { parent, log, verdict, summary, details, evidence, commit, questions } = match at {
        Some(at) => settle_item(parts, &mut run, at, &candidate, settlement)?,
        None => settle_survey(parts, &mut run, &settlement),
    };
    let (item, summary) = (assignment.item.clone(), parts.reporter.redact(&summary));
    let mut alerts = Vec::from_iter(questions.into_iter().map(|question| (AlertKind::DecisionNeeded, question)));
    if verdict == Verdict::Blocked {
        alerts.insert(0, (AlertKind::Blocked, format!("Item {item} is blocked: {summary}")));
    }
    let (details, spend) = (parts.reporter.presentable(details), run.state.spend().clone());
    let cause = ruling.setback();
    let finished =
        Event::IterationFinished { iteration, item, verdict, cause, summary, evidence, commit, spend, details };
    let account = Account::new(format!("record iteration {iteration} ({verdict})"), log).with_event(finished);
    proposal.notes.iter().for_each(|note| parts.reporter.notice(note));
    if publish(parts, run, &parent, &account, (&flight, &candidate))? != Advance::Moved {
        return Ok(Step::Continued);
    }
    let run = parts.ledger.run()?;
    parts.journal.change(|entry| {
        entry.floor_is_fresh |= trial.floor_is_fresh || (ruling.lands() && trial.facts.gate.is_some());
        entry.checks_before.retain(|id, _| run.state.item(id).is_some_and(|item| item.is_workable()));
    })?;
    let about = at.map(|_| &assignment.item);
    alerts.iter().for_each(|(kind, message)| parts.reporter.alert(*kind, &run.state.branch, about, message));
    parts.ledger.remote.push().map(|()| Step::Iterated)
}

/// Has the runner rest, if another session like this one would use what the user has reserved.
fn keep_reserve(parts: &Parts, state: &State, runner: Runner, proposal: &mut Proposal) -> Result<()> {
    let Some(reserve) = Reserve::of(state).filter(|_| !proposal.windows.is_empty()) else { return Ok(()) };
    let before = parts.journal.change(|entry| entry.windows.insert(runner, proposal.windows.clone()))?;
    let rest = reserve.rest(&proposal.windows, &before.unwrap_or_default(), parts.clock.timestamp());
    proposal.rest = proposal.rest.take().into_iter().chain(rest).max_by_key(|outage| outage.resets_at);
    Ok(())
}

/// Has `rest` say what a session means for its runner, unless a wait that began after it has overtaken it.
fn rest_runner(entry: &mut Entry, flight: &Flight, proposal: &Proposal, now: Timestamp, rest: impl FnOnce(&mut Waits)) {
    let runner = flight.assignment.runner;
    let before = entry.waits.of(runner).map(|wait| wait.until);
    if flight.is_overtaken {
        rest::after_overtaken(&mut entry.waits, runner, proposal, now);
    } else {
        rest(&mut entry.waits);
    }
    if entry.waits.of(runner).is_some_and(|wait| Some(wait.until) != before) {
        let is_other =
            |other: &&mut Flight| other.assignment.runner == runner && other.iteration() != flight.iteration();
        entry.flights.iter_mut().filter(is_other).for_each(|other| other.is_overtaken = true);
    }
}

/// The item's conflicting edits, if the session that was to make them again has changed nothing. It had only a diff.
fn not_yet_redone(
    parts: &Parts,
    item: Option<&Item>,
    flight: &Flight,
    candidate: &Candidate,
) -> Result<Option<String>> {
    let is_idle = flight.assignment.role == Role::Work && candidate.tree == flight.start;
    let Some(kept) = item.and_then(|item| item.record.kept.clone()).filter(|_| is_idle) else { return Ok(None) };
    let conflicts = parts.trees.kept(&kept)?.is_some() && parts.trees.merge(&kept, &flight.base.tree)?.is_none();
    Ok(conflicts.then_some(kept))
}

/// Keeps the candidate's edits under a ref, if it has any.
fn keep(parts: &Parts, flight: &Flight, candidate: &Candidate) -> Result<Option<String>> {
    parts.ledger.keep(flight.assignment.iteration, &commit::kept(&flight.assignment), &flight.base, &candidate.tree)
}

fn settle_item(
    parts: &Parts,
    run: &mut Run,
    at: usize,
    candidate: &Candidate,
    mut settlement: Settlement<'_>,
) -> Result<Recorded> {
    let mut parent = run.tip.clone();
    if settlement.ruling.lands() && settlement.trial.changed {
        parent = parts.ledger.commit(&run.tip, &candidate.tree, &commit::work(&run.state.queue[at], &settlement))?;
        settlement.commit = Some(parent.id.clone());
    }
    let settled = settle(&mut run.state, at, &settlement);
    let now = parts.clock.moment();
    let details = log::iteration_details(&run.state, at, &settlement, &settled, now);
    Ok(Recorded {
        parent,
        log: log::iteration(&run.state.queue[at], &settlement, settled.verdict, &details, now),
        details,
        verdict: settled.verdict,
        summary: settled.summary,
        evidence: run.state.queue[at].evidence,
        commit: settlement.commit,
        questions: settled.questions,
    })
}

fn settle_survey(parts: &Parts, run: &mut Run, settlement: &Settlement<'_>) -> Recorded {
    let Settlement { assignment, proposal, ruling, .. } = *settlement;
    let asked_before = run.state.decisions_for_user.len();
    let ranking = autopilot::settle_survey(&mut run.state, &parts.notebook.read(), assignment, proposal, ruling);
    let (verdict, summary) = autopilot::survey_verdict(proposal, ruling, &ranking);
    let details = log::survey_details(assignment, proposal, &summary, &ranking, parts.clock.moment());
    let log = log::entry(&format!("Iteration {}, survey", assignment.iteration), &details, parts.clock.moment());
    let questions =
        run.state.decisions_for_user[asked_before..].iter().map(|asked| asked.question().to_owned()).collect();
    Recorded { parent: run.tip.clone(), log, verdict, summary, details, evidence: None, commit: None, questions }
}

/// Spends no iteration, and commits only if there is a cost or a strike given back to record.
fn record_cut_off(
    parts: &mut Parts,
    underway: &mut Underway,
    mut run: Run,
    (flight, candidate): (&Flight, &Candidate),
    kept: Option<String>,
    why: &CutOff,
) -> Result<Step> {
    let (runner, item, revision) = (flight.assignment.runner, &flight.assignment.item, run.state.record.revision);
    let at = run.state.position(item).filter(|_| flight.assignment.role != Role::Survey);
    let outage = if let CutOff::GateIsDown(reason) = why {
        Some(GateOutage::new(reason.clone(), parts.clock.timestamp()))
    } else {
        None
    };
    let is_free = candidate.proposal.spend.is_nothing();
    // The journal holds the edits of only one cut-off attempt.
    let has_news = outage.is_some() || !is_free || (kept.is_some() && flight.lane().is_some());
    let has_used_share = *why == CutOff::OverBudget && flight.allowance != Allowance::Rest && !is_free;
    if let Some(at) = at.filter(|_| outage.is_some()) {
        waiting::excuse(&mut run.state.queue[at], &candidate.proposal);
    }
    let stop = parts.journal.change(|entry| {
        if let Some(kept) = kept.clone() {
            entry.held = Some(Held { revision, item: item.clone(), kept });
        }
        if !has_news {
            entry.end_flight(flight.iteration());
        }
        entry.gate_outage = entry.gate_outage.take().or(outage);
        let (now, mut stop) = (parts.clock.timestamp(), None);
        rest_runner(entry, flight, &candidate.proposal, now, |waits| {
            stop = rest::after_cut_off(waits, &run.state, runner, why, now);
        });
        stop.filter(|_| !has_used_share)
    })?;
    candidate.proposal.notes.iter().for_each(|note| parts.reporter.note(note));
    parts.reporter.note(&match why {
        CutOff::GateIsDown(_) => format!("Item {item} has its attempts back, and its change waits, because {why}."),
        _ if has_used_share => format!("Item {item} has used its share of the budget, which costs no attempt."),
        _ => format!("{runner} was cut off on {item}, which costs no attempt: {why}"),
    });
    if has_news {
        if let Some((at, kept)) = at.zip(kept) {
            run.state.queue[at].record.kept = Some(kept);
        }
        books::charge(&mut run.state, at, &candidate.proposal);
        let account = Account::new("record a cut-off attempt", log::heading("Cut off", parts.clock.moment()));
        let tip = run.tip.clone();
        if publish(parts, run, &tip, &account, (flight, candidate))? != Advance::Moved {
            return Ok(Step::Continued);
        }
        parts.ledger.remote.push()?;
    }
    if let Some((reason, detail)) = stop {
        underway.close(reason, detail);
    }
    Ok(Step::Continued)
}

/// The run has gone on elsewhere, so this iteration has no place in it. Its cost still counts.
fn abandon(parts: &mut Parts, mut run: Run, flight: &Flight, candidate: &Candidate) -> Result<Step> {
    if let Some(kept) = keep(parts, flight, candidate)? {
        let item = &flight.assignment.item;
        parts
            .ledger
            .doubt(&format!("The run went on without an attempt at {item}, whose edits are kept at {kept}."))?;
    }
    books::charge(&mut run.state, None, &candidate.proposal);
    let account = Account::new("record an abandoned attempt", log::heading("Abandoned", parts.clock.moment()));
    let tip = run.tip.clone();
    if publish(parts, run, &tip, &account, (flight, candidate))? == Advance::Moved {
        parts.ledger.remote.push()?;
    }
    Ok(Step::Continued)
}

/// If the branch refuses, the candidate is proposed again, to be judged once the branch can move.
fn publish(
    parts: &mut Parts,
    run: Run,
    parent: &Commit,
    account: &Account,
    (flight, candidate): (&Flight, &Candidate),
) -> Result<Advance> {
    let (from, revision) = (run.tip.id.clone(), Some(run.state.record.revision));
    if !run.state.has_spent(flight.iteration()) {
        // The state will not tell that it holds this cost, so two entries do, in case the last is damaged.
        parts.journal.change(|entry| entry.flight_mut(flight.iteration()).map(|it| it.revision = revision))?;
    }
    let written = parts.ledger.write(run, parent, account)?;
    let stage = Stage::Verified(candidate.clone(), written.tip.id.clone());
    parts.journal.put(Flight { stage, revision, ..flight.clone() })?;
    let advance = parts.ledger.advance(Some(&from), written, account)?;
    if advance != Advance::Moved {
        let stage = Stage::Proposed(candidate.clone());
        parts.journal.put(Flight { stage, ..flight.clone() })?;
    }
    Ok(advance)
}
