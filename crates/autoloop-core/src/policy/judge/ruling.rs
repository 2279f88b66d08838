//! What an attempt comes to.

use std::fmt;

use super::attempt::Interruption;
use crate::data::event::Setback;
use crate::data::session::Outage;
use crate::data::state::counts::TestCounts;
use crate::data::state::facts::Purpose;
use crate::data::state::{BlockCause, Measurement};
use crate::data::text;

const SHORT_OUTPUT_LINES: usize = 25;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ruling {
    Done,
    Progress,
    Strike(Fault),
    /// The gate fails with these tests, on the way to green.
    Carried(Fault, TestCounts),
    /// The set-up, the gate or the check passes on the change alone, and fails on it together with what landed while it was made.
    Clash(Fault),
    /// The change passes, and has bugs to mend or these functions to test.
    SentBack(Vec<String>),
    /// It was to improve a number, and cannot land.
    Undone(Fault),
    Blocked(BlockCause),
    /// The change is verified, but for doing these things, which only the user can allow.
    Held(Vec<String>),
    Planned,
    /// The agent thought better of an item that the autopilot chose.
    Dropped,
    Interrupted(Interruption),
    /// The session never had its chance, so no iteration is spent.
    CutOff(CutOff),
}

impl Ruling {
    pub(crate) fn setback(&self) -> Option<Setback> {
        match self {
            Self::Interrupted(Interruption::Stop) => Some(Setback::Stop),
            Self::Interrupted(Interruption::Death | Interruption::Failure) => Some(Setback::Crash),
            Self::Interrupted(Interruption::Conflict) => Some(Setback::Conflict),
            Self::Clash(_) => Some(Setback::Clash),
            _ => None,
        }
    }

    pub(crate) fn lands(&self) -> bool {
        matches!(self, Self::Done | Self::Progress)
    }

    /// Whether the change does not fit with work that landed while it was made.
    pub(crate) fn is_conflict(&self) -> bool {
        matches!(self, Self::Clash(_) | Self::Interrupted(Interruption::Conflict))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum CutOff {
    Unavailable(Outage),
    NeedsAttention(String),
    OverBudget,
    /// The gate fails without the change too, in these words.
    GateIsDown(String),
}

impl fmt::Display for CutOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unavailable(Outage { reason, .. }) | Self::NeedsAttention(reason) | Self::GateIsDown(reason) => {
                reason
            }
            Self::OverBudget => "it reached the budget",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) kind: FaultKind,
    pub(crate) reason: String,
    pub(crate) output: String,
    /// The command that failed, if one did.
    pub(crate) step: Option<Purpose>,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, reason: String, output: &str) -> Self {
        Self { kind, reason, output: output.to_owned(), step: None }
    }

    /// What a command that failed tells the next attempt: which tests, their own output, and how it all ended.
    pub(crate) fn of_command(step: Purpose, run: &Measurement, known: &[String]) -> Self {
        let reason = format!("the {step} `{}` {}", text::one_line(&run.command, 200), run.summary());
        let tests: Vec<_> = run.failed_tests.iter().filter(|test| !known.contains(test)).collect();
        let tests = (!tests.is_empty()).then(|| format!("Failing tests: {}", text::some_of(&tests, 20)));
        let is_whole = !run.output.starts_with('…') && run.output.lines().count() <= SHORT_OUTPUT_LINES;
        let output = match run.highlights.as_str() {
            highlights if highlights.is_empty() || is_whole => run.output.clone(),
            highlights => format!("{highlights}\n\nThe output ended:\n{}", text::last_lines(&run.output, 3)),
        };
        let output = tests.into_iter().chain([output]).collect::<Vec<_>>().join("\n\n");
        Self { kind: FaultKind::Work, reason, output, step: Some(step) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FaultKind {
    /// The session failed.
    Session,
    /// It ended well, having done nothing.
    Idle,
    /// Its work failed verification.
    Work,
}
