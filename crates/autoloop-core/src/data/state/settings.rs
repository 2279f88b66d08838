//! How a run is to be carried out.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::runner::{self, Runner};
use super::share::Share;
use crate::data::json::{Unknown, spelled_as_in_json};
use crate::data::time::{Moment, Period};

const DEFAULT_MAX: u32 = 20;
const DEFAULT_ATTEMPTS: u32 = 2;
const DEFAULT_TIMEOUT: Duration = Duration::from_mins(60);
const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_mins(15);
const DEFAULT_PROMISE: &str = "LOOP_COMPLETE";

/// What the agent may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Posture {
    /// It runs in a sandbox and writes only to its worktree and a temporary directory.
    WorkspaceContained,
    /// It can do whatever the user can.
    UnattendedFullAccess,
}

/// Which hosts a run's processes may reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Network {
    /// All that the user can.
    #[default]
    Open,
    /// Only the agent's provider, the project's package registries, and the hosts that the user allows.
    Restricted,
}

spelled_as_in_json!(Network, Posture);

/// Declares [`Settings`], so that no field can be left out of the layering.
macro_rules! settings {
    ($($(#[$meta:meta])* $name:ident: $kind:ty,)*) => {
        /// A run's settings. A missing one takes its default, which is filled in at the start.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub struct Settings {
            $($(#[$meta])* #[serde(skip_serializing_if = "Option::is_none")] pub $name: Option<$kind>,)*
            #[serde(flatten)]
            pub(crate) unknown: Unknown,
        }

        impl Settings {
            /// These settings, with the gaps filled from `weaker`.
            #[must_use]
            pub fn or(self, weaker: Settings) -> Settings {
                let unknown = weaker.unknown.into_iter().chain(self.unknown).collect();
                Settings { $($name: self.$name.or(weaker.$name),)* unknown }
            }
        }
    };
}

settings! {
    /// The agent's shell command, for the `command` and `acp` runners.
    command: String,
    /// The model to ask the runner for.
    model: String,
    /// The model that plans, surveys and takes an item's last attempt.
    plan_model: String,
    /// More arguments for the runner's CLI.
    agent_args: Vec<String>,
    /// The runner to use while the first is unavailable.
    #[serde(flatten, with = "runner::Fallback")]
    #[schemars(with = "runner::Fallback")]
    fallback: Runner,
    /// How many agents work at once. Absent means one.
    #[schemars(range(min = 1, max = super::MOST_LANES))]
    parallel: u8,
    /// The gate: a shell command that every change must pass.
    verify: String,
    /// A shell command that prepares a new worktree.
    setup: String,
    /// The formatter: a shell command that runs on each change before the gate.
    fix: String,
    /// The final gate: a slow shell command that the run's work must pass at the end, and when it is accepted.
    final_verify: String,
    /// The folder that the user started the run in, from the top of the repository.
    start_folder: String,
    /// The deadline as the user wrote it, such as `7am` or `8h`; `stop_at` is what it meant at the start.
    until: String,
    /// The most iterations that the run may spend.
    #[schemars(range(min = 1))]
    max: u32,
    /// The run stops once it has cost this many US dollars.
    #[schemars(range(min = 0))]
    budget_usd: f64,
    /// The run stops once it has used this many tokens of all kinds.
    budget_tokens: u64,
    /// The percentage of each usage window that the run leaves unused, unless the window resets by the deadline.
    reserve: Share,
    /// Which hosts agents and commands may reach. Absent means `open`.
    network: Network,
    /// Failed attempts in a row that block an item.
    #[schemars(range(min = 1))]
    attempts: u32,
    /// How long one agent session may take.
    timeout: Period,
    /// How long an agent may be silent.
    idle_timeout: Period,
    /// How long the gate, a check or the set-up may take.
    gate_timeout: Period,
    /// The last line by which an agent without a report says `done`.
    promise: String,
    /// Regular expressions for more usage-limit messages.
    limit_patterns: Vec<String>,
    /// Whether a change may lower the number of tests that run.
    allow_test_removal: bool,
    /// Whether the tests that fail at the start may go on failing.
    accept_failing: bool,
    /// How often a failed gate is run again. Absent means once, or never if it takes over five minutes.
    gate_retries: u32,
    /// Globs of JUnit XML reports that the gate writes, to be counted in place of its output.
    junit: Vec<String>,
    /// Globs of more paths that no change may touch.
    protect: Vec<String>,
    /// Globs of paths that may change although they would be protected.
    unprotect: Vec<String>,
    /// Globs of files that may land although they are large, a `.env`, or hold what looks like a credential.
    allow_files: Vec<String>,
    /// Whether a change is made wrong to see a test fail. Absent means yes, as far as there is time.
    proof: bool,
    /// Whether a second agent looks for bugs in each change. Absent means yes for a change to code, with any runner but
    /// `command`. With `true`, an objection that has nothing to run fails the attempt.
    review: bool,
    /// The reviewer's runner, in place of the run's.
    #[serde(flatten, with = "runner::Reviewer")]
    #[schemars(with = "runner::Reviewer")]
    review_runner: Runner,
    /// The reviewer's model.
    review_model: String,
    /// Whether the tip is verified in a clean checkout at the end. Absent means yes.
    fresh_clone: bool,
    /// Whether an agent breaks each of the user's items into steps before the work on it.
    plan: bool,
    /// What to focus on when the run finds its own work. Empty means anything; absent, that it does not.
    autopilot: String,
    /// The most lines that a change chosen by the autopilot may add and remove. Absent means 400.
    max_diff_lines: u32,
    /// Programs that run beside the work.
    services: Vec<super::Service>,
}

impl Settings {
    /// Fills in every default, so that a later release cannot change a run in progress.
    pub(crate) fn resolve(&mut self, has_deadline: bool) {
        self.max = self.max.or((!has_deadline).then_some(DEFAULT_MAX));
        self.attempts = Some(self.attempts());
        self.timeout = Some(self.timeout().into());
        self.idle_timeout = Some(self.idle_timeout().into());
        self.promise = Some(self.promise().to_owned());
    }

    pub(crate) fn attempts(&self) -> u32 {
        self.attempts.unwrap_or(DEFAULT_ATTEMPTS)
    }

    /// Who reviews the changes of this runner, if anyone does.
    pub fn reviewer(&self, worker: Runner) -> Option<Runner> {
        let runner = self.review_runner.unwrap_or(worker);
        // A user's own command may not know a reviewer's prompt from a worker's.
        self.review.unwrap_or(runner != Runner::Command).then_some(runner)
    }

    pub(crate) fn lanes(&self) -> usize {
        self.parallel.unwrap_or(1).into()
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout.map_or(DEFAULT_TIMEOUT, Period::get)
    }

    pub(crate) fn idle_timeout(&self) -> Duration {
        self.idle_timeout.map_or(DEFAULT_IDLE_TIMEOUT, Period::get)
    }

    pub(crate) fn promise(&self) -> &str {
        self.promise.as_deref().unwrap_or(DEFAULT_PROMISE)
    }

    /// The network in force.
    pub fn network(&self) -> Network {
        self.network.unwrap_or_default()
    }

    /// The gate, unless it is missing or blank.
    pub fn gate(&self) -> Option<&str> {
        self.verify.as_deref().filter(|command| !command.trim().is_empty())
    }

    /// The set-up command, unless it is missing or blank.
    pub fn set_up(&self) -> Option<&str> {
        self.setup.as_deref().filter(|command| !command.trim().is_empty())
    }

    /// The formatter, unless it is missing or blank.
    pub fn formatter(&self) -> Option<&str> {
        self.fix.as_deref().filter(|command| !command.trim().is_empty())
    }

    /// The final gate, unless it is missing or blank.
    pub fn final_gate(&self) -> Option<&str> {
        self.final_verify.as_deref().filter(|command| !command.trim().is_empty())
    }

    /// The time for set-up, gate or check, given how long the gate took at the start.
    pub(crate) fn command_timeout(&self, baseline: Option<Duration>) -> Duration {
        // Before anything is measured, a short limit meant for the agent must not fail the gate.
        let slack =
            baseline.map_or(self.timeout().saturating_mul(5).min(DEFAULT_TIMEOUT), |took| took.saturating_mul(5));
        self.gate_timeout.map_or(self.timeout().max(slack), Period::get)
    }
}

/// What the user changes when carrying a run on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Amendment {
    /// Settings that replace the recorded ones.
    pub settings: Settings,
    /// A new deadline.
    pub stop_at: Option<Moment>,
    /// Another kind of agent.
    pub runner: Option<Runner>,
    /// Another posture.
    pub permission_mode: Option<Posture>,
    /// More lines for `limits`.
    pub limits: Vec<String>,
    /// Items that may lower the number of tests.
    pub allow_test_removal: Vec<super::ItemId>,
    /// A new check, for a run of one task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// A new number, for a run of one task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<super::Number>,
}
