//! The worktrees of a run, in which agents and gates work side by side.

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

/// One of a run's worktrees. It runs one process at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Slot {
    /// The run's own worktree, which has its services. With one lane, everything runs here.
    Main,
    /// A worktree for agents.
    Lane(Lane),
    /// A further worktree for commands and reviewers, numbered from 1.
    Gate(u8),
    /// A worktree with the project as it was before a change, which that change's reviewer may read.
    Old(u8),
}

impl Slot {
    /// Every slot that a run could have beside [`Slot::Main`].
    pub fn others() -> impl Iterator<Item = Self> {
        Lane::all().map(Self::Lane).chain(Self::gates()).chain(Self::old_copies())
    }

    pub(crate) fn gates() -> impl Iterator<Item = Self> {
        (1..=MOST_LANES).map(Self::Gate)
    }

    pub(crate) fn old_copies() -> impl Iterator<Item = Self> {
        (1..=MOST_LANES).map(Self::Old)
    }

    /// Its lane, if it is one.
    pub fn lane(self) -> Option<Lane> {
        match self {
            Self::Lane(lane) => Some(lane),
            Self::Main | Self::Gate(_) | Self::Old(_) => None,
        }
    }
}

/// As in `lane-2`. Folders and markers are named so.
impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Main => f.write_str("main"),
            Self::Lane(lane) => write!(f, "lane-{lane}"),
            Self::Gate(number) => write!(f, "gate-{number}"),
            Self::Old(number) => write!(f, "old-{number}"),
        }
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
    /// The commands that could refuse a change, all together.
    pub(crate) verifying: u64,
    /// For how long at least one of those was waiting for its turn.
    pub(crate) waiting: u64,
}
