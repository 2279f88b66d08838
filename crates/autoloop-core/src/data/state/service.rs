//! Long-lived programs that the work needs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::time::Period;

/// A program, such as a dev server, that runs in the worktree from before the baseline to the run's end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Service {
    /// Its name in messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The shell command. It has to stay in the foreground.
    pub command: String,
    /// A shell command that succeeds once the service is ready.
    pub ready: String,
    /// The longest wait for that. Absent means a minute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Period>,
    /// Whether to start it anew for each gate and check, so that they never test old code. Absent means true.
    #[serde(default = "restarts")]
    pub restart: bool,
}

impl Service {
    /// A service with a command and a readiness check.
    pub fn new(command: impl Into<String>, ready: impl Into<String>) -> Self {
        Self { name: None, command: command.into(), ready: ready.into(), timeout: None, restart: restarts() }
    }
}

fn restarts() -> bool {
    true
}
