//! What an autopilot remembers from one survey to the next.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::json::spelled_as_in_json;

/// The autopilot's notes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Surveys {
    /// How many surveys in a row found nothing new worth doing.
    pub(crate) empty: u32,
    /// The candidates that did not become items.
    pub(crate) seen: Vec<Seen>,
}

/// A candidate that was turned down or proposed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Seen {
    /// What it is.
    pub(crate) title: String,
    /// What became of it.
    pub(crate) fate: IdeaFate,
    /// For a proposal, its number among the decisions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) decision: Option<u32>,
}

/// What the ranking does with a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum IdeaFate {
    Queued,
    Proposed,
    Dropped,
    Repeat,
}

spelled_as_in_json!(IdeaFate);
