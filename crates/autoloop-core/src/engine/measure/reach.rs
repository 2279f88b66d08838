//! Which changed lines the tests run: by tracing, and where that does not tell, by code that fails if it is reached.

use std::time::Duration;

use super::case::Case;
use super::control::Control;
use super::runs::Runs;
use super::work::{self, Work};
use crate::data::history::TreeId;
use crate::data::state::evidence::Mutant;
use crate::data::state::facts::Purpose;
use crate::data::state::reach::{Coverage, Reach};
use crate::engine::error::Later;
use crate::policy::judge::mutation::{self, MutantFate};
use crate::policy::judge::{health, reach};
use crate::ports::CommandJob;
use crate::reading::code::change::Piece;

const MOST_TRIPWIRES: usize = 40;

/// What the tests did on code that fails wherever it is reached.
#[derive(PartialEq)]
enum Tripped {
    Yes,
    No,
    /// It did not build, or a linter minded it.
    Unknown,
    NoTime,
}

struct Tripwires<'a> {
    tree: &'a TreeId,
    control: &'a Control,
    runs_left: usize,
    time_left: Duration,
}

impl Tripwires<'_> {
    fn lay(&mut self, runs: &mut Runs<'_>, wires: &[&Mutant]) -> Later<Tripped> {
        if wires.is_empty() {
            return Ok(Tripped::Unknown);
        }
        if self.runs_left == 0 || self.time_left.is_zero() {
            return Ok(Tripped::NoTime);
        }
        let right = &self.control.right;
        let Some(run) = runs.try_tripwires(self.tree, wires, mutation::patience(runs.state, right))? else {
            return Ok(Tripped::Unknown);
        };
        self.runs_left -= 1;
        self.time_left = self.time_left.saturating_sub(Duration::from_millis(run.millis));
        let has_crashed = run.exit_code.is_some() && run.output.contains("reached") && run.tests.is_none();
        Ok(match mutation::fate(runs.state, right, &run) {
            MutantFate::Lived => Tripped::No,
            _ if has_crashed || run.failures() > right.failures() => Tripped::Yes,
            _ => Tripped::Unknown,
        })
    }
}

/// Also gives how many functions are left of which it is not known. `is_known_to_run` is told a piece's position.
pub(super) fn of_change(
    case: &Case,
    runs: &mut Runs<'_>,
    work: &Work,
    control: &Control,
    is_known_to_run: impl Fn(usize) -> bool,
) -> Later<(Reach, usize)> {
    let time_left = mutation::budget(case.proposal.took).max(mutation::patience(runs.state, &control.right));
    let mut tripwires = Tripwires { tree: &case.tree, control, runs_left: MOST_TRIPWIRES, time_left };
    let mut coverage = control.coverage.clone();
    let mut never_reached = uncalled(work, &coverage);
    // The tests may call them in a process that was not traced.
    let wires = Vec::from_iter(never_reached.iter().rev().filter_map(|(_, piece)| piece.tripwire.as_ref()));
    if tripwires.lay(runs, &wires)? == Tripped::Yes {
        never_reached.drain(..).for_each(|(path, _)| coverage.forget(path));
    }
    let (mut positions, mut unknown, mut untried_functions) = (0.., 0, 0);
    for file in &work.files {
        let (path, pieces) = (file.path.as_str(), Vec::from_iter(file.pieces.iter().zip(positions.by_ref())));
        let may_be_unloaded =
            !pieces.is_empty() && !control.coverage.knows(path) && !pieces.iter().any(|(_, nth)| is_known_to_run(*nth));
        if may_be_unloaded && tripwires.lay(runs, &Vec::from_iter(&file.tripwire))? == Tripped::No {
            never_reached.extend(file.pieces.iter().map(|piece| (path, piece)));
            continue;
        }
        for (piece, nth) in pieces {
            if piece.function.is_none() || is_known_to_run(nth) || reach::is_called(&coverage, path, piece).is_some() {
                continue;
            }
            match tripwires.lay(runs, &Vec::from_iter(&piece.tripwire))? {
                Tripped::Yes => {}
                Tripped::No => never_reached.push((path, piece)),
                Tripped::Unknown => unknown += 1,
                Tripped::NoTime => untried_functions += 1,
            }
        }
    }
    Ok((Reach { untried_functions, ..reach::of_change(&work.files, &coverage, &never_reached) }, unknown))
}

/// Where no wrong version may run, the right one can still be traced.
pub(super) fn by_tracing_alone(case: &Case, runs: &mut Runs<'_>, work: &Work) -> Later<Reach> {
    let paths = Vec::from_iter(work.files.iter().filter(|it| !it.pieces.is_empty()).map(|it| it.path.clone()));
    let coverage =
        if paths.is_empty() || case.is_failing { Coverage::default() } else { trace(case, runs, &case.tree, paths)? };
    Ok(reach::of_change(&work.files, &coverage, &uncalled(work, &coverage)))
}

/// For a change to tests alone.
pub(super) fn of_tests(case: &Case, runs: &mut Runs<'_>) -> Later<Reach> {
    let is_slow = case.trial.facts.gate.as_ref().is_some_and(|gate| health::is_slow(runs.state, gate));
    let now = if is_slow { Coverage::default() } else { trace(case, runs, &case.tree, Vec::new())? };
    if now.is_empty() {
        return Ok(Reach::default());
    }
    let before = trace(case, runs, &case.base.tree, Vec::new())?;
    let is_comparable = !before.is_empty() || health::has_had_no_tests(runs.state);
    Ok(Reach {
        newly_run: is_comparable.then(|| reach::newly_run(&before, &now, work::is_product)),
        ..Reach::default()
    })
}

fn trace(case: &Case, runs: &mut Runs<'_>, tree: &TreeId, paths: Vec<String>) -> Later<Coverage> {
    let command = CommandJob { traced: Some(paths), ..runs.gate(Purpose::Trace) };
    let run = runs.run(runs.job_beside(&case.tree, tree, command).without_change())?.run;
    Ok(if mutation::passes_its_tests(&run, &run) { run.coverage } else { Coverage::default() })
}

fn uncalled<'a>(work: &'a Work, coverage: &Coverage) -> Vec<(&'a str, &'a Piece)> {
    let pieces = work.files.iter().flat_map(|file| file.pieces.iter().map(|piece| (file.path.as_str(), piece)));
    pieces.filter(|(path, piece)| reach::is_called(coverage, path, piece) == Some(false)).collect()
}
