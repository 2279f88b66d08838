//! The job that carries a run on after `start` has returned.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::time::Duration;

use autoloop_core::Phase;
use autoloop_core::time::Period;
use autoloop_git::{Checkout, GitError, Run};
use autoloop_runner::scheduler::{self, Driver, Job};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::local::store::{self, wait_until, write};

const JOB: &str = "job.json";
const LOG: &str = "job.log";
pub(crate) const LOCK: &str = "job.lock";
/// What the job found when it first started: nothing, or what it lacks.
pub(crate) const FINDING: &str = "job.finding";
/// As `start` has it by default.
const STALE_AFTER: Duration = Duration::from_mins(5);
const PROBE_PATIENCE: Duration = Duration::from_secs(100);

/// A run that `start` has handed to a driver.
#[derive(Serialize, Deserialize)]
pub(crate) struct DriverJob {
    pub(crate) driver: Driver,
    pub(crate) name: String,
    pub(crate) folder: Utf8PathBuf,
    pub(crate) checkout: Utf8PathBuf,
    pub(crate) branch: String,
    pub(crate) stale_after: Period,
    pub(crate) environment: BTreeMap<String, String>,
}

/// Has a run that was at rest go on under the driver that it last had, or else under `otherwise`. Gives that driver.
pub(crate) fn carry_on(checkout: &Checkout, run: &Run, otherwise: Option<Driver>) -> Result<Option<Driver>> {
    let branch = &run.state.branch;
    let new = || otherwise.map(|driver| DriverJob::new(checkout, branch, driver, STALE_AFTER.into()));
    let Some(job) = DriverJob::read(checkout.files(branch).directory()).or_else(new) else { return Ok(None) };
    if run.presence.phase == Phase::Ended || !job.is_watched() {
        job.again(checkout).install(checkout)?;
    }
    Ok(Some(job.driver))
}

impl DriverJob {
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
                return Err(GitError::Busy(self.branch.clone()).into());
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
