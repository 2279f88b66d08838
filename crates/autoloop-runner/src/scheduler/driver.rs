//! The schedulers that can keep a job alive, behind one interface.

use std::fmt;
use std::time::Duration;

use autoloop_core::text;
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::tools::Failure;
use super::{cron, detached, launchd, systemd, task_scheduler};
use crate::process;

/// A job that cannot be described, installed or removed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SchedulerError {
    /// This machine does not have the driver.
    #[error("the {driver} driver cannot be used here: {why}; choose another, such as detached")]
    #[non_exhaustive]
    Unavailable {
        /// The driver.
        driver: Driver,
        /// What is missing.
        why: &'static str,
    },
    /// The driver's format cannot hold a path or an argument.
    #[error("{} holds a character that a {driver} job cannot; rename it or use the detached driver", text::one_line(&format!("{value:?}"), 200))]
    #[non_exhaustive]
    Unwritable {
        /// The driver.
        driver: Driver,
        /// The text.
        value: String,
    },
    /// The scheduler's own tool or file failed.
    #[error("could not {action}: {cause}")]
    #[non_exhaustive]
    Failed {
        /// What was being done.
        action: String,
        /// Why it failed.
        cause: String,
    },
}

impl SchedulerError {
    fn failed(Failure { action, cause }: Failure) -> Self {
        Self::Failed { action, cause }
    }
}

type Result<T> = std::result::Result<T, SchedulerError>;

/// What keeps a job alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Driver {
    /// A systemd user unit.
    Systemd,
    /// A launchd agent.
    Launchd,
    /// A Windows Scheduled Task.
    Schtasks,
    /// A line in the user's crontab.
    Cron,
    /// Nothing but a process with no terminal.
    Detached,
}

impl std::str::FromStr for Driver {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Driver {
    /// The drivers that this machine has, the one that survives most first.
    pub fn available() -> impl Iterator<Item = Driver> {
        [Self::Systemd, Self::Launchd, Self::Schtasks, Self::Cron, Self::Detached]
            .into_iter()
            .filter(|driver| driver.check().is_ok())
    }

    /// Whether this machine has the driver.
    pub fn check(self) -> Result<()> {
        let why = match self {
            Self::Systemd if !systemd::has_user_manager() => "no systemd user manager answers",
            Self::Launchd if !cfg!(target_os = "macos") => "this is not macOS",
            Self::Schtasks if !cfg!(windows) => "this is not Windows",
            Self::Cron if which::which("crontab").is_err() => "`crontab` is not installed",
            Self::Cron if !cfg!(target_os = "macos") && !process::is_running(&["cron", "crond"]) => {
                "no cron daemon is running"
            }
            _ => return Ok(()),
        };
        Err(SchedulerError::Unavailable { driver: self, why })
    }

    /// What a job survives under this driver, in a sentence.
    pub fn survives(self) -> &'static str {
        match self {
            Self::Systemd if systemd::lingers() => {
                "It survives this terminal, logout and reboot, but not a closed lid."
            }
            Self::Systemd => {
                "It survives this terminal, and resumes when you log in after a logout or reboot (`loginctl enable-linger` \
                 removes that gap). It does not survive a closed lid."
            }
            Self::Launchd | Self::Schtasks => {
                "It survives this terminal, and resumes when you log in after a logout or reboot. It does not survive a closed lid."
            }
            Self::Cron => "It survives this terminal, logout and reboot, but not a closed lid.",
            Self::Detached => "It survives this terminal and usually logout, but not a reboot or a closed lid.",
        }
    }

    /// How long an installed job may take to start.
    pub fn start_delay(self) -> Duration {
        Duration::from_secs(if self == Self::Cron { 130 } else { 30 })
    }

    /// The job as the scheduler would get it. This changes nothing and works on any system.
    pub fn render(self, job: &Job) -> Result<String> {
        let is_unwritable =
            |value: &&String| value.contains(char::is_control) || (self == Self::Cron && value.contains('\\'));
        if let Some(value) =
            job.command.iter().chain([&job.path]).find(is_unwritable).filter(|_| self != Self::Detached)
        {
            return Err(SchedulerError::Unwritable { driver: self, value: value.clone() });
        }
        Ok(match self {
            Self::Systemd => systemd::render(job),
            Self::Launchd => launchd::render(job),
            Self::Schtasks => task_scheduler::render(job),
            Self::Cron => cron::render(job),
            Self::Detached => detached::render(job),
        })
    }

    /// Installs the job, replacing one of its name, and starts it as soon as the scheduler can.
    pub fn install(self, job: &Job) -> Result<()> {
        let text = self.render(job)?;
        match self {
            Self::Systemd => systemd::install(&job.name, &text),
            Self::Launchd => launchd::install(&job.name, &text),
            Self::Schtasks => task_scheduler::install(&job.name, &text),
            Self::Cron => cron::replace(&job.name, &text),
            Self::Detached => detached::start(job),
        }
        .map_err(SchedulerError::failed)
    }

    /// Removes the job of this name. A job may remove itself, as the last thing that it does.
    pub fn remove(self, name: &str) -> Result<()> {
        match self {
            Self::Systemd => systemd::remove(name),
            Self::Launchd => launchd::remove(name),
            Self::Schtasks => task_scheduler::remove(name),
            Self::Cron => cron::replace(name, ""),
            Self::Detached => Ok(()),
        }
        .map_err(SchedulerError::failed)
    }
}
