//! A launch, step by step: plan it, announce it, ask what has to be asked, and open its engine.

use autoloop_core::launch::{Ask, Caller, Options, Plan};
use autoloop_core::state::State;
use autoloop_core::{Engine, LaunchError};
use autoloop_git::{Checkout, GitError, Run};

use super::engines::{release, scratch_engine};
use super::flags::with_environment;
use super::{baseline, consent, opening, queue_command};
use crate::error::{Error, Result};
use crate::select;
use crate::terminal::{self, Progress, Signals};
use crate::work::{self, WorkArgs};

/// What would be run in a checkout. Making one changes nothing.
pub(crate) struct Launch {
    pub(crate) checkout: Checkout,
    pub(crate) plan: Plan,
    flags: Options,
}

impl Launch {
    pub(crate) fn new(
        checkout: Checkout,
        run: Option<&str>,
        work: &WorkArgs,
        flags: &Options,
        caller: Caller,
    ) -> Result<Self> {
        // In the night, a missing agent has to end the run with its remedy, which the engine sees to.
        let is_attended = caller == Caller::Person;
        let launch = Self::unchecked(checkout, run, work, flags, caller)?;
        if launch.plan.is_new() || is_attended {
            launch.check()?;
        }
        Ok(launch)
    }

    /// As [`Launch::new`], with no look at the machine.
    pub(crate) fn unchecked(
        checkout: Checkout,
        run: Option<&str>,
        args: &WorkArgs,
        flags: &Options,
        caller: Caller,
    ) -> Result<Self> {
        let mut ask = Ask {
            fetches_first: caller == Caller::Scheduler && args.new_branch.is_some(),
            caller,
            work: work::read(args)?,
            extra: args.extra.clone(),
            run: run.map(str::to_owned),
            new_branch: args.new_branch.clone(),
            expected: Vec::new(),
            flags: with_environment(flags)?,
        };
        let runs = run.map_or_else(|| select::all(&checkout), |name| Ok(vec![checkout.find_run(name)?]))?;
        let plan = |ask: &Ask| match checkout.plan(ask, runs_for(ask, &runs), || checkout.config()) {
            Err(GitError::Launch(LaunchError::NoRun)) => Err(select::no_run(&checkout)),
            plan => Ok(plan?),
        };
        let plan = match (ask.flags.queue_command.clone(), ask.work.is_some() || ask.run.is_some()) {
            (Some(_), _) if ask.work.is_some() => {
                return Err(Error::Usage("--queue-command gives the work, so leave out the task or --queue".into()));
            }
            (Some(command), false) => {
                queue_command::fill(&checkout, &runs, &command, &mut ask).and_then(|()| plan(&ask))?
            }
            (None, false) => match (plan(&ask), checkout.config().ok().and_then(|config| config.options.queue_command))
            {
                (Err(error), Some(command)) if error.is_lack_of_work() => {
                    queue_command::fill(&checkout, &[], &command, &mut ask).and_then(|()| plan(&ask))?
                }
                (plan, _) => plan?,
            },
            _ => plan(&ask)?,
        };
        Ok(Self::of(checkout, plan, ask))
    }

    /// A new run of `state`, whatever runs there are, and whatever is uncommitted.
    pub(crate) fn supposing(checkout: Checkout, state: State, flags: &Options) -> Result<Self> {
        let ask = Ask { flags: Options { allow_dirty: true, ..with_environment(flags)? }, ..Ask::default() };
        let (_, plan) = checkout.plan_new(&ask, state.into(), checkout.config()?)?;
        Ok(Self::of(checkout, plan, ask))
    }

    /// Puts the questions of a plan that a library call has made.
    pub(crate) fn confirmed(checkout: &Checkout, plan: Plan) -> Result<Self> {
        let mut launch = Self::of(checkout.clone(), plan, Ask::default());
        launch.confirm()?;
        Ok(launch)
    }

    fn of(checkout: Checkout, mut plan: Plan, ask: Ask) -> Self {
        if plan.is_new() && plan.state.runner.is_none() {
            plan.state.runner = autoloop_runner::installed_runner().ok();
        }
        Self { checkout, plan, flags: ask.flags }
    }

    /// The quick part of `doctor`, where a problem is an error.
    pub(crate) fn check(&self) -> Result<()> {
        let (plan, state) = (&self.plan, &self.plan.state);
        if state.runner.is_none() && plan.is_new() {
            return Err(autoloop_runner::NotReady::NoAgent.into());
        }
        for runner in state.runners().into_iter().filter(|_| plan.needs_agent()) {
            autoloop_runner::check_agent(runner, state.posture(), &state.settings)?;
        }
        if plan.is_new() || !self.flags.copy.is_empty() {
            self.checkout.check_grants(&plan.grants)?;
        }
        Ok(())
    }

    pub(crate) fn warn(&self) {
        self.plan.warnings.iter().for_each(|warning| terminal::warn(warning));
    }

    /// Names the agent's variables that a scheduler's job will not have.
    pub(crate) fn warn_of_job(&self) {
        let names = autoloop_runner::scheduler::variables_left_behind(&self.plan.state);
        if !names.is_empty() {
            terminal::warn(&format!(
                "the job will not get {}, since what may be secret is never written down. It may then use another \
                 login or route; put them in the agent's own settings, or use `autoloop start --driver detached`",
                autoloop_core::text::some_of(&names, 10)
            ));
        }
    }

    /// Says what will happen. `lifetime` says what the run lives and dies with.
    pub(crate) fn announce(&self, lifetime: &str) {
        self.warn();
        terminal::say(&opening::lines(&self.checkout, &self.plan, lifetime));
    }

    pub(crate) fn confirm(&mut self) -> Result<()> {
        consent::ask(&self.checkout, &mut self.plan)
    }

    /// Tries set-up and gate for a run that will begin later, when nobody is there to ask.
    pub(crate) fn rehearse(&self) -> Result<()> {
        let Some(parent) = self.plan.parent() else { return Ok(()) };
        let new_engine = || scratch_engine(&self.checkout, &self.plan.grants);
        while baseline::measure(&self.checkout, &self.plan, parent, &mut new_engine()?)?.is_none() {}
        Ok(())
    }

    /// The flags as a start at another time and place needs them.
    pub(crate) fn flags_for_later(&self) -> Options {
        self.plan.flags_for_later(self.flags.clone())
    }

    /// Takes the lock and begins or resumes the run. `None` means that another engine has it.
    pub(crate) fn open(&self, json: bool) -> Result<Option<Engine>> {
        if self.plan.has_untried_fence && !self.checkout.files(&self.plan.state.branch).is_locked() {
            baseline::try_sandbox(&self.checkout, &self.plan)?;
        }
        let Some(repository) = self.checkout.lock_for(&self.plan)? else { return Ok(None) };
        let mut engine = autoloop_runner::engine(repository)?;
        engine = if json { engine.with_observer(terminal::json_lines) } else { engine.with_observer(Progress::new()) };
        let signals = Signals::install(engine.halt_handle());
        if let Some(parent) = self.plan.parent() {
            let Some(baseline) = baseline::measure(&self.checkout, &self.plan, parent, &mut engine)? else {
                release(engine)?;
                return self.open(json);
            };
            engine.begin(self.plan.state.clone(), parent, baseline)?;
        }
        signals.run_has_begun();
        Ok(Some(engine))
    }

    pub(crate) fn busy(&self) -> Error {
        GitError::Busy(self.plan.state.branch.clone()).into()
    }
}

/// Only the run that is meant, if one is.
fn runs_for(ask: &Ask, runs: &[Run]) -> Vec<Run> {
    let is_meant = |run: &&Run| runs.len() == 1 || ask.run.as_ref().is_none_or(|branch| *branch == run.state.branch);
    runs.iter().filter(is_meant).cloned().collect()
}
