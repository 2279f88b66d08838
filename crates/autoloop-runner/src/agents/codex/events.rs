//! The JSON events of `codex exec`.

use autoloop_core::state::Tokens;
use serde::Deserialize;

use crate::agents::protocol::Act;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Event {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) item: Item,
    pub(super) message: String,
    pub(super) error: Failure,
    pub(super) thread_id: String,
    pub(super) usage: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Item {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) text: String,
    pub(super) command: String,
    pub(super) changes: Vec<Change>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Change {
    pub(super) path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Failure {
    pub(super) message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    /// Includes the two kinds of cached input.
    pub(super) input_tokens: u64,
    pub(super) cached_input_tokens: u64,
    pub(super) cache_write_input_tokens: u64,
    pub(super) output_tokens: u64,
}

impl Usage {
    pub(super) fn tokens(&self) -> Tokens {
        let (read, written) = (self.cached_input_tokens, self.cache_write_input_tokens);
        Tokens::new(self.input_tokens.saturating_sub(read).saturating_sub(written), self.output_tokens, read, written)
    }
}

/// A command without the shell that Codex puts around it.
pub(super) fn script(command: &str) -> String {
    match shell_words::split(command).as_deref() {
        Ok([_, flag, script]) if ["-c", "-lc"].contains(&flag.as_str()) => script.clone(),
        _ => command.to_owned(),
    }
}

pub(in crate::agents) fn acts(event: &serde_json::Value) -> Option<Vec<Act>> {
    let Event { kind, item, message, error, .. } = Event::deserialize(event).ok()?;
    let summary =
        |text: &str| Some(serde_json::from_str::<serde_json::Value>(text).ok()?["summary"].as_str()?.to_owned());
    Some(match (kind.as_str(), item.kind.as_str()) {
        ("item.started", "command_execution") => vec![Act::Ran(script(&item.command))],
        ("item.completed", "command_execution") => {
            vec![Act::Saw(event["item"]["aggregated_output"].as_str().unwrap_or_default().to_owned())]
        }
        ("item.completed", "file_change") => item.changes.into_iter().map(|change| Act::Changed(change.path)).collect(),
        ("item.completed", "agent_message") => vec![Act::Said(summary(&item.text).unwrap_or(item.text))],
        ("error", _) => vec![Act::Failed(message)],
        ("turn.failed", _) => vec![Act::Failed(error.message)],
        _ => ["item.", "turn.", "thread."].iter().any(|family| kind.starts_with(family)).then(Vec::new)?,
    })
}
