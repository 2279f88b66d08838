//! What the engine has measured.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::evidence::{ChangeKind, Mutation};
use super::reach::{Coverage, Reach};
use super::review::Review;
use super::shown::Pictures;
use crate::data::json::{is_default, spelled_as_in_json};
use crate::data::need::Obstacle;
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
    /// What came of making the change wrong.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) mutation: Mutation,
    /// Which of its changed lines the tests run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) reach: Reach,
    /// Set if it is of a kind that has no test to ask for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) kind: Option<ChangeKind>,
    /// What is worth knowing about the change, and is no doubt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) remarks: Vec<String>,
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
    /// To see whether a change passes the tests and settings as they were before it.
    OldGate,
    /// To see whether a test fails when a changed line is made wrong.
    Mutant,
    /// To format a change before it is judged.
    Fix,
    /// To judge all of a run's work with the slow gate.
    FinalGate,
    /// To see whether the right code passes where the wrong versions of it will run.
    Control,
    /// To take a measurement that an embedder has added.
    Measure,
    /// To see whether a bug that the reviewer reports is there.
    Finding,
    /// To see which lines the tests run.
    Trace,
    /// To take the number that an item is to improve.
    Number,
    /// To show a person what a change does.
    Show,
}

spelled_as_in_json!(Purpose);

impl Purpose {
    /// As a person would say it.
    pub fn words(self) -> &'static str {
        match self {
            Self::Setup => "set-up",
            Self::Gate => "gate",
            Self::Check => "check",
            Self::Proof => "tests without the change",
            Self::OldGate => "gate with the old tests",
            Self::Mutant => "tests on the wrong version",
            Self::Control => "tests in the throwaway sandbox",
            Self::Fix => "formatter",
            Self::FinalGate => "final gate",
            Self::Measure => "measurement",
            Self::Finding => "reviewer's command",
            Self::Trace => "traced tests",
            Self::Number => "number's command",
            Self::Show => "command that shows it",
        }
    }
}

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
    /// The names of the tests that failed, as far as the runner gave them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) failed_tests: Vec<String>,
    /// Every test that failed did so before the run too, and the user accepts that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_known_failures: bool,
    /// The names of the tests that passed, if the runner gave them all.
    #[serde(skip)]
    pub(crate) passed_tests: Option<Vec<String>>,
    /// The parts of the output that show what failed.
    #[serde(skip)]
    pub(crate) highlights: String,
    /// Code in the user's checkout that it ran in place of the worktree's. Only the baseline looks.
    #[serde(skip)]
    pub strayed_to: Option<String>,
    /// The paths with which it passes, once they are as the user's checkout has them. Only the baseline looks.
    #[serde(skip)]
    pub lacks_files: Vec<String>,
    /// Whether the command never ran, because a service did not start. The output says why.
    #[serde(skip)]
    pub lacks_service: bool,
    /// What of the user's changed while it ran outside the fence.
    #[serde(skip)]
    pub changed_outside: Option<String>,
    /// How the sandbox is to blame for its failure. Only a command that runs before any work is looked into.
    #[serde(skip)]
    pub obstacle: Option<Obstacle>,
    /// What it took of the machine, where that can be measured.
    #[serde(skip)]
    pub usage: Option<Usage>,
    /// How many bytes it printed.
    #[serde(skip)]
    pub(crate) printed: u64,
    /// The lines that it ran, if the job asked for those and they could be told.
    #[serde(skip)]
    pub coverage: Coverage,
    /// The pictures that it wrote, if it is to show something.
    #[serde(skip)]
    pub pictures: Pictures,
}

/// Serialises a [`Measurement`] with the fields that STATE.json leaves out.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Measurement")]
pub(crate) struct WholeMeasurement {
    command: String,
    exit_code: Option<i32>,
    millis: u64,
    output: String,
    tests: Option<TestCounts>,
    failed_tests: Vec<String>,
    only_known_failures: bool,
    passed_tests: Option<Vec<String>>,
    highlights: String,
    strayed_to: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lacks_files: Vec<String>,
    lacks_service: bool,
    changed_outside: Option<String>,
    obstacle: Option<Obstacle>,
    usage: Option<Usage>,
    #[serde(default)]
    printed: u64,
    #[serde(default)]
    coverage: Coverage,
    #[serde(default)]
    pictures: Pictures,
}

/// What all the processes of one command took of the machine.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Their time on a processor.
    pub processor: Duration,
    /// The most memory that any one of them held, in bytes.
    pub memory: u64,
}

impl Usage {
    /// This much time on a processor, and this many bytes of memory.
    pub fn new(processor: Duration, memory: u64) -> Self {
        Self { processor, memory }
    }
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
            failed_tests: Vec::new(),
            only_known_failures: false,
            passed_tests: None,
            highlights: String::new(),
            strayed_to: None,
            lacks_files: Vec::new(),
            lacks_service: false,
            changed_outside: None,
            obstacle: None,
            usage: None,
            printed: 0,
            coverage: Coverage::default(),
            pictures: Pictures::default(),
        }
    }

    /// Whether the command succeeded. A test that failed beats an exit code of zero, which a pipe may have given.
    pub fn passed(&self) -> bool {
        self.only_known_failures || (self.exit_code == Some(0) && self.failures() == 0)
    }

    /// About that many lines of the output, which show best why it failed.
    pub fn excerpt(&self, lines: usize) -> String {
        let first: Vec<_> = self.highlights.lines().take(lines).collect();
        if first.is_empty() { crate::data::text::last_lines(&self.output, lines) } else { first.join("\n") }
    }

    pub(crate) fn failures(&self) -> u32 {
        self.tests.map_or(0, |tests| tests.failed)
    }

    /// The names of all tests that ran, if the runner gave them.
    pub(crate) fn named_tests(&self) -> Option<impl Iterator<Item = &str>> {
        Some(self.passed_tests.as_ref()?.iter().chain(&self.failed_tests).map(String::as_str))
    }

    /// `passed`, `failed with exit code 1` or `timed out`.
    pub fn result(&self) -> String {
        match self.exit_code {
            _ if self.only_known_failures => "passed apart from the known failures".to_owned(),
            Some(0) if self.failures() > 0 => "failed, although its exit code was 0".to_owned(),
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

/// What came of making a change wrong, or of taking it out, and running the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Proof {
    /// A test failed.
    Proven,
    /// Nothing could be told: no wrong version built, say, or there was no time.
    Inconclusive,
    /// Every test passed.
    ShowsNothing,
    /// The change has no code that could be made wrong.
    Impossible,
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Proven => "A test fails without the change, or when it is made wrong.",
            Self::Inconclusive => "No test was seen to notice this change: no wrong version of it could be tested.",
            Self::ShowsNothing => "No test notices this change: they all pass without it, or when it is made wrong.",
            Self::Impossible => "No test was seen to notice this change: it has no product code to make wrong.",
        })
    }
}
