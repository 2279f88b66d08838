//! OpenAI's Chat Completions API, for OpenCode, Copilot CLI and Aider.

use serde_json::{Value, json};

use super::Reply;
use super::wire::{self, Answer, failure, whole};

fn completion(reply: &Reply, id: &str, key: &str) -> Option<Value> {
    let (message, finish) = match reply {
        Reply::Shell(command) => {
            let call =
                json!({"name": "bash", "arguments": json!({"command": command, "description": "Work"}).to_string()});
            (
                json!({"role": "assistant", "tool_calls": [{"index": 0, "id": id, "type": "function", "function": call}]}),
                "tool_calls",
            )
        }
        Reply::Report(report) => (json!({"role": "assistant", "content": format!("All done.\n{report}")}), "stop"),
        Reply::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
        _ => return None,
    };
    let usage = json!({"prompt_tokens": 9100, "prompt_tokens_details": {"cached_tokens": 9000}, "completion_tokens": 50, "total_tokens": 9150});
    let choice = json!({"index": 0, key: message, "finish_reason": finish});
    Some(
        json!({"id": id, "object": "chat.completion", "created": 1, "model": "gpt-4o", "choices": [choice], "usage": usage}),
    )
}

pub(super) fn speak(reply: Reply, id: &str) -> Option<Answer> {
    completion(&reply, id, "message").map(|body| whole(&body)).or_else(|| failure(&reply))
}

pub(super) fn stream(reply: Reply, id: &str) -> Option<Answer> {
    completion(&reply, id, "delta").map(|chunk| wire::stream(&[chunk], "data: [DONE]\n\n")).or_else(|| failure(&reply))
}
