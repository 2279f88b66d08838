//! The final gate on the tip, and the search for the commit that broke it.

use crate::data::history::{Commit, CommitId};
use crate::data::state::facts::Purpose;
use crate::data::state::{Measurement, Slot, State};
use crate::engine::error::Result;
use crate::engine::jobs::Job;
use crate::engine::ledger::Run;
use crate::engine::parts::Parts;
use crate::policy::judge::health;
use crate::policy::settle::final_gate;

/// In the worktree that the end of the run has prepared.
pub(super) fn verify(parts: &mut Parts, run: &mut Run) -> Result<()> {
    let Some(command) = run.state.settings.final_gate() else { return Ok(()) };
    let state = &run.state;
    let mut measured = measure(parts, state, &run.tip, command)?;
    let mut failures = 0;
    while !measured.passed() && health::is_worth_a_retry(state, &measured, failures + 1) {
        (measured, failures) = (measure(parts, state, &run.tip, command)?, failures + 1);
    }
    let since = match state.record.final_gate_failure().and_then(|earlier| earlier.fails_since.clone()) {
        _ if measured.passed() => None,
        Some(known) => Some(known),
        None => first_failure(parts, run, command)?,
    };
    final_gate::ran(&mut run.state, measured, since, failures > 0);
    Ok(())
}

/// The oldest commit that fails, by halving. It is the run's base if the run is not to blame.
fn first_failure(parts: &mut Parts, run: &Run, command: &str) -> Result<Option<CommitId>> {
    let commits = run.state.base().map_or(Ok(Vec::new()), |base| parts.trees.work_between(base, &run.tip.id))?;
    let Some(base) = commits.first() else { return Ok(None) };
    parts.reporter.notice("The final gate fails. Looking for the commit that broke it.");
    let (mut passing_end, mut failing) = (0, commits.len() - 1);
    while passing_end < failing {
        // The base comes first, since a gate that fails there says nothing of the others.
        let tried = if passing_end == 0 { 0 } else { (passing_end + failing) / 2 };
        parts.reporter.notice(&format!("Trying commit {}.", commits[tried].id));
        if measure(parts, &run.state, &commits[tried], command)?.passed() {
            passing_end = tried + 1;
        } else {
            failing = tried;
        }
    }
    if parts.trees.differ_in_dependencies(&base.tree, &run.tip.tree) {
        parts.jobs.slots.discard(Slot::Main)?;
    }
    Ok(Some(commits[failing].id.clone()))
}

/// It may use what the gate builds.
fn measure(parts: &mut Parts, state: &State, commit: &Commit, command: &str) -> Result<Measurement> {
    parts.finish(state, commit, |runs| {
        let build = state.settings.gate().map(|_| runs.gate(Purpose::Gate));
        let job = runs.job(&commit.tree, runs.command(Purpose::FinalGate, Some(command)));
        Ok(runs.run(Job { build, ..job })?.run)
    })
}
