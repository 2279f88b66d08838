//! The Gemini API, for Gemini CLI.

use serde_json::json;

use super::Reply;
use super::wire::{Answer, failure, stream, whole};

pub(super) fn speak(reply: Reply, _: &str) -> Option<Answer> {
    let part = match reply {
        Reply::Shell(command) => json!({"functionCall": {"name": "run_shell_command", "args": {"command": command}}}),
        Reply::Report(report) => json!({"text": format!("All done.\n{report}")}),
        Reply::Say(text) => json!({"text": text}),
        other => {
            let status = failure(&other)?.status_code().0;
            return Some(whole(&json!({"error": {"code": status, "message": "no"}})).with_status_code(status));
        }
    };
    let usage = json!({"promptTokenCount": 9100, "cachedContentTokenCount": 9000, "candidatesTokenCount": 50, "totalTokenCount": 9150});
    let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
    Some(stream(&[json!({"candidates": [candidate], "usageMetadata": usage})], ""))
}
