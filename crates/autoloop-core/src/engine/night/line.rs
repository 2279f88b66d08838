//! The line of changes that wait for the branch.
//!
//! Each is verified on top of those before it, all at once. When one fails, those behind it are verified again without
//! it. Only the first in line gets a verdict, and it is judged anew for that, on the run as it is by then. The jobs that
//! it ran ahead count if their files were the same.

use std::time::Duration;

use super::reviews;
use super::underway::{Awaited, Underway, Verification};
use crate::data::history::Commit;
use crate::data::session::Role;
use crate::data::state::{Item, Measurement, State};
use crate::engine::briefing::item_of;
use crate::engine::error::{EngineError, Result, so_far};
use crate::engine::jobs::{Agents, Urgency};
use crate::engine::journal::{Candidate, Flight, Stage};
use crate::engine::ledger::Run;
use crate::engine::measure::{self, Case, Memo, review};
use crate::engine::parts::Parts;
use crate::policy::judge::attempt::{Interruption, Proposal};
use crate::policy::judge::ruling::{CutOff, Ruling};
use crate::policy::judge::steps::Judgement;
use crate::policy::judge::table::needs_the_gate;
use crate::policy::judge::trial::{Probe, Trial};
use crate::policy::settle::{new_gate, steer};
use crate::ports::Event;

/// A flight that is ready to be recorded.
pub(super) struct Ruled {
    /// As it stands on the tip, unless it conflicts with that.
    pub(super) flight: Flight,
    pub(super) candidate: Candidate,
    pub(super) trial: Trial,
    /// `None` if the run has gone on without it.
    pub(super) ruling: Option<Ruling>,
    /// How long its commands took.
    pub(super) verifying: Duration,
}

/// What the next change in line is verified on.
struct Beneath {
    onto: Commit,
    fingerprint: String,
    /// The gate on it, once that has passed ahead of the branch.
    gate: Option<Measurement>,
    urgency: Urgency,
}

/// Takes every change as far as it can go now, in a run of so many lanes. Gives the first if that has its ruling.
pub(super) fn advance(
    parts: &mut Parts,
    underway: &mut Underway,
    run: &Run,
    lanes: usize,
    agents: Agents,
) -> Result<Option<Ruled>> {
    let line = line(parts, underway, &run.state, agents)?;
    underway.verifications.retain(|iteration, _| line.iter().any(|(flight, _)| flight.iteration() == *iteration));
    let Some((first, candidate)) = line.first() else { return Ok(None) };
    if !is_wanted(&run.state, first) {
        let (flight, candidate, trial) = (first.clone(), candidate.clone(), Trial::default());
        let ruled = Ruled { flight, candidate, trial, ruling: None, verifying: Duration::ZERO };
        return Ok(if reviews::is_awaited(parts, underway, first)? { None } else { Some(ruled) });
    }
    let fingerprint = parts.trees.fingerprint(&run.tip.tree)?;
    let mut beneath = Beneath { onto: run.tip.clone(), fingerprint, gate: None, urgency: Urgency::First };
    let mut ruled = None;
    for (nth, (flight, candidate)) in line.iter().enumerate() {
        let earlier = underway.verifications.remove(&flight.iteration());
        let mut verification = renew(parts, run, earlier, (flight, candidate), &beneath, lanes)?;
        verify(parts, underway, run, (flight, candidate), &mut verification, &beneath)?;
        let Verification { case, judgement, .. } = &verification;
        let may_land = match judgement {
            Some(Judgement::Rule(ruling)) => ruling.lands(),
            _ => !case.is_failing,
        };
        if nth == 0
            && let Some(Judgement::Rule(ruling)) = judgement
            && !reviews::is_awaited(parts, underway, flight)?
        {
            ruled = Some(conclude(parts, run, (flight, candidate), &verification, ruling)?);
        }
        if may_land && case.trial.changed {
            beneath.onto = Commit::new(run.tip.id.clone(), case.tree.clone());
            beneath.fingerprint.clone_from(&case.trial.fingerprint);
            beneath.gate = case.trial.facts.gate.clone().filter(Measurement::passed);
        }
        beneath.urgency = Urgency::Ahead;
        let may_be_rewritten = matches!(
            judgement,
            Some(Judgement::Probe(Probe::CheckBefore | Probe::Setup | Probe::Fix | Probe::NewGate))
        );
        underway.verifications.insert(flight.iteration(), verification);
        // After a death it is verified alone, so that a second one is not put down to the wrong change.
        // Most ideas for a number are undone, so nothing is verified on top of one.
        let is_uncertain = run.state.item(&flight.assignment.item).is_some_and(Item::has_number);
        if lanes == 1 || is_uncertain || may_be_rewritten || candidate.deaths > 0 || (ruled.is_some() && !may_land) {
            break;
        }
    }
    Ok(ruled)
}

/// The proposed flights. Those that no gate could help go first, since their news may hold the lanes up.
fn line(parts: &Parts, underway: &mut Underway, state: &State, agents: Agents) -> Result<Vec<(Flight, Candidate)>> {
    let (entry, mut line) = (parts.journal.entry(), Vec::new());
    if !entry.flights.iter().any(Flight::is_proposed) {
        return Ok(line);
    }
    let requests = parts.inbox.requests()?;
    for flight in &entry.flights {
        let Some(mut candidate) = flight.candidate().cloned() else { continue };
        let (item, is_unreviewed) = (&flight.assignment.item, reviews::is_unreviewed(state, flight, &candidate));
        let lacks_reviewer =
            is_unreviewed && agents != Agents::Allowed && !reviews::is_awaited(parts, underway, flight)?;
        if steer::will_skip(state, &requests, item) || (lacks_reviewer && agents == Agents::Refused) {
            candidate.proposal.interruption = Some(Interruption::Stop);
        }
        if !lacks_reviewer || candidate.proposal.interruption.is_some() || !is_wanted(state, flight) {
            line.push((flight.clone(), candidate));
        }
    }
    line.sort_by_cached_key(|(flight, candidate)| {
        (is_wanted(state, flight), needs_the_gate(state, flight.assignment.role, &candidate.proposal))
    });
    Ok(line)
}

fn is_wanted(state: &State, flight: &Flight) -> bool {
    let role = flight.assignment.role;
    let is_left = |item: &Item| if role == Role::Work { item.is_workable() } else { item.is_left() };
    (role == Role::Survey || state.item(&flight.assignment.item).is_some_and(is_left))
        && !state.has_spent(flight.iteration())
}

/// The flight's verification as far as it still holds on `beneath`.
fn renew(
    parts: &mut Parts,
    run: &Run,
    earlier: Option<Verification>,
    (flight, candidate): (&Flight, &Candidate),
    beneath: &Beneath,
    lanes: usize,
) -> Result<Verification> {
    let (state, urgency) = (&run.state, beneath.urgency);
    let (onto, mut memo) =
        match earlier.filter(|it| it.fingerprint == beneath.fingerprint && it.settings == state.settings) {
            Some(earlier) if earlier.urgency == urgency => return Ok(earlier),
            Some(earlier) => (earlier.onto, earlier.memo),
            None => (beneath.onto.clone(), Memo::default()),
        };
    memo.restart();
    let item = item_of(state, &flight.assignment.item, flight.assignment.role)?;
    let mut case = Case::new(item, flight.base.clone(), candidate.tree.clone(), candidate.proposal.clone());
    case.start = flight.start.clone();
    let mut suspects = Vec::new();
    if parts.trees.fingerprint(&flight.base.tree)? != beneath.fingerprint {
        let gained = parts.trees.changed_paths(&flight.base.tree, &onto.tree)?;
        suspects = match parts.trees.merge_change(&flight.base, &case.tree, &onto.tree)? {
            Some(merged) => {
                case.unmerged = Some(std::mem::replace(&mut case.tree, merged));
                move_base(parts, &mut case, &onto, &gained)?;
                gained
            }
            None => {
                case.proposal.interruption.get_or_insert(Interruption::Conflict);
                parts.trees.contested(&flight.base.tree, &case.tree, &gained)?
            }
        };
    }
    let at = Some((&flight.assignment.item, flight.iteration()));
    measure::open(&mut case, &mut parts.runs(state, &onto, at, urgency, &mut memo))?;
    case.trial.floor_is_fresh = parts.journal.entry().floor_is_fresh && run.record.later_commits == 0;
    case.trial.has_reviewer = state.settings.reviewer(flight.assignment.runner).is_some();
    case.trial.may_land_unlabelled = !parts.jobs.lanes(lanes)?.is_empty();
    let (fingerprint, settings) = (beneath.fingerprint.clone(), state.settings.clone());
    Ok(Verification { onto, fingerprint, settings, urgency, case, suspects, memo, judgement: None })
}

fn move_base(parts: &Parts, case: &mut Case, to: &Commit, gained: &[String]) -> Result<()> {
    case.start = if case.start == case.base.tree {
        to.tree.clone()
    } else {
        parts.trees.overlay(&case.start, &to.tree, gained)?
    };
    case.base = to.clone();
    Ok(())
}

/// Asks the judge, and orders the job that it wants next.
fn verify(
    parts: &mut Parts,
    underway: &mut Underway,
    run: &Run,
    (flight, candidate): (&Flight, &Candidate),
    verification: &mut Verification,
    beneath: &Beneath,
) -> Result<()> {
    let Verification { case, memo, judgement, urgency, .. } = verification;
    let (state, iteration, role) = (&run.state, flight.iteration(), flight.assignment.role);
    let Proposal { spend, review_spend, rest, windows, .. } = candidate.proposal.clone();
    case.proposal = Proposal { spend, review_spend, rest, windows, ..std::mem::take(&mut case.proposal) };
    case.proposal.interruption = candidate.proposal.interruption.or(case.proposal.interruption);
    let is_rival = |other: &Flight| other.assignment.item == flight.assignment.item && other.iteration() != iteration;
    case.trial.has_rivals = parts.journal.entry().flights.iter().any(is_rival);
    if candidate.review.is_some() {
        case.trial.facts.review.clone_from(&candidate.review);
    }
    if let Some(gate) = beneath.gate.as_ref().filter(|_| case.trial.tip.is_none()) {
        case.trial.tip_ran(gate.clone());
    }
    if let Some(outage) =
        parts.journal.entry().gate_outage.as_ref().filter(|_| needs_the_gate(state, role, &case.proposal))
    {
        *judgement = Some(Judgement::Rule(Ruling::CutOff(CutOff::GateIsDown(outage.reason.clone()))));
        return Ok(());
    }
    if judgement.is_some() && memo.is_waiting() && case.proposal.interruption.is_none() {
        return Ok(());
    }
    let (head, at) = (case.base.clone(), Some((&flight.assignment.item, iteration)));
    let mut review = None;
    *judgement = loop {
        let judged = match measure::verify(case, &mut parts.runs(state, &head, at, *urgency, memo), role) {
            Ok(Judgement::Probe(Probe::Review)) if parts.inbox.must_stop_now() => Err(EngineError::Halted),
            Ok(judgement @ Judgement::Probe(Probe::Review)) if !underway.awaited.contains_key(&iteration) => {
                let old = reviews::old_copy(parts, underway, state, iteration)?;
                let grown = case.trial.found_gate().map(|gate| new_gate::with_gate(state, gate));
                let state = grown.as_ref().unwrap_or(state);
                match so_far(review::job(case, &mut parts.runs(state, &head, at, *urgency, memo), flight, old)) {
                    Ok(Some(Err(no_review))) => {
                        case.trial.facts.review = Some(no_review);
                        continue;
                    }
                    Ok(job) => {
                        review = job.and_then(std::result::Result::ok);
                        Ok(judgement)
                    }
                    Err(error) => Err(error),
                }
            }
            judged => judged,
        };
        match judged {
            Ok(judgement) => break Some(judgement),
            // The machine is going down. The next engine verifies the change, and pays no agent again.
            Err(EngineError::Halted) if parts.inbox.is_suspended() => break None,
            Err(EngineError::Halted) => case.proposal.interruption = Some(Interruption::Stop),
            Err(error) => return Err(error),
        }
    };
    let is_beginning = matches!(flight.stage, Stage::Proposed(_)) && (memo.is_waiting() || review.is_some());
    if is_beginning || review.is_some() {
        parts.journal.change(|entry| {
            let Some(stored) = entry.flight_mut(iteration) else { return };
            if let Some(candidate) = stored.candidate().cloned() {
                stored.stage = Stage::Verifying(Candidate { is_being_reviewed: review.is_some(), ..candidate });
            }
        })?;
    }
    if is_beginning {
        parts.reporter.emit(Event::VerificationStarted { iteration, item: flight.assignment.item.clone() });
    }
    if let Some(job) = review {
        let ticket = parts.jobs.order(job, *urgency);
        underway.awaited.insert(iteration, Awaited { ticket, settings: state.settings.clone(), check: None });
    }
    Ok(())
}

/// The verified change, with the run's records as the tip has them.
fn conclude(
    parts: &Parts,
    run: &Run,
    (flight, candidate): (&Flight, &Candidate),
    Verification { case, suspects, memo, fingerprint, .. }: &Verification,
    ruling: &Ruling,
) -> Result<Ruled> {
    let mut moved = Case::new(case.item.clone(), case.base.clone(), case.tree.clone(), case.proposal.clone());
    moved.start = case.start.clone();
    if case.trial.base_fingerprint == *fingerprint {
        let records = parts.trees.changed_paths(&case.base.tree, &run.tip.tree)?;
        if !records.is_empty() {
            moved.tree = parts.trees.overlay(&case.tree, &run.tip.tree, &records)?;
        }
        move_base(parts, &mut moved, &run.tip, &records)?;
    }
    let Case { base, start, tree, mut proposal, .. } = moved;
    if !ruling.lands() && !suspects.is_empty() {
        proposal.landed_meanwhile = Some(parts.trees.landed(&run.state, &flight.base, &run.tip, suspects)?);
    }
    Ok(Ruled {
        flight: Flight { base, start, ..flight.clone() },
        candidate: Candidate { tree, proposal, is_being_reviewed: false, ..candidate.clone() },
        trial: case.trial.clone(),
        ruling: Some(ruling.clone()),
        verifying: memo.time(),
    })
}
