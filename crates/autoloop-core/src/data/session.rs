//! What an agent session is for, and what it came to.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::data::agent_report::AgentReport;
use crate::data::json::spelled_as_in_json;
use crate::data::state::Spend;

/// What an agent session is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// To work on an item.
    Work,
    /// To replace an item with smaller steps. Its edits are discarded.
    Plan,
    /// To try to refute another session's change. Its edits are discarded.
    Review,
    /// To look for work worth doing. Its edits are discarded.
    Survey,
}

spelled_as_in_json!(Role);

/// What an agent session came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Session {
    /// How it ended.
    pub end: AgentEnd,
    /// The agent's report, as JSON text.
    pub report: Option<String>,
    /// The agent's final message, or the end of its output.
    pub last_message: String,
    /// What it used.
    pub spend: Spend,
    /// Things for the user to distrust, such as denied tool calls.
    pub notes: Vec<String>,
    /// Set when the session worked, but the runner should rest before the next one.
    pub rest: Option<Outage>,
    /// The hosts that a restricted network refused while it ran, each as `HOST:PORT`.
    pub refused_hosts: Vec<String>,
    /// How full the plan's usage limits were at its end.
    pub windows: Vec<UsageWindow>,
}

/// One of a plan's usage limits, such as that of the week.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UsageWindow {
    /// As in `seven-day`.
    pub name: String,
    /// From 0 to 100.
    pub percent_used: f64,
    /// When it is empty again.
    pub resets_at: Timestamp,
}

impl Session {
    /// A session that finished with this report.
    pub fn reporting(report: &AgentReport) -> Self {
        Self { report: Some(serde_json::json!(report).to_string()), ..Self::default() }
    }
}

/// How an agent session ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AgentEnd {
    /// In the ordinary way.
    #[default]
    Finished,
    /// With a failure, told as in "exited with code 1".
    Failed(String),
    /// It ran for longer than `timeout`.
    TimedOut,
    /// It was silent for longer than `idle_timeout`.
    WentSilent,
    /// A usage limit, an overload or the network. Waiting helps.
    Unavailable(Outage),
    /// A login, a bill or a missing program. The text names the cause and the remedy.
    NeedsAttention(String),
    /// It reached the budget that it was given.
    OverBudget,
    /// The monitor stopped it.
    Stopped,
}

/// A time in which a runner cannot be used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outage {
    /// What the runner said.
    pub reason: String,
    /// When it said that it would be back.
    pub resets_at: Option<Timestamp>,
    /// Nothing shows that it will pass, so it is not waited out for long.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_doubtful: bool,
}

impl Outage {
    /// An outage, with the end that was stated for it.
    pub fn new(reason: &str, resets_at: Option<Timestamp>) -> Self {
        Self { reason: crate::data::text::one_line(reason, 240), resets_at, is_doubtful: false }
    }

    /// A failure that may pass by itself, and may need a person.
    pub fn doubtful(reason: &str) -> Self {
        Self { is_doubtful: true, ..Self::new(reason, None) }
    }
}
