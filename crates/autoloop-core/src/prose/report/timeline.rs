//! How a run spent its time. Each record commit carries its share as trailers, so STATE.json does not grow.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::data::state::Lane;

const TRAILER: &str = "Autoloop-Span: ";

/// A stretch of a run's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Span {
    /// When it began.
    pub from: Timestamp,
    /// When it ended.
    pub to: Timestamp,
    /// What it was spent on.
    pub kind: SpanKind,
    /// The lane in which it was spent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lane: Option<Lane>,
}

/// What time is spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SpanKind {
    /// An agent ran.
    Work,
    /// Set-up, gate, check or proof ran.
    Gate,
    /// The run waited or was paused.
    Wait,
    /// From the last that is known of a dead engine to its restart.
    Death,
    /// A finished change from a lane waited for its turn at the gate.
    Queued,
}

crate::data::json::spelled_as_in_json!(SpanKind);

impl Span {
    /// The spans in the message of a record commit.
    pub fn in_message(message: &str) -> impl Iterator<Item = Self> {
        message.lines().filter_map(|line| {
            let mut words = line.strip_prefix(TRAILER)?.split(' ');
            Some(Self {
                kind: words.next()?.parse().ok()?,
                from: words.next()?.parse().ok()?,
                to: words.next()?.parse().ok()?,
                lane: words.next().and_then(|word| Lane::all().find(|lane| lane.to_string() == word)),
            })
        })
    }

    pub(crate) fn trailer(&self) -> String {
        let lane = self.lane.map(|lane| format!(" {lane}")).unwrap_or_default();
        format!("{TRAILER}{} {:.3} {:.3}{lane}\n", self.kind, self.from, self.to)
    }
}
