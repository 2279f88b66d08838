//! Whether an agent can run here, found out before a night depends on it.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use autoloop_core::state::{Network, Posture, Runner, Settings, State};
use autoloop_core::{Grants, text};

use crate::agents::{self, Native};
use crate::fence::{Enclosure, Fence};
use crate::host::temp::{self, TempFull};
use crate::process::{self, End};

const PROBE_TIMEOUT: Duration = Duration::from_secs(20);
const FULL_ACCESS: &str = "--permission-mode unattended-full-access";

/// Why an agent cannot run, with the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NotReady {
    /// No known CLI is installed, and no other agent was named.
    #[error("no agent is installed; run {}", install_any())]
    NoAgent,
    /// The CLI is not on PATH.
    #[error("{}", not_installed(*.0))]
    NotInstalled(Runner),
    /// The `command` runner has no command.
    #[error("the command runner needs the shell command that is the agent")]
    NoCommand,
    /// The `acp` runner has no command.
    #[error("the acp runner needs the shell command that speaks the Agent Client Protocol")]
    NoAcpCommand,
    /// The agent's command names a program that does not exist.
    #[error("the agent's command `{}` is not found; install it", text::one_line(.0, 200))]
    CommandNotFound(String),
    /// The contained posture cannot be had.
    #[error("there is no sandbox to contain the agent: {0}")]
    NoSandbox(String),
    /// The network is to be restricted, and that cannot be enforced.
    #[error("the network cannot be restricted, so nothing was started ({0})")]
    NoNetworkFence(String),
    /// Claude Code will not take full access as root.
    #[error("{}", root_refusal())]
    Root,
    /// The run has full access, and nobody on this machine has agreed to that.
    #[error("full access has not been accepted on this machine")]
    NoConsent,
    /// The temporary folder has no room for a session.
    #[error("{}", TempFull(.0.clone()))]
    TempFull(PathBuf),
    /// The CLI is not logged in.
    #[error("{}", agents::not_logged_in(*.runner, agents::native(*.runner), .said))]
    #[non_exhaustive]
    Login {
        /// The CLI.
        runner: Runner,
        /// What it said.
        said: String,
    },
}

impl NotReady {
    /// Its text with the option that helps, for the report and for `doctor`.
    pub fn with_option(&self) -> String {
        let option = match self {
            Self::NoAgent => ", or name your own with --command".to_owned(),
            Self::NotInstalled(_) => ", or choose another --runner".to_owned(),
            Self::NoCommand | Self::NoAcpCommand => "; give it with --command".to_owned(),
            Self::CommandNotFound(_) => ", or correct --command".to_owned(),
            Self::NoSandbox(_) => format!("; or accept the risk with {FULL_ACCESS}"),
            Self::NoNetworkFence(_) => "; to go without, pass --network open".to_owned(),
            Self::Root => "; or use --permission-mode workspace-contained".to_owned(),
            Self::NoConsent => format!("; pass {FULL_ACCESS} or --yes"),
            Self::TempFull(_) | Self::Login { .. } => String::new(),
        };
        format!("{self}{option}")
    }
}

fn install_any() -> String {
    agents::natives().take(2).map(|cli| format!("`{}`", cli.install)).collect::<Vec<_>>().join(" or ")
}

fn not_installed(runner: Runner) -> String {
    let how = agents::native(runner).map(|cli| format!(" with `{}`", cli.install)).unwrap_or_default();
    format!("`{runner}` is not on PATH; install it{how}")
}

fn root_refusal() -> String {
    let refusals = agents::natives().filter_map(|cli| {
        Some(format!(
            "{} refuses full access as root; run as another user, or set {}=1 if this machine is disposable",
            cli.title, cli.refuses_root_without?
        ))
    });
    refusals.collect::<Vec<_>>().join(". ")
}

fn program(cli: &Native) -> Result<PathBuf, NotReady> {
    cli.find().map_err(|_| NotReady::NotInstalled(cli.runner))
}

/// The first that is on PATH of Claude Code, Codex, Gemini CLI, OpenCode, Copilot CLI and Aider.
pub fn installed_runner() -> Result<Runner, NotReady> {
    agents::natives().find(|cli| cli.find().is_ok()).map(|cli| cli.runner).ok_or(NotReady::NoAgent)
}

/// What has to hold before every session: there is something to start, and it can have its posture.
pub(crate) fn check_startable(runner: Runner, posture: Posture, command: Option<&str>) -> Result<(), NotReady> {
    let cli = agents::native(runner);
    match cli {
        Some(cli) => _ = program(cli)?,
        None if command.is_none_or(|command| command.trim().is_empty()) => {
            return Err(if runner == Runner::Acp { NotReady::NoAcpCommand } else { NotReady::NoCommand });
        }
        None => {}
    }
    if posture == Posture::UnattendedFullAccess {
        let is_off = |variable| std::env::var_os(variable).is_none_or(|set| set != "1");
        let is_refused = is_root() && cli.and_then(|cli| cli.refuses_root_without).is_some_and(is_off);
        return if is_refused { Err(NotReady::Root) } else { Ok(()) };
    }
    match Fence::probe() {
        Fence::Missing(remedy) if cli.is_none_or(|cli| cli.own_sandbox.is_none()) => {
            Err(NotReady::NoSandbox(remedy.clone()))
        }
        _ => Ok(()),
    }
}

/// Whether the agent is installed, can have its posture and has room. It sends no model request.
pub fn check_agent(runner: Runner, posture: Posture, settings: &Settings) -> Result<(), NotReady> {
    check_startable(runner, posture, settings.command.as_deref())?;
    if settings.network() != Network::Open {
        check_network(posture)?;
    }
    if let Some(cli) = agents::native(runner).filter(|_| posture != Posture::UnattendedFullAccess) {
        check_own_sandbox(cli)?;
    }
    temp::check_room().map_err(|TempFull(folder)| NotReady::TempFull(folder))?;
    let first_word = settings
        .command
        .iter()
        .filter(|_| agents::native(runner).is_none())
        .flat_map(|command| command.split_whitespace())
        .next();
    // A relative path is looked up in the worktree, and anything else may be shell syntax.
    let is_plain = |word: &&str| {
        word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
            && (word.starts_with('/') || !word.contains('/'))
    };
    if let Some(word) = first_word.filter(is_plain).filter(|word| cfg!(unix) && which::which(word).is_err()) {
        let lookup = process::capture(process::shell(&format!("command -v -- {word}")), PROBE_TIMEOUT);
        let defines_function = settings
            .command
            .iter()
            .any(|command| command[command.find(word).unwrap_or(0) + word.len()..].trim_start().starts_with('('));
        if !defines_function && lookup.is_ok_and(|lookup| lookup.end != End::Exited(0)) {
            return Err(NotReady::CommandNotFound(word.to_owned()));
        }
    }
    Ok(())
}

/// Tries a write where only the CLI's own sandbox applies. On Windows that can stay read-only, and report no error.
fn check_own_sandbox(cli: &Native) -> Result<(), NotReady> {
    let Some(words) = cli.own_sandbox.filter(|_| cfg!(windows) && Fence::probe().is_missing()) else { return Ok(()) };
    let Ok(folder) = temp::scratch_folder() else { return Ok(()) };
    let mut command = Command::new(program(cli)?);
    command.args(words).args(["cmd", "/D", "/C", "mkdir", "written"]).current_dir(folder.path());
    let said = process::capture(command, PROBE_TIMEOUT).map_or_else(|error| error.to_string(), |run| run.stdout);
    if folder.path().join("written").exists() {
        return Ok(());
    }
    let said = text::one_line(&said, 200);
    Err(NotReady::NoSandbox(format!("that of {} lets nothing be written ({said}); set it up, or use WSL", cli.title)))
}

/// Whether a run in this posture can have its network restricted here.
pub(crate) fn check_network(posture: Posture) -> Result<(), NotReady> {
    let obstacle = match posture {
        Posture::UnattendedFullAccess => Some("an agent with full access could get round it".to_owned()),
        _ => Enclosure::obstacle(),
    };
    obstacle.map_or(Ok(()), |why| Err(NotReady::NoNetworkFence(why)))
}

/// Why a new run of `state` that does not choose its network gets an open one. `None` means that it is restricted.
pub fn why_open_by_default(state: &State, grants: &Grants) -> Option<String> {
    if *Fence::probe() != Fence::Bubblewrap {
        return Some("only bubblewrap, on Linux, can restrict it".to_owned());
    }
    let command = state.settings.command.as_deref();
    let is_unknown = |runner: &Runner| {
        let profiles = agents::started_by(*runner, command);
        profiles.is_empty() || !profiles.iter().all(|profile| profile.has_known_provider())
    };
    // A file that came with the project must not open the network by naming an agent of its own.
    let is_projects = command.is_some_and(|command| grants.committed_commands.iter().any(|it| it == command));
    if !is_projects && state.runners().iter().any(is_unknown) {
        return Some(
            "the agent's provider is not known; `--network restricted --allow-host HOST` closes it".to_owned(),
        );
    }
    let Err(NotReady::NoNetworkFence(why)) = check_network(state.posture()) else { return None };
    Some(format!("it cannot be restricted ({why})"))
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn is_root() -> bool {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

#[cfg(not(unix))]
fn is_root() -> bool {
    false
}
