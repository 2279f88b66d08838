//! Gemini CLI, through the Agent Client Protocol.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use autoloop_core::state::Runner;

use super::acp::{self, Model};
use super::profile::{Home, Login, Native, Profile, Provider, Reports};
use super::protocol::{Context, Invocation};

pub(super) const PROFILE: Profile = Profile {
    settings: "settings.json GEMINI.md .env google_accounts.json policies extensions commands skills agents ~/.agents/skills",
    logins: "oauth_creds.json gemini-credentials.json",
    variables: &["GEMINI_", "GOOGLE_API_KEY", "GOOGLE_GEMINI_", "GOOGLE_GENAI_", "GOOGLE_CLOUD_", "GOOGLE_VERTEX_"],
    provider,
    logged_out_code: Some(41),
    ..Profile::new(CLI, Home::at("~/.gemini"))
};

const CLI: Native = Native {
    title: "Gemini CLI",
    install: "npm install -g @google/gemini-cli",
    key_variable: "GEMINI_API_KEY",
    login: Login::by("start `gemini` and sign in, or set GEMINI_API_KEY").tried_with(&["--acp"]),
    reports: Reports::Tokens,
    reads_itself: |site| if site.grants.trust_project { "GEMINI.md" } else { "" },
    ..Native::new(Runner::Gemini, "gemini", invocation)
};

fn provider() -> Provider {
    let hosts = "generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com \
        aiplatform.googleapis.com *-aiplatform.googleapis.com";
    let mut provider = Provider { hosts: hosts.to_owned(), ..Provider::default() };
    if std::env::var_os("GOOGLE_GENAI_USE_VERTEXAI").is_some() {
        provider.variable_prefixes.push("GOOGLE_");
        provider.files.extend(["$XDG_CONFIG_HOME/gcloud", "$GOOGLE_APPLICATION_CREDENTIALS"]);
    }
    provider
}

fn invocation(program: PathBuf, context: &Context<'_>) -> io::Result<Invocation> {
    let mut command = Command::new(program);
    command.arg("--acp").args(context.site.grants.trust_project.then_some("--skip-trust"));
    // The user may trust a folder above the worktree, or all folders.
    command.env("GEMINI_CLI_TRUST_WORKSPACE", context.site.grants.trust_project.to_string());
    command.args(context.job.model.iter().flat_map(|model| ["--model", model])).args(&context.job.args);
    Ok(acp::invocation(command, Some(&CLI), Model::IsChosen, context))
}
