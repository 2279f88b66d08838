//! Handing a run to a driver, so that it outlives this terminal.

use std::time::Duration;

use autoloop_core::Step;
use autoloop_core::time::Period;
use autoloop_runner::scheduler::{self, Driver};

use super::Launch;
use crate::error::{Error, Exit, Result};
use crate::local::job::DriverJob;
use crate::terminal;

/// The one that was named, or all that work here, best first.
pub(crate) fn drivers(named: Option<Driver>) -> Vec<Driver> {
    named.map_or_else(|| Driver::available().collect(), |driver| vec![driver])
}

/// Begins the run here, and hands it to the first driver that can carry it.
pub(crate) fn under_driver(launch: &mut Launch, drivers: &[Driver], stale_after: Period) -> Result {
    begin(launch)?.map_or_else(|| arm(launch, drivers, stale_after), Ok)
}

/// Does in this terminal all that comes before the first agent. `Some` means that nothing is left.
pub(crate) fn begin(launch: &mut Launch) -> Result<Option<Exit>> {
    launch.confirm()?;
    let mut engine = launch.open(false)?.ok_or_else(|| launch.busy())?;
    loop {
        match engine.attend()? {
            Some(Step::Continued | Step::Iterated) => {}
            Some(Step::Ended(_) | Step::Suspended) => {
                terminal::say("The run has stopped already; see `autoloop report`.");
                return Ok(Some(if engine.state()?.is_complete() { Exit::Done } else { Exit::WorkLeft }));
            }
            _ => return Ok(None),
        }
    }
}

/// Tries each driver in turn, since a job may lack a login that this terminal has.
fn arm(launch: &Launch, drivers: &[Driver], stale_after: Period) -> Result {
    let branch = &launch.plan.state.branch;
    let left_behind = scheduler::variables_left_behind(&launch.plan.state);
    let mut drivers = drivers;
    // A scheduler's job might find another login, which bills otherwise or does not last the night.
    if drivers.len() > 1 && !left_behind.is_empty() {
        let names = autoloop_core::text::some_of(&left_behind, 10);
        terminal::say(&format!("Only the detached driver can pass {names} on to the agent, so the run uses that."));
        drivers = &[Driver::Detached];
    }
    for (tried, driver) in (1..).zip(drivers) {
        if driver.start_delay() > Duration::from_mins(1) {
            terminal::say(&format!("Waiting for {driver} to start the job, which takes up to a minute."));
        }
        match DriverJob::new(&launch.checkout, branch, *driver, stale_after).install(&launch.checkout) {
            Ok(()) => {
                if *driver != Driver::Detached {
                    launch.warn_of_job();
                }
                terminal::print(&format!("{branch} is running under the {driver} driver. {}", driver.survives()));
                terminal::say(
                    "Follow it with `autoloop watch`, stop it with `autoloop cancel`, and read `autoloop report` after.",
                );
                return Ok(Exit::Done);
            }
            Err(error) if tried < drivers.len() => terminal::warn(&format!("{error}\nTrying the next driver.")),
            Err(error) => {
                return Err(Error::Refused(format!("{error}\n{branch} is not running; `autoloop start` tries again")));
            }
        }
    }
    Err(Error::Refused("no driver works here; use `autoloop run`".into()))
}
