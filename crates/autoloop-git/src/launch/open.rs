//! One call from work to an engine, which is the same call after a kill.

use autoloop_core::launch::{Plan, Question, Start};
use autoloop_core::ports::Request;
use autoloop_core::state::State;
use autoloop_core::{Engine, EngineError, Grants, LaunchError};

use crate::write::spare::Recipe;
use crate::{Checkout, GitError, Preparation, RunRepository};

impl Checkout {
    /// An engine for `work`: on the unfinished run that has this work, or else on a new one.
    ///
    /// A run that has not ended goes on as it was recorded. One that stopped early is resumed with
    /// the settings of `work`, and stays ended if those leave it no room, as at the same `max`.
    ///
    /// With [`Preparation::use_config`], a new run gets the settings and grants of `autoloop.toml` too.
    ///
    /// `engine` makes the engine, as `autoloop_runner::engine` does. For a new run this is
    /// [`prepare`](Self::prepare), [`lock`](Self::lock) and [`Engine::start`]; call those yourself
    /// to see the warnings and the baseline first.
    pub fn start_or_continue(
        &self,
        work: State,
        how: &Preparation,
        grants: &Grants,
        engine: impl FnOnce(RunRepository) -> Result<Engine, EngineError>,
    ) -> Result<Engine, EngineError> {
        let runs = self.run_with(&work)?.into_iter().collect();
        let plan = match self.plan(&how.ask(work, grants.clone()), runs, || how.config(self)) {
            Err(GitError::Launch(LaunchError::Until(error))) => return Err(error.into()),
            plan => plan?,
        };
        let branch = &plan.state.branch;
        self.check_grants(&plan.grants)?;
        if plan.questions.contains(&Question::Commands) || plan.start == Start::EndedElsewhere {
            return Err(GitError::Elsewhere(branch.clone()).into());
        }
        let mut engine = engine(self.lock_for(&plan)?.ok_or_else(|| GitError::Busy(branch.clone()))?)?;
        if let Start::New(parent) = &plan.start {
            engine.start(plan.state, parent)?;
        }
        Ok(engine)
    }

    /// Takes the lock of a planned run, and leaves the plan's amendment for its engine.
    pub fn lock_for(&self, plan: &Plan) -> Result<Option<RunRepository>, GitError> {
        let mut repository = self.lock(&plan.state.branch, &plan.grants)?;
        if let (Some(repository), Start::New(parent)) = (&mut repository, &plan.start) {
            repository.take_spare(&Recipe::new(&plan.state, parent, &plan.grants))?;
            // The engine reports a memory file that cannot be used.
            self.memory().ok();
        }
        if let (Some(_), Start::Resume(amendment)) = (&repository, &plan.start) {
            self.files(&plan.state.branch).post(&Request::Resume(amendment.clone()))?;
        }
        Ok(repository)
    }

    /// A repository for an engine that begins no run, as for a baseline or a draft. It leaves nothing behind.
    pub fn scratch(&self, grants: &Grants) -> Result<RunRepository, GitError> {
        // Its worktree may outlive this process, whose id another may then get.
        let moment = jiff::Timestamp::now().subsec_nanosecond();
        let (branch, mut grants) = (format!("autonomous/scratch-{}-{moment}", std::process::id()), grants.clone());
        grants.remote = None;
        self.lock(&branch, &grants)?.ok_or(GitError::Busy(branch))
    }

    /// As [`scratch`](Self::scratch), but a worktree in which anything was built stays; see [`offer_spare`](Self::offer_spare).
    pub fn rehearsal(&self, grants: &Grants) -> Result<RunRepository, GitError> {
        self.clean_spare()?;
        let mut repository = self.scratch(grants)?;
        repository.leaves_spare = true;
        Ok(repository)
    }
}
