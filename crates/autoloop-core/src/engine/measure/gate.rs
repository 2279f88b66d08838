//! The gate on the change. If it rewrites files, as a formatter does, that tree gets one chance.

use super::case::Case;
use super::runs::{ALONE, CLEAN_COPY, Judged, Runs};
use crate::data::state::facts::Purpose;
use crate::data::state::{ItemId, Slot};
use crate::engine::error::Later;
use crate::engine::jobs::{Job, Outcome, Place, Rebuild};
use crate::policy::judge::health;

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let place = if case.trial.gate_failures > 0 { ALONE } else { Place::Any };
    let job = Job { place, ..runs.job(&case.tree, runs.gate(Purpose::Gate)) };
    let Judged { ran, in_company } = case.must_pass(runs, job)?;
    if let Some(failure) = in_company {
        case.trial.gate_ran(failure, false);
    }
    if !ran.run.passed() {
        case.trial.met_leftovers = runs.jobs.slots.may_have_files_of(Slot::Main, &not_landed(case, runs))?;
        case.trial.may_be_disturbed = health::may_be_disturbed(runs.state, &ran.run, runs.journal.entry().takes_turns);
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
    if !runs.has_clean_copy()? {
        return Ok(());
    }
    let met_leftovers = runs.jobs.slots.may_have_files_of(CLEAN_COPY, &not_landed(case, runs))?;
    let rebuild = if met_leftovers { Rebuild::Always } else { Rebuild::Never };
    let job = Job { place: Place::AloneIn(CLEAN_COPY), rebuild, ..runs.job(&case.tree, gate.clone()) };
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

/// The gate once more, when every agent has finished its session.
pub(super) fn quiet(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let gate = runs.gate(Purpose::Gate);
    let job = Job { place: Place::QuietIn(Slot::Main), ..runs.job(&case.tree, gate.clone()) };
    let ran = runs.announce("trying the gate once no agent is at work", |runs| runs.run(job))?;
    if ran.run.passed() && ran.left.tree == case.tree {
        runs.remember(&case.tree, &gate, &ran.run)?;
        runs.take_turns(&ran.run)?;
        case.is_failing = false;
        case.trial.gate_ran(ran.run, false);
    }
    Ok(())
}

/// The other items whose last attempt has not landed, or is yet to.
fn not_landed<'a>(case: &Case, runs: &Runs<'a>) -> Vec<&'a ItemId> {
    let entry = runs.journal.entry();
    let is_waiting = |id: &ItemId| entry.flights.iter().any(|it| it.is_proposed() && it.assignment.item == *id);
    let others = runs.state.queue.iter().filter(|other| other.id != case.item.id);
    let others = others.filter(|other| other.record.kept.is_some() || is_waiting(&other.id));
    others.map(|other| &other.id).collect()
}
