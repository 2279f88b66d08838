//! An item's number: before any work, on each change, and afresh at the end.

use std::time::Duration;

use super::case::Case;
use super::runs::{CLEAN_COPY, Runs};
use crate::data::history::TreeId;
use crate::data::state::facts::Purpose;
use crate::data::state::number::FirstReading;
use crate::data::state::{Item, Number, Slot};
use crate::data::text;
use crate::engine::error::Later;
use crate::engine::jobs::{Job, Outcome, Place, Rebuild};
use crate::policy::judge::gain::{self, Compared, Pairs, Question};
use crate::ports::CommandJob;
use crate::reading::number::Reading;

/// The error is a sentence without its full stop.
type Taken<T> = Later<Result<T, String>>;

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let (mut item, trees) = (case.item.clone(), [&case.base.tree, &case.tree]);
    let slot = slot(runs, trees[0])?;
    // It was added on the way, or its script was yet to be written.
    let first = item.record.number.first.is_none().then(|| first_in(slot, runs, &item, trees[0])).transpose()?;
    case.trial.number = Some(match &first {
        Some(Err(why)) => Err(why.clone()),
        _ => {
            item.record.number.first = item.record.number.first.take().or(first.clone().and_then(Result::ok));
            compare(slot, runs, &item, trees, Question::for_next_change(runs.state))?
        }
    });
    case.trial.first_reading = first;
    Ok(())
}

/// The item's start against the commit that `runs` is at.
pub(in crate::engine) fn afresh(runs: &mut Runs<'_>, item: &Item) -> Taken<Compared> {
    // Commits from before it had this number come first.
    let first = item.commits().iter().rev().take(item.record.number.gains().count()).next_back();
    let Some([start, _]) = first.map_or(Ok(None), |first| runs.trees.with_parent(runs.state, first))? else {
        return Ok(Err("the commit that it started from could not be found".to_owned()));
    };
    let tip = runs.head.tree.clone();
    compare(slot(runs, &tip)?, runs, item, [&start.tree, &tip], Question::HowMuch)
}

/// Whether the number can be taken on the commit that `runs` is at, before a run, and how much it varies.
pub(in crate::engine) fn first(runs: &mut Runs<'_>, item: &Item) -> Taken<FirstReading> {
    first_in(Slot::Main, runs, item, &runs.head.tree.clone())
}

/// A copy that has no ignored file of an agent's, if there can be one. Both trees run there, since two folders would
/// differ in more than the change.
fn slot(runs: &mut Runs<'_>, tree: &TreeId) -> Later<Slot> {
    let ready = Job { place: Place::AloneIn(CLEAN_COPY), ..Job::on(runs.state, &runs.head, tree, runs.at) };
    let is_ready = runs.has_clean_copy()? && matches!(runs.ask(ready.without_change())?, Outcome::Ready);
    Ok(if is_ready { CLEAN_COPY } else { Slot::Main })
}

fn first_in(slot: Slot, runs: &mut Runs<'_>, item: &Item, tree: &TreeId) -> Taken<FirstReading> {
    let (mut reader, mut values, mut time) = (Reader::new(item, slot), Vec::new(), Duration::ZERO);
    loop {
        match reader.read(runs, tree)? {
            Ok(value) => values.push(value),
            Err(why) => return Ok(Err(why)),
        }
        time += reader.last_run;
        if let Some(reading) = gain::first_reading(&values, time, reader.unit()) {
            return Ok(reading.map_err(|why| reader.blame(runs, why)));
        }
    }
}

fn compare(slot: Slot, runs: &mut Runs<'_>, item: &Item, trees: [&TreeId; 2], question: Question) -> Taken<Compared> {
    let Some(Number { direction, .. }) = item.number() else { return Ok(Err("it has no number".to_owned())) };
    let is_steady = item.record.number.is_steady();
    let (mut pairs, mut reader) = (Pairs::new(direction, question, is_steady), Reader::new(item, slot));
    // A size would count what the other tree's build has left. The main worktree's set-up may not be repeatable.
    reader.wants_new_worktree = is_steady && slot != Slot::Main;
    loop {
        let mut values = [0.0; 2];
        for side in if pairs.is_new_tree_first() { [1, 0] } else { [0, 1] } {
            match reader.read(runs, trees[side])? {
                Ok(value) => values[side] = value,
                Err(why) => return Ok(Err(format!("{}, {why}", ["without the change", "with the change"][side]))),
            }
        }
        if let Some(compared) = pairs.add(values[0], values[1], std::mem::take(&mut reader.time), reader.unit()) {
            return Ok(Ok(compared));
        }
    }
}

/// Runs one number's command again and again.
struct Reader<'a> {
    command: &'a str,
    slot: Slot,
    /// The worktree is built anew whenever its files change.
    wants_new_worktree: bool,
    last_tree: Option<TreeId>,
    /// That of the first run, which the others have to keep to.
    unit: Option<String>,
    last_run: Duration,
    /// What the runs have taken, with their set-ups and builds.
    time: Duration,
}

impl<'a> Reader<'a> {
    fn new(item: &'a Item, slot: Slot) -> Self {
        let (command, [last_run, time]) = (item.number_command().unwrap_or_default(), [Duration::ZERO; 2]);
        let unit = item.record.number.first.as_ref().map(|first| first.unit.clone());
        Self { command, slot, wants_new_worktree: false, last_tree: None, unit, last_run, time }
    }

    fn read(&mut self, runs: &mut Runs<'_>, tree: &TreeId) -> Taken<f64> {
        let last_tree = self.last_tree.replace(tree.clone());
        let is_rebuilt = self.wants_new_worktree && last_tree.as_ref() != Some(tree);
        let command = CommandJob { junit: Vec::new(), ..runs.command(Purpose::Number, Some(self.command)) };
        let job = Job {
            place: Place::QuietIn(self.slot),
            rebuild: if is_rebuilt { Rebuild::Always } else { Rebuild::Never },
            build: runs.build()?,
            ..runs.job(tree, command).without_change()
        };
        let ran = if last_tree.is_some() {
            runs.run(job)?
        } else {
            runs.announce("taking the number", |runs| runs.run(job))?
        };
        self.last_run = Duration::from_millis(ran.run.millis);
        self.time += self.last_run + ran.preparing;
        let value = Reading::of(&ran.run).and_then(|it| it.in_unit(self.unit.get_or_insert_with(|| it.unit.clone())));
        Ok(value.map_err(|why| self.blame(runs, why)))
    }

    fn unit(&self) -> &str {
        self.unit.as_deref().unwrap_or_default()
    }

    fn blame(&self, runs: &Runs<'_>, why: impl std::fmt::Display) -> String {
        format!("the command `{}` {why}", text::one_line(&runs.reporter.redact(self.command), 200))
    }
}
