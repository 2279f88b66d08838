//! An engine for a command that begins no run.

use autoloop_core::{Engine, Grants};
use autoloop_git::Checkout;

use crate::error::Result;
use crate::terminal::{Progress, Signals};

/// It shows its progress, and stops at Ctrl-C.
pub(crate) fn scratch_engine(checkout: &Checkout, grants: &Grants) -> Result<Engine> {
    let engine = autoloop_runner::engine(checkout.scratch(grants)?)?.with_observer(Progress::new());
    Signals::install(engine.halt_handle());
    Ok(engine)
}
