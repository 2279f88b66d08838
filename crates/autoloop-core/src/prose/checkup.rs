//! What a look at the machine found before a night, and how much it matters.

use std::time::Duration;

use serde::Serialize;

use crate::data::state::{Baseline, GateHealth, Item, Measurement, State};
use crate::data::text;
use crate::reading::guard::commands;

const LOW_DISK: u64 = 2_000_000_000;
const FULL_DISK: u64 = 100_000_000;
const OUTPUT_LINES: usize = 12;

/// The result of one check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What was checked.
    pub topic: &'static str,
    /// How much it matters.
    pub level: Level,
    /// What was found and, unless all is well, the fix.
    pub message: String,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Level {
    /// All is well.
    Ok,
    /// The night would run, but perhaps not as the user expects.
    Warning,
    /// The night would not start, or would die.
    Problem,
}

impl Finding {
    /// A finding of your own.
    pub fn new(topic: &'static str, level: Level, message: impl ToString) -> Self {
        Self { topic, level, message: message.to_string() }
    }

    /// All is well, or else the error is a problem.
    #[doc(hidden)]
    pub fn of(topic: &'static str, result: Result<impl ToString, impl ToString>) -> Self {
        result.map_or_else(|error| Self::new(topic, Level::Problem, error), |fine| Self::new(topic, Level::Ok, fine))
    }
}

/// Whether this many free bytes will last a night.
#[doc(hidden)]
pub fn disk(free: u64) -> Finding {
    let room = format!("{:.1} GB free", free as f64 / 1e9);
    let level = match free {
        LOW_DISK.. => return Finding::new("disk", Level::Ok, room),
        FULL_DISK.. => Level::Warning,
        _ => Level::Problem,
    };
    Finding::new("disk", level, format!("the disk has only {room}; `autoloop clean` removes old worktrees"))
}

/// What a baseline that took `took` in all says of set-up and gate.
pub(crate) fn baseline(state: &State, baseline: &Baseline, took: Duration) -> Vec<Finding> {
    let of_gate = baseline.gate.as_ref().map_or(0.0, |gate| gate.millis as f64 / 1e3);
    let set_up = state.settings.set_up().map(|setup| {
        let message = format!(
            "`{}` and the worktree took {:.1}s",
            text::one_line(setup, 200),
            (took.as_secs_f64() - of_gate).max(0.0)
        );
        Finding::new("set-up", Level::Ok, message)
    });
    let (level, message) = gate(baseline);
    let pipe = hidden_exit_code(state).map(|warning| Finding::new("gate", Level::Warning, warning));
    set_up.into_iter().chain([Finding::new("gate", level, message)]).chain(pipe).collect()
}

/// A warning, if the gate's exit code is that of a command which only passes its output on.
#[doc(hidden)]
pub fn hidden_exit_code(state: &State) -> Option<&'static str> {
    state.settings.gate().is_some_and(commands::hides_exit_code).then_some(
        "the gate ends in a pipe, which hides the exit code of the command before it, so only a failed test is \
         noticed; take the pipe out",
    )
}

/// What is wrong with an item's check, by what it did before any work.
pub(crate) fn check(item: &Item, run: &Measurement) -> Option<Finding> {
    let named = format!("`{}`, of item {},", text::one_line(&run.command, 200), item.id);
    if run.lacks_its_program() {
        let message =
            format!("{named} cannot run ({}); correct it, or install its program", text::one_line(&run.output, 200));
        return Some(Finding::new("check", Level::Problem, message));
    }
    let message =
        format!("{named} passes before any work, so it would show nothing; give one that fails until the item is done");
    run.passed().then(|| Finding::new("check", Level::Warning, message))
}

fn gate(baseline: &Baseline) -> (Level, String) {
    let Some(gate) = &baseline.gate else {
        return (Level::Warning, "there is none, so all would be the agent's word; give one with --verify".to_owned());
    };
    let (took, command) = (gate.millis as f64 / 1e3, text::one_line(&gate.command, 200));
    let seen = format!("`{command}` {} in {took:.1}s, in a fresh worktree", gate.summary());
    match baseline.health {
        GateHealth::Red => {
            let last = gate.excerpt(OUTPUT_LINES);
            (Level::Problem, format!("{seen}; mend it, or the night goes to that first\n{last}"))
        }
        GateHealth::Empty => {
            (Level::Warning, format!("{seen}; it finds no tests, so the first change has to bring one"))
        }
        _ if baseline.was_flaky => (Level::Warning, format!("{seen}, but only on a second try; mend the flaky test")),
        _ if gate.tests.is_none() => {
            (Level::Warning, format!("{seen}; it shows no count of tests, so the ratchet is off; see --junit"))
        }
        _ => (Level::Ok, seen),
    }
}
