//! The verifier: it takes the measurements of one candidate that the judge asks for, until the judge rules.

mod audit;
mod bench;
mod case;
mod inspection;
mod measurements;
mod results;

use bench::Bench;
use case::Case;
use inspection::Guards;
use results::Results;

use super::error::Result;
use super::journal::{Candidate, Flight, Journal};
use super::ledger::Run;
use super::reporter::Reporter;
use super::shared::Shared;
use super::trees::Trees;
use super::workshop::{Place, Workshop};
use crate::data::history::Commit;
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, Measurement, State};
use crate::policy::judge::ruling::Ruling;
use crate::policy::judge::steps::Judgement;
use crate::policy::judge::table::judge;
use crate::policy::judge::trial::Trial;
use crate::ports::{CommandJob, LocalStore};
use crate::reading::guard::Guard;

pub(super) struct Verifier {
    guards: Guards,
    results: Results,
    journal: Journal,
}

impl Verifier {
    pub(super) fn new(trees: Trees, reporter: Reporter, journal: Journal, store: Shared<dyn LocalStore>) -> Self {
        Self { guards: Guards { trees, reporter, added: Vec::new() }, results: Results::new(store), journal }
    }

    pub(super) fn add_guard(&mut self, guard: Box<dyn Guard>) {
        self.guards.added.push(guard);
    }

    /// Forgets every result but this one of the gate on `tip`.
    pub(super) fn start_from(
        &mut self,
        workshop: &mut Workshop,
        state: &State,
        tip: &Commit,
        gate: Option<&Measurement>,
    ) -> Result<()> {
        self.results.clear();
        let (mut bench, _) = self.bench(workshop, state, tip, None);
        gate.map_or(Ok(()), |gate| bench.remember(&tip.tree, &bench.gate(Purpose::Gate), gate))
    }

    /// Runs the item's check before an agent can leave anything behind that would make it pass.
    pub(super) fn check_before(&mut self, workshop: &mut Workshop, run: &Run, item: &Item) -> Result<()> {
        let (mut bench, _) =
            self.bench(workshop, &run.state, &run.tip, Some((&item.id, run.state.next_iteration(&[]))));
        measurements::check_before(&mut bench, item).map(drop)
    }

    /// Runs a command on a commit, in a worktree that is set up. Also says whether it changed tracked files.
    pub(super) fn try_on(
        &mut self,
        workshop: &mut Workshop,
        state: &State,
        commit: &Commit,
        job: &CommandJob,
    ) -> Result<(Measurement, bool)> {
        let (run, after) = self.bench(workshop, state, commit, None).0.run(&commit.tree, job)?;
        Ok((run, after.tree != commit.tree))
    }

    /// Tries the evidence of every finished item again on the tip. `gate` is the gate there, if it has just run.
    pub(super) fn audit(&mut self, workshop: &mut Workshop, run: &mut Run, gate: Option<Measurement>) -> Result<()> {
        let (mut bench, _) = self.bench(workshop, &run.state, &run.tip, None);
        let (mut queue, job) = (run.state.queue.clone(), bench.gate(Purpose::Gate));
        let gate = match gate {
            None if run.state.settings.gate().is_none() => None,
            // A check may use what the gate builds, and the last build may be a mutant's.
            None if queue.iter().any(|item| item.check().is_some()) => Some(bench.run(&run.tip.tree, &job)?.0),
            None => Some(bench.once(&run.tip.tree, &job)?),
            gate => gate,
        };
        audit::audit(&mut bench, gate.as_ref(), &mut queue)?;
        (run.state.queue, run.state.record.audited) = (queue, Some(run.state.iteration));
        Ok(())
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
        let (state, journal, assignment) = (&run.state, &self.journal.clone(), &flight.assignment);
        let (mut bench, guards) = self.bench(workshop, state, &flight.base, Some((&item.id, assignment.iteration)));
        let floor_is_fresh = journal.entry().floor_is_fresh && run.record.later_commits == 0;
        let tip = bench.recall(&flight.base.tree, &bench.gate(Purpose::Gate))?;
        let mut trial = Trial { floor: state.record.tests, floor_is_fresh, tip, ..Trial::default() };
        trial.facts.review.clone_from(&candidate.review);
        trial.is_merged = candidate.unmerged.is_some();
        let mut case = Case { state, item, flight, candidate, trial, guards, bench, journal };
        case.inspect()?;
        case.trial.needs_set_up =
            !case.trial.inspection.dependency_lists.is_empty() || case.is_set_up_for_another(&case.candidate.tree);
        loop {
            match judge(state, item, assignment.role, &case.candidate.proposal, &case.trial) {
                Judgement::Rule(ruling) => return Ok((case.trial, ruling)),
                Judgement::Probe(_) if has_lost_set_up(&case)? => case.trial.needs_set_up = true,
                Judgement::Probe(probe) => {
                    case::save(journal, flight, case.candidate)?;
                    measurements::take(probe, &mut case)?;
                }
            }
        }
    }

    fn bench<'a>(
        &'a mut self,
        workshop: &'a mut Workshop,
        state: &'a State,
        head: &'a Commit,
        at: Place<'a>,
    ) -> (Bench<'a>, &'a mut Guards) {
        let (trees, reporter) = (self.guards.trees.clone(), self.guards.reporter.clone());
        (Bench { state, head, at, workshop, results: &mut self.results, trees, reporter }, &mut self.guards)
    }
}

/// A worktree that was lost is rebuilt without what the set-up made.
fn has_lost_set_up(case: &Case<'_>) -> Result<bool> {
    if case.trial.needs_set_up || case.state.settings.set_up().is_none() {
        return Ok(false);
    }
    case.bench.workshop.reset(&case.flight.base, &case.candidate.tree)?;
    Ok(!case.bench.workshop.is_set_up()?)
}
