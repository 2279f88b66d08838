//! One call from work to an engine, which is the same call after a kill.

use autoloop_core::ports::Request;
use autoloop_core::state::State;
use autoloop_core::{Engine, EngineError, Grants};

use crate::{Checkout, GitError, Preparation, RunRepository};

impl Checkout {
    /// An engine for `work`: on the unfinished run that has this work, or else on a new one.
    ///
    /// A run that has not ended goes on as it was recorded. One that stopped early is resumed with
    /// the settings of `work`, and stays ended if those leave it no room, as at the same `max`.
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
        self.check_grants(grants)?;
        if let Some(run) = self.run_with(&work)?.filter(|run| run.state.is_unfinished()) {
            let (branch, files) = (&run.state.branch, self.files(&run.state.branch));
            // A fetched branch may record any commands under the same words.
            files.grants().ok_or_else(|| GitError::Elsewhere(branch.clone()))?;
            let repository = lock(branch)?;
            if let Some(amendment) = run.state.resumption(work, &jiff::ZonedDateTime::now())? {
                files.post(&Request::Resume(Box::new(amendment)))?;
            }
            return engine(repository);
        }
        let prepared = self.prepare(work, how)?;
        let mut engine = engine(lock(&prepared.state.branch)?)?;
        engine.start(prepared.state, &prepared.parent)?;
        Ok(engine)
    }
}
