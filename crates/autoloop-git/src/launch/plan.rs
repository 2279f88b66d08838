//! Gathers what the launch policy needs to know. It changes nothing but for fetching a run that is named.

use autoloop_core::Phase;
use autoloop_core::launch::{self, Ask, Caller, Choice, Config, KnownRun, Plan, Remote, Work};
use autoloop_core::ports::CommitId;
use jiff::ZonedDateTime;

use super::place::Placed;
use crate::error::Result;
use crate::{Checkout, Run};

impl Checkout {
    /// What `ask` comes to, among `runs`. `config` is called only if the config matters.
    pub fn plan(&self, ask: &Ask, runs: Vec<Run>, config: impl FnOnce() -> Result<Config>) -> Result<Plan> {
        let runs = runs.into_iter().map(|run| self.known(run)).collect::<Result<Vec<_>>>()?;
        let is_program = matches!(ask.caller, Caller::Program(_));
        match launch::choose(ask, &runs, || if is_program { Ok(None) } else { self.prepared_work(&runs) })? {
            Choice::Begin(work) => Ok(self.plan_new(ask, *work, config()?)?.1),
            Choice::Continue(run) => {
                let config = if is_program { self.located(config()?)? } else { Config::default() };
                Ok(Plan::continued(
                    ask,
                    &config,
                    run,
                    self.remote_of(&run.state.branch).as_ref(),
                    &ZonedDateTime::now(),
                )?)
            }
        }
    }

    /// A new run of `work`, whatever runs there are, and the commit that it starts from.
    pub fn plan_new(&self, ask: &Ask, work: Work, config: Config) -> Result<(CommitId, Plan)> {
        let (mut state, placement) = launch::configure(ask, &work, &config, &ZonedDateTime::now())?;
        if state.follow_up.is_some() {
            self.inherit_credentials(&mut state)?;
        }
        let Placed { parent, warnings, guessed, is_fetched } = self.place(&mut state, &placement)?;
        let remote = state.parent_branch.as_ref().and_then(|branch| self.remote_of(branch));
        let mut plan = Plan::fresh(ask, &work, &self.located(config)?, state, parent.clone(), remote.as_ref())?;
        plan.guessed = guessed;
        plan.grants.fenced_set_up |= is_fetched;
        plan.warnings = [work.notes, warnings, plan.warnings].concat();
        Ok((parent, plan))
    }

    /// A path that the user wrote, as an absolute one. It has to exist.
    pub fn locate(from: &std::path::Path, path: &str) -> std::io::Result<String> {
        let in_home = std::path::Path::new(path)
            .strip_prefix("~")
            .ok()
            .zip(std::env::home_dir())
            .map(|(rest, home)| home.join(rest));
        Ok(in_home.unwrap_or_else(|| from.join(path)).canonicalize()?.to_string_lossy().into_owned())
    }

    fn located(&self, mut config: Config) -> Result<Config> {
        config.options = config.options.with_paths(|path| Self::locate(self.root().as_ref(), path))?;
        Ok(config)
    }

    fn known(&self, run: Run) -> Result<KnownRun> {
        let (files, is_paused) =
            (self.files(&run.state.branch), run.presence.phase == Phase::Paused || run.presence.is_pausing);
        let state = self.as_asked(&run).with_requests(files.requests()?);
        Ok(KnownRun { state, is_paused, is_driven: files.is_locked(), grants: files.grants() })
    }

    fn remote_of(&self, branch: &str) -> Option<Remote> {
        self.push_remote(branch).map(|name| Remote { is_agreed: self.has_pushed_to(&name), name })
    }
}
