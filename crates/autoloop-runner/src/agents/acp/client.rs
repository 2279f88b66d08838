//! Our side of the dialogue: initialise, open a session, choose the model, prompt.

use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;

use autoloop_core::ports::{AgentEnd, AgentJob, Monitor, Session};
use autoloop_core::state::Spend;
use autoloop_core::text;
use serde_json::{Value, json};

use super::permission::{self, Permissions};
use super::turn::{self, Turn};
use super::updates::describe;
use crate::agents::ending::{Reached, needs_login, refused, session_with, undercounted, without_result};
use crate::agents::profile::{Native, Reports};
use crate::agents::protocol::{Context, SessionReader};
use crate::process::{End, Finished, JsonLines, Progress, Reader, Stream};

const VERSION: u64 = 1;
pub(super) const LOGIN_NEEDED: i64 = -32000;
const NO_SUCH_METHOD: i64 = -32601;
const NOTES_KEPT: usize = 10;

/// The request that awaits its answer. Its number is its id.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Initialize,
    NewSession,
    ChooseModel,
    Prompt,
}

pub(super) fn greeting() -> Value {
    // The engine is outside the fence, so it reads, writes and runs nothing for the agent.
    let able = json!({"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false});
    let own = json!({"name": "autoloop", "version": env!("CARGO_PKG_VERSION")});
    json!({"protocolVersion": VERSION, "clientCapabilities": able, "clientInfo": own})
}

pub(super) fn new_session(folder: &Path) -> Value {
    json!({"cwd": folder.to_string_lossy(), "mcpServers": []})
}

pub(super) struct Client {
    /// `None` once there is no more to say, which closes the agent's input.
    to_agent: Option<SyncSender<String>>,
    cli: Option<&'static Native>,
    worktree: PathBuf,
    prompt: String,
    model: Option<String>,
    budget_usd: Option<f64>,
    permissions: Permissions,
    lines: JsonLines,
    step: Step,
    session: Value,
    turn: Turn,
    has_cancelled: bool,
    notes: Vec<String>,
    /// The answer that ended the dialogue: to the prompt, or an error.
    last_answer: Option<Result<Value, Value>>,
}

impl Client {
    pub(super) fn start(
        to_agent: SyncSender<String>,
        cli: Option<&'static Native>,
        model: Option<String>,
        permissions: Permissions,
        context: &Context<'_>,
    ) -> Self {
        let &Context { job, site, .. } = context;
        let mut client = Self {
            to_agent: Some(to_agent),
            cli,
            worktree: site.worktree.clone(),
            prompt: context.prompt(cli.map_or("", |cli| (cli.reads_itself)(site))),
            model,
            budget_usd: job.budget_usd,
            permissions,
            lines: JsonLines::default(),
            step: Step::Initialize,
            session: Value::Null,
            turn: Turn::default(),
            has_cancelled: false,
            notes: Vec::new(),
            last_answer: None,
        };
        client.ask(Step::Initialize, "initialize", greeting());
        client
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.to_agent.as_ref().map(|agent| agent.try_send(format!("{message}\n")));
    }

    fn ask(&mut self, step: Step, method: &str, params: Value) {
        self.step = step;
        self.send(json!({"id": step as u8, "method": method, "params": params}));
    }

    fn note(&mut self, note: String) {
        self.notes.extend((self.notes.len() < NOTES_KEPT).then_some(note));
    }

    fn take(&mut self, message: &Value, monitor: &mut dyn Monitor) {
        let (id, params) = (&message["id"], &message["params"]);
        match message["method"].as_str() {
            Some("session/update") => self.turn.update(&params["update"], monitor),
            Some("session/request_permission") => {
                let result = self.permit(params, monitor);
                self.send(json!({"id": id, "result": result}));
            }
            Some(_) if id.is_null() => {}
            Some(_) => self.send(json!({"id": id, "error": {"code": NO_SUCH_METHOD, "message": "Method not found"}})),
            None if *id != self.step as u8 || self.last_answer.is_some() => {}
            None if message["error"].is_object() => self.finish(Err(message["error"].clone())),
            None => message.get("result").into_iter().for_each(|result| self.go_on(result)),
        }
        if self.is_over_budget() {
            self.ask_to_stop();
        }
    }

    fn is_over_budget(&self) -> bool {
        self.turn.usd.zip(self.budget_usd).is_some_and(|(used, budget)| used >= budget)
    }

    fn permit(&mut self, request: &Value, monitor: &mut dyn Monitor) -> Value {
        if self.has_cancelled {
            return permission::cancelled();
        }
        let call = &request["toolCall"];
        self.turn.call(call, monitor);
        let is_allowed = self.permissions.allow(call);
        if !is_allowed {
            self.note(format!("A tool call was denied: {}", describe(call).unwrap_or_default()));
        }
        permission::choose(&request["options"], is_allowed)
    }

    fn go_on(&mut self, result: &Value) {
        self.turn.reached.advance(Reached::Start);
        match self.step {
            Step::Initialize if result["protocolVersion"].as_u64().is_some_and(|version| version != VERSION) => {
                let version = &result["protocolVersion"];
                self.finish(Err(
                    json!({"message": format!("it speaks version {version} of the protocol, and autoloop {VERSION}")}),
                ));
            }
            Step::Initialize => self.ask(Step::NewSession, "session/new", new_session(&self.worktree)),
            Step::NewSession => {
                self.session = result["sessionId"].clone();
                self.choose_model(result);
            }
            Step::ChooseModel => self.send_prompt(),
            Step::Prompt => self.finish(Ok(result.clone())),
        }
    }

    /// The protocol has had two ways to.
    fn choose_model(&mut self, session: &Value) {
        let Some(model) = self.model.clone() else { return self.send_prompt() };
        let mut options = session["configOptions"].as_array().into_iter().flatten();
        if let Some(option) = options.find(|option| option["category"] == "model") {
            let choice = json!({"sessionId": self.session, "configId": option["id"], "value": model});
            self.ask(Step::ChooseModel, "session/set_config_option", choice);
        } else if session["models"].is_object() {
            self.ask(Step::ChooseModel, "session/set_model", json!({"sessionId": self.session, "modelId": model}));
        } else {
            self.note(format!("The agent offers no choice of model, so only AUTOLOOP_MODEL told it to use {model}."));
            self.send_prompt();
        }
    }

    fn send_prompt(&mut self) {
        let prompt = json!([{"type": "text", "text": std::mem::take(&mut self.prompt)}]);
        self.ask(Step::Prompt, "session/prompt", json!({"sessionId": self.session, "prompt": prompt}));
    }

    fn finish(&mut self, answer: Result<Value, Value>) {
        (self.last_answer, self.to_agent) = (Some(answer), None);
    }

    fn end(&self, job: &AgentJob, finished: &Finished) -> AgentEnd {
        let is_out_of_time = matches!(finished.end, End::TimedOut | End::WentSilent);
        let stop_reason = self.last_answer.iter().flatten().next().and_then(|answer| answer["stopReason"].as_str());
        match &self.last_answer {
            _ if self.is_over_budget() && stop_reason != Some("end_turn") => AgentEnd::OverBudget,
            _ if is_out_of_time && self.turn.reached == Reached::Nothing => AgentEnd::NeedsAttention(format!(
                "{} never answered in the Agent Client Protocol; check that its command has the flag for that",
                job.runner
            )),
            _ if is_out_of_time && let Some(outage) = self.turn.outage(job, self.cli) => outage,
            Some(Ok(_)) if !is_out_of_time => self.turn.end(job, self.cli, stop_reason.unwrap_or_default()),
            Some(Err(error)) if !is_out_of_time => self.failure(job, error),
            _ => without_result(job, self.cli, finished, self.turn.reached),
        }
    }

    fn failure(&self, job: &AgentJob, error: &Value) -> AgentEnd {
        let details = [&error["data"], &error["data"]["details"], &error["data"]["message"]];
        let words: Vec<_> = [&error["message"]].into_iter().chain(details).filter_map(Value::as_str).collect();
        let (said, runner) = (words.join(": "), job.runner);
        // Gemini CLI gives the HTTP status as the error's code.
        let status =
            error["code"].as_u64().and_then(|code| code.try_into().ok()).filter(|code| (400..600).contains(code));
        let shown = text::one_line(&said, 200);
        match self.step {
            _ if error["code"] == LOGIN_NEEDED => needs_login(runner, self.cli, &said),
            Step::Initialize => {
                AgentEnd::NeedsAttention(format!("{runner} did not start ({shown}); check its install"))
            }
            Step::ChooseModel => refused(job, &shown),
            Step::NewSession | Step::Prompt => self.turn.failure(job, self.cli, &said, status),
        }
    }
}

impl Reader for Client {
    fn read(&mut self, stream: Stream, bytes: &[u8], monitor: &mut dyn Monitor) -> Progress {
        if stream == Stream::Err {
            self.turn.aside(&String::from_utf8_lossy(bytes));
        }
        for message in self.lines.events(stream, bytes) {
            self.take(&message, monitor);
        }
        let must_stop = self.last_answer.is_some() || self.is_over_budget();
        if must_stop { Progress::Finished } else { Progress::Working }
    }

    fn ask_to_stop(&mut self) -> bool {
        let is_at_work = self.step == Step::Prompt && self.last_answer.is_none();
        if is_at_work && !std::mem::replace(&mut self.has_cancelled, true) {
            self.send(json!({"method": "session/cancel", "params": {"sessionId": self.session}}));
        }
        is_at_work
    }
}

impl SessionReader for Client {
    fn session(&mut self, job: &AgentJob, finished: &Finished) -> Session {
        let mut session = session_with(self.end(job, finished));
        let counts_tokens = self.cli.is_none_or(|cli| cli.reports != Reports::Cost);
        let answer = self.last_answer.iter().flatten().next().filter(|_| counts_tokens);
        let tokens = answer.map(|answer| turn::tokens(&answer["usage"])).unwrap_or_default();
        let is_uncounted = counts_tokens && tokens.total() == 0 && self.turn.reached == Reached::Model;
        session.spend = Spend::of_session(self.turn.usd, tokens);
        session.notes = std::mem::take(&mut self.notes);
        session.notes.extend(self.cli.filter(|_| is_uncounted).map(undercounted));
        // One that was cut short may only have been quoting a report.
        session.report = self.turn.report().filter(|_| session.end == AgentEnd::Finished);
        session.last_message = match self.turn.reached {
            Reached::Model => std::mem::take(&mut self.turn.message),
            _ => finished.stderr.clone(),
        };
        session
    }
}
