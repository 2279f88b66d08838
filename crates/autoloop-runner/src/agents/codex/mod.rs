//! Codex, through `codex exec` and its stream of JSON events.

mod events;
mod reader;
mod session_file;

use std::io;
use std::path::PathBuf;
use std::process::Command;

use autoloop_core::ports::Site;
use autoloop_core::schema;
use autoloop_core::state::Runner;
pub(super) use events::acts;
use reader::Events;
use session_file::HOME;

use super::profile::{LoggedOut, Login, Native, Probe, Profile, Provider, Reports};
use super::protocol::{Context, Invocation};
use crate::host::files::read_text;
use crate::process::StopSignal;

pub(super) const PROFILE: Profile = Profile {
    settings: "*config.toml hooks.json AGENTS.md AGENTS.override.md rules skills prompts ~/.agents/skills",
    logins: "auth.json",
    variables: &["CODEX_", "OPENAI_"],
    provider,
    session_markers: &["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID"],
    history: Some("history.jsonl"),
    hook_files: &[(".codex/config.toml", "mcp_servers"), (".codex/hooks.json", "hooks")],
    ..Profile::new(CLI, HOME)
};

const CLI: Native = Native {
    title: "Codex",
    install: "npm install -g @openai/codex",
    key_variable: "CODEX_API_KEY",
    login: Login {
        probe: Some(Probe {
            args: &["login", "status"],
            logged_out: LoggedOut::Says(&["notloggedin"]),
            applies: needs_stored_login,
        }),
        ..Login::by("run `codex login`")
    },
    reports: Reports::Tokens,
    reports_windows: true,
    reads_itself,
    own_sandbox: Some(&["sandbox", "-c", "sandbox_mode=workspace-write", "--"]),
    ..Native::new(Runner::Codex, "codex", invocation)
};

/// The lines of the user's settings that set `key`.
fn settings_of(key: &str) -> Vec<String> {
    let config = HOME.locate("config.toml").and_then(|path| read_text(&path)).unwrap_or_default();
    config.lines().filter(|line| line.trim_start().starts_with(key)).map(str::to_owned).collect()
}

/// Its settings name a provider's address, and the variable that holds the key.
fn provider() -> Provider {
    let quoted = |line: &String| line.split(['"', '\'']).nth(1).map(str::to_owned);
    let values =
        |keys: &[&str]| keys.iter().flat_map(|key| settings_of(key)).filter_map(|line| quoted(&line)).collect();
    Provider {
        variable_names: values(&["env_key"]),
        addresses: values(&["base_url", "openai_base_url", "chatgpt_base_url"]),
        hosts: "api.openai.com auth.openai.com chatgpt.com".to_owned(),
        ..Provider::default()
    }
}

/// `codex login status` knows only stored logins, not keys or other providers.
fn needs_stored_login() -> bool {
    let has = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !has(CLI.key_variable) && !has("OPENAI_API_KEY") && settings_of("model_provider").is_empty()
}

fn invocation(program: PathBuf, context: &Context<'_>) -> io::Result<Invocation> {
    let &Context { job, site, scratch, needs_own_sandbox } = context;
    let schema = scratch.join("schema.json");
    std::fs::write(&schema, schema::structured_output(job.role, true).to_string())?;
    let mut command = Command::new(&program);
    // Not `--ephemeral`: only the session file has the tokens of a turn that does not complete.
    command.args(["exec", "--json"]);
    if has_own_settings(site) {
        let level = if site.grants.trust_project { "trusted" } else { "untrusted" };
        let places = [Some(&site.worktree), site.checkout.as_ref()].into_iter().flatten();
        let entries: Vec<_> =
            places.map(|path| format!("{}={{trust_level=\"{level}\"}}", serde_json::json!(path))).collect();
        command.args(["-c", &format!("projects={{{}}}", entries.join(","))]);
    }
    if needs_own_sandbox {
        command.args(["--sandbox", "workspace-write", "-c", "approval_policy=never"]);
        command.args(["-c", "sandbox_workspace_write.exclude_slash_tmp=true"]);
    } else {
        command.arg("--dangerously-bypass-approvals-and-sandbox");
    }
    command.args(["--output-schema", schema.as_str()]).args(job.model.iter().flat_map(|model| ["-m", model]));
    command.args(&job.args).arg("-");
    let reader = Box::new(Events::new(&CLI, program, PROFILE.own_folder(scratch.as_ref()), job.reserve));
    Ok(Invocation {
        command,
        input: context.prompt((CLI.reads_itself)(site)).into(),
        stop_signal: StopSignal::Terminate,
        reader,
    })
}

/// Codex leaves out the instructions of a project that it is told to distrust.
fn reads_itself(site: &Site) -> &'static str {
    if has_own_settings(site) && !site.grants.trust_project { "" } else { "AGENTS.md" }
}

fn has_own_settings(site: &Site) -> bool {
    [Some(&site.worktree), site.checkout.as_ref()].into_iter().flatten().any(|root| root.join(".codex").is_dir())
}
