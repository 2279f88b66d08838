//! The formatter on the candidate. It may change only the files that the agent did, and whether it fails is not judged.

use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let job = case.bench.job(Purpose::Fix, case.state.settings.formatter());
    let (run, after) = case.bench.run(&case.candidate.tree, &job)?;
    let notes = &mut case.candidate.proposal.notes;
    notes.extend((!run.passed()).then(|| format!("The formatter {}, which costs no attempt.", run.result())));
    // 1 means that it left faults that it cannot mend. One that crashed or was stopped may have left a file half written.
    if !matches!(run.exit_code, Some(0 | 1)) {
        return Ok(());
    }
    let touched: Vec<_> = case.trial.inspection.shares.iter().map(|(path, _)| path.clone()).collect();
    let tree = case.bench.trees.overlay(&case.candidate.tree, &after.tree, &touched)?;
    if tree == case.candidate.tree { Ok(()) } else { case.adopt(tree, "formatter") }
}
