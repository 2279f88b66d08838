//! The beginning of a run: set-up, baseline, first record.

use super::journal::Journal;
use super::publish::Run;
use super::{Engine, EngineError};
use crate::data::history::{Commit, CommitId};
use crate::data::state::facts::Purpose;
use crate::data::state::{Baseline, State};
use crate::policy::judge::health::health;
use crate::policy::settle::lifecycle;
use crate::ports::{Event, Record};
use crate::prose::checkup::{self, Finding};
use crate::prose::log;

impl Engine {
    /// Measures the baseline and begins the run: [`baseline`](Self::baseline), then
    /// [`begin`](Self::begin).
    pub fn start(&mut self, mut state: State, parent: &CommitId) -> Result<(), EngineError> {
        self.complete(&mut state)?;
        let baseline = self.baseline(&state, parent)?;
        self.begin(state, parent, baseline)
    }

    /// Runs set-up and gate in a new worktree, and creates no branch.
    pub fn baseline(&mut self, state: &State, parent: &CommitId) -> Result<Baseline, EngineError> {
        state.check()?;
        self.wake()?;
        let (_, base) = self.base(parent)?;
        self.is_trying = true;
        self.commands.stop_services();
        self.prepare_worktree(state, &base)?;
        let Some((gate, was_flaky)) = self.measure_gate(state, &base)? else { return Ok(Baseline::default()) };
        if gate.lacks_service {
            return Err(EngineError::Service(gate.output));
        }
        if let Some(path) = &gate.strayed_to {
            return Err(EngineError::GateStrays(path.clone()));
        }
        Ok(Baseline { health: health(&gate), gate: Some(gate), was_flaky })
    }

    /// Runs the [`baseline`](Self::baseline), and says what in it would trouble a night. Only a halt is an error.
    pub fn checkup(&mut self, state: &State, parent: &CommitId) -> Result<Vec<Finding>, EngineError> {
        let started = self.clock.timestamp();
        match self.baseline(state, parent) {
            Err(EngineError::Halted) => Err(EngineError::Halted),
            Err(error @ EngineError::SetUp(_)) => Ok(vec![Finding::new("set-up", checkup::Level::Problem, error)]),
            Err(error) => Ok(vec![Finding::new("gate", checkup::Level::Problem, error)]),
            Ok(baseline) => {
                Ok(checkup::baseline(state, &baseline, self.clock.timestamp().duration_since(started).unsigned_abs()))
            }
        }
    }

    /// Cuts the branch from `parent`, or adopts it if it exists, and commits the first record.
    pub fn begin(&mut self, mut state: State, parent: &CommitId, baseline: Baseline) -> Result<(), EngineError> {
        self.complete(&mut state)?;
        self.wake()?;
        if self.halt.get().is_some() {
            return Err(EngineError::Halted);
        }
        // Whatever is here belongs to an earlier run whose branch had this name.
        self.journal =
            Journal { floor_is_fresh: true, spans: std::mem::take(&mut self.journal.spans), ..Journal::default() };
        self.save_journal()?;
        for (id, _) in self.repository.requests()? {
            self.repository.acknowledge(&id)?;
        }
        let (exists, base) = self.base(parent)?;
        lifecycle::begin(&mut state, base.id.clone(), baseline, self.now());
        let (branch, entry) = (state.branch.clone(), log::opening(&state));
        let run = Run { tip: base.clone(), exists, state, record: Record::default() };
        if !self.publish(run, &base, "start the run", entry)? {
            let obstacle = self.repository.obstacle()?;
            return Err(EngineError::CannotStart(
                obstacle.unwrap_or_else(|| "its branch moved meanwhile; try again".into()),
            ));
        }
        self.is_trying = false;
        self.emit(&Event::Started { branch });
        Ok(())
    }

    /// Fills in the branch and the deadline, if the caller has left them to the engine.
    fn complete(&self, state: &mut State) -> Result<(), EngineError> {
        state.check()?;
        let now = self.clock.now();
        if let (None, Some(until)) = (state.stop_at, &state.settings.until) {
            state.stop_at = Some(crate::data::time::until(until, &now)?);
        }
        match (self.repository.name(), state.branch.as_str()) {
            (Some(own), "") => state.branch = own.to_owned(),
            (None, "") => {
                state.branch = crate::policy::launch::branch::branch_name(
                    now.date(),
                    state.goal.as_deref().unwrap_or_default(),
                    |_| false,
                )
            }
            (Some(own), other) if own != other => {
                return Err(EngineError::CannotStart(format!(
                    "the state names {other}, and the lock is on {own}; use one name"
                )));
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether the branch exists, and the commit that the run builds on.
    pub(super) fn base(&mut self, parent: &CommitId) -> Result<(bool, Commit), EngineError> {
        let refuse = |why: String| Err(EngineError::CannotStart(why));
        if let Some(obstacle) = self.repository.obstacle()? {
            return refuse(obstacle);
        }
        match (self.repository.tip()?, self.repository.find(parent)?) {
            (Some(tip), _) if self.repository.record(&tip.id)?.is_some() => {
                refuse("its branch holds a run already".into())
            }
            (Some(tip), _) => Ok((true, tip)),
            (None, Some(parent)) => Ok((false, parent)),
            (None, None) => refuse(format!("there is no commit {parent}")),
        }
    }

    /// Puts the worktree at `tip`, and runs the set-up if the worktree is new.
    pub(super) fn prepare_worktree(&mut self, state: &State, tip: &Commit) -> Result<(), EngineError> {
        self.repository.reset(&tip.id, &tip.tree)?;
        if self.repository.is_set_up()? {
            return Ok(());
        }
        if let Some(command) = state.settings.set_up() {
            let setup = self.measure(state, Purpose::Setup, command, None)?;
            if !setup.as_ref().is_some_and(|setup| setup.passed()) {
                self.repository.sweep(&tip.tree)?;
                return Err(setup.map_or(EngineError::Halted, |setup| EngineError::SetUp(Box::new(setup))));
            }
        }
        self.repository.finish_set_up()?;
        Ok(self.repository.reset(&tip.id, &tip.tree)?)
    }
}
