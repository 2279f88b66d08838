//! What the reviewer made of a change, and the bugs that it has shown.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::json::{is_default, spelled_as_in_json};
use crate::data::text::one_line;

/// What the reviewer made of a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Review {
    pub(crate) verdict: ReviewVerdict,
    /// The reviewer's words, or how it failed.
    pub(crate) reasons: String,
    /// What it says that it did not verify.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) distrust: Vec<String>,
    /// Its findings, until the engine has tried them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) untried: Vec<Reproduction>,
    /// Those that could not even be tried, each with the reason.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) dropped: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ReviewVerdict {
    /// It has no objection but its findings.
    Upheld,
    /// It objects, and gave nothing to run.
    Refuted,
    /// It gave no answer.
    Failed,
}

/// A command that is to fail because of a bug.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reproduction {
    /// The bug, in the reviewer's words.
    pub(crate) claim: String,
    /// The shell command.
    pub(crate) run: String,
    /// The text of the files that it needs, by path. They are left out once the bug is mended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) files: BTreeMap<String, String>,
}

/// A bug that the reviewer has reported and the engine has reproduced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Finding {
    #[serde(flatten)]
    pub(crate) reproduction: Reproduction,
    pub(crate) kind: FindingKind,
    pub(crate) status: FindingStatus,
    /// What its command printed, if that failed on the item's latest change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) failure: Option<String>,
    /// Why the agent says that the behaviour is meant.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) disputed: Option<String>,
}

/// What a finding's command does on the project before the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// It passes, so the change broke something that worked.
    Regression,
    /// It fails there too, so this is something that the item asked for and did not get.
    Unmet,
}

/// What has become of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingStatus {
    /// It has gone back to the agent, whose work on the item is not finished.
    Open,
    /// The change landed, and the command passed on it twice.
    Mended,
    /// The change landed, and the command still fails.
    Stands,
}

spelled_as_in_json!(FindingKind, FindingStatus);

/// A change that has gone back to its agent, and has not landed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Mending {
    /// How often it has gone back.
    pub(crate) rounds: u32,
    /// What its first session said of it, which stays the subject of its commit.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) summary: Option<String>,
    /// What that session wanted shown.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) show: Vec<super::shown::Show>,
    /// The last review, and a digest of the code that it was of. The same code is not reviewed twice.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) review: Option<Review>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) reviewed: Option<u32>,
    /// The functions that its agent has been asked to test.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) untested: Vec<String>,
}

impl Review {
    /// `how` follows "the reviewer".
    pub(crate) fn failed(how: impl Into<String>) -> Self {
        let (distrust, untried, dropped) = Default::default();
        Self { verdict: ReviewVerdict::Failed, reasons: how.into(), distrust, untried, dropped }
    }
}

impl Finding {
    /// Whether its agent has yet to mend it or to dispute it.
    pub(crate) fn wants_answer(&self) -> bool {
        self.status == FindingStatus::Open && self.failure.is_some() && self.disputed.is_none()
    }
}

impl FindingKind {
    /// What the engine saw, as a sentence.
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Regression => "It passed before the change.",
            Self::Unmet => "The old code fails it too, so it is something that the item asked for and did not get.",
        }
    }
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reasons = one_line(&self.reasons, 600);
        match self.verdict {
            ReviewVerdict::Upheld => write!(f, "It was reviewed. In the reviewer's words: {reasons}"),
            ReviewVerdict::Refuted => write!(f, "The reviewer objects, and gave nothing to run: {reasons}"),
            ReviewVerdict::Failed => write!(f, "It is not reviewed, because the reviewer {reasons}."),
        }
    }
}
