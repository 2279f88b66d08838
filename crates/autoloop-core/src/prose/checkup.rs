//! What a look at the machine found before a night, and how much it matters.

use std::time::Duration;

use serde::Serialize;

use crate::data::state::facts::Purpose;
use crate::data::state::{Baseline, GateHealth, Item, Measurement, State};
use crate::data::text;
use crate::reading::shell;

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
    pub fn of(topic: &'static str, result: Result<impl ToString, impl ToString>) -> Self {
        result.map_or_else(|error| Self::new(topic, Level::Problem, error), |fine| Self::new(topic, Level::Ok, fine))
    }
}

/// Whether this many free bytes will last a night.
pub fn disk(free: u64) -> Finding {
    let room = format!("{:.1} GB free", free as f64 / 1e9);
    let level = match free {
        LOW_DISK.. => return Finding::new("disk", Level::Ok, room),
        FULL_DISK.. => Level::Warning,
        _ => Level::Problem,
    };
    Finding::new("disk", level, format!("the disk has only {room}; `autoloop clean` removes old worktrees"))
}

/// What a set-up that passed in `took` comes to.
pub(crate) fn set_up(state: &State, took: Duration) -> Option<Finding> {
    let (command, took) = (text::one_line(state.settings.set_up()?, 200), took.as_secs_f64());
    Some(Finding::new("set-up", Level::Ok, format!("`{command}` and the worktree took {took:.1}s")))
}

/// What a baseline says of the gate. `log` is the path of its whole output, if it failed.
pub(crate) fn baseline(state: &State, baseline: &Baseline, log: Option<String>) -> Vec<Finding> {
    let (level, mut message) = gate(baseline);
    message.extend(baseline.gate.as_ref().and_then(lacking_files).map(|remedy| format!("\n{remedy}")));
    message.extend(log.filter(|_| level == Level::Problem).map(|log| format!("\nThe whole output is in {log}")));
    let pipe = hidden_exit_code(state).map(|warning| Finding::new("gate", Level::Warning, warning));
    [Finding::new("gate", level, message)].into_iter().chain(pipe).collect()
}

/// The items' numbers before any work, and the items that lack one.
pub(crate) fn numbers(state: &State, baseline: &Baseline) -> Vec<Finding> {
    let read = baseline.numbers.iter().map(|(id, first)| {
        Finding::new("number", Level::Ok, format!("that of item {id} is {}", super::number::first(first)))
    });
    let lacking = state.queue.iter().filter(|item| item.is_workable() && item.lacks_number()).map(|item| {
        let message = format!("item {} asks for speed or size, and nothing will measure that; see --minimize", item.id);
        Finding::new("number", Level::Warning, message)
    });
    read.chain(lacking).collect()
}

/// What the formatter or the final gate did before any work.
pub(crate) fn other(purpose: Purpose, run: &Measurement) -> Finding {
    let (topic, cost) = match purpose {
        Purpose::Fix => ("formatter", "changes may reach the gate unformatted"),
        _ => ("final gate", "the night will end as a failure whatever it does"),
    };
    let seen = format!("`{}` {} in {:.1}s", text::one_line(&run.command, 200), run.summary(), run.millis as f64 / 1e3);
    match purpose {
        _ if run.passed() => Finding::new(topic, Level::Ok, seen),
        Purpose::Fix => Finding::new(topic, Level::Warning, format!("{seen}; mend it, or {cost}\n{}", failure(run))),
        _ => Finding::new(topic, Level::Problem, format!("{seen}; mend it, or {cost}\n{}", failure(run))),
    }
}

/// The tests that failed by name, and the lines that show why.
pub fn failure(run: &Measurement) -> String {
    let names = Some(&run.failed_tests).filter(|tests| !tests.is_empty());
    names.map(|tests| format!("Failing tests: {}\n", text::some_of(tests, 10))).unwrap_or_default()
        + &run.excerpt(OUTPUT_LINES)
}

/// What to do about a command that fails only for want of files which are in the user's checkout alone.
pub fn lacking_files(run: &Measurement) -> Option<String> {
    let paths = Some(&run.lacks_files).filter(|paths| !paths.is_empty())?;
    Some(format!(
        "It passes with what only your checkout has: {}. Commit that, or if git ignores it, make it with --setup or bring it with --copy.",
        text::some_of(paths, 10)
    ))
}

/// A warning, if the gate's exit code is that of a command which only passes its output on.
pub fn hidden_exit_code(state: &State) -> Option<&'static str> {
    state.settings.gate().is_some_and(shell::hides_exit_code).then_some(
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
        return (
            Level::Warning,
            "there is none, so all is the agent's word until there is; give one with --verify".to_owned(),
        );
    };
    let (took, command) = (gate.millis as f64 / 1e3, text::one_line(&gate.command, 200));
    let seen = format!("`{command}` {} in {took:.1}s, in a fresh worktree", gate.summary());
    match baseline.health {
        GateHealth::Red if let Some(obstacle) = &gate.obstacle => {
            (Level::Problem, format!("`{command}` {obstacle}; {}\n{}", obstacle.remedy(), failure(gate)))
        }
        GateHealth::Red => {
            let last = failure(gate);
            (Level::Problem, format!("{seen}; mend it, or the night goes to that first\n{last}"))
        }
        GateHealth::Empty => {
            (Level::Warning, format!("{seen}; it finds no tests, so the first change has to bring one"))
        }
        _ if baseline.was_flaky => (Level::Warning, format!("{seen}, but only on a second try; mend the flaky test")),
        _ if gate.tests.is_none() => (
            Level::Warning,
            format!("{seen}; it shows no count of tests, so a deleted test would go unnoticed; see --junit"),
        ),
        _ => (Level::Ok, seen),
    }
}
