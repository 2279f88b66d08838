//! What an agent's updates say that it did.

use autoloop_core::text;
use serde_json::Value;

use crate::agents::protocol::Act;

/// The files that a tool call names.
pub(super) fn paths(call: &Value) -> impl Iterator<Item = &str> {
    let entries = ["locations", "content"].into_iter().filter_map(|key| call[key].as_array()).flatten();
    entries.filter_map(|entry| entry["path"].as_str())
}

/// A tool call in one line. `None` while all that is known is the tool's name.
pub(super) fn describe(call: &Value) -> Option<String> {
    let is_announced = call["status"] == "pending" && call["rawInput"].is_object();
    let title = call["title"].as_str().filter(|title| !is_announced || !title.chars().all(|c| c.is_ascii_lowercase()));
    call["rawInput"]["command"].as_str().or(title).map(|words| text::one_line(words, 200))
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
    let words = |value: &Value| value.as_str().map(str::to_owned);
    Some(Vec::from_iter(match (update["sessionUpdate"].as_str(), update["status"].as_str()) {
        _ if message["error"].is_object() => words(&message["error"]["message"]).map(Act::Failed),
        (Some("agent_message_chunk"), _) => words(&update["content"]["text"]).map(Act::Saying),
        (Some("tool_call_update"), Some("failed")) => Some(Act::Failed(output(update))),
        (Some("tool_call_update"), Some("completed")) => Some(Act::Saw(output(update))),
        (Some("tool_call" | "tool_call_update"), _) => of_call(update),
        _ => None,
    }))
}
