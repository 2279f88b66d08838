//! What has happened since the prompt was sent, and what that comes to.

use autoloop_core::AgentReport;
use autoloop_core::limit::{Failure, status_in};
use autoloop_core::ports::{AgentEnd, AgentJob, Monitor, Outage};
use autoloop_core::state::Tokens;
use serde_json::Value;

use super::updates::describe;
use crate::agents::ending::{Reached, after_error};
use crate::agents::profile::Native;

const MESSAGE_KEPT: usize = 1024 * 1024;
const ASIDES_KEPT: usize = 4 * 1024;
/// Copilot CLI passes its own remarks off as the model's, and ends such a turn as if all were well.
const ERROR: &str = "Error: ";
const REMARKS: [&str; 3] = [ERROR, "Info: ", "Warning: "];

#[derive(Default)]
pub(super) struct Turn {
    pub(super) reached: Reached,
    /// What the agent has said since its last tool call.
    pub(super) message: String,
    /// An agent may report, and then tidy its own list of things to do.
    earlier_report: Option<String>,
    pub(super) usd: Option<f64>,
    /// The last piece of the message, if that is an error.
    error: Option<String>,
    /// Its log and its word of retries since it last got on. Some agents tell only there of a limit that they sit out.
    asides: String,
    is_in_tool: bool,
    /// A call is told of again with each change to it.
    last_action: String,
}

impl Turn {
    pub(super) fn update(&mut self, update: &Value, monitor: &mut dyn Monitor) {
        let words = update["content"]["text"].as_str().unwrap_or_default();
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" => {
                if !REMARKS.iter().any(|remark| words.starts_with(remark)) {
                    self.get_on();
                }
                self.error = words.strip_prefix(ERROR).map(str::to_owned);
                append(&mut self.message, words, MESSAGE_KEPT);
            }
            "agent_thought_chunk" if words.contains("Retrying") => self.aside(words),
            "tool_call" | "tool_call_update" => self.call(update, monitor),
            "usage_update" if update["cost"]["currency"] == "USD" => {
                self.usd = update["cost"]["amount"].as_f64().filter(|usd| *usd >= 0.0).or(self.usd);
            }
            _ => {}
        }
    }

    pub(super) fn call(&mut self, call: &Value, monitor: &mut dyn Monitor) {
        self.get_on();
        self.is_in_tool = !matches!(call["status"].as_str(), Some("completed" | "failed"));
        if let Some(action) = describe(call).filter(|_| self.is_in_tool) {
            self.earlier_report = self.report();
            (self.message, self.error) = Default::default();
            if action != self.last_action {
                monitor.action(&action);
                self.last_action = action;
            }
        }
    }

    pub(super) fn report(&self) -> Option<String> {
        AgentReport::in_message(&self.message).or_else(|| self.earlier_report.clone())
    }

    pub(super) fn aside(&mut self, words: &str) {
        append(&mut self.asides, words, ASIDES_KEPT);
    }

    fn get_on(&mut self) {
        self.reached = Reached::Model;
        self.asides.clear();
    }

    pub(super) fn failure(&self, job: &AgentJob, cli: Option<&Native>, said: &str, status: Option<u16>) -> AgentEnd {
        after_error(job, cli, Failure { said, status, model_answered: self.reached == Reached::Model })
    }

    /// For a turn that the agent has ended.
    pub(super) fn end(&self, job: &AgentJob, cli: Option<&Native>, stop_reason: &str) -> AgentEnd {
        match (stop_reason, &self.error) {
            (_, Some(said)) => self.failure(job, cli, said, status_in(&format!("{ERROR}{said}"))),
            ("max_tokens", _) => AgentEnd::Failed("ran out of tokens".to_owned()),
            ("max_turn_requests", _) => AgentEnd::Failed("ran out of turns".to_owned()),
            ("refusal", _) => AgentEnd::Failed("refused to go on".to_owned()),
            _ if self.reached < Reached::Model => self.failure(job, cli, "it ended its turn without a word", None),
            ("cancelled", _) => AgentEnd::Failed("cancelled its own turn".to_owned()),
            _ => AgentEnd::Finished,
        }
    }

    /// The limit or the outage that it was sitting out when its time ran out.
    pub(super) fn outage(&self, job: &AgentJob, cli: Option<&Native>) -> Option<AgentEnd> {
        let signs = cli.map_or(&[][..], |cli| cli.retry_log);
        self.asides.lines().rev().filter(|_| !self.is_in_tool).find_map(|said| {
            match after_error(job, cli, Failure { said, status: None, model_answered: true }) {
                outage @ AgentEnd::Unavailable(_) => Some(outage),
                _ if signs.is_empty() || !signs.iter().all(|sign| said.contains(sign)) => None,
                _ => Some(AgentEnd::Unavailable(Outage::new(said.rsplit("error=").next()?, None))),
            }
        })
    }
}

/// Keeps at least the last `kept` bytes.
fn append(text: &mut String, more: &str, kept: usize) {
    text.push_str(more);
    if text.len() > 2 * kept {
        text.drain(..text.floor_char_boundary(text.len() - kept));
    }
}

/// Some agents count cached tokens as input too, which their total gives away.
pub(super) fn tokens(usage: &Value) -> Tokens {
    let count = |key: &str| usage[key].as_u64().unwrap_or(0).min(u64::from(u32::MAX));
    let (read, written) = (count("cachedReadTokens"), count("cachedWriteTokens"));
    let output = count("outputTokens") + count("thoughtTokens");
    let rest_of_total = usage["totalTokens"].as_u64().map(|total| total.saturating_sub(output + read + written));
    Tokens::new(count("inputTokens").min(rest_of_total.unwrap_or(u64::MAX)), output, read, written)
}
