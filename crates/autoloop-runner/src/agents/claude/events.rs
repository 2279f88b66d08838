//! The JSON events of `claude -p`.

use std::collections::BTreeMap;

use autoloop_core::ports::UsageWindow;
use autoloop_core::state::Tokens;
use autoloop_core::text;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::protocol::Act;

/// The fields that matter, of any event. Others are skipped without being stored.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Event {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) subtype: String,
    pub(super) message: Option<Message>,
    pub(super) error: Value,
    pub(super) error_status: Option<u16>,
    pub(super) rate_limit_info: Option<RateLimit>,
    pub(super) is_error: bool,
    pub(super) api_error_status: Option<u16>,
    pub(super) terminal_reason: Option<String>,
    pub(super) result: Option<String>,
    pub(super) errors: Vec<String>,
    pub(super) structured_output: Option<Value>,
    pub(super) total_cost_usd: Option<f64>,
    pub(super) usage: Option<Usage>,
    #[serde(rename = "modelUsage")]
    pub(super) model_usage: BTreeMap<String, Usage>,
    pub(super) permission_denials: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub(super) id: String,
    pub(super) content: Vec<Block>,
    pub(super) usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block {
    pub(super) text: Option<String>,
    #[serde(alias = "tool_name")]
    pub(super) name: Option<String>,
    #[serde(alias = "tool_input")]
    pub(super) input: Input,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Input {
    pub(super) command: Option<String>,
    pub(super) file_path: Option<String>,
    pub(super) pattern: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    #[serde(alias = "inputTokens")]
    pub(super) input_tokens: u64,
    #[serde(alias = "outputTokens")]
    pub(super) output_tokens: u64,
    #[serde(alias = "cacheReadInputTokens")]
    pub(super) cache_read_input_tokens: u64,
    #[serde(alias = "cacheCreationInputTokens")]
    pub(super) cache_creation_input_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct RateLimit {
    pub(super) status: String,
    pub(super) resets_at: Option<i64>,
    pub(super) is_using_overage: bool,
    unified_windows: Value,
}

impl RateLimit {
    pub(super) fn windows(&self) -> Vec<UsageWindow> {
        let read = |(name, window): (&String, &Value)| {
            let resets_at = Timestamp::from_second(window["resetsAt"].as_i64()?).ok()?;
            let percent_used = (window["utilization"].as_f64()? * 1e4).round() / 1e2;
            Some(UsageWindow { name: text::one_line(name, 40).replace('_', "-"), percent_used, resets_at })
        };
        self.unified_windows.as_object().into_iter().flatten().filter_map(read).collect()
    }
}

impl Block {
    pub(super) fn describe(&self) -> Option<String> {
        let Input { command, file_path, pattern } = &self.input;
        let target = [command, file_path, pattern].into_iter().flatten().next().map_or("", String::as_str);
        self.name.as_ref().map(|name| format!("{name} {}", text::one_line(target, 200))).or_else(|| self.text.clone())
    }
}

pub(in crate::agents) fn acts(event: &Value) -> Option<Vec<Act>> {
    let words = |value: &Value| value.as_str().map(str::to_owned);
    let act = |block: &Value| match (block["type"].as_str()?, block["name"].as_str().unwrap_or_default()) {
        ("text", _) if event["type"] == "assistant" => words(&block["text"]).map(Act::Said),
        ("tool_use", "Bash") => words(&block["input"]["command"]).map(Act::Ran),
        ("tool_use", "Edit" | "MultiEdit" | "Write") => words(&block["input"]["file_path"]).map(Act::Changed),
        ("tool_use", "StructuredOutput") => words(&block["input"]["summary"]).map(Act::Said),
        ("tool_use", _) => Block::deserialize(block).ok()?.describe().map(Act::Used),
        ("tool_result", _) if block["is_error"] == true => words(&block["content"]).map(Act::Failed),
        // Only a command's output is worth reading; the other tools give back files and receipts.
        ("tool_result", _) => words(&event["tool_use_result"]["stdout"]).map(Act::Saw),
        _ => None,
    };
    Some(match event["type"].as_str()? {
        "assistant" | "user" => event["message"]["content"].as_array().into_iter().flatten().filter_map(act).collect(),
        "result" if event["is_error"] == true => words(&event["result"]).map(Act::Failed).into_iter().collect(),
        _ => event.get("session_id").map(|_| Vec::new())?,
    })
}

pub(super) fn total(all: impl IntoIterator<Item = Usage>) -> Tokens {
    all.into_iter().fold(Tokens::default(), |mut sum, usage| {
        sum += Tokens::new(
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_read_input_tokens,
            usage.cache_creation_input_tokens,
        );
        sum
    })
}
