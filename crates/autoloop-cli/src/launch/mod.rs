//! From arguments to an engine that is ready to step.

mod continuing;
mod fresh;
mod opening;
mod work;

use autoloop_core::ports::Request;
use autoloop_core::state::{Amendment, Posture, Runner, State};
use autoloop_core::{Engine, Grants};
use autoloop_git::{Checkout, Head, RunRepository};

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
    start: Start,
    consent: Consent,
}

enum Start {
    New(Head),
    /// The run exists. With an amendment, it is resumed.
    Existing(Option<Box<Amendment>>),
}

/// What has been agreed to, and what has yet to be.
#[derive(Default)]
struct Consent {
    /// `--yes`.
    everything: bool,
    /// The run comes from another machine, and its commands have not been accepted.
    commands_due: bool,
    /// This repository has never pushed a run to the remote.
    push_due: bool,
}

impl Plan {
    pub(crate) fn new(branch: Option<&str>, work: &WorkArgs, flags: &Options, resting: Resting) -> Result<Self> {
        let checkout = crate::select::checkout()?;
        match work::find(&checkout, branch, work, resting)? {
            work::Found::Existing(run) => continuing::plan(checkout, *run, flags, resting),
            work::Found::New(work) => fresh::plan(checkout, *work, flags),
        }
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
        terminal::say(&opening::lines(self, lifetime));
    }

    /// Checks all that can be checked at once, and asks what has to be asked.
    pub(crate) fn confirm(&mut self) -> Result<()> {
        if self.consent.commands_due {
            terminal::say(&opening::recorded_commands(&self.state));
            let posture = self.state.posture();
            agree(
                "Run these commands on this machine?",
                &format!("pass --yes or --permission-mode {posture} to run them here"),
            )?;
            self.grants.full_access = posture == Posture::UnattendedFullAccess;
        }
        if self.needs_agent() && self.state.posture() == Posture::UnattendedFullAccess && !self.grants.full_access {
            let remedy = "full access was asked for by a file, which is not consent; pass --permission-mode unattended-full-access or --yes";
            agree("A file asks for full access: the agent could do whatever you can. Allow it?", remedy)?;
            self.grants.full_access = true;
        }
        if let Some(remote) = self.grants.remote.as_ref().filter(|_| self.consent.push_due && !self.consent.everything)
            && terminal::confirm(&format!("Push the run branch to {remote} after every iteration?"), None)
                == Some(false)
        {
            terminal::say("The branch stays on this machine.");
            self.grants.remote = None;
        }
        Ok(())
    }

    fn check_agents(&self) -> Result<()> {
        let runners = [self.state.runner.unwrap_or(Runner::Command)]
            .into_iter()
            .chain(self.state.settings.fallback)
            .chain(self.state.settings.review_runner);
        for runner in runners.filter(|_| self.needs_agent()) {
            autoloop_runner::check_agent(runner, self.state.posture(), &self.state.settings)?;
        }
        Ok(())
    }

    /// Takes the lock and begins or resumes the run. `None` means that another engine has it.
    pub(crate) fn open(&self, json: bool) -> Result<Option<Engine>> {
        let Some(mut repository) = self.checkout.lock(&self.state.branch, &self.grants)? else { return Ok(None) };
        if self.is_new() {
            repository.start_afresh()?;
        }
        let mut engine = engine(repository)?;
        engine = if json { engine.with_observer(terminal::json_lines) } else { engine.with_observer(Progress::new()) };
        let signals = Signals::install(engine.halt_handle());
        match &self.start {
            Start::Existing(None) => {}
            Start::Existing(Some(amendment)) => {
                drop(self.checkout.files(&self.state.branch).post(&Request::Resume(amendment.clone()))?)
            }
            Start::New(head) => {
                if let Err(error) = fresh::begin(self, head, &mut engine) {
                    drop(engine);
                    if self.checkout.run(&self.state.branch)?.is_none() {
                        self.checkout.remove_local(&self.state.branch)?;
                    }
                    return Err(error);
                }
            }
        }
        signals.run_has_begun();
        Ok(Some(engine))
    }
}

pub(crate) fn engine(repository: RunRepository) -> Result<Engine> {
    let site = repository.site()?;
    Ok(autoloop_runner::engine(repository, site))
}

fn check_items(state: &State, amendment: &Amendment) -> Result<()> {
    let unknown = amendment.allow_test_removal.iter().find(|id| state.item(id).is_none());
    unknown
        .map_or(Ok(()), |id| Err(Error::Usage(format!("--allow-test-removal: there is no item `{id}` in the queue"))))
}

pub(crate) fn already_running(branch: &str) -> Error {
    Error::Refused(format!(
        "another engine is driving {branch}; see `autoloop status`, or stop it with `autoloop cancel`"
    ))
}

fn agree(question: &str, remedy: &str) -> Result<()> {
    match terminal::confirm(question, None) {
        Some(true) => Ok(()),
        Some(false) => Err(Error::Refused("not agreed to; nothing was run".into())),
        None => Err(Error::Refused(remedy.to_owned())),
    }
}
