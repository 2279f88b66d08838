//! Taking over from the last engine. This starts no process, and leaves every flight proposed.

use super::labels;
use super::sessions::propose;
use crate::data::alert::AlertKind;
use crate::data::history::TreeId;
use crate::data::state::{Item, Lane, Slot};
use crate::engine::error::Result;
use crate::engine::journal::{Condition, Flight, Stage};
use crate::engine::ledger::Run;
use crate::engine::parts::Parts;
use crate::policy::judge::attempt::{Assignment, Interruption, Proposal};
use crate::policy::schedule::next::{Next, next};
use crate::ports::{Advance, Snapshot};
use crate::prose::commit;
use crate::prose::report::SpanKind;
use crate::reading::code::mutants;

/// A gate that takes the engine down with it is not tried more often than this.
const DEATHS_IN_VERIFICATION: u32 = 2;

pub(in crate::engine) fn recover(parts: &mut Parts, journal: &Condition, cause: Interruption) -> Result<()> {
    let run = parts.ledger.run()?;
    let mut flights = parts.journal.entry().flights.clone();
    flights.retain(|flight| flight.stage != Stage::Preparing && !flight.is_published(&run.state));
    if *journal != Condition::Whole {
        // The line that was lost may be the one which said that a flight had reached the branch.
        flights.retain(|flight| !run.state.has_spent(flight.iteration()));
        keep_unclaimed_edits(parts, &run, &flights)?;
    }
    if let Condition::Damaged(warning) = journal {
        parts.ledger.doubt(warning)?;
    }
    let was_ending = matches!(next(&run.state, parts.clock.timestamp()), Next::Stop(_));
    parts.journal.change(|entry| {
        entry.flights.clone_from(&flights);
        let was_labelling = run.state.queue.iter().any(Item::is_unlabelled)
            && (was_ending || entry.deaths_in_labelling < labels::MOST_DEATHS);
        entry.deaths_in_labelling += u32::from(was_labelling && cause == Interruption::Death);
    })?;
    let was_cut_short = |flight: &&Flight| !matches!(flight.stage, Stage::Reported(_) | Stage::Proposed(_));
    if let Some(flight) = flights.iter().find(was_cut_short).filter(|_| cause == Interruption::Death) {
        tell_of_death(parts, &run, flight)?;
    }
    // Only the first in line answers for a death, and it is verified alone the next time.
    let first = flights.iter().find(|flight| matches!(flight.stage, Stage::Verifying(_))).map(Flight::iteration);
    for flight in flights {
        let is_suspect = cause == Interruption::Death && first == Some(flight.iteration());
        resume(parts, &run, Flight { revision: None, ..flight }, cause, is_suspect)?;
    }
    Ok(())
}

fn resume(parts: &mut Parts, run: &Run, flight: Flight, cause: Interruption, is_suspect: bool) -> Result<()> {
    let mut candidate = match flight.stage.clone() {
        Stage::Preparing | Stage::Working => {
            let notes = vec![recovered(&flight, " while the agent worked")];
            return propose(parts, flight, Proposal { notes, ..Proposal::unfinished(cause) });
        }
        Stage::Reported(proposal) => return propose(parts, flight, proposal),
        Stage::Proposed(candidate) => candidate,
        Stage::Verifying(mut candidate) => {
            candidate.deaths += u32::from(is_suspect);
            let is_given_up = candidate.deaths >= DEATHS_IN_VERIFICATION;
            let when = if is_given_up { " twice during verification" } else { "; verifying its saved edits" };
            if is_given_up {
                (candidate.proposal.report, candidate.proposal.interruption) = (None, Some(Interruption::Death));
            }
            let note = recovered(&flight, when);
            if !candidate.proposal.notes.contains(&note) {
                candidate.proposal.notes.push(note);
            }
            candidate
        }
        Stage::Verified(candidate, record) => {
            let is_wanted = !parts.inbox.skips(&run.state, &flight.assignment.item)?;
            if is_wanted
                && parts.trees.find(Some(&record))?.is_some()
                && parts.ledger.move_branch(Some(&flight.base.id), &record)? == Advance::Moved
            {
                parts.reporter.note(&recovered(&flight, " after its verdict"));
                return parts.journal.change(|entry| entry.end_flight(flight.iteration()));
            }
            candidate
        }
    };
    if std::mem::take(&mut candidate.is_being_reviewed) {
        candidate.proposal.add_review(&Proposal::unfinished(cause), false);
    }
    let Assignment { iteration, item, .. } = &flight.assignment;
    parts
        .reporter
        .notice(&format!("Iteration {iteration} left a change for item {item} that still needs its verdict."));
    parts.journal.put(Flight { stage: Stage::Proposed(candidate), ..flight })
}

fn recovered(flight: &Flight, when: &str) -> String {
    let Assignment { iteration, item, .. } = &flight.assignment;
    format!("Recovered iteration {iteration} on item {item}, which was interrupted{when}.")
}

fn tell_of_death(parts: &Parts, run: &Run, flight: &Flight) -> Result<()> {
    let Assignment { iteration, item, started_at, .. } = &flight.assignment;
    parts.journal.change(|entry| {
        let began = started_at.timestamp();
        let last_known = entry.spans.last().map_or(began, |span| span.to.max(began));
        entry.add_span(SpanKind::Death, last_known, parts.clock.timestamp());
    })?;
    let message = format!("The engine died in iteration {iteration}, and another has taken over.");
    parts.reporter.alert(AlertKind::Restarted, &run.state.branch, Some(item), &message);
    Ok(())
}

/// Without a journal, nothing says whether an agent was at work.
fn keep_unclaimed_edits(parts: &Parts, run: &Run, flights: &[Flight]) -> Result<()> {
    // A change that is being verified has been in the main worktree, whichever slot it came from.
    let is_claimed = |slot: &Slot| flights.iter().any(|it| it.held_slot().unwrap_or(Slot::Main) == *slot);
    let mut kept = Vec::new();
    for slot in [Slot::Main].into_iter().chain(Lane::all().map(Slot::Lane)).filter(|slot| !is_claimed(slot)) {
        kept.extend(keep_edits(parts, run, parts.jobs.slots.snapshot(slot, &run.tip.tree)?)?);
    }
    // A doubt writes the journal. The next engine would take that for whole, and look in no worktree.
    for kept in kept {
        let doubt = format!("The worktree held edits that the journal did not account for; they are kept at {kept}.");
        parts.ledger.doubt(&doubt)?;
    }
    Ok(())
}

fn keep_edits(parts: &Parts, run: &Run, snapshot: Option<Snapshot>) -> Result<Option<String>> {
    let Some(snapshot) = snapshot else { return Ok(None) };
    let tree = without_mutants(parts, run, snapshot.tree)?;
    parts.ledger.keep(run.state.next_iteration(&[]), commit::UNCLAIMED, &run.tip, &tree)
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
