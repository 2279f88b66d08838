//! Running one command on one tree.

use std::time::Duration;

use super::results::{Key, Results};
use crate::data::history::{Commit, TreeId};
use crate::data::state::evidence::Mutant;
use crate::data::state::facts::Purpose;
use crate::data::state::{Measurement, State};
use crate::engine::error::{EngineError, Result};
use crate::engine::reporter::Reporter;
use crate::engine::trees::Trees;
use crate::engine::workshop::{Place, Workshop, command_job};
use crate::policy::judge::{known_failures, mutation};
use crate::ports::{CommandJob, Event, Snapshot};
use crate::reading::code::mutants;
use crate::reading::guard::{CheckFiles, Edit, old_judge};

pub(super) struct Bench<'a> {
    pub(super) state: &'a State,
    /// The commit that HEAD is at, whichever tree the files are.
    pub(super) head: &'a Commit,
    pub(super) at: Place<'a>,
    pub(super) workshop: &'a mut Workshop,
    pub(super) results: &'a mut Results,
    pub(super) trees: Trees,
    pub(super) reporter: Reporter,
}

impl Bench<'_> {
    pub(super) fn job(&self, purpose: Purpose, command: Option<&str>) -> CommandJob {
        command_job(self.state, purpose, command.unwrap_or_default(), self.at)
    }

    pub(super) fn gate(&self, purpose: Purpose) -> CommandJob {
        self.job(purpose, self.state.settings.gate())
    }

    /// The gate, where it can harm nothing and has none of the run's services.
    pub(super) fn throwaway_gate(&self, purpose: Purpose) -> CommandJob {
        CommandJob { is_throwaway: true, services: Vec::new(), ..self.gate(purpose) }
    }

    /// The gate on the right code, where the wrong versions will run. The inner error says why none of them may.
    pub(super) fn control(&mut self, tree: &TreeId) -> Result<std::result::Result<Measurement, String>> {
        if let Err(why) = self.workshop.check_throwaway() {
            return Ok(Err(why));
        }
        let (run, _) = self.run(tree, &self.throwaway_gate(Purpose::Control))?;
        Ok(mutation::as_control(run))
    }

    /// Runs a command on `tree`, and gives what it did and the files that it left.
    pub(super) fn run(&mut self, tree: &TreeId, job: &CommandJob) -> Result<(Measurement, Snapshot)> {
        self.workshop.reset(self.head, tree)?;
        let run = self.workshop.run_command(self.state, job)?;
        if job.purpose == Purpose::Setup && run.as_ref().is_some_and(Measurement::passed) {
            self.workshop.finish_set_up()?;
        }
        let after = self.workshop.sweep(tree)?;
        let run = run.ok_or(EngineError::Halted)?;
        if after.tree == *tree && !matches!(job.purpose, Purpose::Setup | Purpose::Fix) && !job.is_throwaway {
            self.remember(tree, job, &run)?;
        }
        Ok((run, after))
    }

    /// What the command did on this tree before, or else does now.
    pub(super) fn once(&mut self, tree: &TreeId, job: &CommandJob) -> Result<Measurement> {
        self.recall(tree, job)?.map_or_else(|| Ok(self.run(tree, job)?.0), Ok)
    }

    pub(super) fn recall(&mut self, tree: &TreeId, job: &CommandJob) -> Result<Option<Measurement>> {
        let key = self.key(tree, job)?;
        // Which failures are known may have changed since.
        Ok(self.results.recall(&key).map(|run| known_failures::applied(self.state, job.command.as_str(), run)))
    }

    pub(super) fn remember(&mut self, tree: &TreeId, job: &CommandJob, run: &Measurement) -> Result<()> {
        self.key(tree, job).map(|key| self.results.remember(key, run))
    }

    fn key(&self, tree: &TreeId, job: &CommandJob) -> Result<Key> {
        Ok(Key::new(self.state, self.trees.fingerprint(tree)?, job, self.reporter.redact(&job.command)))
    }

    /// The gate on `tree` with a mutant in it. `None` if the mutant has no place there.
    ///
    /// Such a tree is only ever checked out: nothing here can commit it, and the files are put right afterwards.
    pub(super) fn try_mutant(
        &mut self,
        tree: &TreeId,
        mutant: &Mutant,
        timeout: Duration,
    ) -> Result<Option<Measurement>> {
        let text = self.trees.file(tree, &mutant.path)?.and_then(|file| mutants::marked(mutant, &file, tree));
        let Some(wrong) = text.map_or(Ok(None), |text| self.trees.with_file(tree, &mutant.path, &text))? else {
            return Ok(None);
        };
        self.reporter.emit(&Event::Action {
            text: self.reporter.redact(&format!("testing the tests: at {mutant}")),
            lane: None,
        });
        // A runner that stops at the first failure would stop at a known one.
        let focus = self.state.record.known_failures.is_empty().then(|| mutant.path.clone());
        let job = self.throwaway_gate(Purpose::Mutant);
        let run = self.run(&wrong, &CommandJob { timeout: timeout.min(job.timeout), focus, ..job });
        let restored = self.workshop.reset(self.head, tree);
        run.and_then(|(run, _)| restored.map(|()| Some(run)))
    }

    /// `tree`, with the programs and tests of a check as the user gave them; and the paths in which that differs.
    pub(super) fn as_given(&self, check: &str, tree: &TreeId) -> Result<(TreeId, Vec<String>)> {
        let base = self.trees.find(self.state.base())?.map_or(self.head.tree.clone(), |base| base.tree);
        let files = self.trees.read_with(&base, |mut read| CheckFiles::of(check, &self.state.settings, &mut read))?;
        let mut changed = Vec::new();
        if files.has_given() {
            let is_given = |edit: &Edit| {
                (edit.before.is_some() || old_judge::sets_tests_up(&edit.path)) && files.is_given(&edit.path)
            };
            self.trees.edits(&base, tree, |edit| changed.extend(is_given(edit).then(|| edit.path.clone())))?;
        }
        Ok((if changed.is_empty() { tree.clone() } else { self.trees.overlay(tree, &base, &changed)? }, changed))
    }
}
