//! A scripted model server on loopback, which speaks to both Claude Code and Codex.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

/// One request for the model's next move.
#[derive(Clone)]
pub struct Conversation {
    /// The whole request.
    pub text: String,
    /// The results of the tool calls so far.
    pub results: Vec<String>,
}

#[derive(Clone)]
pub enum Reply {
    Shell(String),
    /// Claude Code's own tool for files, which its sandbox does not cover.
    Write {
        path: String,
    },
    Report(Value),
    Say(&'static str),
    Unauthorized,
    /// An error that no retry mends.
    BadRequest,
    UsageLimit {
        resets_at: i64,
    },
    /// No answer, for as long as the server lives.
    Stall,
}

pub struct Model {
    server: Arc<Server>,
    seen: Arc<Mutex<Vec<Conversation>>>,
}

impl Model {
    pub fn start(mut script: impl FnMut(&Conversation) -> Reply + Send + 'static) -> Self {
        let model = Self { server: Arc::new(Server::http("127.0.0.1:0").unwrap()), seen: Arc::default() };
        let (server, seen) = (model.server.clone(), model.seen.clone());
        std::thread::spawn(move || {
            let mut stalled = Vec::new();
            for mut request in server.incoming_requests() {
                let mut text = String::new();
                request.as_reader().read_to_string(&mut text).ok();
                let speak = match request.url().split('?').next() {
                    Some("/v1/messages") => anthropic,
                    Some("/v1/responses") => openai,
                    _ => {
                        request.respond(Response::empty(404)).ok();
                        continue;
                    }
                };
                let mut results = Vec::new();
                collect_results(&serde_json::from_str(&text).unwrap_or_default(), &mut results);
                let conversation = Conversation { text, results };
                let id = format!("call_{}", conversation.results.len());
                let reply = script(&conversation);
                seen.lock().unwrap().push(conversation);
                match speak(reply, &id) {
                    Some(response) => _ = request.respond(response),
                    None => stalled.push(request),
                }
            }
        });
        model
    }

    /// Makes these moves in every session, and then has no more to say.
    pub fn playing(moves: Vec<Reply>) -> Self {
        Self::start(move |conversation| {
            moves.get(conversation.results.len()).cloned().unwrap_or(Reply::Say("Finished."))
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn seen(&self) -> Vec<Conversation> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// A report with every key, as structured output has to have.
pub fn report(outcome: &str, summary: &str) -> Reply {
    let keys = ["next_action", "handoff", "distrust", "decisions", "add"];
    let mut report = Value::from_iter(keys.map(|key| (key, Value::Null)));
    (report["outcome"], report["summary"]) = (outcome.into(), summary.into());
    Reply::Report(report)
}

fn collect_results(value: &Value, results: &mut Vec<String>) {
    match value {
        Value::Object(_) if value["type"] == "tool_result" => results.push(value["content"].to_string()),
        Value::Object(_) if value["type"] == "function_call_output" => results.push(value["output"].to_string()),
        Value::Object(keys) => keys.values().for_each(|inner| collect_results(inner, results)),
        Value::Array(entries) => entries.iter().for_each(|inner| collect_results(inner, results)),
        _ => {}
    }
}

type Answer = Response<std::io::Cursor<Vec<u8>>>;

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).unwrap()
}

fn refusal(status: u16, error: &Value) -> Answer {
    let body = json!({"type": "error", "error": error}).to_string();
    Response::from_data(body).with_status_code(status).with_header(header("content-type", "application/json"))
}

fn stream(events: &[Value]) -> Answer {
    let event = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    Response::from_data(events.iter().map(event).collect::<String>())
        .with_header(header("content-type", "text/event-stream"))
}

fn anthropic(reply: Reply, id: &str) -> Option<Answer> {
    let tool = |name: &str, input: Value| {
        let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
        (json!({"type": "tool_use", "id": id, "name": name, "input": {}}), delta, "tool_use")
    };
    let (block, delta, stop) = match reply {
        Reply::Shell(command) => tool("Bash", json!({"command": command})),
        Reply::Write { path } => tool("Write", json!({"file_path": path, "content": "written"})),
        Reply::Report(report) => tool("StructuredOutput", report),
        Reply::Say(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Reply::Unauthorized => {
            return Some(refusal(401, &json!({"type": "authentication_error", "message": "bad key"})));
        }
        Reply::BadRequest => return Some(refusal(400, &json!({"type": "invalid_request_error", "message": "no"}))),
        Reply::UsageLimit { resets_at } => {
            let limit = |name: &str, value: &str| header(&format!("anthropic-ratelimit-unified-{name}"), value);
            let answer = refusal(429, &json!({"type": "rate_limit_error", "message": "limit"}));
            let answer =
                answer.with_header(limit("status", "rejected")).with_header(limit("reset", &resets_at.to_string()));
            return Some(answer.with_header(limit("representative-claim", "five_hour")));
        }
        Reply::Stall => return None,
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 0, "cache_read_input_tokens": 9000});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [], "usage": usage});
    Some(stream(&[
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 50}}),
        json!({"type": "message_stop"}),
    ]))
}

fn openai(reply: Reply, id: &str) -> Option<Answer> {
    let message = |text: &str| json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
    let shell = |command: String| {
        let arguments = json!({"cmd": command, "login": false, "yield_time_ms": 30_000}).to_string();
        json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": arguments})
    };
    let item = match reply {
        Reply::Shell(command) => shell(command),
        Reply::Write { path } => shell(format!("echo written > '{path}'")),
        Reply::Report(report) => message(&report.to_string()),
        Reply::Say(text) => message(text),
        Reply::Unauthorized => return Some(refusal(401, &json!({"message": "bad key"}))),
        Reply::BadRequest => return Some(refusal(400, &json!({"type": "invalid_request_error", "message": "no"}))),
        Reply::UsageLimit { resets_at } => {
            return Some(refusal(429, &json!({"type": "usage_limit_reached", "resets_at": resets_at})));
        }
        Reply::Stall => return None,
    };
    let usage = json!({"input_tokens": 9100, "input_tokens_details": {"cached_tokens": 9000}, "output_tokens": 50, "total_tokens": 9150});
    Some(stream(&[
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]))
}
