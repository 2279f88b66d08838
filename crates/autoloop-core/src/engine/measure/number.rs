//! An item's number: before the night, on each change, and afresh at the end.

use std::time::Duration;

use super::case::Case;
use super::runs::Runs;
use crate::data::history::TreeId;
use crate::data::state::facts::Purpose;
use crate::data::state::number::FirstReading;
use crate::data::state::{Item, Number};
use crate::data::text;
use crate::engine::error::Later;
use crate::engine::jobs::{Job, Place};
use crate::policy::judge::gain::{self, Compared, Pairs, Question};
use crate::ports::CommandJob;
use crate::reading::number::{Reading, Unread};

/// The error is a sentence without its full stop.
type Taken<T> = Later<Result<T, String>>;

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let question = Question::for_next_change(runs.state);
    case.trial.number = Some(compare(runs, &case.item, [&case.base.tree, &case.tree], question)?);
    Ok(())
}

/// The item's start against the commit that `runs` is at.
pub(in crate::engine) fn afresh(runs: &mut Runs<'_>, item: &Item) -> Taken<Compared> {
    // Commits from before it had this number come first.
    let first = item.commits().iter().rev().take(item.record.number.gains().count()).next_back();
    let Some([start, _]) = first.map_or(Ok(None), |first| runs.trees.with_parent(runs.state, first))? else {
        return Ok(Err("the commit that it started from could not be found".to_owned()));
    };
    compare(runs, item, [&start.tree, &runs.head.tree.clone()], Question::HowMuch)
}

/// Whether the number can be taken on the commit that `runs` is at, and how much it varies.
pub(in crate::engine) fn first(runs: &mut Runs<'_>, item: &Item) -> Taken<FirstReading> {
    let (command, tree) = (item.number_command().unwrap_or_default(), runs.head.tree.clone());
    let (mut values, mut time, mut unit) = (Vec::new(), Duration::ZERO, None);
    loop {
        match read(runs, command, &tree, &mut unit, &mut time)? {
            Ok(value) => values.push(value),
            Err(why) => return Ok(Err(format!("{} {why}", named(runs, command)))),
        }
        if let Some(reading) = gain::first_reading(&values, time, unit.as_deref().unwrap_or_default()) {
            return Ok(reading.map_err(|why| format!("{} {why}", named(runs, command))));
        }
    }
}

fn compare(runs: &mut Runs<'_>, item: &Item, trees: [&TreeId; 2], question: Question) -> Taken<Compared> {
    let Some(Number { direction, command }) = item.number() else { return Ok(Err("it has no number".to_owned())) };
    let (mut pairs, mut unit) = (Pairs::new(direction, question, item.record.number.is_steady()), None);
    let gate = item.record.facts.gate.as_ref().or(runs.state.record.baseline.gate.as_ref());
    let building = gate.filter(|_| runs.build().is_ok_and(|build| build.is_some())).map_or(0, |gate| gate.millis);
    loop {
        let (mut values, mut time) = ([0.0; 2], Duration::from_millis(building));
        for side in if pairs.is_new_tree_first() { [1, 0] } else { [0, 1] } {
            match read(runs, &command, trees[side], &mut unit, &mut time)? {
                Ok(value) => values[side] = value,
                Err(why) => {
                    let place = ["without the change", "with the change"][side];
                    return Ok(Err(format!("{place}, {} {why}", named(runs, &command))));
                }
            }
        }
        if let Some(compared) = pairs.add(values[0], values[1], time, unit.as_deref().unwrap_or_default()) {
            return Ok(Ok(compared));
        }
    }
}

/// One run, which has to have the `unit` of those before it. Its time is added to `time`.
fn read(
    runs: &mut Runs<'_>,
    command: &str,
    tree: &TreeId,
    unit: &mut Option<String>,
    time: &mut Duration,
) -> Later<Result<f64, Unread>> {
    let command = CommandJob { junit: Vec::new(), ..runs.command(Purpose::Number, Some(command)) };
    // Both trees run in one folder, since two would differ in more than the change.
    let job = Job { place: Place::Quiet, build: runs.build()?, ..runs.job(tree, command).without_change() };
    let run =
        if unit.is_some() { runs.run(job)? } else { runs.announce("taking the number", |runs| runs.run(job))? }.run;
    *time += Duration::from_millis(run.millis);
    Ok(Reading::of(&run).and_then(|reading| reading.in_unit(unit.get_or_insert_with(|| reading.unit.clone()))))
}

fn named(runs: &Runs<'_>, command: &str) -> String {
    format!("the command `{}`", text::one_line(&runs.reporter.redact(command), 200))
}
