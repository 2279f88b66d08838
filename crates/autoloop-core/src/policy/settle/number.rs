//! The search for a better number: what each attempt adds to it, and when it is over.

use super::books::remember;
use super::{evidence, steer};
use crate::data::event::Verdict;
use crate::data::state::evidence::{Doubt, DoubtKind};
use crate::data::state::number::{Attempt, NumberRecord, Overall};
use crate::data::state::review::FindingStatus;
use crate::data::state::{Block, BlockCause, Item, Number, State, Status, StopReason};
use crate::data::text;
use crate::policy::judge::attempt::{Assignment, Proposal};
use crate::policy::judge::gain::Compared;
use crate::policy::judge::trial::Trial;
use crate::policy::schedule::ideas;

/// Notes an attempt. `undone` says why it did not land, and `edits` where it is kept then.
pub(super) fn note(
    item: &mut Item,
    (assignment, proposal, trial): (&Assignment, &Proposal, &Trial),
    undone: Option<&str>,
    edits: Option<String>,
) {
    // A session that mends a change tends to describe only that.
    let idea = item.record.mending.as_ref().and_then(|mending| mending.summary.as_deref()).or(proposal.summary());
    item.record.number.attempts.push(Attempt {
        iteration: assignment.iteration,
        idea: idea.map(|idea| text::one_line(idea, 300)),
        measured: trial.compared().map(|compared| compared.figures.clone()),
        undone: undone.map(|why| text::one_line(why, 400)),
        edits,
    });
}

/// The next session starts from the tip, so nothing of this change may stay with the item.
pub(super) fn undo(item: &mut Item) {
    let record = &mut item.record;
    (record.kept, record.mending, record.failing, record.strikes) = (None, None, None, 0);
    record.findings.retain(|finding| finding.status != FindingStatus::Open);
    record.number.without_gain += 1;
}

/// Ends the search if it cannot go on. What it has gained stands, whatever ends it.
pub(super) fn end_if_over(state: &mut State, at: usize, trial: &Trial, verdict: Verdict) {
    let is_dry = verdict == Verdict::Undone && !trial.has_rivals && ideas::have_run_dry(state, &state.queue[at]);
    let item = &mut state.queue[at];
    let failures =
        item.record.blocked.take_if(|block| block.cause == BlockCause::Strikes && item.record.number.has_gain());
    let reason = match (&trial.first_reading, failures) {
        (_, Some(failures)) => {
            remember(&mut item.record.distrust, [format!("The search ended early, because {}.", failures.reason)]);
            return finish(item);
        }
        (Some(Err(why)), _) => format!("its number cannot be used: {why}"),
        _ if is_dry && item.record.number.has_gain() => return finish(item),
        _ if is_dry => {
            format!("{} in a row brought no gain", text::count(item.record.number.without_gain as usize, "attempt"))
        }
        _ => return,
    };
    (item.status, item.record.blocked) = (Status::Blocked, Some(Block { cause: BlockCause::Strikes, reason }));
}

fn finish(item: &mut Item) {
    let record = &mut item.record;
    (record.handoff, record.next_action, record.failures, record.mending, record.kept) = Default::default();
    record.findings.retain(|finding| finding.status != FindingStatus::Open);
    item.status = Status::Done;
    evidence::label(item);
}

/// A search that has gained something is done when the run reaches one of its limits, or is cancelled.
pub(crate) fn end_at_limit(state: &mut State, reason: StopReason) {
    if matches!(reason, StopReason::Deadline | StopReason::Budget | StopReason::MaxIterations | StopReason::Cancelled) {
        for item in state.queue.iter_mut().filter(|item| item.is_workable() && item.record.number.has_gain()) {
            item.record.number.was_cut_short = true;
            finish(item);
        }
    }
}

/// The run goes on, and so do the searches that its limit had ended.
pub(super) fn resume(state: &mut State) {
    for item in &mut state.queue {
        if std::mem::take(&mut item.record.number.was_cut_short) && item.status == Status::Done {
            (item.status, item.evidence) = (Status::InProgress, None);
        }
    }
}

/// Gives the item another number. What was measured of the old one says nothing of it.
pub(super) fn set(item: &mut Item, number: &Number) {
    if item.number().as_ref() == Some(number) {
        return;
    }
    item.set_number(number.clone());
    item.record.number = NumberRecord::default();
    if matches!(item.status, Status::Done | Status::Blocked) {
        steer::reopen(item);
    }
}

/// The item's start against the tip, if that was measured on the tip as it is now.
pub(crate) fn overall<'a>(state: &State, item: &'a Item) -> Option<&'a Overall> {
    item.record.number.overall.as_ref().filter(|overall| overall.commits == state.work_commits())
}

/// The places in the queue of the items whose gain has yet to be measured afresh.
pub(crate) fn to_measure(state: &State) -> Vec<usize> {
    let is_due = |item: &Item| item.record.number.has_gain() && overall(state, item).is_none();
    (0..state.queue.len()).filter(|at| is_due(&state.queue[*at])).collect()
}

/// Records what the item's start and the tip came to.
pub(crate) fn measured_afresh(state: &mut State, at: usize, result: Result<Compared, String>) {
    let (commits, item) = (state.work_commits(), &mut state.queue[at]);
    let doubt = match &result {
        Ok(compared) if compared.is_gain => None,
        Ok(_) => Some("At the end of the run, its number is no better than at its start.".to_owned()),
        Err(why) => Some(format!("At the end of the run, {why}.")),
    };
    item.record.doubts.retain(|doubt| doubt.kind != DoubtKind::GainLost);
    item.record.doubts.extend(doubt.map(|doubt| Doubt::new(DoubtKind::GainLost, doubt)));
    let (measured, failure) = (result.as_ref().ok().map(|it| it.figures.clone()), result.err());
    item.record.number.overall = Some(Overall { commits, measured, failure });
    if item.status == Status::Done {
        evidence::label(item);
    }
}
