//! Changing the queue of a run, and saying how it goes on.

use std::time::Duration;

use autoloop_core::ports::Request;
use autoloop_core::state::State;
use autoloop_core::{Phase, report};
use autoloop_git::{Checkout, Run};

use crate::error::Result;

/// Posts the requests that `wanted` makes of the run's state, and says what each does.
pub(crate) fn send(
    checkout: &Checkout,
    run: &Run,
    patience: Duration,
    wanted: impl FnOnce(&State) -> Result<Vec<Request>>,
) -> Result<Vec<String>> {
    let state = run.state.clone().with_requests(checkout.files(&run.state.branch).requests()?);
    Ok(checkout.steer(run, &wanted(&state)?, patience, autoloop_runner::engine)?)
}

/// What becomes of the run now, with the one command that carries it on if it is at rest.
pub(crate) fn outlook(checkout: &Checkout, branch: &str) -> Result<String> {
    let run = checkout.find_run(branch)?;
    let surroundings = checkout.surroundings(&run)?;
    let is_pending = !checkout.files(branch).requests()?.is_empty();
    Ok(match (run.presence.phase, report::carry_on(&checkout.state_now(&run)?, &surroundings)) {
        (Phase::Paused, Some(command)) => format!("{branch} is paused; `{command}` carries it on."),
        _ if surroundings.is_driven && is_pending => format!("{branch} takes this up after the iteration in flight."),
        _ if surroundings.is_driven => format!("{branch} is going on."),
        (_, Some(command)) => format!("{branch} is not running; `{command}` carries it on."),
        (_, None) => format!("{branch} has nothing left to work on."),
    })
}
