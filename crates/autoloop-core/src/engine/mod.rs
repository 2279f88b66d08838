//! Doing it: the engine asks the policy what to do, and does that through the ports.
//!
//! [`Engine`] is a thin face on the steps in [`start`], [`draft`] and [`night`], which pass values
//! between the [`parts`].

mod briefing;
mod crew;
mod draft;
mod error;
mod inbox;
mod journal;
mod ledger;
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
mod verifier;
mod workshop;

use crew::Width;
pub use error::EngineError;
use jiff::Timestamp;
use journal::Condition;
use night::{Agents, requests, waiting};
use parts::Parts;
pub use presence::{InFlight, Presence, Progress};
pub use step::Step;

use crate::data::history::CommitId;
use crate::data::state::{Baseline, Measurement, Settings, State};
use crate::policy::judge::attempt::Interruption;
use crate::policy::tryout::Tryout;
use crate::ports::halt::HaltHandle;
use crate::ports::{Agent, Clock, Commands, Lanes, Observer, Repository};
use crate::prose::checkup::Finding;
use crate::reading::guard::Guard;
use crate::reading::project::Survey;

/// Drives one run.
///
/// For a new run call [`start`](Self::start); then, as for a run that exists, [`run`](Self::run),
/// or [`step`](Self::step) as often as you like. The first step recovers whatever an earlier
/// engine left, and so does the first after an error. Only one engine may drive a run at a time;
/// the repository's lock sees to that.
pub struct Engine {
    parts: Parts,
    takeover: Takeover,
}

/// How far this engine has taken over from the last.
enum Takeover {
    NotBegun,
    JournalRead(Condition, Interruption),
    Complete,
}

impl Engine {
    /// An engine that has done nothing yet.
    pub fn new(
        repository: impl Repository + 'static,
        agent: impl Agent + 'static,
        commands: impl Commands + 'static,
        clock: impl Clock + 'static,
    ) -> Self {
        Self { parts: Parts::new(repository, Box::new(agent), Box::new(commands), clock), takeover: Takeover::NotBegun }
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
        self.parts.verifier.add_guard(Box::new(guard));
        self
    }

    /// Lets agents work side by side, if the run's settings ask for that and its repository has lanes.
    #[doc(hidden)]
    #[must_use]
    pub fn with_lanes(self, lanes: impl Lanes + 'static) -> Self {
        self.parts.crew.hands().attach(Box::new(lanes));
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

    /// Runs set-up and gate in a new worktree, and creates no branch.
    pub fn baseline(&mut self, state: &State, parent: &CommitId) -> Result<Baseline, EngineError> {
        state.check()?;
        let state = &self.with_network(state);
        start::baseline(self.opened()?, state, parent)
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

    /// Tries what a survey of the project found, and puts what passes together. No branch is made.
    #[doc(hidden)]
    pub fn try_out(&mut self, state: &State, parent: &CommitId, survey: Survey) -> Result<Tryout, EngineError> {
        let state = &self.with_network(state);
        tryout::try_out(self.opened()?, state, parent, survey)
    }

    /// Has an agent propose the commands that a tryout failed to find. They have not been tried.
    #[doc(hidden)]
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
        self.parts.workshop.choose_network(&mut state);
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
            match self.step_at(Width::One)? {
                Step::Continued => {}
                Step::Waiting { until: Some(until) } if waiting::is_retry_delay(&mut self.parts, until)? => {
                    waiting::sleep_until(&self.parts, until)?;
                }
                Step::Iterated => return Ok(self.attend()?.unwrap_or(Step::Iterated)),
                last => return Ok(last),
            }
        }
    }

    /// Does the next thing that the run needs, which is at most one iteration. It never sleeps.
    ///
    /// With `parallel` in the settings, other agents may be at work when it returns. Dropping the engine ends them as
    /// a death would; a [`Halt::Suspend`](crate::Halt::Suspend) and one more step end them in good order.
    pub fn step(&mut self) -> Result<Step, EngineError> {
        self.step_at(Width::Lanes)
    }

    fn step_at(&mut self, width: Width) -> Result<Step, EngineError> {
        self.parts.crew.hands().set_width(width);
        let step = self
            .drive(|parts| night::attend(parts, Agents::Allowed)?.map_or_else(|| night::go_on(parts), Ok).map(Some))?;
        Ok(step.unwrap_or(Step::Continued))
    }

    /// Does all that is due short of starting an agent: recovery, the user's requests, the end of
    /// the run. `None` means that the run is ready for its next agent.
    pub fn attend(&mut self) -> Result<Option<Step>, EngineError> {
        self.drive(|parts| night::attend(parts, Agents::Deferred))
    }

    /// Carries out the user's requests, and does no more than they need. It starts no agent.
    #[doc(hidden)]
    pub fn take_requests(&mut self) -> Result<(), EngineError> {
        while let Some(Step::Continued | Step::Iterated) = self.drive(requests::take)? {}
        Ok(())
    }

    fn with_network(&mut self, state: &State) -> State {
        let mut state = state.clone();
        self.parts.workshop.choose_network(&mut state);
        state
    }

    /// The parts, once the journal has been read and a dead engine's processes have been ended.
    fn opened(&mut self) -> Result<&mut Parts, EngineError> {
        if let Takeover::NotBegun = self.takeover {
            self.takeover = Takeover::JournalRead(self.parts.journal.open()?, self.parts.workshop.end_leftovers());
        }
        Ok(&mut self.parts)
    }

    /// Does `work` on a run that has been recovered. After an error, nothing in memory is trusted.
    fn drive(
        &mut self,
        work: impl FnOnce(&mut Parts) -> Result<Option<Step>, EngineError>,
    ) -> Result<Option<Step>, EngineError> {
        let result = self.take_over().and_then(|standstill| match standstill {
            Some(step) => Ok(Some(step)),
            None => work(&mut self.parts)?.map(|step| night::take_late_requests(&mut self.parts, step)).transpose(),
        });
        let result = match result {
            Ok(Some(Step::Suspended)) => self.parts.crew.hands().wind_down(Interruption::Stop).and(result),
            result => result,
        };
        result.or_else(|error| {
            let cause = if let EngineError::Halted = error { Interruption::Stop } else { Interruption::Failure };
            // The first error is the one to tell, and the next engine keeps the edits that this cannot.
            self.parts.crew.hands().wind_down(cause).ok();
            self.takeover = Takeover::NotBegun;
            self.parts.ledger.remote.forget();
            if let EngineError::Halted = error { Ok(Some(Step::Suspended)) } else { Err(error) }
        })
    }

    fn take_over(&mut self) -> Result<Option<Step>, EngineError> {
        self.opened()?;
        if let Takeover::JournalRead(journal, cause) = &self.takeover {
            night::recover(&mut self.parts, journal, *cause)?;
            self.takeover = Takeover::Complete;
        }
        night::standstill(&mut self.parts)
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").finish_non_exhaustive()
    }
}
