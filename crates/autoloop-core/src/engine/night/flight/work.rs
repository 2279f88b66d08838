//! From an assignment to a candidate, in the run's own worktree.

use crate::data::session::Role;
use crate::data::state::{Item, ItemId, Runner, WaitingChange};
use crate::engine::briefing::item_of;
use crate::engine::error::Result;
use crate::engine::journal::{Flight, Stage};
use crate::engine::ledger::Run;
use crate::engine::parts::Parts;
use crate::policy::judge::attempt::{Assignment, Proposal};

/// Has an agent work in the prepared worktree, and leaves the flight proposed.
pub(in crate::engine::night) fn work(
    parts: &mut Parts,
    run: &Run,
    id: ItemId,
    role: Role,
    runner: Runner,
) -> Result<()> {
    let (state, item) = (&run.state, &item_of(&run.state, &id, role)?);
    let (start, tree) = parts.briefing.starting_point(run, item, role)?;
    if role == Role::Work {
        parts.verifier.check_before(&mut parts.workshop, run, item)?;
    }
    parts.workshop.reset(&run.tip, &tree)?;

    let assignment =
        Assignment { iteration: state.next_iteration(&[]), item: id, role, runner, started_at: parts.clock.moment() };
    let flight = Flight::new(assignment, run.tip.clone(), tree, Stage::Working);
    let job =
        parts.briefing.job(run, item, &flight, start, |iteration, step| parts.workshop.failure_log(iteration, step))?;
    take_off(parts, run, item, &flight)?;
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
    let (iteration, runner) = (run.state.next_iteration(&[]), run.state.runner.unwrap_or(Runner::Command));
    let assignment =
        Assignment { iteration, item: item.id.clone(), role: Role::Work, runner, started_at: parts.clock.moment() };
    take_off(parts, run, item, &parts.briefing.resubmitted(run, item, change, assignment)?)
}

fn take_off(parts: &Parts, run: &Run, item: &Item, flight: &Flight) -> Result<()> {
    // What moved between two iterations is the user's doing.
    parts.ledger.moved_refs()?;
    parts.journal.change(|entry| {
        entry.end_wait(parts.clock.timestamp());
        entry.flight = Some(flight.clone());
    })?;
    parts.briefing.announce(&run.state, item, flight);
    Ok(())
}

/// Takes the agent's files.
pub(super) fn propose(parts: &Parts, flight: Flight, proposal: Proposal) -> Result<()> {
    let snapshot = parts.workshop.snapshot(&flight.start)?;
    parts.journal.set_flight(&flight.proposed(proposal, snapshot))
}
