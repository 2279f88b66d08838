//! Running commands on trees, for a measurement.

use std::time::Duration;

use super::memo::Memo;
use super::results::{Key, Results};
use crate::data::history::{Commit, TreeId};
use crate::data::state::evidence::Mutant;
use crate::data::state::facts::Purpose;
use crate::data::state::{Measurement, Slot, State};
use crate::data::text;
use crate::engine::error::{EngineError, Later, NotYet, Result};
use crate::engine::jobs::{About, Job, Jobs, Outcome, Place, Ran, Rebuild, Urgency, command_job};
use crate::engine::journal::Journal;
use crate::engine::reporter::Reporter;
use crate::engine::trees::Trees;
use crate::policy::judge::known_failures::KnownFailures;
use crate::policy::judge::mutation;
use crate::ports::{CommandJob, Measure, Snapshot};
use crate::reading::code::mutants;
use crate::reading::guard::{CheckFiles, Edit, Guard, old_judge};
use crate::reading::project;

pub(in crate::engine) const ALONE: Place = Place::AloneIn(Slot::Main);
/// Where jobs run when the main worktree is in doubt. A set-up that fails there costs nothing.
pub(super) const CLEAN_COPY: Slot = Slot::Gate(1);

pub(in crate::engine) struct Runs<'a> {
    pub(in crate::engine) state: &'a State,
    /// The commit that HEAD is at, whichever tree the files are.
    pub(in crate::engine) head: Commit,
    pub(in crate::engine) at: About<'a>,
    pub(in crate::engine) urgency: Urgency,
    pub(in crate::engine) memo: &'a mut Memo,
    pub(in crate::engine) jobs: &'a mut Jobs,
    pub(in crate::engine) results: &'a mut Results,
    pub(in crate::engine) additions: &'a mut Additions,
    pub(in crate::engine) trees: &'a Trees,
    pub(in crate::engine) journal: &'a Journal,
    pub(in crate::engine) reporter: &'a Reporter,
}

/// What an embedder has added to the engine's own guards and measurements.
#[derive(Default)]
pub(in crate::engine) struct Additions {
    pub(in crate::engine) guards: Vec<Box<dyn Guard>>,
    pub(in crate::engine) measures: Vec<Box<dyn Measure>>,
}

/// A command whose failure would count, and how it got there.
pub(super) struct Judged {
    pub(super) ran: Ran,
    /// Its first run, if that failed beside other jobs.
    pub(super) in_company: Option<Measurement>,
}

impl Runs<'_> {
    /// The same, for a run that has other settings.
    pub(super) fn with_state<'a>(&'a mut self, state: &'a State) -> Runs<'a> {
        let Self { head, at, urgency, memo, jobs, results, additions, trees, journal, reporter, .. } = self;
        Runs {
            state,
            head: head.clone(),
            at: *at,
            urgency: *urgency,
            memo,
            jobs,
            results,
            additions,
            trees,
            journal,
            reporter,
        }
    }

    pub(in crate::engine) fn command(&self, purpose: Purpose, command: Option<&str>) -> CommandJob {
        command_job(self.state, purpose, command.unwrap_or_default(), self.at)
    }

    pub(in crate::engine) fn gate(&self, purpose: Purpose) -> CommandJob {
        self.command(purpose, self.state.settings.gate())
    }

    /// The gate, if it may build something that another command uses.
    pub(super) fn build(&self) -> Result<Option<CommandJob>> {
        let may_build =
            self.state.settings.gate().is_some_and(project::may_build) && self.jobs.slots.has_built_files()?;
        Ok(may_build.then(|| CommandJob { is_without_change: true, ..self.gate(Purpose::Gate) }))
    }

    /// The gate, where it can harm nothing and has none of the run's services.
    pub(super) fn throwaway_gate(&self, purpose: Purpose) -> CommandJob {
        CommandJob { is_throwaway: true, services: Vec::new(), ..self.gate(purpose) }
    }

    pub(in crate::engine) fn job(&self, tree: &TreeId, command: CommandJob) -> Job {
        Job::on(self.state, &self.head, tree, self.at).running(command)
    }

    /// A job on some other version of `basis`, which has its dependencies.
    pub(super) fn job_beside(&self, basis: &TreeId, tree: &TreeId, command: CommandJob) -> Job {
        Job { basis: basis.clone(), ..self.job(tree, command) }
    }

    /// A change that runs ahead may yet be verified on other files, so it keeps no other job waiting. Its wrong versions
    /// wait too, unless a reviewer waits for them.
    pub(in crate::engine) fn ask(&mut self, mut job: Job) -> Later<Outcome> {
        if self.memo.wants_clean_copy && self.has_clean_copy()? {
            (job.place, job.rebuild) = (Place::AloneIn(CLEAN_COPY), Rebuild::ForOtherFiles);
            if job.is_throwaway() {
                job.build = Some(self.gate(Purpose::Gate));
            }
        }
        let is_modest = matches!(job.place, Place::Any | Place::In(Slot::Old(_)));
        if self.urgency == Urgency::Ahead && (!is_modest || (job.is_throwaway() && !self.state.has_reviewer())) {
            return Err(NotYet::Pending);
        }
        self.memo.ask(self.jobs, job, self.urgency)
    }

    /// Services run only from the main worktree.
    pub(super) fn has_clean_copy(&mut self) -> Result<bool> {
        let has_room = self.jobs.room()?.unwrap_or(0) > 0 && !self.jobs.slots.is_retired(CLEAN_COPY);
        Ok(has_room && self.gate(Purpose::Gate).services.is_empty())
    }

    /// Runs a command. One whose set-up fails has failed.
    pub(in crate::engine) fn run(&mut self, job: Job) -> Later<Ran> {
        let (tree, command) = (job.tree.clone(), job.command().map(|it| it.command.clone()).unwrap_or_default());
        let ran = match self.ask(job)? {
            Outcome::Command(ran) => ran,
            Outcome::SetUpFailed(set_up) => {
                let output = format!("{}\nIt did not run, since the set-up {}.", set_up.output, set_up.result());
                let shown = text::plain(&self.reporter.redact(&command));
                let run = Measurement::new(&shown, set_up.exit_code, Duration::ZERO, output);
                Ran { run, left: Snapshot::new(tree, Vec::new()), was_alone: true, preparing: Duration::ZERO }
            }
            Outcome::Ready | Outcome::Session { .. } | Outcome::Stopped => return Err(EngineError::Halted.into()),
        };
        // Which failures are known may have changed since it ran.
        Ok(Ran { run: KnownFailures::of(self.state).applied(&command, ran.run), ..ran })
    }

    /// Runs a command whose failure counts. One that fails beside another is run alone first.
    pub(super) fn judge(&mut self, job: Job) -> Later<Judged> {
        let first = self.run(job.clone())?;
        self.confirm(job, first)
    }

    /// The second half of [`Runs::judge`], given the job's first run.
    pub(super) fn confirm(&mut self, job: Job, first: Ran) -> Later<Judged> {
        let mut judged = Judged { ran: first, in_company: None };
        if !judged.ran.run.passed() && !judged.ran.was_alone {
            judged = Judged { ran: self.run(Job { place: ALONE, ..job.clone() })?, in_company: Some(judged.ran.run) };
            if judged.ran.run.passed() {
                self.take_turns(&judged.ran.run)?;
            }
        }
        let is_lasting = |it: &&CommandJob| !matches!(it.purpose, Purpose::Setup | Purpose::Fix) && !it.is_throwaway;
        if let Some(command) = job.command().filter(is_lasting)
            && judged.ran.left.tree == job.tree
            && self.urgency == Urgency::First
        {
            self.remember(&job.tree, command, &judged.ran.run)?;
        }
        Ok(judged)
    }

    /// A command that failed in company has `passed` alone, so from now on commands run one at a time.
    pub(super) fn take_turns(&self, passed: &Measurement) -> Result<()> {
        if !self.journal.change(|entry| std::mem::replace(&mut entry.takes_turns, true))? {
            self.reporter.warn(&format!(
                "`{}` failed beside other work or in another copy, and then passed alone. It may be flaky, or need a \
                 port or a database to itself. Gates took turns from then on.",
                text::one_line(&passed.command, 200)
            ));
        }
        Ok(())
    }

    /// What the command did on this tree before, or else does now.
    pub(super) fn once(&mut self, job: Job) -> Later<Measurement> {
        match job.command().map(|command| self.recall(&job.tree, command)).transpose()?.flatten() {
            Some(run) => Ok(run),
            None => Ok(self.judge(job)?.ran.run),
        }
    }

    pub(super) fn recall(&mut self, tree: &TreeId, command: &CommandJob) -> Result<Option<Measurement>> {
        let key = self.key(tree, command)?;
        Ok(self.results.recall(&key).map(|run| KnownFailures::of(self.state).applied(&command.command, run)))
    }

    pub(in crate::engine) fn remember(&mut self, tree: &TreeId, command: &CommandJob, run: &Measurement) -> Result<()> {
        self.key(tree, command).map(|key| self.results.remember(key, run))
    }

    fn key(&self, tree: &TreeId, command: &CommandJob) -> Result<Key> {
        Ok(Key::new(self.state, self.trees.fingerprint(tree)?, command, self.reporter.redact(&command.command)))
    }

    /// Says what the job is for that is asked for next, once.
    pub(super) fn announce<T>(&mut self, action: &str, ask: impl FnOnce(&mut Self) -> Later<T>) -> Later<T> {
        let was_waiting = self.memo.is_waiting();
        let asked = ask(self);
        if !was_waiting && self.memo.is_waiting() {
            self.reporter.action(action, None, self.at);
        }
        asked
    }

    /// The gate on the right code, where the wrong versions will run. The inner error says why none of them may.
    pub(super) fn control(&mut self, tree: &TreeId) -> Later<std::result::Result<Measurement, String>> {
        if let Err(why) = self.jobs.sandbox.check_throwaway() {
            return Ok(Err(why));
        }
        Ok(mutation::as_control(self.judge(self.job(tree, self.throwaway_gate(Purpose::Control)))?.ran.run))
    }

    /// The gate on `tree` with these mutants in it. `None` if one has no place there.
    ///
    /// `may_focus` lets the runner stop at the first test that fails.
    pub(super) fn try_mutants(
        &mut self,
        tree: &TreeId,
        mutants: &[&Mutant],
        timeout: Duration,
        may_focus: bool,
    ) -> Later<Option<Measurement>> {
        let (action, focus) = match mutants {
            [mutant] => (format!("at {mutant}"), may_focus.then(|| mutant.path.clone())),
            _ => (format!("{} lines are made wrong at once", mutants.len()), None),
        };
        self.try_wrong(tree, mutants, timeout, focus, &action)
    }

    /// The same for mutants that fail wherever they are reached. Those of one file have to come last line first.
    pub(super) fn try_tripwires(
        &mut self,
        tree: &TreeId,
        wires: &[&Mutant],
        timeout: Duration,
    ) -> Later<Option<Measurement>> {
        let places = Vec::from_iter(wires.iter().map(|wire| format!("{}:{}", wire.path, wire.line)));
        self.try_wrong(tree, wires, timeout, None, &format!("seeing whether they reach {}", text::some_of(&places, 3)))
    }

    /// Such a tree is only ever checked out: nothing here can commit it.
    fn try_wrong(
        &mut self,
        tree: &TreeId,
        mutants: &[&Mutant],
        timeout: Duration,
        focus: Option<String>,
        action: &str,
    ) -> Later<Option<Measurement>> {
        let mut wrong = tree.clone();
        for mutant in mutants {
            let file = self.trees.file(&wrong, &mutant.path)?.and_then(|file| mutant.apply(&file));
            let text = file.and_then(|file| mutants::marked(&mutant.path, &file, tree));
            match text.map_or(Ok(None), |text| self.trees.with_file(&wrong, &mutant.path, &text))? {
                Some(tree) => wrong = tree,
                None => return Ok(None),
            }
        }
        // A runner that stops at the first failure would stop at a known one.
        let focus = focus.filter(|_| self.state.record.known_failures.is_empty());
        let gate = self.throwaway_gate(Purpose::Mutant);
        let job = self.job_beside(tree, &wrong, CommandJob { timeout: timeout.min(gate.timeout), focus, ..gate });
        Ok(Some(self.announce(&format!("testing the tests: {action}"), |runs| runs.run(job))?.run))
    }

    /// The tests of `tree` on a product that is `without` some change. `right` is the gate with it.
    pub(super) fn without_change(
        &mut self,
        tree: &TreeId,
        without: &TreeId,
        right: &Measurement,
    ) -> Later<Measurement> {
        let gate = self.throwaway_gate(Purpose::Proof);
        let timeout = mutation::patience(self.state, right).min(gate.timeout);
        Ok(self.run(self.job_beside(tree, without, CommandJob { timeout, ..gate }))?.run)
    }

    /// `tree`, with the programs and tests of a check as the user gave them; and the paths in which that differs.
    pub(in crate::engine) fn as_given(&self, check: &str, tree: &TreeId) -> Result<(TreeId, Vec<String>)> {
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
