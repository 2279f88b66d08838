//! The formatter on the change. It may change only the files that the agent did, and whether it fails is not judged.

use super::case::Case;
use super::runs::Runs;
use crate::data::state::facts::Purpose;
use crate::engine::error::Later;

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let ran = runs.run(runs.job(&case.tree, runs.command(Purpose::Fix, runs.state.settings.formatter())))?;
    if !ran.run.passed() {
        case.proposal.notes.push(format!("The formatter {}, which costs no attempt.", ran.run.result()));
    }
    // 1 means that it left faults that it cannot mend. One that crashed or was stopped may have left a file half written.
    if matches!(ran.run.exit_code, Some(0 | 1)) {
        let touched: Vec<_> = case.trial.inspection.shares.iter().map(|(path, _)| path.clone()).collect();
        case.adopt(runs.trees.overlay(&case.tree, &ran.left.tree, &touched)?, "formatter");
    }
    Ok(())
}
