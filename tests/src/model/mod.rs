//! A scripted model server on loopback, which speaks the APIs of Anthropic, OpenAI and Gemini.

mod anthropic;
mod chat;
mod gemini;
mod responses;
mod wire;

use std::sync::{Arc, Mutex};

use serde_json::Value;
use tiny_http::{Response, Server};

/// One request for the model's next move.
#[derive(Clone)]
pub struct Conversation {
    /// The whole request.
    pub text: String,
    /// The results of the tool calls so far.
    pub results: Vec<String>,
}

impl Conversation {
    /// The model that was asked for, in the APIs that name it in the request's body.
    pub fn model(&self) -> String {
        serde_json::from_str::<Value>(&self.text).unwrap()["model"].as_str().unwrap_or_default().to_owned()
    }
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
    /// Any other error.
    Error(u16, &'static str),
    /// The inner reply, with word of how much of a weekly limit is used.
    Metered {
        reply: Box<Reply>,
        percent: usize,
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
                let body: Value = serde_json::from_str(&text).unwrap_or_default();
                let speak = match request.url().split('?').next().unwrap_or_default() {
                    "/v1/messages" => anthropic::speak,
                    "/v1/responses" => responses::speak,
                    "/v1/chat/completions" if body["stream"] == true => chat::stream,
                    "/v1/chat/completions" => chat::speak,
                    path if path.ends_with(":streamGenerateContent") => gemini::speak,
                    _ => {
                        request.respond(Response::empty(404)).ok();
                        continue;
                    }
                };
                // OpenCode also asks for a title, with no tools.
                if body["stream"] == true && body["messages"][0]["role"] == "system" && body["tools"].is_null() {
                    speak(Reply::Say("A title"), "title").map(|title| request.respond(title));
                    continue;
                }
                let mut results = Vec::new();
                collect_results(&body, &mut results);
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
        Value::Object(_) if value["role"] == "tool" => results.push(value["content"].to_string()),
        Value::Object(keys) if keys.contains_key("functionResponse") => results.push(value.to_string()),
        Value::Object(keys) => keys.values().for_each(|inner| collect_results(inner, results)),
        Value::Array(entries) => entries.iter().for_each(|inner| collect_results(inner, results)),
        _ => {}
    }
}
