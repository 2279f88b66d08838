//! The engine's notes on a whole run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::facts::Purpose;
use super::number::FirstReading;
use super::{ItemId, LaneTimes, Measurement, Spend, Surveys};
use crate::data::history::CommitId;
use crate::data::hosts::Refusal;
use crate::data::json::{Unknown, is_default};
use crate::data::need::Obstacle;
use crate::data::state::counts::TestCounts;
use crate::data::time::Moment;

/// The engine's notes on the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct RunRecord {
    /// How many record commits the run has made.
    pub(crate) revision: u64,
    /// The commit before the first of them.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) base: Option<CommitId>,
    /// When the user accepted full access, on the machine that started the run.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) full_access_accepted_at: Option<Moment>,
    /// The gate before any work.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) baseline: Baseline,
    /// The item whose change brought the gate, in a run that began without one.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) gate_since: Option<ItemId>,
    /// How many work commits had landed before that.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) ungated_commits: usize,
    /// Why the tests that were last found could not be the gate.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) why_no_gate: Option<String>,
    /// Whether the gate has passed since.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) gate_has_passed: bool,
    /// The tests of the last gate that counted any, which no change may lower.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tests: Option<TestCounts>,
    /// The tests that failed at the start and have not passed since, when the user accepts those.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) known_failures: Vec<String>,
    /// The iteration after which the evidence of finished items was last tried again.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) audited: Option<u32>,
    /// The tip in a clean checkout, when the run last ended.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) fresh_clone: Option<FreshClone>,
    /// The final gate on the tip, when the run last ended.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) final_gate: Option<FinalGate>,
    /// The latest facts that agents say they have learned about the project.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) learned: Vec<String>,
    /// What the agents have used.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) spend: Spend,
    /// The part of that which the reviewers have used.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) review_spend: Spend,
    /// Iterations that were cut short by the death of the engine.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) deaths: u32,
    /// The numbers of iterations that have not been spent although a higher one has.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unspent: Vec<u32>,
    /// Where the time in lanes went.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) lane_times: LaneTimes,
    /// The latest items, in a row, that failed without changing anything.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) fruitless: Vec<ItemId>,
    /// What the report should warn of, beyond single items.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) distrust: Vec<String>,
    /// The last of the `fruitless` items, as far as they failed at once and in the same words.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) common_failure: Option<CommonFailure>,
    /// The network is restricted because that is the default, and not because the user asked.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) is_network_default: bool,
    /// The first hundred connections that a restricted network refused.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) refusals: Vec<Refusal>,
    /// Why and when the run stopped.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) ended: Option<Ending>,
    /// The autopilot's notes.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) surveys: Surveys,
    /// The latest of the user's commands to be applied, so that none is applied twice.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) requests: Vec<String>,
    #[serde(flatten)]
    pub(crate) unknown: Unknown,
}

impl RunRecord {
    pub(crate) fn fresh_clone_failure(&self) -> Option<&FreshClone> {
        self.fresh_clone.as_ref().filter(|fresh| !fresh.run.passed())
    }

    pub(crate) fn final_gate_failure(&self) -> Option<&FinalGate> {
        self.final_gate.as_ref().filter(|last| !last.run.passed())
    }

    /// Set if the agent has failed at once and alike on one item after another.
    pub(crate) fn agents_own_failure(&self) -> Option<&CommonFailure> {
        self.common_failure.as_ref().filter(|failure| failure.items.len() > 1)
    }

    pub(crate) fn gate_is_red(&self) -> bool {
        self.baseline.health == GateHealth::Red && !self.gate_has_passed
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CommonFailure {
    pub(crate) words: String,
    pub(crate) items: Vec<ItemId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FreshClone {
    /// The set-up if that failed, else the gate.
    pub(crate) step: Purpose,
    pub(crate) run: Measurement,
    /// How many work commits the run had then.
    pub(crate) commits: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FinalGate {
    pub(crate) run: Measurement,
    /// How many work commits the run had then.
    pub(crate) commits: u32,
    /// Where it began to fail, if it fails and that could be found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fails_since: Option<CommitId>,
}

/// What the gate did before any work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Baseline {
    /// What that means.
    pub health: GateHealth,
    /// The run of the gate, when there is a gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<Measurement>,
    /// The gate failed first, and passed when it was run again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub was_flaky: bool,
    /// The items' numbers. A run keeps each with its item.
    #[serde(skip)]
    pub(crate) numbers: Vec<(ItemId, FirstReading)>,
}

impl Baseline {
    /// How the sandbox is to blame, if it is or may be why the gate fails.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        let gate = self.gate.as_ref()?;
        // No agent is asked to mend failures that the user has accepted, so a suspicion does not stop the run.
        gate.obstacle.as_ref().filter(|obstacle| !gate.only_known_failures || matches!(obstacle, Obstacle::Lacks(_)))
    }
}

/// The condition of the gate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GateHealth {
    /// The run has no gate.
    #[default]
    Absent,
    /// It passes.
    Green,
    /// It fails only because it finds no tests.
    Empty,
    /// It fails.
    Red,
}

/// The end of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ending {
    /// Why it stopped.
    pub reason: StopReason,
    /// When it stopped.
    pub at: Moment,
    /// The particulars, with the remedy where there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

/// Why a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// No item is left that could be worked on.
    QueueEmpty,
    /// `stop_at` came.
    Deadline,
    /// The cap on iterations was reached.
    MaxIterations,
    /// The budget was spent.
    Budget,
    /// The user cancelled.
    Cancelled,
    /// The agent's service will not be back in time.
    Unavailable,
    /// A login, a bill, a missing program or a failed set-up needs a person.
    NeedsAttention,
    /// Several items in a row failed without changing anything.
    Stalled,
    /// The gate was red at the start and could not be repaired.
    GateRed,
    /// The remote branch has commits that this machine lacks.
    Diverged,
}
