//! The engine: it asks the policy what to do, and does it through the ports.

mod conclude;
mod control;
mod draft;
mod ending;
mod iteration;
mod journal;
mod presence;
mod publish;
mod remote;
mod start;
mod survey;
mod tell;
mod verify;
mod watch;

use std::time::Duration;

use jiff::Timestamp;
use journal::Journal;
pub use presence::Presence;
use publish::Run;

use crate::data::secrets::Secrets;
use crate::data::state::{Measurement, State, StateError, StopReason};
use crate::data::time::Moment;
use crate::policy::schedule::next::{Next, next};
use crate::policy::schedule::wait::{Choice, PATIENCE, WaitKind};
use crate::ports::halt::{Halt, HaltHandle};
use crate::ports::{Agent, Clock, Commands, Event, Observer, PortError, Repository};
use crate::reading::guard::Guard;

/// How often a waiting engine looks at the clock and the inbox.
const NAP: Duration = Duration::from_millis(250);

/// Why the engine cannot go on. What was published stands, and a new engine can recover the rest.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// The repository, the agent or the shell failed.
    #[error(transparent)]
    Port(#[from] PortError),
    /// The state cannot be used.
    #[error("the run's state cannot be used: {0}")]
    State(#[from] StateError),
    /// The deadline in the settings cannot be read, or is over.
    #[error("the run cannot start: {0}")]
    Until(#[from] crate::data::time::TimeError),
    /// The branch holds no run.
    #[error("the branch holds no run; start one with `autoloop run \"TASK\"`")]
    NoRun,
    /// The branch cannot take a new run.
    #[error("the run cannot start: {0}")]
    CannotStart(String),
    /// The set-up failed before the run began.
    #[error("the set-up `{}` {}; fix it or give another with --setup. Its output ended:\n{}", .0.command, .0.result(), .0.output)]
    SetUp(Box<Measurement>),
    /// The gate would judge the user's files and not the agent's.
    #[error(
        "the gate runs {0} from your checkout, so it would never see the agent's work; use paths relative to the project, and for an editable install make an environment in the worktree, as in --setup \"python3 -m venv .venv && .venv/bin/pip install -e . pytest\" --verify \".venv/bin/pytest\""
    )]
    GateStrays(String),
    /// A halt came before the run began.
    #[error("stopped before the run began")]
    Halted,
    /// A service did not become ready before the baseline.
    #[error("{0}")]
    Service(String),
    /// The agent that was asked for a plan gave none.
    #[error("the agent gave no plan: {0}")]
    NoPlan(String),
}

/// What one call of [`Engine::step`] came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// An iteration was spent.
    Iterated,
    /// Something short of an iteration happened; step again.
    Continued,
    /// Nothing can be done for now, unless the user asks for something.
    #[non_exhaustive]
    Waiting {
        /// When to step again. `None` for a run that is paused and has no deadline.
        until: Option<Timestamp>,
    },
    /// The run has ended.
    Ended(StopReason),
    /// The engine has let go of a run that has not ended.
    Suspended,
}

/// Drives one run.
///
/// For a new run call [`start`](Self::start); then, as for a run that exists, [`run`](Self::run),
/// or [`step`](Self::step) as often as you like. The first step recovers whatever an earlier
/// engine left. Only one engine may drive a run at a time; the repository's lock sees to that.
pub struct Engine {
    repository: Box<dyn Repository>,
    agent: Box<dyn Agent>,
    commands: Box<dyn Commands>,
    clock: Box<dyn Clock>,
    observers: Vec<Box<dyn Observer>>,
    guards: Vec<Box<dyn Guard>>,
    secrets: Secrets,
    halt: HaltHandle,
    journal: Journal,
    /// The run as last read or published, which saves parsing it on every step.
    cached: Option<Run>,
    /// For the next log entry.
    notes: Vec<String>,
    awake: bool,
    contact: remote::Contact,
    /// The wait that observers were last told of.
    announced: Option<Event>,
    /// Whether a baseline has run with no run begun on it, so that nothing else would stop its services.
    is_trying: bool,
}

impl Engine {
    /// An engine that has done nothing yet.
    pub fn new(
        mut repository: impl Repository + 'static,
        agent: impl Agent + 'static,
        mut commands: impl Commands + 'static,
        clock: impl Clock + 'static,
    ) -> Self {
        let halt = HaltHandle::default();
        repository.heed(halt.clone());
        Self {
            secrets: Secrets::new(&commands.secrets()),
            guards: Vec::new(),
            repository: Box::new(repository),
            agent: Box::new(agent),
            commands: Box::new(commands),
            clock: Box::new(clock),
            observers: Vec::new(),
            halt,
            journal: Journal::default(),
            cached: None,
            notes: Vec::new(),
            awake: false,
            contact: remote::Contact::Due,
            announced: None,
            is_trying: false,
        }
    }

    /// Adds an observer.
    #[must_use]
    pub fn with_observer(mut self, observer: impl Observer + 'static) -> Self {
        self.observers.push(Box::new(observer));
        self
    }

    /// Adds a guard to the built-in ones.
    #[must_use]
    pub fn with_guard(mut self, guard: impl Guard + 'static) -> Self {
        self.guards.push(Box::new(guard));
        self
    }

    /// A handle by which another thread can stop this engine.
    pub fn halt_handle(&self) -> HaltHandle {
        self.halt.clone()
    }

    /// The state at the tip of the branch.
    pub fn state(&mut self) -> Result<&State, EngineError> {
        self.wake()?;
        let run = self.load()?;
        Ok(&self.cached.insert(run).state)
    }

    /// Steps until the run ends or is suspended, sleeping through waits.
    pub fn run(&mut self) -> Result<Step, EngineError> {
        loop {
            match self.step()? {
                Step::Iterated | Step::Continued => {}
                Step::Waiting { until } => self.sleep_until(until.unwrap_or(Timestamp::MAX))?,
                last => return Ok(last),
            }
        }
    }

    /// Spends at most one iteration, and ends the run if that was its last. It sleeps only
    /// through the short pause that follows a failed attempt.
    pub fn tick(&mut self) -> Result<Step, EngineError> {
        loop {
            match self.step()? {
                Step::Continued => {}
                Step::Waiting { until: Some(until) } if self.is_breather(until)? => self.sleep_until(until)?,
                Step::Iterated => return Ok(self.attend()?.unwrap_or(Step::Iterated)),
                last => return Ok(last),
            }
        }
    }

    /// Does the next thing that the run needs, which is at most one iteration. It never sleeps.
    pub fn step(&mut self) -> Result<Step, EngineError> {
        if let Some(step) = self.attend()? {
            return Ok(step);
        }
        let run = self.load()?;
        let now = self.clock.now();
        let Next::Assign(item, role) = next(&run.state, now.timestamp()) else { return Ok(Step::Continued) };
        let (reason, until) = match self.journal.waits.choose(&run.state, &now) {
            _ if self.journal.paused => ("paused; `autoloop resume` carries on".to_owned(), None),
            Choice::Use(runner) => return self.iterate(run, item, role, runner),
            Choice::GiveUp(why) => return self.end(run, StopReason::Unavailable, Some(why)),
            Choice::Wait(wait) => (wait.reason.clone(), Some(wait.until)),
        };
        self.announce_wait(&run.state.branch, reason, until.map(|until| Moment::seen_from(until, &now)))?;
        let wake = [until, run.state.stop_at.map(Moment::timestamp)].into_iter().flatten().min();
        self.cached = Some(run);
        Ok(Step::Waiting { until: wake })
    }

    /// Does all that is due short of starting an agent: recovery, the user's requests, the end of
    /// the run. `None` means that the run is ready for its next iteration.
    pub fn attend(&mut self) -> Result<Option<Step>, EngineError> {
        self.wake()?;
        self.repository.heartbeat();
        if self.halt.get() == Some(Halt::Suspend) {
            return Ok(Some(Step::Suspended));
        }
        if let Some(obstacle) = self.repository.obstacle()? {
            return self.wait_for_branch(obstacle).map(Some);
        }
        if self.journal.obstacle.take().is_some() {
            self.save_journal()?;
        }
        if let Some(step) = self.finish_flight()? {
            return Ok(Some(step));
        }
        if let Some(step) = self.take_requests()? {
            return Ok(Some(step));
        }
        if let Some(step) = self.follow_remote()? {
            return Ok(Some(step));
        }
        let run = self.load()?;
        let stop = match (run.state.ending(), next(&run.state, self.clock.timestamp())) {
            (Some(ending), _) => return Ok(Some(Step::Ended(ending.reason))),
            (None, Next::Stop(reason)) => Some(reason),
            (None, Next::Assign(..)) => {
                self.halt.get().filter(|halt| *halt != Halt::Suspend).map(|_| StopReason::Cancelled)
            }
        };
        if let Some(reason) = stop {
            return self.end(run, reason, None).map(Some);
        }
        self.cached = Some(run);
        Ok(None)
    }

    /// The branch cannot move, so nothing can be recorded, not even an ending.
    fn wait_for_branch(&mut self, obstacle: String) -> Result<Step, EngineError> {
        let now = self.clock.timestamp();
        let state = self.state()?;
        let (ending, stop_at, branch) =
            (state.ending().map(|ending| ending.reason), state.stop_at, state.branch.clone());
        let requests = self.repository.requests()?;
        if let Some(reason) = ending.filter(|_| requests.is_empty()) {
            return Ok(Step::Ended(reason));
        }
        if self.journal.obstacle.is_none() {
            self.journal.obstacle = Some((obstacle.clone(), now));
            self.save_journal()?;
        }
        self.announce_wait(&branch, obstacle, None)?;
        let since = self.journal.obstacle.as_ref().map_or(now, |(_, since)| *since);
        let give_up = stop_at.filter(|_| ending.is_none()).map_or(since + PATIENCE, Moment::timestamp);
        let cancelled = self.halt.get().is_some() || requests.iter().any(|(_, request)| control::cancels(request));
        Ok(if cancelled || now >= give_up {
            Step::Suspended
        } else {
            Step::Waiting { until: Some(now + Duration::from_secs(1)) }
        })
    }

    fn is_breather(&mut self, until: Timestamp) -> Result<bool, EngineError> {
        let (now, waits) = (self.clock.timestamp(), self.journal.waits.clone());
        let wait = waits.holding(self.state()?, now).err();
        Ok(wait.is_some_and(|wait| wait.kind == WaitKind::Breather && wait.until == until))
    }

    /// Follows the wall clock, so that a machine that slept wakes on time.
    fn sleep_until(&mut self, until: Timestamp) -> Result<(), EngineError> {
        let pending = self.repository.requests()?.len();
        loop {
            let left = until.duration_since(self.clock.timestamp());
            if !left.is_positive() || self.halt.get().is_some() {
                return Ok(());
            }
            self.clock.sleep(left.unsigned_abs().min(NAP));
            self.repository.heartbeat();
            // Requests stay pending only while the branch cannot move.
            let expected = if self.journal.obstacle.is_some() { pending } else { 0 };
            if self.repository.requests()?.len() > expected {
                return Ok(());
            }
        }
    }

    fn now(&self) -> Moment {
        Moment::from(&self.clock.now())
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if self.is_trying {
            self.commands.stop_services();
        }
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").finish_non_exhaustive()
    }
}
