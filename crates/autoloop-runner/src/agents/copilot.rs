//! Copilot CLI, through the Agent Client Protocol.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use autoloop_core::state::Runner;

use super::acp::{self, Model};
use super::profile::{Home, Login, Native, Profile, Provider, Reports};
use super::protocol::{Context, Invocation};

pub(super) const PROFILE: Profile = Profile {
    settings: "mcp-config.json settings.json copilot-instructions.md hooks agents skills ~/.agents/skills",
    copied: &[(
        "config.json",
        "copilot_tokens copilotTokens logged_in_users last_logged_in_user loggedInUsers lastLoggedInUser model",
    )],
    variables: &["COPILOT_"],
    // It trades its login for a token at GitHub's API.
    provider: || Provider { hosts: "*.githubcopilot.com api.github.com".to_owned(), ..Provider::default() },
    ..Profile::new(CLI, Home { variable: Some("COPILOT_HOME"), default: "~/.copilot" })
};

/// Its built-in server acts on GitHub in the user's name.
const ARGS: &[&str] = &["--acp", "--no-ask-user", "--no-auto-update", "--disable-builtin-mcps"];

const CLI: Native = Native {
    title: "Copilot CLI",
    install: "npm install -g @github/copilot",
    key_variable: "COPILOT_GITHUB_TOKEN",
    login: Login::by(
        "set COPILOT_GITHUB_TOKEN or COPILOT_PROVIDER_API_KEY; the sandbox cannot reach a login that `copilot login` has put in the keyring",
    )
    .tried_with(ARGS),
    reports: Reports::Tokens,
    reads_itself: |_| "AGENTS.md CLAUDE.md GEMINI.md .github/copilot-instructions.md",
    ..Native::new(Runner::Copilot, "copilot", invocation)
};

fn invocation(program: PathBuf, context: &Context<'_>) -> io::Result<Invocation> {
    let mut command = Command::new(program);
    command.args(ARGS);
    command.args(context.job.model.iter().flat_map(|model| ["--model", model])).args(&context.job.args);
    Ok(acp::invocation(command, Some(&CLI), Model::IsChosen, context))
}
