//! What the final gate's result does to the state.

use jiff::Timestamp;

use super::{books, evidence, growth};
use crate::data::history::CommitId;
use crate::data::state::evidence::{Doubt, DoubtKind};
use crate::data::state::facts::Purpose;
use crate::data::state::{Failure, FinalGate, Item, Measurement, Origin, State, Status};
use crate::data::text;
use crate::policy::judge::ruling::Fault;
use crate::policy::schedule::next::{Next, next};
use crate::policy::schedule::queue;

const REPAIR: &str = "repair-final-gate-";
const MOST_REPAIRS: usize = 3;

/// Whether work has landed that the final gate has not seen.
pub(crate) fn is_lacking(state: &State) -> bool {
    let seen = state.record.final_gate.as_ref().map_or(0, |last| last.commits as usize);
    state.settings.final_gate().is_some() && state.work_commits() > seen
}

/// The item whose commit the final gate first fails on.
pub(crate) fn culprit(state: &State) -> Option<&Item> {
    let since = state.record.final_gate_failure()?.fails_since.as_ref()?;
    state.queue.iter().find(|item| item.commits().contains(since))
}

/// Records the final gate on the tip. `was_retried` says that it failed there before this run of it.
pub(crate) fn ran(state: &mut State, run: Measurement, fails_since: Option<CommitId>, was_retried: bool) {
    let flake = "The final gate is flaky: it failed, and then passed on the same tree.";
    books::remember(&mut state.record.distrust, (was_retried && run.passed()).then(|| flake.to_owned()));
    let commits = state.work_commits().try_into().unwrap_or(u32::MAX);
    state.record.final_gate = Some(FinalGate { run, commits, fails_since });
    blame(state);
}

/// The user has taken the final gate away, or given another.
pub(super) fn forget(state: &mut State) {
    state.record.final_gate = None;
    blame(state);
}

fn blame(state: &mut State) {
    let culprit = culprit(state).map(|item| item.id.clone());
    for item in &mut state.queue {
        let had = item.record.doubts.extract_if(.., |doubt| doubt.kind == DoubtKind::BrokeFinalGate).count() > 0;
        let has = Some(&item.id) == culprit.as_ref();
        let doubt =
            Doubt::new(DoubtKind::BrokeFinalGate, "The final gate passes before its change, and fails with it.");
        item.record.doubts.extend(has.then_some(doubt));
        if (had || has) && item.status == Status::Done {
            evidence::label(item);
        }
    }
}

/// Puts a repair in the queue if one of the run's items broke the final gate and the run can go on. Says what it did.
pub(crate) fn plan_repair(state: &mut State, now: Timestamp) -> Option<String> {
    let (culprit, failed) = (culprit(state)?, state.record.final_gate_failure()?);
    let repairs: Vec<_> = state.queue.iter().filter(|item| item.id.as_str().starts_with(REPAIR)).collect();
    if repairs.len() >= MOST_REPAIRS || repairs.iter().any(|item| item.status != Status::Done) {
        return None;
    }
    let (id, title, commit) = (&culprit.id, text::one_line(&culprit.title, 200), failed.fails_since.as_ref()?);
    let mut repair = Item::new(growth::free_id(state, REPAIR), format!("Repair the final gate, which item {id} broke"));
    repair.details = Some(format!(
        "The final gate passed before commit {commit}, which is part of \"{title}\", and fails from there on. \
         `git show {commit}` shows that change. Keep what it does, and mend what it broke. Do not delete, skip or \
         weaken a test to get there."
    ));
    let Fault { reason, output, .. } = Fault::of_command(Purpose::Gate, &failed.run, &[]);
    let reason = reason.replacen("the gate", "the final gate", 1);
    repair.record.failures.push(Failure { iteration: 0, reason, tried: None, output, step: None });
    (repair.check, repair.record.origin) = (state.settings.final_verify.clone(), Origin::Repair);
    let (did, mut planned) = (format!("Item {id} broke the final gate; {} repairs it.", repair.id), state.clone());
    planned.queue.push(repair);
    queue::point_at_next(&mut planned);
    matches!(next(&planned, now), Next::Assign(..)).then(|| {
        *state = planned;
        did
    })
}
