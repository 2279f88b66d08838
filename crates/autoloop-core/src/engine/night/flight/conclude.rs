//! From a proposed candidate to its ruling.

use super::record;

use crate::data::paths::{self, Part};
use crate::data::session::Role;
use crate::data::state::{Consent, Item};
use crate::data::text;
use crate::engine::error::{EngineError, Result};
use crate::engine::journal::{Candidate, Flight, Stage};
use crate::engine::ledger::Run;
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::policy::judge::attempt::Interruption;
use crate::policy::judge::ruling::{CutOff, Ruling};
use crate::policy::judge::table::{needs_the_gate, unverified_ruling};
use crate::policy::judge::trial::Trial;
use crate::ports::Event;

/// Whether the caller lets an agent start. A reviewer is one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::engine) enum Agents {
    Allowed,
    /// A flight that may need one is left for a later call.
    Deferred,
    /// The run is ending, so such a flight is stopped and its edits are kept.
    Refused,
}

/// Judges the proposed flight on the present tip, and publishes the result. `None` if there is none, or it is deferred.
pub(in crate::engine::night) fn conclude(parts: &mut Parts, agents: Agents) -> Result<Option<Step>> {
    let had_turn = parts.journal.entry().flight.is_some();
    if !had_turn && !parts.journal.entry().lanes.is_empty() {
        parts.journal.change(|entry| entry.give_turn(parts.clock.timestamp()))?;
    }
    let Some(mut flight) = parts.journal.entry().flight.clone() else { return Ok(None) };
    let Stage::Proposed(mut candidate) = flight.stage.clone() else { return Ok(None) };
    let (run, assignment) = (parts.ledger.run()?, flight.assignment.clone());
    let is_left = |item: &Item| if assignment.role == Role::Work { item.is_workable() } else { item.is_left() };
    let is_wanted = assignment.role == Role::Survey || run.state.item(&assignment.item).is_some_and(is_left);
    if !is_wanted || run.state.has_spent(assignment.iteration) {
        return record::abandon(parts, Run::clone(&run), &flight, &candidate).map(Some);
    }
    if parts.inbox.skips(&run.state, &assignment.item)? {
        candidate.proposal.interruption = Some(Interruption::Stop);
    }
    let has_consent = run.state.item(&assignment.item).is_some_and(|item| item.consent() == Some(Consent::Given));
    let may_need_reviewer = run.state.settings.review == Some(true) && assignment.role == Role::Work && !has_consent;
    match agents {
        _ if !may_need_reviewer || candidate.proposal.interruption.is_some() => {}
        Agents::Allowed => {}
        Agents::Deferred => return Ok(None),
        Agents::Refused => candidate.proposal.interruption = Some(Interruption::Stop),
    }
    if flight.in_lane.is_some() || !had_turn {
        parts
            .reporter
            .emit(&Event::VerificationStarted { iteration: assignment.iteration, item: assignment.item.clone() });
    }
    parts.workshop.report_refusals();
    let crew = parts.crew.clone();
    let mut verify = || {
        if run.tip != flight.base {
            move_to_tip(parts, &mut flight, &mut candidate, &run)?;
        }
        Ok(rule(parts, &run, &flight, &mut candidate))
    };
    let ruled = match if agents == Agents::Allowed { crew.filling_from(&run, verify)? } else { verify()? } {
        // The machine is going down. The next engine verifies the candidate, and pays no agent again.
        Err(EngineError::Halted) if parts.inbox.is_suspended() => {
            parts.journal.set_flight(&Flight { stage: Stage::Proposed(candidate), ..flight })?;
            return Ok(Some(Step::Suspended));
        }
        Err(EngineError::Halted) => {
            candidate.proposal.interruption = Some(Interruption::Stop);
            rule(parts, &run, &flight, &mut candidate)
        }
        ruled => ruled,
    };
    let (mut trial, mut ruling) = ruled?;
    // The skip may have come while the gate ran.
    if parts.inbox.skips(&run.state, &assignment.item)? {
        candidate.proposal.interruption = Some(Interruption::Stop);
        (trial, ruling) = rule(parts, &run, &flight, &mut candidate)?;
    }
    let moved = text::some_of(&parts.ledger.moved_refs()?, 10);
    candidate.proposal.doubts.extend((!moved.is_empty()).then(|| {
        let iteration = assignment.iteration;
        format!("During iteration {iteration}, {moved}. If that was not you, it was the agent; nothing was moved back.")
    }));
    record::record(parts, Run::clone(&run), flight, candidate, &trial, &ruling).map(Some)
}

fn rule(parts: &mut Parts, run: &Run, flight: &Flight, candidate: &mut Candidate) -> Result<(Trial, Ruling)> {
    let outage = parts.journal.entry().gate_outage.clone().filter(|_| flight.in_lane.is_some());
    if let Some(outage) = outage.filter(|_| needs_the_gate(&run.state, flight.assignment.role, &candidate.proposal)) {
        return Ok((Trial::default(), Ruling::CutOff(CutOff::GateIsDown(outage.reason))));
    }
    match run.state.item(&flight.assignment.item).filter(|_| flight.assignment.role != Role::Survey) {
        Some(item) => parts.verifier.verify(&mut parts.workshop, run, item, flight, candidate),
        None => {
            let trial = Trial::default();
            let ruling = unverified_ruling(&run.state, Role::Survey, &candidate.proposal, &trial);
            Ok((trial, ruling.unwrap_or(Ruling::Planned)))
        }
    }
}

/// The branch has moved, and only a tree that includes what it gained may be verified.
fn move_to_tip(parts: &Parts, flight: &mut Flight, candidate: &mut Candidate, run: &Run) -> Result<()> {
    let (tip, gained) = (&run.tip, parts.trees.changed_paths(&flight.base.tree, &run.tip.tree)?);
    let was_on_base = flight.start == flight.base.tree;
    if gained.iter().all(|path| paths::part(path) == Part::Record) {
        candidate.tree = parts.trees.overlay(&candidate.tree, &tip.tree, &gained)?;
    } else {
        candidate.proposal.landed_meanwhile = Some(parts.trees.landed(&run.state, &flight.base, tip, &gained)?);
        let Some(tree) = parts.trees.merge_change(&flight.base, &candidate.tree, &tip.tree)? else {
            candidate.proposal.interruption.get_or_insert(Interruption::Conflict);
            return Ok(());
        };
        candidate.unmerged.get_or_insert(candidate.tree.clone());
        candidate.replace_tree(tree);
    }
    flight.start =
        if was_on_base { tip.tree.clone() } else { parts.trees.overlay(&flight.start, &tip.tree, &gained)? };
    flight.base = tip.clone();
    Ok(())
}
