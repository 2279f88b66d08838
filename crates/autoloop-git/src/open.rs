//! One call from work to an engine, which is the same call after a kill.

use autoloop_core::state::State;
use autoloop_core::{Engine, EngineError, Grants};

use crate::{Checkout, GitError, Preparation, RunRepository};

impl Checkout {
    /// An engine for `work`: on the run that has this work and has not ended, or else on a new one.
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
        let lock = |branch: &str| self.lock(branch, grants)?.ok_or_else(|| GitError::Busy(branch.to_owned()));
        if let Some(run) = self.run_with(&work)?.filter(|run| run.state.ending().is_none()) {
            // A fetched branch may record any commands under the same words.
            let branch = run.state.branch;
            self.files(&branch).grants().ok_or_else(|| GitError::Elsewhere(branch.clone()))?;
            return engine(lock(&branch)?);
        }
        let prepared = self.prepare(work, how)?;
        self.check_grants(grants)?;
        let mut engine = engine(lock(&prepared.state.branch)?)?;
        engine.start(prepared.state, &prepared.parent)?;
        Ok(engine)
    }
}
