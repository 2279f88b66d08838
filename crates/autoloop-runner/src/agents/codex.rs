//! Codex, through `codex exec` and its stream of JSON events.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::Command;

use autoloop_core::ports::{AgentEnd, AgentJob, Monitor, Outage, Session, Site};
use autoloop_core::project::Files;
use autoloop_core::state::{Runner, Spend, Tokens};
use autoloop_core::{schema, text};
use serde::Deserialize;

use super::ending::{needs_payment, outage_or_login, plain_end, session_with, undercounted, without_result};

use super::profile::{Home, Login, Native, Profile, Provider, Reports};
use super::protocol::{Act, Context, Invocation, SessionReader};
use crate::host::disk_files::DiskFiles;
use crate::host::files::{open_regular, read_text};
use crate::process::{End, Finished, JsonLines, Progress, Reader, StopSignal, Stream};

pub(super) const PROFILE: Profile = Profile {
    settings: &["config.toml", "hooks.json", "AGENTS.md", "rules"],
    stored_login: Some("auth.json"),
    variables: &["CODEX_", "OPENAI_"],
    provider,
    session_markers: &["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID"],
    history: Some("history.jsonl"),
    hook_files: &[(".codex/config.toml", "mcp_servers"), (".codex/hooks.json", "hooks")],
    native: Some(CLI),
    ..Profile::new(CLI.program, HOME)
};

const CLI: Native = Native {
    runner: Runner::Codex,
    program: "codex",
    title: "Codex",
    npm_package: "@openai/codex",
    key_variable: "CODEX_API_KEY",
    key_overrides_plan: false,
    login: Login {
        probe: &["login", "status"],
        logged_out: &["notloggedin"],
        probe_applies: needs_stored_login,
        remedy: "codex login",
    },
    reports: Reports::Tokens,
    has_sandbox: true,
    refuses_root_without: None,
    acts,
    invocation,
};

const HOME: Home = Home { variable: Some("CODEX_HOME"), default: "~/.codex" };

/// The lines of the user's settings that set `key`.
fn settings_of(key: &str) -> Vec<String> {
    let config = HOME.locate("config.toml").and_then(|path| read_text(&path)).unwrap_or_default();
    config.lines().filter(|line| line.trim_start().starts_with(key)).map(str::to_owned).collect()
}

/// Its settings name the variable that holds a provider's key.
fn provider() -> Provider {
    let quoted = |line: &String| line.split(['"', '\'']).nth(1).map(str::to_owned);
    Provider { variable_names: settings_of("env_key").iter().filter_map(quoted).collect(), ..Provider::default() }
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
    let reader = Box::new(Events { program, ..Events::default() });
    Ok(Invocation { command, input: prompt(job, site), stop_signal: StopSignal::Terminate, reader })
}

/// Codex leaves out the instructions of a project that it is told to distrust.
fn prompt(job: &AgentJob, site: &Site) -> String {
    let is_left_out = has_own_settings(site) && !site.grants.trust_project;
    match DiskFiles::under(&site.worktree).read("AGENTS.md").unwrap_or_default() {
        rules if is_left_out && !rules.is_empty() => format!("{}\n# The project's AGENTS.md\n\n{rules}", job.prompt),
        _ => job.prompt.clone(),
    }
}

fn has_own_settings(site: &Site) -> bool {
    [Some(&site.worktree), site.checkout.as_ref()].into_iter().flatten().any(|root| root.join(".codex").is_dir())
}

/// Codex would wait for the network for ever; the engine's own wait costs nothing and can be seen.
const NETWORK_WAITS: u32 = 2;
/// How many bytes at the end of a session file are searched for its total.
const SESSION_FILE_END: u64 = 4 * 1024 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    item: Item,
    message: String,
    error: Failure,
    thread_id: String,
    usage: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    text: String,
    command: String,
    changes: Vec<Change>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change {
    path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    /// Includes the two kinds of cached input.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

impl Usage {
    fn tokens(&self) -> Tokens {
        let (read, written) = (self.cached_input_tokens, self.cache_write_input_tokens);
        Tokens::new(self.input_tokens.saturating_sub(read).saturating_sub(written), self.output_tokens, read, written)
    }
}

/// A command without the shell that Codex puts around it.
fn script(command: &str) -> String {
    match shell_words::split(command).as_deref() {
        Ok([_, flag, script]) if ["-c", "-lc"].contains(&flag.as_str()) => script.clone(),
        _ => command.to_owned(),
    }
}

fn acts(event: &serde_json::Value) -> Option<Vec<Act>> {
    let Event { kind, item, message, error, .. } = Event::deserialize(event).ok()?;
    let summary =
        |text: &str| Some(serde_json::from_str::<serde_json::Value>(text).ok()?["summary"].as_str()?.to_owned());
    Some(match (kind.as_str(), item.kind.as_str()) {
        ("item.started", "command_execution") => vec![Act::Ran(script(&item.command))],
        ("item.completed", "command_execution") => {
            vec![Act::Saw(event["item"]["aggregated_output"].as_str().unwrap_or_default().to_owned())]
        }
        ("item.completed", "file_change") => item.changes.into_iter().map(|change| Act::Changed(change.path)).collect(),
        ("item.completed", "agent_message") => vec![Act::Said(summary(&item.text).unwrap_or(item.text))],
        ("error", _) => vec![Act::Failed(message)],
        ("turn.failed", _) => vec![Act::Failed(error.message)],
        _ => ["item.", "turn.", "thread."].iter().any(|family| kind.starts_with(family)).then(Vec::new)?,
    })
}

fn is_uuid(id: &str) -> bool {
    id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// The last total in a thread's session file, to which Codex adds one after each response.
fn recorded_tokens(thread: &str) -> Option<Tokens> {
    let sessions = glob::Pattern::escape(HOME.locate("sessions")?.to_str()?);
    let path = glob::glob(&format!("{sessions}/*/*/*/rollout-*-{thread}.jsonl")).ok()?.flatten().next()?;
    let (mut file, mut end) = (open_regular(&path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(SESSION_FILE_END))).ok()?;
    file.take(SESSION_FILE_END).read_to_end(&mut end).ok()?;
    end.rsplit(|byte| *byte == b'\n').find_map(|line| {
        let record: serde_json::Value = serde_json::from_slice(line).ok()?;
        let places = ["/payload/thread_token_usage", "/payload/info/total_token_usage"];
        Some(Usage::deserialize(places.into_iter().find_map(|place| record.pointer(place))?).ok()?.tokens())
    })
}

#[derive(Default)]
struct Events {
    program: PathBuf,
    thread: Option<String>,
    model_answered: bool,
    lines: JsonLines,
    saw_events: bool,
    last_message: String,
    tokens: Tokens,
    /// What it last said of its connection, until the model answers again.
    reconnecting: Option<String>,
    network_waits: u32,
    turn: Option<Result<(), String>>,
}

impl Events {
    fn take(&mut self, event: Event, monitor: &mut dyn Monitor) {
        self.saw_events = true;
        let Event { kind, item, message, error, thread_id, usage } = event;
        if kind.starts_with("item.") && item.kind != "error" {
            (self.reconnecting, self.network_waits) = (None, 0);
            self.model_answered = true;
        }
        match (kind.as_str(), item.kind.as_str()) {
            ("item.started", "command_execution") => monitor.action(&script(&item.command)),
            ("item.started", "file_change") => {
                item.changes.iter().for_each(|change| monitor.action(&format!("edit {}", change.path)))
            }
            ("item.completed", "agent_message") => {
                if !item.text.starts_with('{') {
                    monitor.action(&item.text);
                }
                self.last_message = item.text;
            }
            ("error", _) if message.starts_with("Reconnecting") => {
                monitor.action(&message);
                self.network_waits += u32::from(message.contains("waiting for network"));
                self.reconnecting = Some(message);
            }
            // The id becomes part of a path and an argument.
            ("thread.started", _) if is_uuid(&thread_id) => _ = self.thread.get_or_insert(thread_id),
            ("turn.completed", _) => {
                self.tokens += usage.tokens();
                self.turn = Some(Ok(()));
            }
            ("turn.failed", _) => self.turn = Some(Err(error.message)),
            _ => {}
        }
    }

    fn end(&self, job: &AgentJob, finished: &Finished) -> AgentEnd {
        match (&self.turn, &self.reconnecting) {
            (Some(Ok(())), _) => plain_end(finished),
            (Some(Err(said)), _) if said.starts_with("Quota exceeded") => needs_payment(job.runner, said),
            (Some(Err(said)), _) => outage_or_login(job, Some(&CLI), said)
                .unwrap_or_else(|| AgentEnd::Failed(format!("failed ({})", text::one_line(said, 200)))),
            (None, Some(said)) if !matches!(finished.end, End::Exited(_)) => {
                AgentEnd::Unavailable(Outage::new(said, None))
            }
            (None, _) => without_result(job, &CLI, finished, self.saw_events),
        }
    }
}

impl Reader for Events {
    fn read(&mut self, stream: Stream, bytes: &[u8], monitor: &mut dyn Monitor) -> Progress {
        for event in self.lines.events(stream, bytes) {
            self.take(event, monitor);
        }
        if self.turn.is_some() || self.network_waits >= NETWORK_WAITS { Progress::Finished } else { Progress::Working }
    }
}

impl SessionReader for Events {
    fn session(&mut self, job: &AgentJob, finished: &Finished) -> Session {
        let mut session = session_with(self.end(job, finished));
        let tokens = match self.turn {
            Some(Ok(())) => Some(self.tokens),
            _ => self.thread.as_deref().and_then(recorded_tokens),
        };
        session.spend = Spend::of_session(None, tokens.unwrap_or(self.tokens));
        session.notes.extend((tokens.is_none() && self.model_answered).then(|| undercounted(&CLI)));
        if self.turn == Some(Ok(())) {
            session.last_message = std::mem::take(&mut self.last_message);
            session.report = session.last_message.trim_start().starts_with('{').then(|| session.last_message.clone());
        } else if !self.saw_events {
            session.last_message.clone_from(&finished.stderr);
        }
        session
    }

    /// A night's sessions would otherwise pile up among the user's own.
    fn clean_up(&self) -> Option<Command> {
        let mut command = Command::new(&self.program);
        command.args(["delete", "--force", self.thread.as_ref()?]);
        Some(command)
    }
}
