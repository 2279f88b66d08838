//! The gate on wrong versions of the change, to find a test that holds it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::case::{Case, MutantProgress};
use super::runs::Runs;
use crate::data::state::evidence::Catch;
use crate::data::state::facts::Purpose;
use crate::data::state::{Measurement, Proof, State};
use crate::data::text;
use crate::engine::error::{Later, Result};
use crate::policy::judge::health;
use crate::policy::judge::mutation::{self, MutantFate, Search};
use crate::reading::code::mutants::{self, Block};

/// Reading a file as code takes time, and there are never mutants enough for more files than this.
const FILES_READ: usize = 30;

pub(super) fn is_wanted(case: &Case, state: &State) -> bool {
    state.settings.proof != Some(false) && counts_tests(case) && !case.trial.inspection.product.is_empty()
}

fn counts_tests(case: &Case) -> bool {
    case.trial.facts.gate.as_ref().and_then(|gate| gate.tests).is_some_and(|tests| tests.ran() > 0)
}

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let Some(gate) = case.trial.facts.gate.as_ref().filter(|_| runs.state.settings.proof != Some(false)) else {
        return Ok(());
    };
    if !counts_tests(case) {
        case.trial
            .facts
            .remarks
            .push("The gate counts no tests, so the change was not made wrong to try them.".to_owned());
        return Ok(());
    }
    let mut progress = match case.mutants.take() {
        Some(progress) => progress,
        None => {
            let (blocks, unread) = blocks(case, runs)?;
            let usual = Duration::from_millis(gate.millis);
            let at_least = if runs.state.settings.proof == Some(true) { usual * 3 } else { Duration::ZERO };
            let search = Search::new(blocks, mutation::budget(case.proposal.took).max(at_least));
            MutantProgress { search, unread, gate: gate.clone(), has_control: false, in_hand: None }
        }
    };
    let measured = progress.go_on(case, runs);
    if measured.is_err() {
        case.mutants = Some(progress);
    }
    measured
}

impl MutantProgress {
    fn go_on(&mut self, case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
        if self.search.untried() > 0 && !self.control(case, runs)? {
            return Ok(());
        }
        self.try_mutants(case, runs)?;
        let (untried, (mut proof, mut found)) = (self.search.untried(), self.search.result());
        let mut remarks = Vec::new();
        if untried > 0 && proof == Proof::Proven {
            remarks.push(format!(
                "It has {} that no wrong version was tried for.",
                text::count(untried, "more changed line")
            ));
        } else if untried > 0 {
            remarks.push(format!("There was no time to make {} wrong.", text::count(untried, "changed line")));
        }
        if proof != Proof::Proven && !self.unread.is_empty() {
            remarks.push(format!(
                "No line of {} was made wrong: it cannot be read as code.",
                text::some_of(&self.unread, 5)
            ));
        }
        let undone = if untried > 0 { case.trial.inspection.product.clone() } else { self.unread.clone() };
        if matches!(proof, Proof::Inconclusive | Proof::Impossible) && !undone.is_empty() {
            proof = Proof::Inconclusive;
            if is_worth_taking_out(case, runs.state, &self.gate) && self.control(case, runs)? {
                match self.take_out(case, runs, &undone)? {
                    MutantFate::Caught(test) => {
                        (proof, found.catch) = (Proof::Proven, Some(Catch { test, mutant: None, is_stale: false }))
                    }
                    MutantFate::Lived => proof = Proof::ShowsNothing,
                    MutantFate::ShowsNothing => {}
                }
            }
        }
        let facts = &mut case.trial.facts;
        (facts.proof, facts.mutation) = (Some(proof), found);
        facts.remarks.extend(remarks);
        Ok(())
    }

    /// Whether the right code passes where the wrong versions will run. If it does not, the facts say so.
    fn control(&mut self, case: &mut Case, runs: &mut Runs<'_>) -> Later<bool> {
        if self.has_control {
            return Ok(true);
        }
        match runs.control(&case.tree)? {
            Ok(control) => {
                // A test that has just failed on the right code shows nothing by failing on the wrong.
                let flaky = case.trial.flaky_tests();
                self.gate.passed_tests = control.passed_tests;
                self.gate.passed_tests.iter_mut().for_each(|passed| passed.retain(|test| !flaky.contains(test)));
                self.has_control = true;
            }
            Err(why) => {
                case.see_if_still_green(runs)?;
                case.trial.facts.proof = Some(Proof::Inconclusive);
                case.trial.facts.remarks.push(format!("No wrong version of it was run, because {why}."));
            }
        }
        runs.memo.settle();
        Ok(self.has_control)
    }

    fn try_mutants(&mut self, case: &Case, runs: &mut Runs<'_>) -> Later<()> {
        let usual = Duration::from_millis(self.gate.millis);
        while let Some(mutant) = self.in_hand.clone().or_else(|| self.search.next(usual)) {
            self.in_hand = Some(mutant.clone());
            let timeout = mutation::patience(runs.state, &self.gate).min(self.search.time_left() + usual);
            let mut try_it = || -> Later<(MutantFate, Duration)> {
                let Some(run) = runs.try_mutants(&case.tree, &[&mutant], timeout)? else {
                    return Ok((MutantFate::ShowsNothing, Duration::ZERO));
                };
                Ok((mutation::fate(runs.state, &self.gate, &run), Duration::from_millis(run.millis)))
            };
            let (mut fate, took) = try_it()?;
            // The catch that earns the label must not be a test that failed by chance.
            if matches!(fate, MutantFate::Caught(_)) && !self.search.has_catch() {
                (fate, _) = try_it()?;
            }
            self.search.ran(fate, took);
            self.in_hand = None;
            runs.memo.settle();
        }
        Ok(())
    }

    /// Where there are no mutants to try, a new test that fails without these files' changes is proof too.
    ///
    /// The test may be there to show that the old code does harm, so that code is held as closely as a mutant.
    fn take_out(&self, case: &Case, runs: &mut Runs<'_>, paths: &[String]) -> Later<MutantFate> {
        let tree = runs.trees.overlay(&case.tree, &case.base.tree, paths)?;
        let ran = runs.run(runs.job_beside(&case.tree, &tree, runs.throwaway_gate(Purpose::Proof)))?;
        Ok(mutation::fate(runs.state, &self.gate, &ran.run))
    }
}

/// The mutants of the change, and of the item's earlier lines that no test held; and the files that have none.
fn blocks(case: &Case, runs: &Runs<'_>) -> Result<(Vec<Block>, Vec<String>)> {
    let inspection = &case.trial.inspection;
    let versions = inspection
        .sources
        .iter()
        .map(|edit| (edit.path.clone(), [edit.old_text(), edit.new_text()].map(str::to_owned)));
    let mut files: BTreeMap<_, _> = versions.take(FILES_READ).collect();
    for lived in &case.item.record.facts.mutation.lived {
        let Some(file) = runs.trees.file(&case.tree, &lived.path)? else { continue };
        let [old, _] = files.entry(lived.path.clone()).or_insert([file.clone(), file]);
        *old = old.replacen(&lived.right, "", 1);
    }
    let read: BTreeMap<_, _> =
        files.iter().filter_map(|(path, [old, new])| Some((path, mutants::of(path, old, new)?))).collect();
    let unread = inspection.product.iter().filter(|path| !read.contains_key(path)).cloned().collect();
    Ok((read.into_values().flatten().collect(), unread))
}

fn is_worth_taking_out(case: &Case, state: &State, gate: &Measurement) -> bool {
    let is_wanted = state.settings.proof.unwrap_or(!health::is_slow(state, gate));
    is_wanted && (case.trial.inspection.adds_tests || state.record.gate_is_red())
}
