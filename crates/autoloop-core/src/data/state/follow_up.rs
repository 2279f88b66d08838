//! A run that builds on a branch which an earlier run's work went to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where such a run starts, and where its work goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FollowUp {
    /// The branch to start from, such as `origin/csv-export`.
    pub from: String,
    /// If that branch is a pull request's: the branch that the pull request would change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request_into: Option<String>,
}
