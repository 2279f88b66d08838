//! What a run is doing.

use serde::{Deserialize, Serialize};

use crate::data::json::spelled_as_in_json;

/// What a run is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// An engine is at work.
    Running,
    /// It waits for a limit to reset, for its branch, or for the next `tick`.
    Waiting,
    /// The user has paused it.
    Paused,
    /// It has not ended, and nothing is driving it.
    Interrupted,
    /// It has written its last log entry.
    Ended,
}

spelled_as_in_json!(Phase);
