//! From a proposed candidate to its ruling.

use super::record::{self, keep};
use crate::data::history::Commit;
use crate::data::paths::{self, Part};
use crate::data::session::Role;
use crate::data::state::Consent;
use crate::data::text;
use crate::engine::error::{EngineError, Result};
use crate::engine::journal::{Candidate, Flight, Stage};
use crate::engine::ledger::Run;
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::policy::judge::attempt::Interruption;
use crate::policy::judge::ruling::Ruling;
use crate::policy::judge::table::unverified_ruling;
use crate::policy::judge::trial::Trial;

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
    let Some(mut flight) = parts.journal.entry().flight.clone() else { return Ok(None) };
    let Stage::Proposed(mut candidate) = flight.stage.clone() else { return Ok(None) };
    let (run, assignment) = (parts.ledger.run()?, flight.assignment.clone());
    let is_wanted = assignment.role == Role::Survey || run.state.item(&assignment.item).is_some();
    if !is_wanted || assignment.iteration != run.state.iteration + 1 {
        return record::abandon(parts, Run::clone(&run), &flight, &candidate).map(Some);
    }
    let has_consent = run.state.item(&assignment.item).is_some_and(|item| item.consent() == Some(Consent::Given));
    let may_need_reviewer = run.state.settings.review == Some(true) && assignment.role == Role::Work && !has_consent;
    match agents {
        _ if !may_need_reviewer || candidate.proposal.interruption.is_some() => {}
        Agents::Allowed => {}
        Agents::Deferred => return Ok(None),
        Agents::Refused => candidate.proposal.interruption = Some(Interruption::Stop),
    }
    if run.tip != flight.base {
        move_to_tip(parts, &mut flight, &mut candidate, &run.tip)?;
    }
    let ruled = match rule(parts, &run, &flight, &mut candidate) {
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
    let (trial, ruling) = ruled?;
    let moved = text::some_of(&parts.ledger.moved_refs()?, 10);
    candidate.proposal.doubts.extend((!moved.is_empty()).then(|| {
        let iteration = assignment.iteration;
        format!("During iteration {iteration}, {moved}. If that was not you, it was the agent; nothing was moved back.")
    }));
    record::record(parts, Run::clone(&run), flight, candidate, &trial, &ruling).map(Some)
}

fn rule(parts: &mut Parts, run: &Run, flight: &Flight, candidate: &mut Candidate) -> Result<(Trial, Ruling)> {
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
fn move_to_tip(parts: &Parts, flight: &mut Flight, candidate: &mut Candidate, tip: &Commit) -> Result<()> {
    let gained: Vec<_> =
        parts.trees.changes(&flight.base.tree, &tip.tree)?.into_iter().map(|change| change.path).collect();
    if gained.iter().all(|path| paths::part(path) == Part::Record) {
        candidate.tree = parts.trees.overlay(&candidate.tree, &tip.tree, &gained)?;
    } else {
        let merged = match keep(parts, flight, candidate)? {
            None => Some(tip.tree.clone()),
            Some(kept) => parts.trees.merge(&kept, &tip.tree)?,
        };
        let Some(tree) = merged else {
            candidate.proposal.interruption.get_or_insert(Interruption::Conflict);
            return Ok(());
        };
        candidate.replace_tree(tree);
    }
    flight.base = tip.clone();
    Ok(())
}
