//! Carrying out what the judge asks for, until it rules.

use super::iteration::job;
use super::journal::{Candidate, Flight};
use super::publish::Run;
use super::{Engine, EngineError};
use crate::data::globs::Globs;
use crate::data::history::TreeId;
use crate::data::paths::{self, Part};
use crate::data::session::{AgentEnd, Role};
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, State};
use crate::policy::judge::attempt::{Assignment, Proposal};
use crate::policy::judge::ruling::Ruling;
use crate::policy::judge::table::{Judgement, judge};
use crate::policy::judge::trial::{Probe, Trial};
use crate::ports::Event;
use crate::prose::prompt;
use crate::reading::guard::{Inspection, Inspector, Protection, Rules};

/// How much of a diff the reviewer is shown. It can read the rest with git.
const DIFF_BYTES: usize = 60_000;

impl Engine {
    pub(super) fn verify(
        &mut self,
        run: &Run,
        at: usize,
        flight: &Flight,
        candidate: &mut Candidate,
    ) -> Result<(Trial, Ruling), EngineError> {
        let (state, item) = (&run.state, &run.state.queue[at]);
        let floor_is_fresh = self.journal.floor_is_fresh && run.record.later_commits == 0;
        let mut trial = Trial { floor: state.record.tests, floor_is_fresh, ..Trial::default() };
        self.inspect_candidate(state, item, flight, &candidate.tree, &mut trial)?;
        trial.needs_set_up = !trial.inspection.dependency_lists.is_empty();
        loop {
            let probe = match judge(state, item, flight.assignment.role, &candidate.proposal, &trial) {
                Judgement::Rule(ruling) => return Ok((trial, ruling)),
                Judgement::Probe(probe) => probe,
            };
            let tree = match probe {
                Probe::Floor => flight.base.tree.clone(),
                Probe::Proof => {
                    let paths = [&trial.inspection.test_files[..], &trial.inspection.dependency_lists].concat();
                    self.repository.overlay(&flight.base.tree, &candidate.tree, &paths)?
                }
                _ => candidate.tree.clone(),
            };
            self.repository.reset(&run.tip.id, &tree)?;
            if !trial.needs_set_up && state.settings.set_up().is_some() && !self.repository.is_set_up()? {
                // The worktree was lost and has just been rebuilt.
                trial.needs_set_up = true;
                continue;
            }
            let (purpose, command) = match probe {
                Probe::Setup => (Purpose::Setup, state.settings.set_up()),
                Probe::Gate | Probe::Floor => (Purpose::Gate, state.settings.gate()),
                Probe::Proof => (Purpose::Proof, state.settings.gate()),
                Probe::Check => (Purpose::Check, item.check.as_deref()),
                Probe::Review => {
                    self.review(state, item, flight, candidate, &mut trial)?;
                    continue;
                }
            };
            let measurement = self.measure(state, purpose, command.unwrap_or_default(), Some(&flight.assignment))?;
            match &measurement {
                // This fails on a full disk, which is then not held against the agent.
                Some(run) if !run.passed() => self.save_journal()?,
                Some(_) if probe == Probe::Setup => self.repository.finish_set_up()?,
                _ => {}
            }
            let after = self.repository.sweep(&tree)?;
            let Some(measurement) = measurement else {
                candidate.proposal.end = AgentEnd::Stopped;
                continue;
            };
            candidate.proposal.note_left_out(&after.left_out);
            let is_adopted = after.tree != tree && matches!(probe, Probe::Setup | Probe::Gate) && trial.rewrites == 0;
            trial.measured(state, probe, measurement, after.tree != tree);
            if is_adopted {
                candidate
                    .proposal
                    .notes
                    .push(format!("The {purpose} changed tracked files, and that tree was verified instead."));
                candidate.tree = after.tree;
                self.inspect_candidate(state, item, flight, &candidate.tree, &mut trial)?;
            }
        }
    }

    fn inspect_candidate(
        &mut self,
        state: &State,
        item: &Item,
        flight: &Flight,
        tree: &TreeId,
        trial: &mut Trial,
    ) -> Result<(), EngineError> {
        trial.changed = *tree != flight.base.tree;
        if !trial.changed {
            trial.inspection = Inspection::default();
            return Ok(());
        }
        let protection = self.protection(state, item)?;
        let allowed = Globs::new(state.settings.allow_files.as_deref()).unwrap_or_default();
        let mut inspector =
            Inspector::new(Rules { protection, allowed, secrets: &self.secrets, guards: &mut self.guards });
        self.repository.edits(&flight.base.tree, tree, &mut |edit| inspector.take(edit))?;
        trial.inspection = inspector.finish();
        trial.only_added_tests = trial.inspection.only_adds_tests();
        if flight.start != flight.base.tree {
            let (protection, allowed) = Default::default();
            let mut inspector = Inspector::new(Rules { protection, allowed, secrets: &self.secrets, guards: &mut [] });
            self.repository.edits(&flight.start, tree, &mut |edit| inspector.take(edit))?;
            trial.only_added_tests = inspector.finish().only_adds_tests();
        }
        Ok(())
    }

    /// Read from the run's base, so that a script which the agent was asked to write stays its own.
    pub(super) fn protection(&mut self, state: &State, item: &Item) -> Result<Protection, EngineError> {
        let base = state.base().map(|base| self.repository.find(base)).transpose()?.flatten();
        let base = base.map_or_else(|| self.repository.tip(), |base| Ok(Some(base)))?.ok_or(EngineError::NoRun)?;
        let mut failure = None;
        let read = |path: &str| self.repository.file(&base.tree, path).map_err(|error| failure = Some(error)).ok()?;
        let protection = Protection::new(&state.settings, item.check.as_deref(), state.record.tests.is_some(), read);
        failure.map_or(Ok(protection), |error| Err(error.into()))
    }

    fn review(
        &mut self,
        state: &State,
        item: &Item,
        flight: &Flight,
        candidate: &mut Candidate,
        trial: &mut Trial,
    ) -> Result<(), EngineError> {
        let mut diff = String::new();
        self.repository.edits(&flight.base.tree, &candidate.tree, &mut |edit| {
            let is_shown = !paths::is_lockfile(&edit.path) && paths::part(&edit.path) != Part::Record;
            match is_shown.then(|| edit.diff()).filter(|more| diff.len() + more.len() < DIFF_BYTES) {
                Some(more) => diff += &more,
                None if diff.len() < DIFF_BYTES + 4000 => diff += &format!("(not shown: {})\n", edit.path),
                None => {}
            }
        })?;
        let runner = state.settings.review_runner.unwrap_or(flight.assignment.runner);
        let assignment = Assignment { role: Role::Review, runner, ..flight.assignment.clone() };
        let mut job =
            job(state, item, &assignment, prompt::review(state, item, &assignment, &candidate.proposal, trial, &diff));
        job.model = state.settings.review_model.clone().or(job.model);
        self.emit(&Event::Action { text: format!("{runner} is reviewing the change") });
        let answer = Proposal::from_session(self.run_agent(&job)?, &state.settings);
        self.repository.sweep(&candidate.tree)?;
        candidate.proposal.spend += &answer.spend;
        if answer.end == AgentEnd::Stopped {
            candidate.proposal.end = AgentEnd::Stopped;
        }
        trial.facts.review = Some(answer.as_review(&state.settings));
        self.save_candidate(candidate)
    }
}
