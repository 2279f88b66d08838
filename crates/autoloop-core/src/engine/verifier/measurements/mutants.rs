//! The gate on wrong versions of the candidate, to find a test that holds the change.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::data::state::evidence::Catch;
use crate::data::state::facts::Purpose;
use crate::data::state::{Measurement, Proof};
use crate::data::text;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;
use crate::policy::judge::health;
use crate::policy::judge::mutation::{self, Fate, Search};
use crate::reading::code::mutants::{self, Block};

/// Reading a file as code takes time, and there are never mutants enough for more files than this.
const FILES_READ: usize = 30;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let Some(mut gate) = case.trial.facts.gate.clone().filter(|_| case.state.settings.proof != Some(false)) else {
        return Ok(());
    };
    if gate.tests.is_none_or(|tests| tests.ran() == 0) {
        case.trial
            .facts
            .remarks
            .push("The gate counts no tests, so the change was not made wrong to try them.".to_owned());
        return Ok(());
    }
    let (blocks, unread) = blocks(case)?;
    let has_mutants = blocks.iter().any(|block| !block.lines.is_empty() || !block.omissions.is_empty());
    if has_mutants {
        let Some(control) = control(case)? else { return Ok(()) };
        gate.passed_tests = control.passed_tests;
    }
    // A test that has just failed on the right code shows nothing by failing on the wrong.
    let flaky = case.trial.flake().map(|run| run.failed_tests.clone()).unwrap_or_default();
    gate.passed_tests.iter_mut().for_each(|passed| passed.retain(|test| !flaky.contains(test)));
    let usual = Duration::from_millis(gate.millis);
    let at_least = if case.state.settings.proof == Some(true) { usual * 3 } else { Duration::ZERO };
    let mut search = Search::new(blocks, mutation::budget(case.candidate.proposal.took).max(at_least));
    while let Some(mutant) = search.next(usual) {
        let timeout = mutation::patience(case.state, &gate).min(search.time_left() + usual);
        let mut try_it = || -> Result<(Fate, Duration)> {
            let run = case.bench.try_mutant(&case.candidate.tree, &mutant, timeout)?;
            let fate = run.as_ref().map_or(Fate::ShowsNothing, |run| mutation::fate(case.state, &gate, run));
            Ok((fate, Duration::from_millis(run.map_or(0, |run| run.millis))))
        };
        let (mut fate, took) = try_it()?;
        // The catch that earns the label must not be a test that failed by chance.
        if matches!(fate, Fate::Caught(_)) && !search.has_catch() {
            (fate, _) = try_it()?;
        }
        search.ran(fate, took);
    }
    let (untried, facts) = (search.untried(), &mut case.trial.facts);
    let (proof, found) = search.finish();
    (facts.proof, facts.mutation) = (Some(proof), found);
    facts.remarks.extend((untried > 0).then(|| match proof {
        Proof::Proven => {
            format!("It has {} that no wrong version was tried for.", text::count(untried, "more changed line"))
        }
        _ => format!("There was no time to make {} wrong.", text::count(untried, "changed line")),
    }));
    if proof == Proof::Proven {
        return Ok(());
    }
    let files = text::some_of(&unread, 5);
    facts
        .remarks
        .extend((!unread.is_empty()).then(|| format!("No line of {files} was made wrong: it cannot be read as code.")));
    let had_no_time = untried > 0 && proof == Proof::Inconclusive;
    if proof == Proof::ShowsNothing {
        return Ok(());
    }
    let undone = if had_no_time { case.trial.inspection.product.clone() } else { unread };
    if !is_worth_taking_out(case, &gate, &undone) {
        if proof == Proof::Impossible && !undone.is_empty() {
            case.trial.facts.proof = Some(Proof::Inconclusive);
        }
        return Ok(());
    }
    if !has_mutants && control(case)?.is_none() {
        return Ok(());
    }
    take_out(case, &gate, &undone)
}

/// The right code's run where the wrong versions will run. With `None` none may, and the facts say why.
fn control(case: &mut Case<'_>) -> Result<Option<Measurement>> {
    let control = case.bench.control(&case.candidate.tree)?;
    if let Err(why) = &control {
        case.trial.facts.proof = Some(Proof::Inconclusive);
        case.trial.facts.remarks.push(format!("No wrong version of it was run, because {why}."));
    }
    Ok(control.ok())
}

/// The mutants of the change, and of the item's earlier lines that no test held; and the files that have none.
fn blocks(case: &Case<'_>) -> Result<(Vec<Block>, Vec<String>)> {
    let inspection = &case.trial.inspection;
    let versions = inspection
        .sources
        .iter()
        .map(|edit| (edit.path.clone(), [edit.old_text(), edit.new_text()].map(str::to_owned)));
    let mut files: BTreeMap<_, _> = versions.take(FILES_READ).collect();
    for lived in &case.item.record.facts.mutation.lived {
        let Some(file) = case.bench.trees.file(&case.candidate.tree, &lived.path)? else { continue };
        let [old, _] = files.entry(lived.path.clone()).or_insert([file.clone(), file]);
        *old = old.replacen(&lived.right, "", 1);
    }
    let read: BTreeMap<_, _> =
        files.iter().filter_map(|(path, [old, new])| Some((path, mutants::of(path, old, new)?))).collect();
    let unread = inspection.product.iter().filter(|path| !read.contains_key(path)).cloned().collect();
    Ok((read.into_values().flatten().collect(), unread))
}

fn is_worth_taking_out(case: &Case<'_>, gate: &Measurement, paths: &[String]) -> bool {
    let is_wanted = case.state.settings.proof.unwrap_or(!health::is_slow(case.state, gate));
    is_wanted && !paths.is_empty() && (case.trial.inspection.adds_tests || case.state.record.gate_is_red())
}

/// Where there are no mutants to try, a new test that fails without these files' changes is proof too.
///
/// The test may be there to show that the old code does harm, so that code is held as closely as a mutant.
fn take_out(case: &mut Case<'_>, gate: &Measurement, paths: &[String]) -> Result<()> {
    let tree = case.bench.trees.overlay(&case.candidate.tree, &case.flight.base.tree, paths)?;
    let (run, _) = case.bench.run(&tree, &case.bench.throwaway_gate(Purpose::Proof))?;
    let facts = &mut case.trial.facts;
    facts.proof = match mutation::fate(case.state, gate, &run) {
        Fate::Caught(test) => {
            facts.mutation.catch = Some(Catch { test, mutant: None, is_stale: false });
            Some(Proof::Proven)
        }
        Fate::Lived => Some(Proof::ShowsNothing),
        Fate::ShowsNothing => facts.proof.filter(|proof| *proof != Proof::Impossible).or(Some(Proof::Inconclusive)),
    };
    Ok(())
}
