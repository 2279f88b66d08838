//! Doing it: the engine asks the policy what to do, and does that through the ports.
//!
//! [`Engine`] is a thin face on the steps in [`start`], [`draft`] and [`night`], which pass values
//! between the [`parts`].

mod briefing;
mod draft;
mod error;
mod inbox;
mod jobs;
mod journal;
mod ledger;
mod measure;
mod night;
mod notebook;
mod parts;
mod presence;
mod rehearsal;
mod reporter;
mod shared;
mod start;
mod step;
mod trees;
mod tryout;

use std::time::Duration;

pub use error::EngineError;
use jiff::Timestamp;
use journal::Condition;
use night::{Scope, Turn, Underway, waiting};
use parts::Parts;
pub use presence::{InFlight, Presence, Progress};
use start::Measuring;
pub use step::Step;

use crate::data::history::CommitId;
use crate::data::state::{Baseline, Item, Measurement, Settings, State};
use crate::policy::judge::attempt::Interruption;
use crate::policy::tryout::Tryout;
use crate::ports::halt::HaltHandle;
use crate::ports::{Agent, Clock, Commands, Measure, Observer, Repository, Workers};
use crate::prose::checkup::Finding;
use crate::reading::guard::Guard;
use crate::reading::project::Survey;

/// How often the schedule is asked again although nothing has happened, since a wait may have ended.
const ASK_EVERY: Duration = Duration::from_secs(2);

/// Drives one run.
///
/// For a new run call [`start`](Self::start); then, as for a run that exists, [`run`](Self::run),
/// or [`step`](Self::step) as often as you like. The first step recovers whatever an earlier
/// engine left, and so does the first after an error. Only one engine may drive a run at a time;
/// the repository's lock sees to that.
pub struct Engine {
    parts: Parts,
    underway: Underway,
    takeover: Takeover,
    /// The baseline that [`Engine::poll_baseline`] has begun.
    measuring: Option<Measuring>,
}

/// How far this engine has taken over from the last.
enum Takeover {
    NotBegun,
    JournalRead(Condition, Interruption),
    Complete,
}

impl Engine {
    /// An engine that has done nothing yet. It calls `agent` and `commands` on its own thread, one at a time.
    pub fn new(
        repository: impl Repository + 'static,
        agent: impl Agent + 'static,
        commands: impl Commands + 'static,
        clock: impl Clock + 'static,
    ) -> Self {
        let parts = Parts::new(repository, agent, commands, clock);
        Self { parts, underway: Underway::default(), takeover: Takeover::NotBegun, measuring: None }
    }

    /// Adds an observer.
    #[must_use]
    pub fn with_observer(self, observer: impl Observer + 'static) -> Self {
        self.parts.reporter.add_observer(Box::new(observer));
        self
    }

    /// Adds a guard to the built-in ones.
    #[must_use]
    pub fn with_guard(mut self, guard: impl Guard + 'static) -> Self {
        self.parts.additions.guards.push(Box::new(guard));
        self
    }

    /// Adds a measurement to the built-in ones.
    #[must_use]
    pub fn with_measure(mut self, measure: impl Measure + 'static) -> Self {
        self.parts.additions.measures.push(Box::new(measure));
        self
    }

    /// Has `workers` run every session and command, so that they can run side by side in a run with lanes.
    #[must_use]
    pub fn with_workers(mut self, workers: impl Workers + 'static) -> Self {
        self.parts.jobs.use_workers(Box::new(workers));
        self
    }

    /// A handle by which another thread can stop this engine.
    pub fn halt_handle(&self) -> HaltHandle {
        self.parts.inbox.halt_handle()
    }

    /// The state at the tip of the branch.
    pub fn state(&mut self) -> Result<&State, EngineError> {
        Ok(&self.opened()?.ledger.read()?.state)
    }

    /// Has an agent break the first item of `state` into steps, reading the commit `parent`.
    ///
    /// The result has those steps as its queue, and the agent's questions as its decisions. Its
    /// checks are the agent's own commands, for the caller to show. No branch is made.
    pub fn draft(&mut self, state: State, parent: &CommitId) -> Result<State, EngineError> {
        state.check()?;
        let (asked, tried) = (state.settings.network, self.with_network(&state));
        let mut drafted = draft::draft(self.opened()?, tried, parent)?;
        (drafted.settings.network, drafted.record.is_network_default) = (asked, false);
        Ok(drafted)
    }

    /// Has an agent propose a number for each item that [lacks one](crate::state::Item::lacks_number).
    ///
    /// Their commands are the agent's own, for the caller to show. No branch is made.
    pub fn propose_numbers(&mut self, state: State, parent: &CommitId) -> Result<State, EngineError> {
        let (asked, tried) = (state.settings.network, self.with_network(&state));
        let mut proposed = draft::propose_numbers(self.opened()?, tried, parent)?;
        (proposed.settings.network, proposed.record.is_network_default) = (asked, false);
        Ok(proposed)
    }

    /// Runs set-up and gate in a new worktree, tries the items' numbers, and creates no branch.
    pub fn baseline(&mut self, state: &State, parent: &CommitId) -> Result<Baseline, EngineError> {
        state.check()?;
        let state = &self.with_network(state);
        start::baseline(self.opened()?, state, parent)
    }

    /// As [`baseline`](Self::baseline), but `None` after about `patience`. Call it again with the same arguments to go on.
    ///
    /// With this and [`poll`](Self::poll), one thread can drive several engines that have [workers](Self::with_workers).
    pub fn poll_baseline(
        &mut self,
        state: &State,
        parent: &CommitId,
        patience: Duration,
    ) -> Result<Option<Baseline>, EngineError> {
        let state = &self.with_network(state);
        let mut measuring = match self.measuring.take() {
            Some(measuring) => measuring,
            None => {
                state.check()?;
                Measuring::begin(self.opened()?, state, parent)?
            }
        };
        let baseline = measuring.poll(&mut self.parts, state, patience)?;
        if baseline.is_none() {
            self.measuring = Some(measuring);
        }
        Ok(baseline)
    }

    /// Runs the [`baseline`](Self::baseline) and each check, and says what in them would trouble a night. Only a halt is an error.
    pub fn checkup(&mut self, state: &State, parent: &CommitId) -> Result<Vec<Finding>, EngineError> {
        let state = &self.with_network(state);
        rehearsal::checkup(self.opened()?, state, parent)
    }

    /// Runs the final gate of `state` on the commit `parent`, if it has one. No branch is made.
    pub fn final_gate(&mut self, state: &State, parent: &CommitId) -> Result<Option<Measurement>, EngineError> {
        let state = &self.with_network(state);
        rehearsal::final_gate(self.opened()?, state, parent)
    }

    /// Runs the commands of the item's findings that stand on the commit `parent`, and gives each after its claim.
    pub fn reproduce(
        &mut self,
        state: &State,
        parent: &CommitId,
        item: &Item,
    ) -> Result<Vec<(String, Measurement)>, EngineError> {
        let state = &self.with_network(state);
        rehearsal::findings(self.opened()?, state, parent, item)
    }

    /// Tries what a survey of the project found, and puts what passes together. No branch is made.
    pub fn try_out(&mut self, state: &State, parent: &CommitId, survey: Survey) -> Result<Tryout, EngineError> {
        let state = &self.with_network(state);
        tryout::try_out(self.opened()?, state, parent, survey)
    }

    /// Has an agent propose the commands that a tryout failed to find. They have not been tried.
    pub fn propose_commands(
        &mut self,
        state: &State,
        parent: &CommitId,
        failed: &Tryout,
    ) -> Result<Settings, EngineError> {
        let state = &self.with_network(state);
        tryout::propose(self.opened()?, state, parent, failed)
    }

    /// Cuts the branch from `parent`, or adopts it if it exists, and commits the first record.
    pub fn begin(&mut self, mut state: State, parent: &CommitId, baseline: Baseline) -> Result<(), EngineError> {
        start::complete(&self.parts, &mut state)?;
        let state = self.parts.jobs.sandbox.with_network(state);
        let begun = start::begin(self.opened()?, state, parent, baseline);
        self.takeover = if begun.is_ok() { Takeover::Complete } else { Takeover::NotBegun };
        begun
    }

    /// Measures the baseline and begins the run: [`baseline`](Self::baseline), then
    /// [`begin`](Self::begin). It refuses a gate that the sandbox may have broken.
    pub fn start(&mut self, mut state: State, parent: &CommitId) -> Result<(), EngineError> {
        start::complete(&self.parts, &mut state)?;
        let baseline = self.baseline(&state, parent)?;
        if let Some(obstacle) = baseline.obstacle() {
            return Err(EngineError::Sandbox(obstacle.clone()));
        }
        self.begin(state, parent, baseline)
    }

    /// Steps until the run ends or is suspended, sleeping through waits.
    pub fn run(&mut self) -> Result<Step, EngineError> {
        loop {
            match self.step()? {
                Step::Iterated | Step::Continued => {}
                Step::Waiting { until } => waiting::sleep_until(&self.parts, until.unwrap_or(Timestamp::MAX))?,
                last => return Ok(last),
            }
        }
    }

    /// Spends at most one iteration, and ends the run if that was its last. It sleeps only
    /// through the short pause that follows a failed attempt, and it starts nothing in a lane.
    pub fn tick(&mut self) -> Result<Step, EngineError> {
        loop {
            match self.step_in(Scope::OneAtATime)? {
                Step::Continued => {}
                Step::Waiting { until: Some(until) } if waiting::is_retry_delay(&mut self.parts, until)? => {
                    waiting::sleep_until(&self.parts, until)?;
                }
                Step::Iterated => return Ok(self.attend()?.unwrap_or(Step::Iterated)),
                last => return Ok(last),
            }
        }
    }

    /// Does the next thing that the run needs, which is at most one iteration. It waits for nothing but its jobs.
    ///
    /// Other jobs may be running when it returns. Dropping the engine ends them as a death would; a
    /// [`Halt::Suspend`](crate::Halt::Suspend) and one more step end them in good order.
    pub fn step(&mut self) -> Result<Step, EngineError> {
        self.step_in(Scope::Everything)
    }

    /// As [`step`](Self::step), but `None` if jobs are still running after about `patience`.
    ///
    /// The checks and the final gate at the end of a run are waited for all the same.
    pub fn poll(&mut self, patience: Duration) -> Result<Option<Step>, EngineError> {
        match self.turn(Scope::Everything, patience)? {
            Turn::Took(step) => Ok(Some(step)),
            Turn::Busy | Turn::Done => Ok(None),
        }
    }

    /// Does all that is due short of starting an agent: recovery, the user's requests, the end of
    /// the run. `None` means that the run is ready for its next agent.
    pub fn attend(&mut self) -> Result<Option<Step>, EngineError> {
        self.drive(Scope::NoAgent)
    }

    /// Carries out the user's requests, and does no more than they need. It starts no agent.
    pub fn take_requests(&mut self) -> Result<(), EngineError> {
        while let Some(Step::Continued | Step::Iterated) = self.drive(Scope::Requests)? {}
        Ok(())
    }

    fn step_in(&mut self, scope: Scope) -> Result<Step, EngineError> {
        Ok(self.drive(scope)?.unwrap_or(Step::Continued))
    }

    fn with_network(&self, state: &State) -> State {
        self.parts.jobs.sandbox.with_network(state.clone())
    }

    /// The parts, once the journal has been read and a dead engine's processes have been ended.
    fn opened(&mut self) -> Result<&mut Parts, EngineError> {
        if let Takeover::NotBegun = self.takeover {
            let journal = self.parts.journal.open()?;
            let cause = if self.parts.inbox.follows_death() { Interruption::Death } else { Interruption::Failure };
            if cause == Interruption::Death {
                self.parts.jobs.sandbox.end_leftovers();
            }
            self.takeover = Takeover::JournalRead(journal, cause);
        }
        Ok(&mut self.parts)
    }

    /// Turns the loop until it has taken a step. `None` means that nothing in `scope` is left to do.
    fn drive(&mut self, scope: Scope) -> Result<Option<Step>, EngineError> {
        loop {
            match self.turn(scope, ASK_EVERY)? {
                Turn::Took(step) => return Ok(Some(step)),
                Turn::Busy => {}
                Turn::Done => return Ok(None),
            }
        }
    }

    /// One turn of the loop, and then at most `patience` of waiting for news. After an error, nothing in memory is trusted.
    fn turn(&mut self, scope: Scope, patience: Duration) -> Result<Turn, EngineError> {
        let turned = self.take_over().and_then(|()| {
            let turn = night::turn(&mut self.parts, &mut self.underway, scope)?;
            if let Turn::Busy = turn {
                night::wait_for_news(&mut self.parts, &mut self.underway, patience)?;
            }
            Ok(turn)
        });
        turned.or_else(|error| {
            let cause = if let EngineError::Halted = error { Interruption::Stop } else { Interruption::Failure };
            night::wind_down(&mut self.parts, &mut self.underway, cause);
            self.takeover = Takeover::NotBegun;
            self.parts.ledger.remote.forget();
            if let EngineError::Halted = error { Ok(Turn::Took(Step::Suspended)) } else { Err(error) }
        })
    }

    fn take_over(&mut self) -> Result<(), EngineError> {
        self.opened()?;
        if let Takeover::JournalRead(journal, cause) = &self.takeover {
            night::recover(&mut self.parts, journal, *cause)?;
            self.takeover = Takeover::Complete;
        }
        Ok(())
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").finish_non_exhaustive()
    }
}
