//! `drive`: what an armed job runs. It is the watchdog, or with `--engine`, the watchdog's child.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use autoloop_core::ports::Push;
use autoloop_core::time::Period;
use autoloop_core::{Halt, Step};
use autoloop_git::Checkout;
use autoloop_runner::StayAwake;
use autoloop_runner::scheduler::{self, Driver, Job, Parting, Watchdog};
use camino::{Utf8Path, Utf8PathBuf};
use clap::Args;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Exit, Result};
use crate::signals::Signals;
use crate::store::{self, write};
use crate::terminal::Progress;
use crate::{launch, terminal};

const JOB: &str = "job.json";
const LOG: &str = "job.log";
const LOCK: &str = "job.lock";
/// What the job found when it first started: nothing, or what it lacks.
const FINDING: &str = "job.finding";
const PROBE_PATIENCE: Duration = Duration::from_secs(100);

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

/// A run that `start` has handed to a driver.
#[derive(Serialize, Deserialize)]
pub(crate) struct Armed {
    pub(crate) driver: Driver,
    name: String,
    folder: Utf8PathBuf,
    checkout: Utf8PathBuf,
    branch: String,
    stale_after: Period,
    environment: BTreeMap<String, String>,
}

impl Armed {
    pub(crate) fn new(checkout: &Checkout, branch: &str, driver: Driver, stale_after: Period) -> Self {
        let files = checkout.files(branch);
        let (name, folder, environment) =
            (files.unique_name(), files.directory().to_owned(), scheduler::carried_environment());
        Self {
            driver,
            name,
            folder,
            checkout: checkout.root().to_owned(),
            branch: branch.to_owned(),
            stale_after,
            environment,
        }
    }

    /// How the run was last armed on this machine.
    pub(crate) fn read(folder: &Utf8Path) -> Option<Self> {
        store::read(&folder.join(JOB))
    }

    pub(crate) fn again(&self, checkout: &Checkout) -> Self {
        Self::new(checkout, &self.branch, self.driver, self.stale_after)
    }

    pub(crate) fn is_watched(&self) -> bool {
        File::open(self.folder.join(LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    pub(crate) fn log(&self) -> Utf8PathBuf {
        self.folder.join(LOG)
    }

    pub(crate) fn job(&self) -> Result<Job> {
        Ok(Job::new(
            &self.name,
            store::own_command(&["drive", &self.driver.to_string(), &self.name, self.folder.as_str()])?,
        ))
    }

    /// Removes the job of a run that has ended, if its watchdog did not.
    pub(crate) fn remove(&self) -> Result<()> {
        self.driver.remove(&Job::new(&self.name, Vec::new()).name).ok();
        fs::remove_file(self.folder.join(JOB)).map_err(|error| Error::file(JOB, error))
    }

    /// Installs the job, and returns once it has started and reached the login and the remote.
    pub(crate) fn install(&self, checkout: &Checkout) -> Result<()> {
        if let Some(earlier) = Self::read(checkout.files(&self.branch).directory()) {
            // An ended run's watchdog may still be removing its job, which would take this one with it.
            wait_until(Duration::from_secs(5), || !earlier.is_watched());
            if earlier.is_watched() {
                return Err(launch::already_running(&self.branch));
            }
        }
        let job = self.job()?;
        fs::remove_file(self.folder.join(FINDING)).ok();
        write(&self.folder.join(JOB), &serde_json::json!(self).to_string())?;
        let installed = self.driver.install(&job).map_err(Error::from).and_then(|()| self.await_finding());
        if installed.is_err() {
            fs::remove_file(self.folder.join(JOB)).ok();
            self.driver.remove(&job.name).ok();
            wait_until(Duration::from_secs(5), || !self.is_watched());
        }
        installed
    }

    fn await_finding(&self) -> Result<()> {
        let (finding, driver) = (self.folder.join(FINDING), self.driver);
        if !wait_until(driver.start_delay(), || self.is_watched() || finding.exists()) {
            return Err(Error::Refused(format!(
                "{driver} did not start the job; check that it is running, or use --driver detached"
            )));
        }
        wait_until(PROBE_PATIENCE, || finding.exists());
        match fs::read_to_string(&finding) {
            Ok(lack) if lack.is_empty() => Ok(()),
            Ok(lack) => Err(Error::Refused(format!("inside the {driver} job, {lack}"))),
            Err(_) => Err(Error::Refused(format!("the {driver} job started and never answered; see {}", self.log()))),
        }
    }
}

pub(crate) fn drive(args: &DriveArgs) -> Result {
    let driver = args.driver;
    let armed = Armed::read(&args.folder).filter(|armed| armed.driver == driver);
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

fn watch(armed: &Armed) {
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

fn engine(armed: &Armed) -> Result<Parting> {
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
fn probe(armed: &Armed) -> Result<()> {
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
        autoloop_runner::check_login(runner).map_err(hint)?;
    }
    grants.copy.clear();
    checkout.check_grants(&grants)?;
    match grants
        .remote
        .map(|remote| checkout.try_push(&remote, &armed.branch).map(|push| (remote, push)))
        .transpose()?
    {
        Some((remote, Push::Failed(why))) => Err(Error::Refused(format!(
            "the remote {remote} cannot be reached ({why}); give git a login that needs no prompt, or pass --no-push"
        ))),
        _ => Ok(()),
    }
}

pub(crate) fn wait_until(patience: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > patience {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}
