//! The gate on the change. If it rewrites files, as a formatter does, that tree gets one chance.

use super::case::Case;
use super::runs::{ALONE, Judged, Runs};
use crate::data::state::facts::Purpose;
use crate::data::state::{ItemId, Slot};
use crate::engine::error::Later;
use crate::engine::jobs::{Job, Outcome, Place, Rebuild};

/// Where the gate is tried when the main worktree is in doubt. A set-up that fails there costs nothing.
const ELSEWHERE: Slot = Slot::Gate(1);

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let place = if case.trial.gate_failures > 0 { ALONE } else { Place::Any };
    let job = Job { place, ..runs.job(&case.tree, runs.gate(Purpose::Gate)) };
    let Judged { ran, is_repeated } = case.must_pass(runs, job)?;
    if !ran.run.passed() {
        case.trial.gate_failures += u32::from(is_repeated);
        case.trial.is_soiled = runs.jobs.slots.may_have_files_of(Slot::Main, &not_landed(case, runs))?;
    }
    let has_rewritten = ran.left.tree != case.tree;
    case.trial.gate_ran(ran.run, has_rewritten);
    if has_rewritten && case.trial.rewrites == 1 {
        case.adopt(ran.left.tree, "gate");
    }
    Ok(())
}

/// The gate once more, away from what another item's failed attempt may have left in ignored files, such as a database.
pub(super) fn afresh(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let gate = runs.gate(Purpose::Gate);
    if !gate.services.is_empty() || runs.jobs.room()?.unwrap_or(0) == 0 || runs.jobs.slots.is_retired(ELSEWHERE) {
        return Ok(());
    }
    let is_soiled = runs.jobs.slots.may_have_files_of(ELSEWHERE, &not_landed(case, runs))?;
    let rebuild = if is_soiled { Rebuild::Always } else { Rebuild::Never };
    let job = Job { place: Place::AloneIn(ELSEWHERE), rebuild, ..runs.job(&case.tree, gate.clone()) };
    let Outcome::Command(ran) = runs.announce("trying the gate in a clean copy", |runs| runs.ask(job))? else {
        return Ok(());
    };
    if ran.run.passed() && ran.left.tree == case.tree {
        runs.remember(&case.tree, &gate, &ran.run)?;
        runs.jobs.slots.discard(Slot::Main)?;
        let note = "The gate failed on ignored files that an earlier attempt had left, so the worktree was built anew.";
        case.proposal.notes.push(note.to_owned());
        (case.is_failing, case.trial.gate_failures, case.trial.first_failure) = (false, 0, None);
        case.trial.gate_ran(ran.run, false);
    }
    Ok(())
}

/// The other items whose last attempt has not landed.
fn not_landed<'a>(case: &Case, runs: &Runs<'a>) -> Vec<&'a ItemId> {
    let others = runs.state.queue.iter().filter(|other| other.id != case.item.id && other.record.kept.is_some());
    others.map(|other| &other.id).collect()
}
