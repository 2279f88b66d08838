//! The verifier: it takes the measurements of one candidate that the judge asks for, until the judge rules.

mod case;
mod inspection;
mod measurements;

use case::Case;
use inspection::Guards;

use super::error::Result;
use super::journal::{Candidate, Flight, Journal};
use super::ledger::Run;
use super::reporter::Reporter;
use super::trees::Trees;
use super::workshop::Workshop;
use crate::data::state::Item;
use crate::policy::judge::ruling::Ruling;
use crate::policy::judge::table::{Judgement, judge};
use crate::policy::judge::trial::Trial;
use crate::reading::guard::Guard;

pub(super) struct Verifier {
    guards: Guards,
    journal: Journal,
}

impl Verifier {
    pub(super) fn new(trees: Trees, reporter: Reporter, journal: Journal) -> Self {
        Self { guards: Guards { trees, reporter, added: Vec::new() }, journal }
    }

    pub(super) fn add_guard(&mut self, guard: Box<dyn Guard>) {
        self.guards.added.push(guard);
    }

    /// The paths that work on `item` must leave alone, for its prompt.
    pub(super) fn protected_paths(&self, run: &Run, item: &Item) -> Result<Vec<String>> {
        Ok(self.guards.protection(&run.state, item, &run.tip)?.names())
    }

    /// A halt is the error [`Halted`](super::EngineError::Halted), and leaves the candidate as far as it has come.
    pub(super) fn verify(
        &mut self,
        workshop: &mut Workshop,
        run: &Run,
        item: &Item,
        flight: &Flight,
        candidate: &mut Candidate,
    ) -> Result<(Trial, Ruling)> {
        let (state, journal) = (&run.state, &self.journal);
        let floor_is_fresh = journal.entry().floor_is_fresh && run.record.later_commits == 0;
        let mut trial = Trial { floor: state.record.tests, floor_is_fresh, ..Trial::default() };
        trial.facts.review.clone_from(&candidate.review);
        let mut case = Case { state, item, flight, candidate, trial, guards: &mut self.guards, workshop, journal };
        case.inspect()?;
        case.trial.needs_set_up = !case.trial.inspection.dependency_lists.is_empty();
        loop {
            match judge(state, item, flight.assignment.role, &case.candidate.proposal, &case.trial) {
                Judgement::Rule(ruling) => return Ok((case.trial, ruling)),
                Judgement::Probe(_) if has_lost_set_up(&case)? => case.trial.needs_set_up = true,
                Judgement::Probe(probe) => {
                    case::save(journal, flight, case.candidate)?;
                    measurements::take(probe, &mut case)?;
                }
            }
        }
    }
}

/// A worktree that was lost is rebuilt without what the set-up made.
fn has_lost_set_up(case: &Case<'_>) -> Result<bool> {
    if case.trial.needs_set_up || case.state.settings.set_up().is_none() {
        return Ok(false);
    }
    case.workshop.reset(&case.flight.base, &case.candidate.tree)?;
    Ok(!case.workshop.is_set_up()?)
}
