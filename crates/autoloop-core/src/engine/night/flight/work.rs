//! From an assignment to a candidate.

use crate::data::history::TreeId;
use crate::data::session::{AgentEnd, Role};
use crate::data::state::{Item, ItemId, Runner, Spend, WaitingChange};
use crate::data::text;
use crate::engine::error::{EngineError, Result};
use crate::engine::journal::{Candidate, Flight, Stage};
use crate::engine::ledger::Run;
use crate::engine::parts::Parts;
use crate::engine::workshop::agent_job;
use crate::policy::judge::attempt::{Assignment, Interruption, Proposal};
use crate::ports::{Event, Snapshot};
use crate::prose::prompt::{self, Start, Surroundings};

/// Has an agent work in the prepared worktree, and leaves the flight proposed.
pub(in crate::engine::night) fn work(
    parts: &mut Parts,
    run: &Run,
    id: ItemId,
    role: Role,
    runner: Runner,
) -> Result<()> {
    let state = &run.state;
    let survey = (role == Role::Survey).then(|| Item::new(id.clone(), "Look for work worth doing"));
    let item = survey.as_ref().or(state.item(&id)).ok_or(EngineError::NoRun)?;
    let (start, tree) = starting_point(parts, run, item, role)?;
    if role == Role::Work {
        parts.verifier.check_before(&mut parts.workshop, run, item)?;
    }
    parts.workshop.reset(&run.tip, &tree)?;

    let assignment =
        Assignment { iteration: state.iteration + 1, item: id, role, runner, started_at: parts.clock.moment() };
    let prompt = match role {
        Role::Survey => prompt::survey(state, &assignment, &parts.trees.overview(&run.tip)?, &parts.notebook.read()),
        _ => {
            let failed = item.record.failures.last().and_then(|failure| Some((failure.iteration, failure.step?)));
            let log = failed.and_then(|(iteration, step)| parts.workshop.failure_log(iteration, step));
            let (protected, memory) = (parts.verifier.protected_paths(run)?, parts.notebook.read());
            let instructions = parts.trees.instructions(&run.tip.tree)?;
            prompt::prompt(state, item, &assignment, &Surroundings { start, protected, log, memory, instructions })
        }
    };
    let job = agent_job(state, item, &assignment, prompt, &Spend::default());
    // What moved between two iterations is the user's doing.
    parts.ledger.moved_refs()?;
    let flight = Flight { assignment, base: run.tip.clone(), start: tree, stage: Stage::Working, revision: None };
    parts.journal.change(|entry| {
        entry.end_wait(parts.clock.timestamp());
        entry.flight = Some(flight.clone());
    })?;
    parts.reporter.emit(&Event::IterationStarted {
        iteration: job.iteration,
        item: job.item.clone(),
        title: text::one_line(&parts.reporter.redact(&item.title), 200),
        role,
        runner,
        spend: state.spend().clone(),
    });
    let proposal = parts.workshop.run_agent(state, &job, |proposal| {
        parts
            .journal
            .set_flight(&Flight { stage: Stage::Reported(proposal.clone()), ..flight.clone() })
            .map(|()| proposal)
    })?;
    propose(parts, flight, proposal)
}

/// Proposes the finished change that an item has waiting, with no session.
pub(in crate::engine::night) fn resubmit(
    parts: &mut Parts,
    run: &Run,
    item: &Item,
    change: &WaitingChange,
) -> Result<()> {
    let (iteration, runner) = (run.state.iteration + 1, run.state.runner.unwrap_or(Runner::Command));
    let assignment =
        Assignment { iteration, item: item.id.clone(), role: Role::Work, runner, started_at: parts.clock.moment() };
    let (start, tree) = starting_point(parts, run, item, Role::Work)?;
    let mut proposal = Proposal::of_waiting(change);
    proposal.notes.push("This was the change that had waited, and no agent was started for it.".to_owned());
    proposal.interruption = (start != Start::KeptEdits).then_some(Interruption::Conflict);
    let candidate = Candidate { review: change.review.clone(), ..Candidate::new(tree.clone(), proposal) };
    parts.ledger.moved_refs()?;
    parts.journal.change(|entry| {
        entry.end_wait(parts.clock.timestamp());
        let stage = Stage::Proposed(candidate);
        entry.flight = Some(Flight { assignment, base: run.tip.clone(), start: tree, stage, revision: None });
    })?;
    let (title, spend) = (text::one_line(&parts.reporter.redact(&item.title), 200), run.state.spend().clone());
    parts.reporter.emit(&Event::IterationStarted {
        iteration,
        item: item.id.clone(),
        title,
        role: Role::Work,
        runner,
        spend,
    });
    Ok(())
}

/// The tip, with the edits that the item's last attempt left if there are any.
fn starting_point(parts: &Parts, run: &Run, item: &Item, role: Role) -> Result<(Start, TreeId)> {
    let Some(kept) = item.record.kept.as_ref().filter(|_| role == Role::Work) else {
        return Ok((Start::Tip, run.tip.tree.clone()));
    };
    if let Some(tree) = parts.trees.merge(kept, &run.tip.tree)? {
        return Ok((Start::KeptEdits, tree));
    }
    let note = format!(
        "The edits at {kept} conflict with the branch or are on another machine, so this attempt starts without them."
    );
    parts.reporter.note(&note);
    Ok((Start::EditsLost, run.tip.tree.clone()))
}

/// Takes the agent's files. If the worktree is gone, what it began with still stands.
pub(super) fn propose(parts: &Parts, flight: Flight, mut proposal: Proposal) -> Result<()> {
    let snapshot = parts.workshop.snapshot(&flight.start)?.unwrap_or_else(|| {
        proposal.notes.push("The worktree was lost, and this attempt's edits with it; it will be rebuilt.".to_owned());
        if proposal.report.take().is_some() {
            proposal.end = AgentEnd::Failed("lost its worktree".to_owned());
        }
        Snapshot::new(flight.start.clone(), Vec::new())
    });
    proposal.note_left_out(&snapshot.left_out);
    let tree = if flight.assignment.role == Role::Work { snapshot.tree } else { flight.base.tree.clone() };
    parts.journal.set_flight(&Flight { stage: Stage::Proposed(Candidate::new(tree, proposal)), ..flight })
}
