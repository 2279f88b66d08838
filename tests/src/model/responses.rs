//! OpenAI's Responses API, for Codex.

use serde_json::json;

use super::Reply;
use super::wire::{Answer, failure, header, refusal, stream};

pub(super) fn speak(reply: Reply, id: &str) -> Option<Answer> {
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
        Reply::Metered { reply, percent, resets_at } => {
            let headers = [("used-percent", percent as i64), ("window-minutes", 7 * 24 * 60), ("reset-at", resets_at)];
            let headers = headers.map(|(name, value)| header(&format!("x-codex-secondary-{name}"), value));
            return Some(headers.into_iter().fold(speak(*reply, id)?, Answer::with_header));
        }
        Reply::UsageLimit { resets_at } => {
            return Some(refusal(429, &json!({"type": "usage_limit_reached", "resets_at": resets_at})));
        }
        other => return failure(&other),
    };
    let usage = json!({"input_tokens": 9100, "input_tokens_details": {"cached_tokens": 9000}, "output_tokens": 50, "total_tokens": 9150});
    Some(stream(
        &[
            json!({"type": "response.created", "response": {"id": id}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
        ],
        "",
    ))
}
