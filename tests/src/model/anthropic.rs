//! Anthropic's Messages API, for Claude Code.

use serde_json::{Value, json};

use super::Reply;
use super::wire::{Answer, failure, header, refusal, stream};

fn limit(name: &str, value: &str) -> tiny_http::Header {
    header(&format!("anthropic-ratelimit-unified-{name}"), value)
}

pub(super) fn speak(reply: Reply, id: &str) -> Option<Answer> {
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
        Reply::Metered { reply, percent, resets_at } => {
            let (used, reset) = ((percent as f64 / 100.0).to_string(), resets_at.to_string());
            let headers = [("status", "allowed"), ("reset", &reset), ("7d-utilization", &used), ("7d-reset", &reset)];
            return Some(
                headers.iter().fold(speak(*reply, id)?, |it, (name, value)| it.with_header(limit(name, value))),
            );
        }
        Reply::UsageLimit { resets_at } => {
            let answer = refusal(429, &json!({"type": "rate_limit_error", "message": "limit"}));
            let answer =
                answer.with_header(limit("status", "rejected")).with_header(limit("reset", &resets_at.to_string()));
            return Some(answer.with_header(limit("representative-claim", "five_hour")));
        }
        other => return failure(&other),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 0, "cache_read_input_tokens": 9000});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [], "usage": usage});
    Some(stream(
        &[
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 50}}),
            json!({"type": "message_stop"}),
        ],
        "",
    ))
}
