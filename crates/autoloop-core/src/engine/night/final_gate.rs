//! The final gate on the tip, and the search for the commit that broke it.

use crate::data::history::{Commit, CommitId};
use crate::data::state::facts::Purpose;
use crate::data::state::{Measurement, State};
use crate::engine::error::Result;
use crate::engine::ledger::Run;
use crate::engine::parts::Parts;
use crate::engine::workshop::command_job;
use crate::policy::judge::health;
use crate::policy::settle::final_gate;
use crate::reading::project::is_dependency_list;

/// In the worktree that the end of the run has prepared.
pub(super) fn verify(parts: &mut Parts, run: &mut Run) -> Result<()> {
    let Some(command) = run.state.settings.final_gate() else { return Ok(()) };
    let state = &run.state;
    // It may use what the gate builds, and the last build may be a mutant's.
    let mut measured = measure(parts, state, &run.tip, &[Purpose::Gate], command)?;
    let mut failures = 0;
    while !measured.passed() && health::is_worth_a_retry(state, &measured, failures + 1) {
        (measured, failures) = (measure(parts, state, &run.tip, &[], command)?, failures + 1);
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
    let changes = parts.trees.changes(&base.tree, &run.tip.tree)?;
    let needs_set_up = changes.iter().any(|change| is_dependency_list(&change.path));
    let before: &[_] = if needs_set_up { &[Purpose::Setup, Purpose::Gate] } else { &[Purpose::Gate] };
    let (mut passing_end, mut failing) = (0, commits.len() - 1);
    while passing_end < failing {
        // The base comes first, since a gate that fails there says nothing of the others.
        let tried = if passing_end == 0 { 0 } else { (passing_end + failing) / 2 };
        parts.reporter.notice(&format!("Trying commit {}.", commits[tried].id));
        match measure(parts, &run.state, &commits[tried], before, command)?.passed() {
            true => passing_end = tried + 1,
            false => failing = tried,
        }
    }
    if needs_set_up {
        parts.workshop.discard()?;
    }
    Ok(Some(commits[failing].id.clone()))
}

fn measure(
    parts: &mut Parts,
    state: &State,
    commit: &Commit,
    before: &[Purpose],
    command: &str,
) -> Result<Measurement> {
    let of = |purpose| if purpose == Purpose::Setup { state.settings.set_up() } else { state.settings.gate() };
    let mut run = |purpose, command| {
        parts.verifier.try_on(&mut parts.workshop, state, commit, &command_job(state, purpose, command, None))
    };
    for (purpose, command) in before.iter().filter_map(|purpose| Some((*purpose, of(*purpose)?))) {
        run(purpose, command)?;
    }
    Ok(run(Purpose::FinalGate, command)?.0)
}
