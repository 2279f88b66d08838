//! The old judge on the new code: the gate on the tip, with only the product's changes laid over it.

use std::borrow::Cow;

use crate::data::history::TreeId;
use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;
use crate::policy::judge::{doubts, health, known_failures};
use crate::reading::guard::old_judge::Share;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let shares = &case.trial.inspection.shares;
    let has_new_tests = shares.iter().any(|(_, share)| *share == Share::NewTest);
    let keeps_anything = shares.iter().any(|(_, share)| *share != Share::Product);
    let has_product = shares.iter().any(|(_, share)| matches!(share, Share::Product | Share::Spliced(_)));
    // A known failure that the change mends has to be mended for the old judge too.
    let (mut state, gate) = (Cow::Borrowed(case.state), case.trial.facts.gate.as_ref());
    let still_fails = |test: &String| gate.is_some_and(|gate| gate.failed_tests.contains(test));
    let mends = !state.record.known_failures.iter().all(still_fails);
    if mends {
        state.to_mut().record.known_failures.retain(still_fails);
    }
    // With no new code the old gate is the tip's; with no old tests there is no old judge.
    if !keeps_anything || !(has_product || mends || state.record.gate_is_red()) || health::has_had_no_tests(&state) {
        return Ok(());
    }
    let job = case.bench.gate(Purpose::OldGate);
    // A new file of tests can disarm the old ones, so it comes in only if the gate needs it, as for coverage.
    let mut run = case.bench.once(&tree(case, false)?, &job)?;
    if !run.passed() && has_new_tests && known_failures::others(&state, &run).is_empty() {
        run = case.bench.once(&tree(case, true)?, &job)?;
    }
    let run = known_failures::applied(&state, &job.command, run);
    case.trial.doubts.extend(doubts::of_old_gate(&state, &run, &case.trial.inspection));
    Ok(())
}

fn tree(case: &Case<'_>, with_new_tests: bool) -> Result<TreeId> {
    let (shares, trees) = (&case.trial.inspection.shares, &case.bench.trees);
    let is_new = |share: &Share| *share != Share::Judge && (with_new_tests || *share != Share::NewTest);
    let paths: Vec<_> = shares.iter().filter(|(_, share)| is_new(share)).map(|(path, _)| path.clone()).collect();
    let mut tree = trees.overlay(&case.flight.base.tree, &case.candidate.tree, &paths)?;
    for (path, share) in shares {
        if let Share::Spliced(text) = share {
            tree = trees.with_file(&tree, path, text)?.unwrap_or(tree);
        }
    }
    Ok(tree)
}
