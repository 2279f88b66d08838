//! Taking over from the last engine. This starts no process, and leaves a flight proposed or none at all.

use super::work::propose;
use crate::data::alert::AlertKind;
use crate::data::history::TreeId;
use crate::engine::error::Result;
use crate::engine::journal::{Condition, Flight, Stage};
use crate::engine::ledger::Run;
use crate::engine::parts::Parts;
use crate::policy::judge::attempt::{Assignment, Interruption, Proposal};
use crate::prose::commit;
use crate::prose::report::SpanKind;
use crate::reading::code::mutants;

/// A gate that takes the engine down with it is not tried more often than this.
const DEATHS_IN_VERIFICATION: u32 = 2;

pub(in crate::engine) fn recover(parts: &mut Parts, journal: &Condition, cause: Interruption) -> Result<()> {
    let run = parts.ledger.run()?;
    let flight = parts.journal.entry().flight.clone().filter(|flight| !flight.is_published(&run.state));
    if *journal != Condition::Whole && flight.is_none() {
        keep_unclaimed_edits(parts, &run)?;
    }
    if let Condition::Damaged(warning) = journal {
        parts.ledger.doubt(warning)?;
    }
    match flight {
        None => parts.journal.end_flight(),
        Some(flight) => resume(parts, &run, Flight { revision: None, ..flight }, cause),
    }
}

fn resume(parts: &mut Parts, run: &Run, flight: Flight, cause: Interruption) -> Result<()> {
    let candidate = match flight.stage.clone() {
        Stage::Working => {
            let mut proposal = Proposal::unfinished(cause);
            proposal.notes.push(announce(parts, run, &flight, cause, " while the agent worked")?);
            return propose(parts, flight, proposal);
        }
        Stage::Reported(proposal) => return propose(parts, flight, proposal),
        Stage::Proposed(candidate) => candidate,
        Stage::Verifying(mut candidate) => {
            candidate.deaths += u32::from(cause == Interruption::Death);
            let is_given_up = candidate.deaths >= DEATHS_IN_VERIFICATION;
            let when = if is_given_up { " twice during verification" } else { "; verifying its saved edits" };
            if is_given_up {
                (candidate.proposal.report, candidate.proposal.interruption) = (None, Some(Interruption::Death));
            }
            candidate.proposal.notes.push(announce(parts, run, &flight, cause, when)?);
            candidate
        }
        Stage::Verified(candidate, record) => {
            if parts.trees.find(Some(&record))?.is_some() && parts.ledger.move_branch(Some(&flight.base.id), &record)? {
                parts.reporter.note(&announce(parts, run, &flight, cause, " after its verdict")?);
                return parts.journal.end_flight();
            }
            candidate
        }
    };
    let Assignment { iteration, item, .. } = &flight.assignment;
    parts
        .reporter
        .notice(&format!("Iteration {iteration} left a change for item {item} that still needs its verdict."));
    parts.journal.set_flight(&Flight { stage: Stage::Proposed(candidate), ..flight })
}

/// Gives the line for the log.
fn announce(parts: &Parts, run: &Run, flight: &Flight, cause: Interruption, when: &str) -> Result<String> {
    let (iteration, item, began) =
        (flight.assignment.iteration, &flight.assignment.item, flight.assignment.started_at.timestamp());
    if cause == Interruption::Death {
        parts.journal.change(|entry| {
            let last_known = entry.spans.last().map_or(began, |span| span.to.max(began));
            entry.add_span(SpanKind::Death, last_known, parts.clock.timestamp());
        })?;
        let message = format!("The engine died in iteration {iteration}, and another has taken over.");
        parts.reporter.alert(AlertKind::Restarted, &run.state.branch, Some(item), &message);
    }
    Ok(format!("Recovered iteration {iteration} on item {item}, which was interrupted{when}."))
}

/// Without a journal, nothing says whether an agent was at work.
fn keep_unclaimed_edits(parts: &Parts, run: &Run) -> Result<()> {
    let Some(snapshot) = parts.workshop.snapshot(&run.tip.tree)? else { return Ok(()) };
    let tree = without_mutants(parts, run, snapshot.tree)?;
    let kept = parts.ledger.keep(run.state.iteration + 1, commit::UNCLAIMED, &run.tip, &tree)?;
    kept.map_or(Ok(()), |kept| {
        parts
            .ledger
            .doubt(&format!("The worktree held edits that the journal did not account for; they are kept at {kept}."))
    })
}

/// The engine may have died while it tried a mutant. The file then says which tree it was made from.
fn without_mutants(parts: &Parts, run: &Run, tree: TreeId) -> Result<TreeId> {
    let mut found = None;
    parts.trees.edits(&run.tip.tree, &tree, |edit| {
        found =
            mutants::original_tree(edit.new_text()).map(|original| (original, [edit.path.clone()])).or(found.take());
    })?;
    let Some((original, path)) = found else { return Ok(tree) };
    parts.trees.overlay(&tree, &original, &path).or_else(|_| parts.trees.overlay(&tree, &run.tip.tree, &path))
}
