//! The sweep, and the process that it starts for each routine that is owed something.

use std::time::{Duration, Instant};

use autoloop_core::Phase;
use autoloop_core::launch::{Caller, Options};
use autoloop_core::ports::Observer;
use autoloop_core::routine::{Definition, Duty, Routine, RoutineStatus};
use autoloop_core::state::State;
use autoloop_git::Checkout;
use autoloop_runner::scheduler::{Driver, spawn_detached};
use autoloop_runner::{Notifier, Routines, StayAwake};
use camino::Utf8Path;
use jiff::{Timestamp, ZonedDateTime};

use crate::error::{Error, Result};
use crate::launch::Launch;
use crate::local::store;
use crate::terminal;
use crate::work::WorkArgs;

const SWEEP_EVERY: Duration = Duration::from_mins(1);
const LOOK_EVERY: Duration = Duration::from_secs(2);

/// With a driver, runs go on in the background. Without one, they run here, one after another.
pub(super) fn once(routines: &Routines) -> Result<()> {
    let (registry, now, folder) = (routines.read()?, Timestamp::now(), routines.folder().to_string_lossy());
    for (name, routine) in registry.routines.iter().filter(|(_, routine)| routine.duty(now) != Duty::Rest) {
        if routines.claim(name)?.is_none() {
            continue;
        }
        let log = registry.driver.as_ref().map(|_| routines.folder().join(format!("{name}.log")));
        let mut fire = store::own_process(&["routine", "fire", "--", &folder, name], log.as_deref())?;
        fire.envs(&routine.definition.environment);
        let started = if log.is_some() { spawn_detached(fire) } else { fire.status().map(drop) };
        started.map_err(|error| Error::Refused(format!("could not start the routine {name}: {error}")))?;
    }
    Ok(())
}

/// Sweeps each minute and whenever a period begins, for as long as the registry names this driver.
pub(super) fn as_job(routines: &Routines, driver: Driver) -> Result<()> {
    let Some(_claim) = routines.claim(&format!(".{driver}"))? else { return Ok(()) };
    let mut swept: Option<Instant> = None;
    loop {
        // A damaged registry is the user's to mend, and the job waits for that.
        if let Ok(registry) = routines.read() {
            if registry.driver != Some(driver.to_string()) {
                super::job::remove_job(driver);
                return Ok(());
            }
            let has_begun = |routine: &Routine| {
                routine.history.status != RoutineStatus::Running
                    && routine.history.next_run.is_some_and(|next| next.timestamp() <= Timestamp::now())
            };
            if swept.is_none_or(|last| last.elapsed() >= SWEEP_EVERY) || registry.routines.values().any(has_begun) {
                swept = Some(Instant::now());
                once(routines).unwrap_or_else(|error| terminal::warn(&error.to_string()));
            }
        }
        std::thread::sleep(LOOK_EVERY);
    }
}

pub(super) fn fire(routines: &Routines, name: &str) -> Result<()> {
    let Some(_claim) = routines.claim(name)? else { return Ok(()) };
    let (Some(routine), now) = (routines.read()?.routines.remove(name), ZonedDateTime::now()) else { return Ok(()) };
    let definition = &routine.definition;
    let checkout = Checkout::discover(Utf8Path::new(&definition.repository));
    let branch = match routine.duty(now.timestamp()) {
        Duty::Tend(branch) => branch,
        Duty::Fire => {
            let branch = checkout.as_ref().map(|checkout| checkout.new_branch_name(name)).unwrap_or_default();
            routines
                .update(|registry| registry.routines.get_mut(name).map(|routine| routine.fire(&branch, &now)))?
                .transpose()
                .map_err(|error| Error::Refused(error.to_string()))?;
            // Or a frequent routine would fill the disk with worktrees.
            if let (Ok(checkout), Some(last)) = (&checkout, &routine.history.branch)
                && checkout.run(last).is_ok_and(|run| run.is_some_and(|run| run.presence.phase == Phase::Ended))
            {
                checkout.clean(last).ok();
            }
            branch
        }
        _ => return Ok(()),
    };
    let channels = crate::launch::channels(checkout.as_ref().ok(), &definition.options);
    let outcome = checkout.map_err(Error::from).and_then(|checkout| drive(checkout, definition, &branch));
    let (is_idle, outcome) = (matches!(outcome, Err(Error::EmptyQueue)), outcome.map_err(|error| error.to_string()));
    let settled = routines.update(|registry| {
        let routine =
            registry.routines.get_mut(name).filter(|routine| routine.history.branch.as_ref() == Some(&branch))?;
        let alert = match outcome.as_ref().map_err(String::as_str) {
            Err(why) if is_idle => {
                routine.rest(why);
                None
            }
            outcome => routine.settle(name, outcome),
        };
        Some((alert, routine.history.clone()))
    })?;
    let Some((alert, history)) = settled else { return Ok(()) };
    terminal::print(&format!("{name}: {}. {}", history.status, history.result.unwrap_or_default()));
    if let Some(alert) = alert {
        Notifier::new(channels, definition.repository.as_ref(), routines.folder()).alert(&alert);
    }
    Ok(())
}

/// Starts the run or carries it on, and gives its state as its branch has it.
fn drive(checkout: Checkout, definition: &Definition, branch: &str) -> Result<State> {
    let mut launch = match checkout.run(branch)? {
        Some(run) if matches!(run.presence.phase, Phase::Ended | Phase::Paused) => return Ok(run.state),
        Some(_) => Launch::new(checkout, Some(branch), &WorkArgs::default(), &Options::default(), Caller::Scheduler)?,
        None => {
            let task = Some(definition.description.clone()).filter(|task| !task.trim().is_empty());
            let work = WorkArgs { task, new_branch: Some(branch.to_owned()), ..WorkArgs::default() };
            Launch::new(checkout, None, &work, &Options::from_keys(&definition.options)?, Caller::Scheduler)?
        }
    };
    launch.warn();
    launch.confirm()?;
    let _awake = StayAwake::start();
    launch.open(false)?.map(|mut engine| engine.run()).transpose()?;
    Ok(launch.checkout.find_run(branch)?.state)
}
