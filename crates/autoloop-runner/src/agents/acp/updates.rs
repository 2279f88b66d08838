//! What an agent's updates say that it did.

use autoloop_core::text;
use serde_json::Value;

use crate::agents::protocol::Act;

/// The files that a tool call names.
pub(super) fn paths(call: &Value) -> impl Iterator<Item = &str> {
    let entries = ["locations", "content"].into_iter().filter_map(|key| call[key].as_array()).flatten();
    entries.filter_map(|entry| entry["path"].as_str())
}

/// A tool call in one line.
pub(super) fn describe(call: &Value) -> Option<String> {
    call["rawInput"]["command"].as_str().or(call["title"].as_str()).map(|words| text::one_line(words, 200))
}

fn output(call: &Value) -> String {
    let blocks = call["content"].as_array().into_iter().flatten();
    blocks.filter_map(|block| block["content"]["text"].as_str()).collect::<Vec<_>>().join("\n")
}

fn of_call(call: &Value) -> Option<Act> {
    match call["kind"].as_str() {
        Some("execute") => describe(call).map(Act::Ran),
        Some("edit" | "delete" | "move") => {
            paths(call).next().map(str::to_owned).or_else(|| describe(call)).map(Act::Changed)
        }
        _ => describe(call).map(Act::Used),
    }
}

pub(in crate::agents) fn acts(message: &Value) -> Option<Vec<Act>> {
    message.get("jsonrpc")?;
    let update = &message["params"]["update"];
    let acts = match (update["sessionUpdate"].as_str(), update["status"].as_str()) {
        _ if message["error"].is_object() => {
            [message["error"]["message"].as_str().map(|it| Act::Failed(it.to_owned())), None]
        }
        (Some("agent_message_chunk"), _) => {
            [update["content"]["text"].as_str().map(|it| Act::Saying(it.to_owned())), None]
        }
        (Some("tool_call"), _) => [of_call(update), None],
        (Some("tool_call_update"), Some("failed")) => [None, Some(Act::Failed(output(update)))],
        (Some("tool_call_update"), Some("completed")) => [None, Some(Act::Saw(output(update)))],
        _ => [None, None],
    };
    Some(acts.into_iter().flatten().collect())
}
