//! A number as an item's goal, and what was measured of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::json::{is_default, spelled_as_in_json};

/// Which way a number is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Lower is better.
    Minimize,
    /// Higher is better.
    Maximize,
}

spelled_as_in_json!(Direction);

/// A number to improve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Number {
    /// Which way it is better.
    pub direction: Direction,
    /// The shell command whose last line of output holds it.
    pub command: String,
}

impl Number {
    /// The number that one of these two commands gives.
    pub fn of(minimize: Option<&str>, maximize: Option<&str>) -> Option<Self> {
        let given = |direction, command: Option<&str>| {
            Some(Self { direction, command: command.filter(|it| !it.trim().is_empty())?.to_owned() })
        };
        given(Direction::Minimize, minimize).or_else(|| given(Direction::Maximize, maximize))
    }
}

impl Direction {
    /// By how much `after` is better. It is negative if that is worse.
    pub(crate) fn gain(self, before: f64, after: f64) -> f64 {
        if self == Self::Minimize { before - after } else { after - before }
    }
}

/// A number on two trees, taken on each in turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// Its mean on the old tree.
    pub before: f64,
    /// Its mean on the new tree.
    pub after: f64,
    /// How far their difference may be off, with 95% confidence. It is 0 if the number did not vary.
    pub margin: f64,
    /// How often it was taken on each.
    pub runs: u32,
    /// The word that followed it, such as `ms`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unit: String,
}

/// A number before any work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FirstReading {
    pub(crate) mean: f64,
    /// Its standard deviation from run to run.
    pub(crate) spread: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) unit: String,
}

/// One idea for improving a number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Attempt {
    /// The iteration that it was made in.
    pub iteration: u32,
    /// What its agent says that it tried.
    pub idea: Option<String>,
    /// The number without it and with it, if it got that far.
    pub measured: Option<Comparison>,
    /// Why it did not land. Absent if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undone: Option<String>,
    /// The ref of its edits, if they did not land.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edits: Option<String>,
}

/// The engine's notes on an item's number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct NumberRecord {
    /// The number before any work.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) first: Option<FirstReading>,
    /// The attempts, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) attempts: Vec<Attempt>,
    /// How many of the latest were undone in a row.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) without_gain: u32,
    /// The item is done only because the run reached a limit, so it goes on if the run does.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) was_cut_short: bool,
    /// The item's start against the tip, when the run last ended.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) overall: Option<Overall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Overall {
    /// How many work commits the run had then.
    pub(crate) commits: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) measured: Option<Comparison>,
    /// Why there is no figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) failure: Option<String>,
}

impl NumberRecord {
    /// What was measured of the attempts that landed.
    pub(crate) fn gains(&self) -> impl DoubleEndedIterator<Item = &Comparison> {
        self.attempts.iter().filter(|it| it.undone.is_none()).filter_map(|it| it.measured.as_ref())
    }

    pub(crate) fn has_gain(&self) -> bool {
        self.gains().next().is_some()
    }

    /// Whether it has been taken often, and has never varied.
    pub(crate) fn is_steady(&self) -> bool {
        let later = self.attempts.iter().filter_map(|it| it.measured.as_ref()).map(|it| it.margin);
        let spreads = Vec::from_iter(self.first.iter().map(|first| first.spread).chain(later));
        !spreads.is_empty() && spreads.iter().all(|spread| *spread == 0.0)
    }
}
