//! Showing the user a bug that the reviewer has found.

use autoloop_core::state::{Item, Measurement};
use autoloop_core::{Engine, EngineError};

use super::gate::{GateError, Gates};
use crate::checkout::Checkout;
use crate::read::runs::Run;
use crate::write::repository::handle::{RunRepository, with_engine};

impl Checkout {
    /// Runs the commands of the item's findings that stand, on the run's tip and in a new worktree. Each comes after its claim.
    ///
    /// `engine` makes an engine, as `autoloop_runner::engine` does.
    pub fn reproduce(
        &self,
        run: &Run,
        item: &Item,
        gates: &Gates,
        engine: impl FnOnce(RunRepository) -> Result<Engine, EngineError>,
    ) -> Result<Vec<(String, Measurement)>, GateError> {
        let (state, repository) = self.to_try(run, gates)?;
        Ok(with_engine(engine(repository)?, |engine| engine.reproduce(&state, &run.tip(), item))?)
    }
}
