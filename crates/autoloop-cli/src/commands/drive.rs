//! `drive`: what an armed job runs. It is the watchdog, or with `--engine`, the watchdog's child.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use autoloop_core::{Halt, Step};
use autoloop_git::Checkout;
use autoloop_runner::StayAwake;
use autoloop_runner::scheduler::{Driver, Job, Parting, Watchdog};
use camino::Utf8PathBuf;
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::local::job::{DriverJob, FINDING, LOCK};
use crate::local::store::{self, wait_until, write};
use crate::terminal::{self, Progress, Signals};

#[derive(Args)]
pub(crate) struct DriveArgs {
    /// The driver and the job's name, which are enough to remove a job whose repository is gone
    driver: Driver,
    name: String,
    /// The run's folder in the git directory
    folder: Utf8PathBuf,
    #[arg(long)]
    engine: bool,
}

pub(crate) fn drive(args: &DriveArgs) -> Result {
    let driver = args.driver;
    let armed = DriverJob::read(&args.folder).filter(|armed| armed.driver == driver);
    if args.engine {
        return armed.map_or(Ok(Parting::Over), |armed| engine(&armed)).map(Exit::Parting);
    }
    let lock = armed
        .as_ref()
        .map(|armed| File::create(armed.folder.join(LOCK)).map_err(|error| Error::file(LOCK, error)))
        .transpose()?;
    // Cron starts the job every minute, and `status` holds the lock for an instant to test it.
    if lock.as_ref().is_some_and(|lock| !wait_until(Duration::from_millis(200), || lock.try_lock().is_ok())) {
        return Ok(Exit::Done);
    }
    armed.iter().for_each(watch);
    driver.remove(&Job::new(&args.name, Vec::new()).name)?;
    Ok(Exit::Done)
}

fn watch(armed: &DriverJob) {
    let open_log = || store::log(armed.log().as_ref());
    let engine = || {
        let mut command = Command::new(std::env::args_os().next().unwrap_or_default());
        command.args(std::env::args_os().skip(1)).arg("--engine").envs(&armed.environment).stdin(Stdio::null());
        // With no log, as when the repository is gone, the engine still has to say that it is over.
        if let Ok(log) = open_log() {
            command.stdout(log.try_clone()?).stderr(log);
        }
        Ok(command)
    };
    let files = Checkout::discover(&armed.checkout).map(|checkout| checkout.files(&armed.branch));
    let heartbeat = || files.as_ref().ok()?.heartbeat();
    let log = |line: &str| drop(open_log().and_then(|mut log| writeln!(log, "watchdog: {line}")));
    if !Watchdog::new(&armed.name, armed.stale_after.get()).keep(engine, heartbeat, log) {
        log("The engine has failed for hours; giving up. `autoloop start` arms the run again.");
    }
}

fn engine(armed: &DriverJob) -> Result<Parting> {
    let finding = armed.folder.join(FINDING);
    if !finding.exists() {
        let lack = probe(armed).err().map(|error| error.to_string());
        write(&finding, lack.as_deref().unwrap_or_default())?;
        if lack.is_some() {
            return Ok(Parting::Over);
        }
    }
    let checkout = Checkout::discover(&armed.checkout)?;
    let (Some(_), Some(grants)) = (checkout.run(&armed.branch)?, checkout.files(&armed.branch).grants()) else {
        terminal::say(&format!("{} is gone.", armed.branch));
        return Ok(Parting::Over);
    };
    let Some(repository) = checkout.lock(&armed.branch, &grants)? else { return Ok(Parting::Again) };
    let mut engine = autoloop_runner::engine(repository)?.with_observer(Progress::new());
    Signals::install(engine.halt_handle()).run_has_begun();
    let _awake = StayAwake::start();
    let was_told_to_go = engine.run()? == Step::Suspended && engine.halt_handle().get() == Some(Halt::Suspend);
    Ok(if was_told_to_go { Parting::Again } else { Parting::Over })
}

/// A job often lacks the keychain, the variables or the SSH agent that the terminal has.
fn probe(armed: &DriverJob) -> Result<()> {
    let checkout = Checkout::discover(&armed.checkout)?;
    let state = checkout.find_run(&armed.branch)?.state;
    let mut grants = checkout.files(&armed.branch).grants().unwrap_or_default();
    for runner in state.runner.into_iter().chain(state.settings.fallback) {
        autoloop_runner::check_agent(runner, state.posture(), &state.settings)?;
        let hint = |error| {
            Error::Refused(format!(
                "{error}. A key that is only exported in your terminal reaches only --driver detached"
            ))
        };
        autoloop_runner::check_login_for(runner, state.posture(), &grants, Some(checkout.root().as_ref()))
            .map_err(hint)?;
    }
    grants.copy.clear();
    checkout.check_grants(&grants)?;
    Ok(grants.remote.map_or(Ok(()), |remote| checkout.check_push(&remote, &armed.branch))?)
}
