//! The old judge on the new code: the gate on the tip, with only the product's changes laid over it.

use std::borrow::Cow;

use super::case::Case;
use super::runs::{ALONE, Runs};
use crate::data::history::TreeId;
use crate::data::state::State;
use crate::data::state::facts::Purpose;
use crate::engine::error::{Later, Result};
use crate::engine::jobs::Job;
use crate::policy::judge::known_failures::{self, KnownFailures};
use crate::policy::judge::{doubts, health};
use crate::reading::guard::old_judge::Share;

/// With no new code the old gate is the tip's; with no old tests there is no old judge.
pub(super) fn is_wanted(case: &Case, state: &State) -> bool {
    let shares = &case.trial.inspection.shares;
    let keeps_anything = shares.iter().any(|(_, share)| *share != Share::Product);
    let has_product = shares.iter().any(|(_, share)| matches!(share, Share::Product | Share::Spliced(_)));
    let mends = !state.record.known_failures.iter().all(|test| still_fails(case, test));
    keeps_anything && (has_product || mends || state.record.gate_is_red()) && !health::has_had_no_tests(state)
}

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    if !is_wanted(case, runs.state) {
        return Ok(());
    }
    // A known failure that the change mends has to be mended for the old judge too.
    let mut state = Cow::Borrowed(runs.state);
    if !state.record.known_failures.is_empty() {
        state.to_mut().record.known_failures.retain(|test| still_fails(case, test));
    }
    // A new file of tests can disarm the old ones, so it comes in only if the gate needs it, as for coverage.
    let gate = runs.gate(Purpose::OldGate);
    let mut job = runs.job_beside(&case.tree, &tree(case, runs, false)?, gate.clone());
    let mut run = runs.once(job.clone())?;
    let has_new_tests = case.trial.inspection.shares.iter().any(|(_, share)| *share == Share::NewTest);
    if !run.passed() && has_new_tests && known_failures::others(&state, &run).is_empty() {
        job = runs.job_beside(&case.tree, &tree(case, runs, true)?, gate.clone());
        run = runs.once(job.clone())?;
    }
    // An old test may fail once by chance.
    if !run.passed() && health::is_worth_a_retry(runs.state, &run, 1) {
        run = runs.run(Job { place: ALONE, ..job })?.run;
    }
    if !run.passed() {
        case.see_if_still_green(runs)?;
    }
    let run = KnownFailures::of(&state).applied(&gate.command, run);
    case.trial.doubts.extend(doubts::of_old_gate(&state, &run, &case.trial.inspection));
    Ok(())
}

fn still_fails(case: &Case, test: &String) -> bool {
    case.trial.facts.gate.as_ref().is_some_and(|gate| gate.failed_tests.contains(test))
}

fn tree(case: &Case, runs: &Runs<'_>, with_new_tests: bool) -> Result<TreeId> {
    let (shares, trees) = (&case.trial.inspection.shares, runs.trees);
    let is_new = |share: &Share| *share != Share::Judge && (with_new_tests || *share != Share::NewTest);
    let paths: Vec<_> = shares.iter().filter(|(_, share)| is_new(share)).map(|(path, _)| path.clone()).collect();
    let mut tree = trees.overlay(&case.base.tree, &case.tree, &paths)?;
    for (path, share) in shares {
        if let Share::Spliced(text) = share {
            tree = trees.with_file(&tree, path, text)?.unwrap_or(tree);
        }
    }
    Ok(tree)
}
