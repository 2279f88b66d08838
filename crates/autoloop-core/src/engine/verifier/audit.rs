//! At the end of a run: whether what was shown of each finished item still holds on the tip.

use super::bench::Bench;
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, Measurement};
use crate::engine::error::Result;
use crate::policy::judge::mutation::{self, Fate};
use crate::policy::settle::evidence;
use crate::ports::CommandJob;

/// `gate` is the gate on the tip. `queue` is a copy of the state's, which gets the results.
pub(super) fn audit(bench: &mut Bench<'_>, gate: Option<&Measurement>, queue: &mut [Item]) -> Result<()> {
    let (state, tip) = (bench.state, bench.head.tree.clone());
    for item in &mut *queue {
        if let Some(check) = evidence::check_to_audit(item).map(str::to_owned) {
            let job = CommandJob {
                item: Some(item.id.clone()),
                iteration: state.iteration,
                ..bench.job(Purpose::Check, Some(&check))
            };
            // A check is told its item, so only the gate's result can stand for it.
            let run = match gate.filter(|_| state.settings.gate() == Some(&check)) {
                Some(run) => run.clone(),
                None => bench.run(&bench.as_given(&check, &tip)?.0, &job)?.0,
            };
            evidence::checked_again(item, &run);
        }
    }
    // After the checks, which may use what the gate has built.
    let has_mutants = queue.iter().filter_map(evidence::catch_to_audit).any(|catch| catch.mutant.is_some());
    let control = if has_mutants && gate.is_some() { bench.control(&tip)?.ok() } else { None };
    for item in queue {
        let Some((catch, gate)) = evidence::catch_to_audit(item).zip(gate) else { continue };
        let fate = match (&catch.mutant, &catch.test, &gate.passed_tests) {
            (Some(mutant), ..) if let Some(control) = &control => {
                let run = bench.try_mutant(&tip, mutant, mutation::patience(state, gate))?;
                run.map_or(Fate::ShowsNothing, |run| mutation::fate(state, control, &run))
            }
            (Some(_), ..) => Fate::ShowsNothing,
            (None, Some(test), Some(passed)) if !passed.contains(test) => Fate::ShowsNothing,
            (None, test, _) => Fate::Caught(test.clone()),
        };
        evidence::tried_again(item, &fate);
    }
    Ok(())
}
