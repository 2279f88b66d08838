//! Changing the queue of a run, and saying how it goes on.

use std::time::Duration;

use autoloop_core::ports::Request;
use autoloop_core::state::{State, Status};
use autoloop_core::{Phase, SteerError, report};
use autoloop_git::{Checkout, Run};

use crate::error::Result;

/// Posts the requests that `wanted` makes of the run's state, and says what each does.
///
/// All are first tried on a copy, behind those that still wait, so that a mistake is refused here and changes nothing.
pub(crate) fn send(
    checkout: &Checkout,
    run: &Run,
    patience: Duration,
    wanted: impl FnOnce(&State) -> Result<Vec<Request>>,
) -> Result<Vec<String>> {
    let branch = &run.state.branch;
    let mut state = run.state.clone().with_requests(checkout.files(branch).requests()?);
    let requests = wanted(&state)?;
    let did = requests.iter().map(|request| Ok(state.steer(request)?)).collect::<Result<_>>()?;
    for (nth, request) in (1..).zip(&requests) {
        let patience = if nth == requests.len() { patience } else { Duration::ZERO };
        checkout.deliver(branch, request, patience, autoloop_runner::engine)?;
    }
    refuse_late_skips(checkout, branch, &requests)?;
    Ok(did)
}

/// An item may have landed in the moment between reading the run and posting its skip.
fn refuse_late_skips(checkout: &Checkout, branch: &str, requests: &[Request]) -> Result<()> {
    let state = checkout.find_run(branch)?.state;
    for request in requests {
        if let Request::Skip { item } = request
            && state.item(item).is_some_and(|item| item.status == Status::Done)
        {
            return Err(SteerError::Done(item.clone()).into());
        }
    }
    Ok(())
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
