//! What an attempt comes to.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::attempt::Interruption;
use crate::data::json::spelled_as_in_json;
use crate::data::session::Outage;
use crate::data::state::BlockCause;
use crate::data::state::counts::TestCounts;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ruling {
    Done,
    Progress,
    Strike(Fault),
    /// The gate fails with these tests, on the way to green.
    Carried(Fault, TestCounts),
    Blocked(BlockCause),
    Planned,
    /// The agent thought better of an item that the autopilot chose.
    Dropped,
    Interrupted(Interruption),
    /// The session never had its chance, so no iteration is spent.
    CutOff(CutOff),
}

impl Ruling {
    pub(crate) fn lands(&self) -> bool {
        matches!(self, Self::Done | Self::Progress)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum CutOff {
    Unavailable(Outage),
    NeedsAttention(String),
    OverBudget,
}

impl fmt::Display for CutOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unavailable(Outage { reason, .. }) | Self::NeedsAttention(reason) => reason,
            Self::OverBudget => "it reached the budget",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) kind: FaultKind,
    pub(crate) reason: String,
    pub(crate) output: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FaultKind {
    /// The session failed.
    Session,
    /// It ended well, having done nothing.
    Idle,
    /// Its work failed verification.
    Work,
}

/// What the engine made of an iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The item is done.
    Done,
    /// A change landed, and the item needs more.
    Progress,
    /// The attempt failed, and there will be another.
    Strike,
    /// Tests still fail, and the next attempt goes on from these edits, at no strike.
    Carried,
    /// The item is blocked.
    Blocked,
    /// The attempt was cut short, through no fault of the agent's.
    Interrupted,
    /// A blocked item was planned anew.
    Planned,
    /// The autopilot looked for work.
    Surveyed,
    /// The agent gave up an item of the autopilot's as not worth it, at no strike.
    Dropped,
}

spelled_as_in_json!(Verdict);
