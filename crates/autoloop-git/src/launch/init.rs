//! Finding a project's commands by trying them.

use autoloop_core::launch::{Ask, CONFIG_FILE, Options, Plan};
use autoloop_core::ports::CommitId;
use autoloop_core::project::Survey;
use autoloop_core::state::State;
use autoloop_core::tryout::Tryout;
use autoloop_core::{Engine, EngineError};

use crate::checkout::Checkout;
use crate::error::{Context, GitError};
use crate::write::repository::handle::{RunRepository, with_engine};

/// What is about to be tried, and how.
#[derive(Debug)]
#[non_exhaustive]
pub struct Init {
    /// A run with no commands yet. It has the posture and the grants that they are tried with.
    pub plan: Plan,
    /// The commit that they are tried on.
    pub commit: CommitId,
    /// The commands that the project's files suggest.
    pub survey: Survey,
}

impl Checkout {
    /// Reads the project's CI and manifests. The commands in `options` take the place of those that it finds.
    pub fn init(&self, options: &Options) -> Result<Init, GitError> {
        let none = || Some(String::new());
        let flags = Options { setup: none(), fix: none(), verify: none(), final_verify: none(), ..options.clone() };
        let ask = Ask { flags: Options { no_push: true, allow_dirty: true, ..flags }, ..Ask::default() };
        let (commit, mut plan) = self.plan_new(&ask, State::for_task("init").into(), self.config()?)?;
        // The set-up comes from the project's files.
        plan.grants.fenced_set_up = true;
        let mut survey = self.survey(&commit)?;
        survey.overrule(&options.settings());
        Ok(Init { plan, commit, survey })
    }

    /// Tries the commands in a new worktree, which the next run takes over if they pass.
    pub fn try_out(
        &self,
        Init { plan, commit, survey }: &Init,
        engine: impl FnOnce(RunRepository) -> Result<Engine, EngineError>,
    ) -> Result<Tryout, EngineError> {
        let engine = engine(self.rehearsal(&plan.grants)?)?;
        let tryout = with_engine(engine, |engine| engine.try_out(&plan.state, commit, survey.clone()))?;
        if tryout.is_green() {
            let mut state = plan.state.clone();
            state.settings = tryout.settings().clone().or(state.settings);
            self.offer_spare(&state, commit, &plan.grants);
        }
        Ok(tryout)
    }

    /// Replaces `autoloop.toml`, as with the text of [`Tryout::config_over`].
    pub fn write_config(&self, text: &str) -> Result<(), GitError> {
        std::fs::write(self.writable(CONFIG_FILE)?, text).on("write", CONFIG_FILE)
    }
}
