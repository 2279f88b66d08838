//! Claude Code, through `claude -p` and its stream of JSON events.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use autoloop_core::ports::{AgentEnd, AgentJob, Monitor, Outage, Session, Site};
use autoloop_core::project::Files;
use autoloop_core::state::{Posture, Runner, Spend, Tokens};
use autoloop_core::{instructions, schema, text};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::ending::{
    needs_login, needs_payment, outage_or_login, plain_end, session_with, undercounted, without_result,
};

use super::profile::{Home, Login, Native, Profile, Provider, Reports};
use super::protocol::{Act, Context, Invocation, SessionReader};
use crate::host::disk_files::DiskFiles;
use crate::host::files::read_text;
use crate::process::{End, Finished, JsonLines, Progress, Reader, StopSignal, Stream};

pub(super) const PROFILE: Profile = Profile {
    program: CLI.program,
    home: HOME,
    state_folders: &[],
    state_files: &["~/.claude.json"],
    settings: &["settings.json", "CLAUDE.md", "hooks", "skills", "commands", "agents", "plugins"],
    stored_login: Some(".credentials.json"),
    variables: &["ANTHROPIC_", "CLAUDE_"],
    provider,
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
    native: Some(CLI),
};

const CLI: Native = Native {
    runner: Runner::Claude,
    program: "claude",
    title: "Claude Code",
    npm_package: "@anthropic-ai/claude-code",
    key_variable: "ANTHROPIC_API_KEY",
    key_overrides_plan: true,
    login: Login {
        probe: &["auth", "status"],
        logged_out: &["\"loggedin\":false", "notloggedin"],
        probe_applies: || true,
        remedy: "claude auth login",
    },
    reports: Reports::CostAndTokens,
    // Its own rests on the same tools as the engine's, so it is missing where that is.
    has_sandbox: false,
    refuses_root_without: Some(IN_SANDBOX),
    acts,
    invocation,
};

const HOME: Home = Home { variable: Some("CLAUDE_CONFIG_DIR"), default: "~/.claude" };
const IN_SANDBOX: &str = "IS_SANDBOX";

/// It can log in through a cloud, whose credentials are then its own.
fn provider() -> Provider {
    let clouds = [
        ("CLAUDE_CODE_USE_BEDROCK", "AWS_", ["~/.aws", "$AWS_SHARED_CREDENTIALS_FILE"]),
        ("CLAUDE_CODE_USE_VERTEX", "GOOGLE_", ["$XDG_CONFIG_HOME/gcloud", "$GOOGLE_APPLICATION_CREDENTIALS"]),
    ];
    let mut provider = Provider::default();
    for (_, prefix, files) in clouds.into_iter().filter(|(switch, ..)| std::env::var_os(switch).is_some()) {
        provider.variable_prefixes.push(prefix);
        provider.files.extend(files);
    }
    provider
}

fn invocation(program: PathBuf, &Context { job, site, scratch, .. }: &Context<'_>) -> io::Result<Invocation> {
    let mut command = Command::new(program);
    command.args(["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]);
    let settings = json!({"permissions": {"deny": deny_rules(site.checkout.as_deref())}});
    command.args(["--permission-mode", "bypassPermissions"]);
    // Without this it refuses root, and inside the fence it is true.
    command.envs((job.posture != Posture::UnattendedFullAccess).then_some((IN_SANDBOX, "1")));
    let mut pass = |flag: &str, name: &str, text: String| {
        command.args([flag, scratch.join(name).as_str()]);
        std::fs::write(scratch.join(name), text)
    };
    pass("--settings", "settings.json", settings.to_string())?;
    if !site.grants.trust_project {
        let instructions = instructions(site);
        if !instructions.is_empty() {
            pass("--append-system-prompt-file", "instructions.md", instructions)?;
        }
        command.args(["--setting-sources", "user"]);
    }
    command.args(["--json-schema", &schema::structured_output(job.role, false).to_string()]);
    command.args(job.model.iter().flat_map(|model| ["--model", model]));
    command.args(
        job.budget_usd.iter().flat_map(|usd| ["--max-budget-usd".to_owned(), ((usd * 1e6).ceil() / 1e6).to_string()]),
    );
    // A background task would keep the session alive after its result.
    command.args(&job.args).env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    let reader = Box::new(Events { allows_overage: site.grants.overage, ..Events::default() });
    // On SIGINT it still reports its cost.
    Ok(Invocation { command, input: job.prompt.clone(), stop_signal: StopSignal::Interrupt, reader })
}

/// Switching the project's settings off takes these with it. The local file is the user's own, and is never committed.
fn instructions(site: &Site) -> String {
    let local = site.checkout.as_ref().and_then(|checkout| DiskFiles::under(checkout).read("CLAUDE.local.md"));
    instructions::for_claude(&DiskFiles::under(&site.worktree)) + &local.unwrap_or_default()
}

fn user_settings() -> Option<PathBuf> {
    HOME.locate("settings.json")
}

fn project_settings(checkout: &Path) -> [PathBuf; 2] {
    ["settings.json", "settings.local.json"].map(|name| checkout.join(".claude").join(name))
}

/// The user's own deny rules, and those of the checkout's settings.
fn deny_rules(checkout: Option<&Path>) -> Vec<String> {
    let rules = |path: PathBuf| {
        let settings: Value = serde_json::from_str(&read_text(&path).unwrap_or_default()).unwrap_or_default();
        let listed = settings["permissions"]["deny"].as_array().cloned().unwrap_or_default();
        listed.into_iter().filter_map(|rule| rule.as_str().map(str::to_owned))
    };
    // One slash starts at the folder that the settings belong to.
    let is_rooted = |rule: &str| rule.contains("(/") && !rule.contains("(//") && !rule.starts_with("Bash");
    let of_project = checkout.into_iter().flat_map(project_settings).flat_map(rules);
    let of_project = of_project.map(|rule| if is_rooted(&rule) { rule.replacen("(/", "(./", 1) } else { rule });
    // Given again, because one wrong value in the user's file makes Claude Code drop all of it.
    let own = user_settings().into_iter().flat_map(rules);
    own.filter(|rule| !is_rooted(rule)).chain(of_project).collect()
}

/// A misspelt deny rule fails silently.
fn rule_problems(checkout: &Path) -> Vec<String> {
    let files = user_settings().into_iter().chain(project_settings(checkout));
    let mut problems = Vec::new();
    for (text, path) in files.filter_map(|path| Some((read_text(&path)?, path))) {
        let place = path.display();
        match serde_json::from_str::<Value>(&text).as_ref().map(|settings| &settings["permissions"]["deny"]) {
            Err(error) => {
                problems.push(format!("{place} is not valid JSON ({error}), so none of its rules apply; mend it"))
            }
            Ok(Value::Null) => {}
            Ok(Value::Array(rules)) => problems.extend(rules.iter().filter_map(|rule| {
                let flaw = deny_rule_flaw(rule.as_str().unwrap_or_default())?;
                Some(format!("{rule} in {place} cannot match: {flaw}"))
            })),
            Ok(_) => {
                problems.push(format!("`permissions.deny` in {place} is not a list, so it denies nothing; make it one"))
            }
        }
    }
    problems
}

/// Why a deny rule would never match, and how to write it.
fn deny_rule_flaw(rule: &str) -> Option<&'static str> {
    let (tool, pattern) =
        rule.split_once('(').map_or((rule, None), |(tool, rest)| (tool, Some(rest.strip_suffix(')'))));
    let is_tool = tool.starts_with(|c: char| c.is_ascii_uppercase() || c == '*') || tool.starts_with("mcp__");
    let is_absolute =
        |path: &str| ["/home/", "/Users/", "/etc/", "/root/", "/var/", "/tmp/"].iter().any(|top| path.starts_with(top));
    Some(match (tool, pattern) {
        _ if !is_tool || tool.contains(' ') => "a rule starts with a tool's name, as in Bash(git push:*)",
        (_, Some(None)) => "its bracket is not closed",
        ("Bash", Some(Some(command))) if command.trim_end_matches(":*").contains(":*") => {
            "`:*` only works at the end; use `*`"
        }
        ("Write" | "Glob" | "NotebookEdit" | "MultiEdit", Some(_)) => {
            "paths are only checked for Edit(…) and Read(…); use one of those"
        }
        ("Read" | "Edit", Some(Some(path))) if is_absolute(path) => {
            "one `/` means the project's top; an absolute path starts with `//`"
        }
        ("WebFetch", Some(Some(target))) if !target.starts_with("domain:") => {
            "write it as WebFetch(domain:example.com)"
        }
        _ => return None,
    })
}

/// Claude Code would retry a rejected key for three minutes; a token refresh needs one retry.
const REJECTIONS: usize = 2;

/// The fields that matter, of any event. Others are skipped without being stored.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    subtype: String,
    message: Option<Message>,
    error: Value,
    error_status: Option<u16>,
    rate_limit_info: Option<RateLimit>,
    is_error: bool,
    api_error_status: Option<u16>,
    terminal_reason: Option<String>,
    result: Option<String>,
    errors: Vec<String>,
    structured_output: Option<Value>,
    total_cost_usd: Option<f64>,
    usage: Option<Usage>,
    #[serde(rename = "modelUsage")]
    model_usage: BTreeMap<String, Usage>,
    permission_denials: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: String,
    content: Vec<Block>,
    usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    text: Option<String>,
    #[serde(alias = "tool_name")]
    name: Option<String>,
    #[serde(alias = "tool_input")]
    input: Input,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    command: Option<String>,
    file_path: Option<String>,
    pattern: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Usage {
    #[serde(alias = "inputTokens")]
    input_tokens: u64,
    #[serde(alias = "outputTokens")]
    output_tokens: u64,
    #[serde(alias = "cacheReadInputTokens")]
    cache_read_input_tokens: u64,
    #[serde(alias = "cacheCreationInputTokens")]
    cache_creation_input_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RateLimit {
    status: String,
    resets_at: Option<i64>,
    is_using_overage: bool,
}

impl Block {
    fn describe(&self) -> Option<String> {
        let Input { command, file_path, pattern } = &self.input;
        let target = [command, file_path, pattern].into_iter().flatten().next().map_or("", String::as_str);
        self.name.as_ref().map(|name| format!("{name} {}", text::one_line(target, 200))).or_else(|| self.text.clone())
    }
}

fn acts(event: &Value) -> Option<Vec<Act>> {
    let words = |value: &Value| value.as_str().map(str::to_owned);
    let act = |block: &Value| match (block["type"].as_str()?, block["name"].as_str().unwrap_or_default()) {
        ("text", _) if event["type"] == "assistant" => words(&block["text"]).map(Act::Said),
        ("tool_use", "Bash") => words(&block["input"]["command"]).map(Act::Ran),
        ("tool_use", "Edit" | "MultiEdit" | "Write") => words(&block["input"]["file_path"]).map(Act::Changed),
        ("tool_use", "StructuredOutput") => words(&block["input"]["summary"]).map(Act::Said),
        ("tool_use", _) => Block::deserialize(block).ok()?.describe().map(Act::Used),
        ("tool_result", _) if block["is_error"] == true => words(&block["content"]).map(Act::Failed),
        // Only a command's output is worth reading; the other tools give back files and receipts.
        ("tool_result", _) => words(&event["tool_use_result"]["stdout"]).map(Act::Saw),
        _ => None,
    };
    Some(match event["type"].as_str()? {
        "assistant" | "user" => event["message"]["content"].as_array().into_iter().flatten().filter_map(act).collect(),
        "result" if event["is_error"] == true => words(&event["result"]).map(Act::Failed).into_iter().collect(),
        _ => event.get("session_id").map(|_| Vec::new())?,
    })
}

fn total(all: impl IntoIterator<Item = Usage>) -> Tokens {
    all.into_iter().fold(Tokens::default(), |mut sum, usage| {
        sum += Tokens::new(
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_read_input_tokens,
            usage.cache_creation_input_tokens,
        );
        sum
    })
}

#[derive(Default)]
struct Events {
    lines: JsonLines,
    allows_overage: bool,
    saw_events: bool,
    /// Summed from the messages since the last result. A message gives its usage before its output is counted.
    unsettled: Tokens,
    last_message_id: String,
    api_error: Option<String>,
    /// The statuses of the retries since the model last answered; `None` is a network error.
    retries: Vec<Option<u16>>,
    rate_limit: Option<RateLimit>,
    result: Option<Event>,
    finished: bool,
}

impl Events {
    fn take(&mut self, mut event: Event, monitor: &mut dyn Monitor) {
        self.saw_events = true;
        match (event.kind.as_str(), event.subtype.as_str()) {
            ("assistant", _) => {
                let message = event.message.unwrap_or_default();
                // Each block of a message comes as an event of its own, with the same usage.
                if std::mem::replace(&mut self.last_message_id, message.id) != self.last_message_id {
                    self.unsettled += total(message.usage);
                }
                message.content.iter().filter_map(Block::describe).for_each(|action| monitor.action(&action));
                self.api_error = event.error.as_str().map(str::to_owned);
                self.retries.clear();
                self.finished = false;
            }
            ("system", "api_retry") => {
                monitor.action("retrying after an API error");
                self.retries.push(event.error_status);
                self.finished = self.key_is_rejected();
            }
            ("rate_limit_event", _) => self.rate_limit = event.rate_limit_info,
            ("result", _) => {
                // A later turn need not repeat the report.
                event.structured_output = event.structured_output.or_else(|| self.result.take()?.structured_output);
                (self.result, self.finished) = (Some(event), true);
                self.unsettled = Tokens::default();
            }
            _ => {}
        }
    }

    fn key_is_rejected(&self) -> bool {
        self.retries.iter().filter(|status| **status == Some(401)).count() >= REJECTIONS
    }

    fn resets_at(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.rate_limit.as_ref()?.resets_at?).ok()
    }

    fn is_limited(&self) -> bool {
        self.rate_limit.as_ref().is_some_and(|limit| limit.status == "rejected" && !limit.is_using_overage)
    }

    fn end(&self, job: &AgentJob, finished: &Finished) -> AgentEnd {
        let was_cut_short = matches!(finished.end, End::TimedOut | End::WentSilent);
        match &self.result {
            Some(result) if !result.is_error && !result.subtype.starts_with("error") => plain_end(finished),
            _ if self.key_is_rejected() => needs_login(job.runner, Some(&CLI), "the API answered 401"),
            _ if was_cut_short && !self.retries.is_empty() => {
                AgentEnd::Unavailable(Outage::new("the API kept failing", None))
            }
            _ if was_cut_short => plain_end(finished),
            Some(result) => self.failure(job, result),
            None if self.is_limited() => AgentEnd::Unavailable(Outage::new("usage limit reached", self.resets_at())),
            None => without_result(job, &CLI, finished, self.saw_events),
        }
    }

    fn failure(&self, job: &AgentJob, result: &Event) -> AgentEnd {
        let said = result
            .result
            .as_ref()
            .or(result.errors.first())
            .or(result.terminal_reason.as_ref())
            .unwrap_or(&result.subtype);
        let outage = |reset| AgentEnd::Unavailable(Outage::new(said, reset));
        match (self.api_error.as_deref(), result.api_error_status) {
            _ if result.subtype == "error_max_budget_usd" && job.budget_usd.is_some() => AgentEnd::OverBudget,
            _ if self.is_limited() => outage(self.resets_at()),
            (Some("authentication_failed"), _) | (_, Some(401 | 403)) => needs_login(job.runner, Some(&CLI), said),
            (Some("billing_error"), _) | (_, Some(402)) => needs_payment(job.runner, said),
            (_, Some(404)) => {
                AgentEnd::NeedsAttention(format!("claude was refused ({}); check --model", text::one_line(said, 200)))
            }
            (Some("rate_limit" | "server_error"), _) | (_, Some(429 | 500..)) => {
                outage_or_login(job, Some(&CLI), said).unwrap_or_else(|| outage(None))
            }
            _ => outage_or_login(job, Some(&CLI), said)
                .unwrap_or_else(|| AgentEnd::Failed(format!("failed ({})", text::one_line(said, 200)))),
        }
    }
}

impl Reader for Events {
    fn read(&mut self, stream: Stream, bytes: &[u8], monitor: &mut dyn Monitor) -> Progress {
        for event in self.lines.events(stream, bytes) {
            self.take(event, monitor);
        }
        if self.finished { Progress::Finished } else { Progress::Working }
    }
}

impl SessionReader for Events {
    fn session(&mut self, job: &AgentJob, finished: &Finished) -> Session {
        let mut session = session_with(self.end(job, finished));
        if self.rate_limit.as_ref().is_some_and(|limit| limit.is_using_overage) && !self.allows_overage {
            session.rest = Some(Outage::new(
                "the plan's limit is reached, and paid overage needs --allow-overage",
                self.resets_at(),
            ));
        }
        session.notes.extend((self.unsettled.total() > 0).then(|| undercounted(&CLI)));
        let Some(result) = self.result.take() else {
            session.spend = Spend::of_session(None, self.unsettled);
            session.last_message.clone_from(&finished.stderr);
            return session;
        };
        // `modelUsage` covers every turn and subagent; `usage` only the last turn.
        let mut tokens =
            if result.model_usage.is_empty() { total(result.usage) } else { total(result.model_usage.into_values()) };
        tokens += self.unsettled;
        session.spend = Spend::of_session(result.total_cost_usd, tokens);
        let denied = result.permission_denials.iter().filter_map(Block::describe);
        session.notes.extend(denied.map(|call| format!("A tool call was denied: {call}")));
        if !result.is_error {
            session.report = result.structured_output.map(|report| report.to_string());
            session.last_message = result.result.unwrap_or_default();
        }
        session
    }
}
