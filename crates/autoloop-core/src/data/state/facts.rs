//! What the engine has measured.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::json::spelled_as_in_json;
use crate::data::state::counts::TestCounts;

/// What the engine measured on one tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Facts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gate: Option<Measurement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) check: Option<Measurement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) proof: Option<Proof>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) review: Option<Review>,
}

/// What a command is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Purpose {
    /// To prepare the worktree.
    Setup,
    /// To judge a change.
    Gate,
    /// To judge whether an item is done.
    Check,
    /// To see whether a change's tests fail without it.
    Proof,
}

spelled_as_in_json!(Purpose);

/// One run of a command by the engine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Measurement {
    /// The shell command.
    pub command: String,
    /// Its exit code; null when it was stopped for taking too long.
    pub exit_code: Option<i32>,
    /// How long it took, in milliseconds.
    pub millis: u64,
    /// The end of its output.
    pub output: String,
    /// Its tests, if they could be counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestCounts>,
    /// Code in the user's checkout that it ran in place of the worktree's. Only the baseline looks.
    #[serde(skip)]
    #[doc(hidden)]
    pub strayed_to: Option<String>,
    /// Whether the command never ran, because a service did not start. The output says why.
    #[serde(skip)]
    #[doc(hidden)]
    pub lacks_service: bool,
}

impl Measurement {
    /// What a command did. `exit_code` is `None` when it timed out.
    pub fn new(command: &str, exit_code: Option<i32>, took: Duration, output: impl Into<String>) -> Self {
        let millis = took.as_millis().try_into().unwrap_or(u64::MAX);
        Self {
            command: command.to_owned(),
            exit_code,
            millis,
            output: output.into(),
            tests: None,
            strayed_to: None,
            lacks_service: false,
        }
    }

    /// Whether the command succeeded.
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// `passed`, `failed with exit code 1` or `timed out`.
    pub fn result(&self) -> String {
        match self.exit_code {
            Some(0) => "passed".to_owned(),
            Some(code) => format!("failed with exit code {code}"),
            None => "timed out".to_owned(),
        }
    }

    /// The result, with the counts of tests where there are any.
    pub fn summary(&self) -> String {
        self.result() + &self.tests.map(|tests| format!(" (tests: {tests})")).unwrap_or_default()
    }
}

/// What came of running a change's tests without the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Proof {
    /// A counted test failed.
    Proven,
    /// The gate failed, and no counted test did: a build error, say.
    Inconclusive,
    /// Every test passed.
    ShowsNothing,
    /// The tests are inside product files, so the two cannot be parted.
    Impossible,
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Proven => "Its tests fail without the change, and pass with it.",
            Self::Inconclusive => {
                "The proof is inconclusive: without the change the gate fails, but no counted test does."
            }
            Self::ShowsNothing => "Its tests pass without the change too, so they show nothing about it.",
            Self::Impossible => "No proof was possible, because its tests sit inside product files.",
        })
    }
}

/// What the reviewer made of a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Review {
    pub(crate) verdict: ReviewVerdict,
    /// The reviewer's words, or how it failed.
    pub(crate) reasons: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ReviewVerdict {
    /// It found nothing.
    Upheld,
    /// It found the change wrong.
    Refuted,
    /// It gave no answer.
    Failed,
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reasons = crate::data::text::one_line(&self.reasons, 600);
        match self.verdict {
            ReviewVerdict::Upheld => write!(f, "The reviewer could not refute it. In its words: {reasons}"),
            ReviewVerdict::Refuted => write!(f, "The reviewer refuted it: {reasons}"),
            ReviewVerdict::Failed => write!(f, "It is not reviewed, because the reviewer {reasons}."),
        }
    }
}
