//! An engine for a command that begins no run.

use autoloop_core::{Engine, EngineError, Grants};
use autoloop_git::{Checkout, RunRepository};

use crate::error::Result;
use crate::terminal::{Progress, Signals};

pub(crate) fn scratch_engine(checkout: &Checkout, grants: &Grants) -> Result<Engine> {
    Ok(attended(checkout.scratch(grants)?)?)
}

/// The same, with a worktree that the next run can take over.
pub(crate) fn rehearsal_engine(checkout: &Checkout, grants: &Grants) -> Result<Engine> {
    Ok(attended(checkout.rehearsal(grants)?)?)
}

/// Lets go of it, so that Ctrl-C ends the program again. One that came too late to stop the engine is an error.
pub(crate) fn release(engine: Engine) -> Result<()> {
    let halt = engine.halt_handle();
    drop(engine);
    if halt.get().is_some() { Err(EngineError::Halted.into()) } else { Ok(()) }
}

/// It shows its progress, and stops at Ctrl-C.
pub(crate) fn attended(repository: RunRepository) -> std::result::Result<Engine, EngineError> {
    let engine = autoloop_runner::engine(repository)?.with_observer(Progress::new());
    Signals::install(engine.halt_handle());
    Ok(engine)
}
