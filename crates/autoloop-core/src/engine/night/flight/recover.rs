//! Taking over from the last engine. This starts no process, and leaves every flight proposed.

use super::work::propose;
use crate::data::alert::AlertKind;
use crate::data::history::TreeId;
use crate::data::state::Lane;
use crate::engine::error::Result;
use crate::engine::journal::{Condition, Flight, InLane, Stage};
use crate::engine::ledger::Run;
use crate::engine::parts::Parts;
use crate::policy::judge::attempt::{Assignment, Interruption, Proposal};
use crate::ports::Snapshot;
use crate::prose::commit;
use crate::prose::report::SpanKind;
use crate::reading::code::mutants;

/// A gate that takes the engine down with it is not tried more often than this.
const DEATHS_IN_VERIFICATION: u32 = 2;

pub(in crate::engine) fn recover(parts: &mut Parts, journal: &Condition, cause: Interruption) -> Result<()> {
    let run = parts.ledger.run()?;
    let flight = parts.journal.entry().flight.clone().filter(|flight| !flight.is_published(&run.state));
    if *journal != Condition::Whole {
        keep_unclaimed_edits(parts, &run, flight.is_some())?;
    }
    recover_lanes(parts, &run, cause)?;
    if let Condition::Damaged(warning) = journal {
        parts.ledger.doubt(warning)?;
    }
    match flight {
        None => parts.journal.end_flight(),
        Some(flight) => {
            let in_lane = flight.in_lane.map(|it| InLane { since: parts.clock.timestamp(), ..it });
            resume(parts, &run, Flight { revision: None, in_lane, ..flight }, cause)
        }
    }
}

fn recover_lanes(parts: &Parts, run: &Run, cause: Interruption) -> Result<()> {
    let (tools, entry, now) = (parts.crew.hands().tools(), parts.journal.entry(), parts.clock.timestamp());
    if entry.lanes.is_empty() {
        return Ok(());
    }
    // The iteration that has the run's own worktree tells of the death, if there is one.
    let is_told =
        entry.flight.as_ref().is_some_and(|it| !it.is_published(&run.state) && !matches!(it.stage, Stage::Proposed(_)));
    if let Some(flight) = entry.lanes.iter().rfind(|it| it.stage == Stage::Working).filter(|_| !is_told) {
        tell_of_death(parts, run, flight, cause)?;
    }
    parts.journal.change(|entry| {
        entry.lanes.retain(|flight| flight.stage != Stage::Preparing);
        // The time with no engine was not spent at the gate.
        entry.lanes.iter_mut().filter_map(|flight| flight.in_lane.as_mut()).for_each(|it| it.since = now);
    })?;
    for flight in &parts.journal.entry().lanes {
        let Some(lane) = flight.held_lane() else { continue };
        let proposal = flight.flying().proposal.cloned().unwrap_or_else(|| Proposal {
            notes: vec![recovered(flight, " while the agent worked")],
            ..Proposal::unfinished(cause)
        });
        tools.propose(lane, flight.clone(), proposal)?;
    }
    Ok(())
}

fn resume(parts: &mut Parts, run: &Run, flight: Flight, cause: Interruption) -> Result<()> {
    let candidate = match flight.stage.clone() {
        Stage::Preparing | Stage::Working => {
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
            let is_wanted = !parts.inbox.skips(&run.state, &flight.assignment.item)?;
            if is_wanted
                && parts.trees.find(Some(&record))?.is_some()
                && parts.ledger.move_branch(Some(&flight.base.id), &record)?
            {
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
    tell_of_death(parts, run, flight, cause).map(|()| recovered(flight, when))
}

fn recovered(flight: &Flight, when: &str) -> String {
    let Assignment { iteration, item, .. } = &flight.assignment;
    format!("Recovered iteration {iteration} on item {item}, which was interrupted{when}.")
}

fn tell_of_death(parts: &Parts, run: &Run, flight: &Flight, cause: Interruption) -> Result<()> {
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
    Ok(())
}

/// Without a journal, nothing says whether an agent was at work.
fn keep_unclaimed_edits(parts: &Parts, run: &Run, is_own_worktree_claimed: bool) -> Result<()> {
    let (tools, entry) = (parts.crew.hands().tools(), parts.journal.entry());
    let is_claimed = |lane| entry.lanes.iter().any(|it| it.held_lane() == Some(lane) && it.stage != Stage::Preparing);
    let mut kept = Vec::new();
    if !is_own_worktree_claimed {
        kept.extend(keep_edits(parts, run, parts.workshop.snapshot(&run.tip.tree)?)?);
    }
    for lane in Lane::all().filter(|lane| !is_claimed(*lane)) {
        let snapshot = tools.in_lane(lane, |worktree| worktree.snapshot(&run.tip.tree))?.flatten();
        kept.extend(keep_edits(parts, run, snapshot)?);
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
