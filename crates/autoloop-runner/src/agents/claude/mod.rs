//! Claude Code, through `claude -p` and its stream of JSON events.

mod events;
mod reader;
mod settings;

use std::io;
use std::path::PathBuf;
use std::process::Command;

use autoloop_core::ports::Site;
use autoloop_core::project::Files;
use autoloop_core::schema;
use autoloop_core::state::{Posture, Runner};
pub(super) use events::acts;
use reader::Events;
use serde_json::json;
use settings::{HOME, deny_rules, provider, rule_problems};

use super::profile::{LoggedOut, Login, Native, Probe, Profile, Reports};
use super::protocol::{Context, Invocation};
use crate::host::disk_files::DiskFiles;
use crate::process::StopSignal;

pub(super) const PROFILE: Profile = Profile {
    settings: "settings.json CLAUDE.md rules hooks skills commands agents plugins output-styles",
    logins: ".credentials.json",
    copied: &[("~/.claude.json", ACCOUNT), (".claude.json", ACCOUNT)],
    variables: &["ANTHROPIC_", "CLAUDE_"],
    provider,
    quiet_variables: &["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"],
    session_markers: &[
        "CLAUDECODE",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_SSE_PORT",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_PROJECT_DIR",
    ],
    history: Some("history.jsonl"),
    hook_files: &[(".claude/settings.json", "\"hooks\""), (".mcp.json", "mcpServers")],
    rule_problems,
    ..Profile::new(CLI, HOME)
};

/// What it needs of a file that also lists the user's projects and servers.
const ACCOUNT: &str = "oauthAccount primaryApiKey customApiKeyResponses hasCompletedOnboarding userID";

// Its own sandbox rests on the same tools as the engine's, so it is missing where that is.
const CLI: Native = Native {
    title: "Claude Code",
    install: "npm install -g @anthropic-ai/claude-code",
    key_variable: "ANTHROPIC_API_KEY",
    key_overrides_plan: true,
    login: Login {
        probe: Some(Probe {
            args: &["auth", "status"],
            logged_out: LoggedOut::Says(&["\"loggedin\":false", "notloggedin"]),
            applies: || true,
        }),
        remedy: "run `claude auth login`",
        in_fence: keychain_warning,
    },
    reports: Reports::CostAndTokens,
    reports_windows: true,
    refuses_root_without: Some(IN_SANDBOX),
    ..Native::new(Runner::Claude, "claude", invocation)
};

const IN_SANDBOX: &str = "IS_SANDBOX";

/// Letting it write to the keychain would let all that it runs do so.
fn keychain_warning() -> Option<String> {
    let warning = "Claude Code's login is in your keychain, so its sessions can ask the keychain for secrets, and cannot \
        save a renewed login there. Run `claude setup-token`, and set CLAUDE_CODE_OAUTH_TOKEN to what it prints.";
    settings::uses_keychain().then(|| warning.to_owned())
}

fn invocation(program: PathBuf, context: &Context<'_>) -> io::Result<Invocation> {
    let &Context { job, site, scratch, .. } = context;
    let mut command = Command::new(program);
    command.args(["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]);
    let mut settings = json!({"permissions": {"deny": deny_rules(site.checkout.as_deref())}});
    if cfg!(target_os = "macos") && job.posture != Posture::UnattendedFullAccess {
        // Sandboxes do not nest there, so its own would fail every command inside ours.
        settings["sandbox"] = json!({"enabled": false});
    }
    command.args(["--permission-mode", "bypassPermissions"]);
    // Without this it refuses root, and inside the fence it is true.
    command.envs((job.posture != Posture::UnattendedFullAccess).then_some((IN_SANDBOX, "1")));
    let mut pass = |flag: &str, name: &str, text: String| {
        command.args([flag, scratch.join(name).as_str()]);
        std::fs::write(scratch.join(name), text)
    };
    pass("--settings", "settings.json", settings.to_string())?;
    if !site.grants.trust_project {
        let instructions = context.instructions("") + &local_instructions(site);
        if !instructions.is_empty() {
            pass("--append-system-prompt-file", "instructions.md", instructions)?;
        }
        command.args(["--setting-sources", "user"]);
    } else if DiskFiles::under(&site.worktree).read("CLAUDE.md").is_none() {
        pass("--append-system-prompt-file", "instructions.md", context.instructions(".claude/CLAUDE.md"))?;
    }
    command.args(["--json-schema", &schema::structured_output(job.role, false).to_string()]);
    command.args(job.model.iter().flat_map(|model| ["--model", model]));
    command.args(
        job.budget_usd.iter().flat_map(|usd| ["--max-budget-usd".to_owned(), ((usd * 1e6).ceil() / 1e6).to_string()]),
    );
    // A background task would keep the session alive after its result.
    command.args(&job.args).env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    // On macOS it would use /tmp whatever TMPDIR says, and the fence denies that.
    command.envs(cfg!(target_os = "macos").then_some(("CLAUDE_CODE_TMPDIR", scratch)));
    let reader = Box::new(Events::new(&CLI, site.grants.overage, job.reserve));
    // On SIGINT it still reports its cost.
    Ok(Invocation { command, input: job.prompt.clone().into(), stop_signal: StopSignal::Interrupt, reader })
}

/// The user's own, which are never committed.
fn local_instructions(site: &Site) -> String {
    site.checkout.as_ref().and_then(|checkout| DiskFiles::under(checkout).read("CLAUDE.local.md")).unwrap_or_default()
}
