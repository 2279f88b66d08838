//! From arguments to an engine that is ready to step.

mod baseline;
mod consent;
mod continuing;
mod fresh;
mod opening;
pub(crate) mod prepared;
mod work;

use autoloop_core::ports::{CommitId, Request};
use autoloop_core::state::{Amendment, State};
use autoloop_core::{Engine, Grants};
use autoloop_git::Checkout;
use consent::Consent;
pub(crate) use consent::agree_to_commands;
pub(crate) use continuing::{amendment, refuse_if_spent};
pub(crate) use work::WorkArgs;

use crate::error::{Error, Result};
use crate::options::Options;
use crate::signals::Signals;
use crate::terminal::{self, Progress};

/// What to do with a run that has ended or is paused.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Resting {
    /// A person is asking: carry it on, with the options given.
    Resume,
    /// A scheduler is asking: leave it as it is.
    Leave,
}

/// What would be run. Making one changes nothing.
pub(crate) struct Plan {
    pub(crate) checkout: Checkout,
    pub(crate) state: State,
    pub(crate) grants: Grants,
    pub(crate) warnings: Vec<String>,
    start: Start,
    consent: Consent,
}

enum Start {
    New(CommitId),
    /// The run exists. With an amendment, it is resumed.
    Existing(Option<Box<Amendment>>),
}

impl Plan {
    pub(crate) fn new(
        checkout: Checkout,
        branch: Option<&str>,
        work: &WorkArgs,
        flags: &Options,
        resting: Resting,
    ) -> Result<Self> {
        let plan = Self::unchecked(checkout, branch, work, flags, resting)?;
        if plan.is_new() || resting == Resting::Resume {
            plan.check()?;
        }
        Ok(plan)
    }

    /// As [`Plan::new`], with no look at the machine.
    pub(crate) fn unchecked(
        checkout: Checkout,
        branch: Option<&str>,
        work: &WorkArgs,
        flags: &Options,
        resting: Resting,
    ) -> Result<Self> {
        match work::find(&checkout, branch, work, flags, resting)? {
            work::Found::Existing(run) => continuing::plan(checkout, *run, flags, resting),
            work::Found::New(work) => fresh::plan(checkout, *work, flags),
        }
    }

    /// A new run of `state`, whatever runs there are, and whatever is uncommitted.
    pub(crate) fn supposing(checkout: Checkout, state: State, flags: &Options) -> Result<Self> {
        let work = work::Work { state, topic: None, file: None, notes: Vec::new() };
        fresh::plan(checkout, work, &Options { allow_dirty: true, ..flags.clone() })
    }

    /// The commit that a new run starts from.
    pub(crate) fn parent(&self) -> Option<&CommitId> {
        if let Start::New(parent) = &self.start { Some(parent) } else { None }
    }

    /// Tries set-up and gate for a run that will begin later, when nobody is there to ask.
    pub(crate) fn rehearse(&self) -> Result<()> {
        self.parent().map_or(Ok(()), |parent| {
            baseline::measure(self, parent, &mut scratch_engine(&self.checkout, &self.grants)?).map(drop)
        })
    }

    pub(crate) fn is_new(&self) -> bool {
        matches!(self.start, Start::New(_))
    }

    /// Whether an agent may be started, so that it has to be installed and agreed to.
    fn needs_agent(&self) -> bool {
        self.state.ending().is_none() || matches!(self.start, Start::Existing(Some(_)))
    }

    /// Says what will happen. `lifetime` says what the run lives and dies with.
    pub(crate) fn announce(&self, lifetime: &str) {
        self.warnings.iter().for_each(|warning| terminal::warn(warning));
        terminal::say(&opening::lines(self, lifetime));
    }

    /// The quick part of `doctor`, where a problem is an error.
    pub(crate) fn check(&self) -> Result<()> {
        if self.state.runner.is_none() && self.is_new() {
            return Err(autoloop_runner::NotReady::NoAgent.into());
        }
        for runner in self.state.runners().into_iter().filter(|_| self.needs_agent()) {
            autoloop_runner::check_agent(runner, self.state.posture(), &self.state.settings)?;
        }
        if self.is_new() {
            self.checkout.check_grants(&self.grants)?;
        }
        Ok(())
    }

    /// Takes the lock and begins or resumes the run. `None` means that another engine has it.
    pub(crate) fn open(&self, json: bool) -> Result<Option<Engine>> {
        let Some(repository) = self.checkout.lock(&self.state.branch, &self.grants)? else { return Ok(None) };
        let mut engine = autoloop_runner::engine(repository)?;
        engine = if json { engine.with_observer(terminal::json_lines) } else { engine.with_observer(Progress::new()) };
        let signals = Signals::install(engine.halt_handle());
        match &self.start {
            Start::Existing(None) => {}
            Start::Existing(Some(amendment)) => {
                drop(self.checkout.files(&self.state.branch).post(&Request::Resume(amendment.clone()))?)
            }
            Start::New(parent) => {
                let baseline = baseline::measure(self, parent, &mut engine)?;
                engine.begin(self.state.clone(), parent, baseline)?;
            }
        }
        signals.run_has_begun();
        Ok(Some(engine))
    }
}

fn check_items(state: &State, amendment: &Amendment) -> Result<()> {
    let unknown = amendment.allow_test_removal.iter().find(|id| state.item(id).is_none());
    unknown
        .map_or(Ok(()), |id| Err(Error::Usage(format!("--allow-test-removal: there is no item `{id}` in the queue"))))
}

pub(crate) fn already_running(branch: &str) -> Error {
    autoloop_git::GitError::Busy(branch.to_owned()).into()
}

/// An engine that begins no run, shows its progress, and stops at Ctrl-C.
pub(crate) fn scratch_engine(checkout: &Checkout, grants: &Grants) -> Result<Engine> {
    let engine = autoloop_runner::engine(checkout.scratch(grants)?)?.with_observer(Progress::new());
    Signals::install(engine.halt_handle());
    Ok(engine)
}
