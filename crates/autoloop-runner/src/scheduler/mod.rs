//! Keeping a run going without a terminal.
//!
//! A [`Driver`] keeps one [`Job`] alive. The job is a [`Watchdog`], which keeps an engine alive.
//! So the drivers differ only in what they survive.

mod cron;
mod detached;
mod fleet;
mod launchd;
mod systemd;
mod task_scheduler;
mod watchdog;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use autoloop_core::text;
#[doc(hidden)]
pub use detached::spawn_detached;
pub use fleet::Fleet;
use serde::{Deserialize, Serialize};
pub use watchdog::{Parting, Watchdog};

use crate::process::{self, End};

const TOOL_TIMEOUT: Duration = Duration::from_secs(30);

/// A job that cannot be described, installed or removed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SchedulerError {
    /// This machine does not have the driver.
    #[error("the {driver} driver cannot be used here: {why}; choose another --driver, such as detached")]
    #[non_exhaustive]
    Unavailable {
        /// The driver.
        driver: Driver,
        /// What is missing.
        why: &'static str,
    },
    /// The driver's format cannot hold a path or an argument.
    #[error("{} holds a character that a {driver} job cannot; rename it or use --driver detached", text::one_line(&format!("{value:?}"), 200))]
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

/// A program to keep running until it exits with 0. It must tolerate being started twice.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// Its name, of letters, digits, `-` and `_`.
    pub name: String,
    /// The absolute path of the program, then its arguments.
    pub command: Vec<String>,
    /// The PATH to run it with. No other variable is written into a job.
    pub path: String,
}

impl Job {
    /// A job with this process's PATH.
    pub fn new(name: &str, command: Vec<String>) -> Self {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        Self { name: format!("autoloop-{name}"), command, path: std::env::var("PATH").unwrap_or_default() }
    }
}

/// The variables that a job needs to find the user's tools and logins. None of them is a secret.
pub fn carried_environment() -> BTreeMap<String, String> {
    const NAMES: &str = "PATH HOME USER SHELL LANG LC_ALL TZ AUTOLOOP_HOME CLAUDE_CONFIG_DIR CODEX_HOME IS_SANDBOX \
        XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME CARGO_HOME RUSTUP_HOME GOPATH JAVA_HOME PYENV_ROOT \
        GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM SSL_CERT_FILE NODE_EXTRA_CA_CERTS";
    NAMES.split_whitespace().filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?))).collect()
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
            Self::Detached => format!("PATH={} {}\n", sh_word(&job.path), sh_words(&job.command)),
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
    }
}

fn failed(action: impl Into<String>, cause: impl ToString) -> SchedulerError {
    SchedulerError::Failed { action: action.into(), cause: text::one_line(&cause.to_string(), 400) }
}

/// Runs a scheduler's own tool, and gives its output.
fn tool(program: &str, args: &[&str]) -> Result<String> {
    let action = || format!("run `{program} {}`", args.join(" "));
    let mut command = Command::new(program);
    command.args(args);
    let finished = process::ask(command, None, TOOL_TIMEOUT).map_err(|error| failed(action(), error))?;
    if finished.end == End::Exited(0) { Ok(finished.stdout) } else { Err(failed(action(), finished.stdout)) }
}

fn home() -> Result<PathBuf> {
    std::env::home_dir().ok_or_else(|| failed("find your home directory", "HOME is not set"))
}

fn write_file(path: &Path, content: &[u8]) -> Result<()> {
    let write = || std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| std::fs::write(path, content));
    write().map_err(|error| failed(format!("write {}", path.display()), error))
}

fn remove_file(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(failed(format!("remove {}", path.display()), error))
        }
        _ => Ok(()),
    }
}

/// One word for `sh`. Single quotes only, since cron gives a backslash a meaning of its own.
fn sh_word(word: &str) -> String {
    format!("'{}'", word.replace('\'', "'\"'\"'"))
}

fn sh_words(words: &[String]) -> String {
    words.iter().map(|word| sh_word(word)).collect::<Vec<_>>().join(" ")
}

fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
