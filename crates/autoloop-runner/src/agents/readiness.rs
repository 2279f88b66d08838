//! Whether an agent can run here, found out before a night depends on it.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use autoloop_core::state::{Posture, Runner, Settings};
use autoloop_core::text;

use crate::Fence;
use crate::process::{self, End};

const PROBE_TIMEOUT: Duration = Duration::from_secs(20);
const FULL_ACCESS: &str = "--permission-mode unattended-full-access";

/// Why an agent cannot run, with the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NotReady {
    /// Neither CLI is installed, and no other agent was named.
    #[error(
        "no agent is installed; run `npm install -g @anthropic-ai/claude-code` or `npm install -g @openai/codex`, \
         or name your own with --command"
    )]
    NoAgent,
    /// The CLI is not on PATH.
    #[error("`{0}` is not on PATH; install it with `npm install -g {package}`, or choose another --runner", package = package(*.0))]
    NotInstalled(Runner),
    /// The `command` runner has no command.
    #[error("--runner command needs --command, the shell command that is the agent")]
    NoCommand,
    /// The agent's command names a program that does not exist.
    #[error("the agent's command `{}` is not found; install it, or correct --command", text::one_line(.0, 200))]
    CommandNotFound(String),
    /// The contained posture cannot be had.
    #[error("there is no sandbox to contain the agent: {0}; or accept the risk with {FULL_ACCESS}")]
    NoSandbox(String),
    /// Claude Code will not take full access as root.
    #[error(
        "Claude Code refuses full access as root; run as another user, use --permission-mode workspace-contained, \
         or set IS_SANDBOX=1 if this machine is disposable"
    )]
    Root,
    /// The run has full access, and nobody on this machine has agreed to that.
    #[error("full access has not been accepted on this machine; pass {FULL_ACCESS} or --yes")]
    NoConsent,
    /// The CLI is not logged in.
    #[error("{runner} is not logged in ({said}); {}, then run `autoloop run`", login(*.runner))]
    #[non_exhaustive]
    Login {
        /// The CLI.
        runner: Runner,
        /// What it said.
        said: String,
    },
}

fn package(runner: Runner) -> &'static str {
    if runner == Runner::Codex { "@openai/codex" } else { "@anthropic-ai/claude-code" }
}

fn login(runner: Runner) -> &'static str {
    match runner {
        Runner::Claude => "run `claude auth login`",
        Runner::Codex => "run `codex login`",
        _ => "log the agent in",
    }
}

/// The path of a CLI, which on Windows may be a `.cmd` shim.
pub(super) fn program(runner: Runner) -> Result<PathBuf, NotReady> {
    which::which(runner.to_string()).map_err(|_| NotReady::NotInstalled(runner))
}

/// Claude Code if it is on PATH, else Codex.
pub fn installed_runner() -> Result<Runner, NotReady> {
    [Runner::Claude, Runner::Codex].into_iter().find(|runner| program(*runner).is_ok()).ok_or(NotReady::NoAgent)
}

/// The checks that start no process.
pub(super) fn check_quickly(runner: Runner, posture: Posture, command: Option<&str>) -> Result<(), NotReady> {
    if matches!(runner, Runner::Claude | Runner::Codex) {
        program(runner)?;
    } else if command.is_none_or(|command| command.trim().is_empty()) {
        return Err(NotReady::NoCommand);
    }
    match (runner, posture) {
        (Runner::Claude, Posture::UnattendedFullAccess)
            if is_root() && std::env::var_os("IS_SANDBOX").is_none_or(|set| set != "1") =>
        {
            Err(NotReady::Root)
        }
        (_, Posture::UnattendedFullAccess) => Ok(()),
        _ => match Fence::probe() {
            // Codex brings a sandbox. Claude Code's rests on the same tools as the engine's.
            Fence::Missing(remedy) if runner != Runner::Codex => Err(NotReady::NoSandbox(remedy.clone())),
            _ => Ok(()),
        },
    }
}

/// Whether the agent is installed and can have its posture. It sends no model request.
pub fn check_agent(runner: Runner, posture: Posture, settings: &Settings) -> Result<(), NotReady> {
    check_quickly(runner, posture, settings.command.as_deref())?;
    let first_word = settings
        .command
        .iter()
        .filter(|_| runner == Runner::Command)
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

/// Whether the CLI has a login, as far as it can tell without a model request.
pub fn check_login(runner: Runner) -> Result<(), NotReady> {
    let has = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let args = match runner {
        Runner::Claude => ["auth", "status"],
        // `codex login status` knows only stored logins, not keys or other providers.
        Runner::Codex if !has("CODEX_API_KEY") && !has("OPENAI_API_KEY") && !has_own_provider() => ["login", "status"],
        _ => return Ok(()),
    };
    let mut command = Command::new(program(runner)?);
    command.args(args);
    let Ok(answer) = process::capture(command, PROBE_TIMEOUT) else { return Ok(()) };
    let said: String = answer.stdout.to_lowercase().split_whitespace().collect();
    if answer.end != End::Exited(0) && (said.contains("\"loggedin\":false") || said.contains("notloggedin")) {
        return Err(NotReady::Login { runner, said: format!("says `{runner} {}`", args.join(" ")) });
    }
    Ok(())
}

fn has_own_provider() -> bool {
    let home = std::env::var_os("CODEX_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".codex")));
    let config = home.and_then(|home| std::fs::read_to_string(home.join("config.toml")).ok());
    config.is_some_and(|config| config.lines().any(|line| line.trim_start().starts_with("model_provider")))
}

/// What the user should know about who pays, and about budgets that cannot hold.
pub(crate) fn cost_warnings(runner: Runner, settings: &Settings) -> Vec<String> {
    let mut warnings = Vec::new();
    if runner == Runner::Claude && std::env::var_os("ANTHROPIC_API_KEY").is_some_and(|key| !key.is_empty()) {
        let has_budget = settings.budget_usd.is_some() || settings.budget_tokens.is_some();
        let unbounded = if has_budget { "" } else { " There is no budget; set one with --budget-usd." };
        warnings
            .push(format!("ANTHROPIC_API_KEY is set, so that key will be billed, and not a subscription.{unbounded}"));
    }
    if runner != Runner::Claude && settings.budget_usd.is_some() {
        let instead = if runner == Runner::Codex { "--budget-tokens" } else { "--max or --until" };
        warnings.push(format!("The {runner} runner reports no cost, so --budget-usd cannot stop it; use {instead}."));
    }
    if runner == Runner::Command && settings.budget_tokens.is_some() {
        warnings.push(
            "The command runner reports no tokens, so --budget-tokens cannot stop it; use --max or --until.".to_owned(),
        );
    }
    warnings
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
