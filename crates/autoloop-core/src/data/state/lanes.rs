//! Lanes: worktrees in which agents work side by side.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most lanes that a run can have.
pub(crate) const MOST_LANES: u8 = 16;

/// A worktree for an agent, beside the one in which changes are verified. It is numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Lane(u8);

impl Lane {
    /// Every lane that a run could have, in order.
    #[doc(hidden)]
    pub fn all() -> impl Iterator<Item = Self> {
        (1..=MOST_LANES).map(Self)
    }

    /// Its number, which its processes find in `AUTOLOOP_LANE`.
    pub fn number(self) -> u8 {
        self.0
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Where the time of the iterations in lanes went, in milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct LaneTimes {
    /// The highest lane that was used.
    pub(crate) lanes: u8,
    pub(crate) iterations: u32,
    /// How many of those ended in a conflict.
    pub(crate) conflicts: u32,
    /// The sessions of all lanes together.
    pub(crate) working: u64,
    pub(crate) verifying: u64,
    /// For how long at least one finished change was waiting for its turn.
    pub(crate) waiting: u64,
}
