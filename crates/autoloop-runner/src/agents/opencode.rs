//! OpenCode, through the Agent Client Protocol.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use autoloop_core::state::Runner;

use super::acp::{self, Model};
use super::profile::{Home, Login, Native, Profile, Provider, Reports};
use super::protocol::{Context, Invocation};
use super::providers;
use crate::host::files::read_text;

pub(super) const PROFILE: Profile = Profile {
    settings: "$XDG_CONFIG_HOME/opencode/*.json $XDG_CONFIG_HOME/opencode/*.jsonc $XDG_CONFIG_HOME/opencode/*.md \
        $XDG_CONFIG_HOME/opencode/agent $XDG_CONFIG_HOME/opencode/agents $XDG_CONFIG_HOME/opencode/command \
        $XDG_CONFIG_HOME/opencode/commands $XDG_CONFIG_HOME/opencode/plugin $XDG_CONFIG_HOME/opencode/plugins \
        $XDG_CONFIG_HOME/opencode/skill $XDG_CONFIG_HOME/opencode/skills $XDG_CONFIG_HOME/opencode/tool \
        $XDG_CONFIG_HOME/opencode/tools $XDG_CONFIG_HOME/opencode/prompts $XDG_CONFIG_HOME/opencode/node_modules \
        $OPENCODE_CONFIG $XDG_CACHE_HOME/opencode/models.json ~/.agents/skills",
    logins: "auth.json",
    variables: &["OPENCODE_"],
    provider,
    quiet_variables: &["OPENCODE_DISABLE_MODELS_FETCH"],
    ..Profile::new(CLI, HOME)
};

const CLI: Native = Native {
    title: "OpenCode",
    install: "npm install -g opencode-ai",
    key_variable: "OPENCODE_API_KEY",
    login: Login::by("run `opencode auth login`"),
    // The tokens that it gives are those of its last response alone.
    reports: Reports::Cost,
    reads_itself: |site| if site.grants.trust_project { "AGENTS.md" } else { "" },
    retry_log: &["stream error", "small=false"],
    ..Native::new(Runner::Opencode, "opencode", invocation)
};

const HOME: Home = Home::at("$XDG_DATA_HOME/opencode");

fn provider() -> Provider {
    let files =
        ["$XDG_CONFIG_HOME/opencode/opencode.json", "$XDG_CONFIG_HOME/opencode/opencode.jsonc", "$OPENCODE_CONFIG"];
    let texts = files.into_iter().filter_map(|file| read_text(&HOME.locate(file)?));
    let settings: String = texts.chain(std::env::var("OPENCODE_CONFIG_CONTENT")).collect();
    let addresses = settings.split("\"baseURL\"").skip(1).filter_map(|after| after.split('"').nth(1));
    // It can write its logins, so those may choose among the known providers, and may name no address.
    let logins = HOME.locate("auth.json").and_then(|path| read_text(&path)).unwrap_or_default();
    let any = providers::any(&format!("{logins}{settings}"));
    let has_own_service = logins.contains("opencode") || std::env::var_os(CLI.key_variable).is_some();
    let hosts =
        if has_own_service || !any.hosts.is_empty() { format!("opencode.ai {}", any.hosts) } else { String::new() };
    Provider { addresses: addresses.map(str::to_owned).collect(), hosts, ..any }
}

fn invocation(program: PathBuf, context: &Context<'_>) -> io::Result<Invocation> {
    let mut command = Command::new(program);
    // Only its log says that it is sleeping through a limit.
    command.args(["acp", "--print-logs", "--log-level", "ERROR"]).args(&context.job.args);
    command.env("OPENCODE_DISABLE_AUTOUPDATE", "1");
    // A project's plugins and MCP servers are programs.
    command.envs((!context.site.grants.trust_project).then_some(("OPENCODE_DISABLE_PROJECT_CONFIG", "1")));
    Ok(acp::invocation(command, Some(&CLI), Model::ToBeAsked, context))
}
