//! `hook`: autoloop inside the user's own conversations with an agent.

mod fire;
mod idle;
mod install;
mod stop;

use autoloop_core::ports::RUN_MARKER;
use autoloop_git::Checkout;
use autoloop_runner::scheduler::Driver;
use camino::Utf8PathBuf;
use clap::Subcommand;
pub(crate) use install::is_installed;

use crate::error::{Exit, Result};
use crate::select;

#[derive(Subcommand)]
pub(crate) enum HookCommand {
    /// Add the hooks to .claude/settings.local.json, and write the skill for Claude Code and Codex
    Install {
        /// Leave out the hook that runs the gate after each turn
        #[arg(long)]
        no_stop: bool,
    },
    /// Take both out again
    Uninstall,
    /// Run the gate, and hand a failure back to the agent
    Stop {
        /// The gate [default: from autoloop.toml, or guessed]
        #[arg(long, value_name = "SHELL")]
        verify: Option<String>,
    },
    /// Start the run that `start --on-exit` armed
    SessionEnd,
    /// The same, before the conversation is compacted
    PreCompact,
    /// Note that the user is still there, for `start --when-idle`
    Prompt,
    /// Starts the armed run
    #[command(hide = true)]
    Fire { checkout: Utf8PathBuf },
    /// What the job of `start --when-idle` runs
    #[command(hide = true)]
    Idle { driver: Driver, name: String, checkout: Utf8PathBuf },
}

pub(crate) fn hook(command: HookCommand) -> Result {
    // A hook has no business in an agent that autoloop runs, nor outside a repository.
    let users_checkout = || select::checkout().ok().filter(|_| std::env::var_os(RUN_MARKER).is_none());
    match command {
        HookCommand::Install { no_stop } => install::install(&select::checkout()?, !no_stop),
        HookCommand::Uninstall => install::uninstall(&select::checkout()?),
        HookCommand::Stop { verify } => users_checkout().map_or(Ok(()), |checkout| stop::stop(&checkout, verify)),
        HookCommand::SessionEnd | HookCommand::PreCompact => {
            users_checkout().map_or(Ok(()), |checkout| fire::conversation_ends(&checkout))
        }
        HookCommand::Prompt => users_checkout().map_or(Ok(()), |checkout| idle::user_prompted(&checkout)),
        HookCommand::Fire { checkout } => fire::fire(&Checkout::discover(&checkout)?),
        HookCommand::Idle { driver, name, checkout } => idle::await_idle(driver, &name, &checkout),
    }
    .map(|()| Exit::Done)
}
