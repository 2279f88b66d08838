//! One entry of the queue, and what is known about it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::evidence::{Doubt, DoubtKind};
use super::facts::Purpose;
use super::number::{Direction, Number, NumberRecord};
use super::review::{Finding, FindingStatus, Mending};
use super::shown::{Picture, Shown, named_pictures};
use super::{Facts, Review, Spend};
use crate::data::history::CommitId;
use crate::data::json::{Unknown, is_default, spelled_as_in_json};
use crate::data::state::counts::TestCounts;

/// The name of an item, unique in its queue.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct ItemId(String);

impl ItemId {
    /// The id as it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for ItemId {
    fn from(id: T) -> Self {
        Self(id.into())
    }
}

/// Shows the id on one line, safe for terminals and commit trailers.
impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&crate::data::text::one_line(&self.0, 200))
    }
}

/// Where an item stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Not begun.
    Open,
    /// Begun, and not finished.
    InProgress,
    /// Finished; `evidence` says how well that is known.
    Done,
    /// Given up on, or waiting for the user.
    Blocked,
    /// Set aside by the user.
    Skipped,
}

/// The strongest thing known about a finished item, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// The agent's word: nothing changed, or no gate or check judged it.
    Claimed,
    /// The change broke no test, and that is all.
    Gated,
    /// The item's check failed before the work, passes after it, and still passes at the end. Or its number is better.
    Checked,
    /// A test fails without the change or when it is made wrong, and nothing that was measured speaks against it.
    Proven,
}

spelled_as_in_json!(Status, Evidence);

/// One piece of work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Item {
    /// Its name.
    pub id: ItemId,
    /// One line that says what to do.
    pub title: String,
    /// Where it stands.
    pub status: Status,
    /// Everything else that the agent should know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<String>,
    /// The headings that it stood under in its list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) list_section: Option<String>,
    /// The issue, review comment or failed check that it comes from: an address, or `#` and an issue's number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tracked_at: Option<String>,
    /// A shell command that succeeds once the item is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// A shell command whose last line holds a number to lower. Only a change that lowers it lands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimize: Option<String>,
    /// The same, for a number to raise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maximize: Option<String>,
    /// Items that must be done first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<ItemId>,
    /// A model for this item, in place of the run's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Whether the user lets this item lower the number of tests that run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allow_test_removal: bool,
    /// How well it is known to be done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// What the engine has recorded about the item.
    #[serde(default, skip_serializing_if = "is_default::<ItemRecord>")]
    pub(crate) record: Box<ItemRecord>,
    #[serde(flatten)]
    pub(crate) unknown: Unknown,
}

impl Item {
    /// An open item.
    pub fn new(id: impl Into<ItemId>, title: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            status: Status::Open,
            details: None,
            list_section: None,
            tracked_at: None,
            check: None,
            minimize: None,
            maximize: None,
            depends_on: Vec::new(),
            model: None,
            allow_test_removal: false,
            evidence: None,
            record: Box::default(),
            unknown: Unknown::new(),
        }
    }

    /// The work commits that the item landed, oldest first.
    pub fn commits(&self) -> &[CommitId] {
        &self.record.commits
    }

    pub(crate) fn add_details(&mut self, paragraph: &str) {
        match &mut self.details {
            Some(details) => details.extend(["\n\n", paragraph]),
            none => *none = Some(paragraph.to_owned()),
        }
    }

    pub(crate) fn is_workable(&self) -> bool {
        matches!(self.status, Status::Open | Status::InProgress)
    }

    /// What the user has told its agent, oldest first, each after the question if there was one.
    pub fn answers(&self) -> &[String] {
        &self.record.answers
    }

    /// Whether it is done, and a measurement speaks against that.
    pub fn is_in_doubt(&self) -> bool {
        self.status == Status::Done && self.record.doubts.iter().any(|doubt| doubt.kind != DoubtKind::Untested)
    }

    /// Whether its work has landed with a bug that the reviewer has shown.
    pub fn has_standing_finding(&self) -> bool {
        self.record.findings.iter().any(|finding| finding.status == FindingStatus::Stands)
    }

    /// Its commits since it was last done, which its label is about.
    pub(crate) fn measured_commits(&self) -> &[CommitId] {
        self.record.commits.get(self.record.superseded_commits..).unwrap_or_default()
    }

    /// Whether some of its work has landed, and has yet to be measured for its label.
    pub fn is_unlabelled(&self) -> bool {
        !self.record.unlabelled.is_empty()
    }

    pub(crate) fn check(&self) -> Option<&str> {
        self.check.as_deref().filter(|check| !check.trim().is_empty())
    }

    /// The number that it is to improve.
    pub fn number(&self) -> Option<Number> {
        Number::of(self.minimize.as_deref(), self.maximize.as_deref())
    }

    pub(crate) fn has_number(&self) -> bool {
        self.number_command().is_some()
    }

    pub(crate) fn number_command(&self) -> Option<&str> {
        [&self.minimize, &self.maximize].into_iter().flatten().map(String::as_str).find(|it| !it.trim().is_empty())
    }

    /// Gives it this number in place of any other.
    pub fn set_number(&mut self, number: Number) {
        (self.minimize, self.maximize) = match number.direction {
            Direction::Minimize => (Some(number.command), None),
            Direction::Maximize => (None, Some(number.command)),
        };
    }

    /// The pictures of its changes, each under a name such as `1-after-home.png`.
    pub fn pictures(&self) -> Vec<Picture> {
        named_pictures(&self.record.shown)
    }

    /// The commands that judge it alone, each after what it is called.
    pub(crate) fn commands(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let number = self.number_command().map(|command| ("number", command));
        self.check.as_deref().map(|check| ("check", check)).into_iter().chain(number)
    }

    pub(crate) fn consent(&self) -> Option<Consent> {
        self.record.waiting.as_ref()?.consent
    }

    /// The change that is due for its verdict, with no session before it.
    pub(crate) fn due_change(&self) -> Option<&WaitingChange> {
        let is_due = |change: &&WaitingChange| change.is_unjudged || change.consent == Some(Consent::Given);
        self.record.waiting.as_ref().filter(is_due).filter(|_| self.is_workable())
    }

    pub(crate) fn is_replaced(&self) -> bool {
        !self.record.replaced_by.is_empty()
    }

    pub(crate) fn is_left(&self) -> bool {
        self.is_workable() || (self.status == Status::Blocked && !self.is_replaced())
    }
}

/// The engine's notes on one item.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ItemRecord {
    /// Who put the item in the queue.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) origin: Origin,
    /// Iterations spent on it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) iterations: u32,
    /// Failed attempts since it last landed a change.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) strikes: u32,
    /// How often it has had its strikes back since then, because the gate was red on the tip.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) excuses: u32,
    /// How often its change has conflicted with another since then.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) conflicts: u32,
    /// Its latest failed attempts, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) failures: Vec<Failure>,
    /// Why it is blocked.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) blocked: Option<Block>,
    /// The agent's word on what it last landed.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) summary: Option<String>,
    /// The agent's word on why it did so, or on what it found.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) explanation: Option<String>,
    /// The next step on this item.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) next_action: Option<String>,
    /// What the last attempt wanted the next to understand.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) handoff: Option<String>,
    /// The ref of edits that did not land. It exists only on the machine that made them.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) kept: Option<String>,
    /// The tests of those edits, while they are being carried on toward green.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) failing: Option<TestCounts>,
    /// Its work commits, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) commits: Vec<CommitId>,
    /// How many of those had landed when it was last done and opened again.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) superseded_commits: usize,
    /// The bugs that the reviewer has shown in its changes.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) findings: Vec<Finding>,
    /// What else the reviewer reported as a bug, each with why it does not count.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) dropped_findings: Vec<String>,
    /// Set while its change is back with its agent.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) mending: Option<Mending>,
    /// What its agent says that it did not verify.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) notes: Vec<String>,
    /// What was measured when it last landed.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) facts: Facts,
    /// What was tried for its number, and what came of it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) number: NumberRecord,
    /// What its agent's commands show, before and after.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) shown: Vec<Shown>,
    /// What the measurements say against it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) doubts: Vec<Doubt>,
    /// Its commits whose evidence has yet to be measured, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unlabelled: Vec<Unlabelled>,
    /// What its check did before any of its work had landed.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) check_before: Option<CheckBefore>,
    /// Fingerprints of the latest trees that it has had on the branch, while it is unfinished.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) trees: Vec<String>,
    /// Set when the edits under `kept` are finished, and may land with no further session.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) waiting: Option<WaitingChange>,
    /// What else the report should warn of.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) distrust: Vec<String>,
    /// The hosts that a restricted network refused to its failed attempts.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) refused_hosts: Vec<String>,
    /// Its entries in `decisions_for_user`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) questions: Vec<String>,
    /// What the user answered.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) answers: Vec<String>,
    /// Whether the user has agreed to what the autopilot would otherwise hold back.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) approved: bool,
    /// Whether an agent has been asked to break it into steps before any work.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) broken_down: bool,
    /// Whether it has had its one `plan` iteration, or comes from one.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) replanned: bool,
    /// How often an agent failed to plan it anew.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) failed_plans: u32,
    /// The items that took its place.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) replaced_by: Vec<ItemId>,
    /// What the agents used on it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) spend: Spend,
    #[serde(flatten)]
    pub(crate) unknown: Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Origin {
    /// The user, at the start.
    #[default]
    User,
    /// An agent, through `add`.
    Agent,
    /// The engine, to repair a red gate; or a plan that replaced such an item.
    Repair,
    /// The user added it to a run that was planned already.
    Added,
    /// The autopilot chose it.
    Survey,
}

/// One failed attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Failure {
    pub(crate) iteration: u32,
    /// What the engine saw.
    pub(crate) reason: String,
    /// What the agent said that it tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tried: Option<String>,
    /// The end of the output that shows the failure.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) output: String,
    /// The command that failed, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) step: Option<Purpose>,
}

/// A change that has landed ahead of the measurements that only label it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Unlabelled {
    pub(crate) iteration: u32,
    /// Its work commit, and the commit before that.
    pub(crate) commit: CommitId,
    pub(crate) parent: CommitId,
    /// How long its session took, which bounds the time for its mutants.
    pub(crate) session_millis: u64,
    /// The tests that failed on it once, and then passed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) flaky_tests: Vec<String>,
    /// The item has been opened again since, so this change can earn it doubts and no proof.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) is_superseded: bool,
}

/// An item's check on the tree that its work began from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CheckBefore {
    pub(crate) command: String,
    pub(crate) passed: bool,
}

/// A finished change that waits for the user, or for a gate that is red on the tip too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct WaitingChange {
    /// The agent's report on it.
    pub(crate) report: serde_json::Value,
    /// Set when it touches what only the user can allow.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) consent: Option<Consent>,
    /// How many tests the user was told that it loses.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) lost_tests: usize,
    /// The gate could not judge it, because it was red without the change too.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) is_unjudged: bool,
    /// What the reviewer made of it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) review: Option<Review>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Consent {
    /// The user has been asked.
    Asked,
    /// The user said yes.
    Given,
    /// The user said no, and is not asked again.
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Block {
    pub(crate) cause: BlockCause,
    pub(crate) reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BlockCause {
    /// Too many attempts failed.
    Strikes,
    /// The agent said that it cannot be done.
    Agent,
    /// The agent needs an answer.
    Decision,
    /// The autopilot held its change back as a proposal.
    HeldBack,
}
