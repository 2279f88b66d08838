//! The measurements that only label a change, taken once it has landed and beside the next changes.

use std::time::Duration;

use super::underway::{Labelling, Underway};
use crate::data::state::evidence::{Doubt, DoubtKind};
use crate::data::state::{Item, Measurement, State, StopReason, Unlabelled};
use crate::engine::error::{EngineError, Result, so_far};
use crate::engine::jobs::Urgency;
use crate::engine::ledger::{Account, Run};
use crate::engine::measure::{self, Case, Memo};
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::policy::judge::attempt::Proposal;
use crate::policy::schedule::lanes::UNLABELLED_PER_LANE;
use crate::policy::schedule::next::lacking_credential;
use crate::policy::settle::evidence;
use crate::ports::{Advance, Event};
use crate::prose::log;

/// A mutant may be what takes the engine down. After so many deaths labels wait for the end of the run, where they get
/// as many tries again.
pub(super) const MOST_DEATHS: u32 = 3;

/// Whether so many changes wait for their labels that no new iteration should start.
pub(super) fn are_behind(underway: &Underway, state: &State, lanes: usize) -> bool {
    let unlabelled = || state.queue.iter().map(|item| item.record.unlabelled.len()).sum::<usize>();
    !underway.labellings.is_empty() && unlabelled() > UNLABELLED_PER_LANE * lanes
}

/// The oldest unlabelled change of each item, if it can be measured now.
pub(super) fn due<'a>(parts: &Parts, underway: &Underway, state: &'a State) -> Vec<(&'a Item, &'a Unlabelled)> {
    let is_rested = |change: &Unlabelled| {
        underway.closing.is_some() || underway.failed_labellings.get(&change.commit) != Some(&state.iteration)
    };
    let oldest = state.queue.iter().filter_map(|item| Some((item, item.record.unlabelled.first()?)));
    let mut due: Vec<_> = oldest.filter(|(_, change)| is_rested(change)).collect();
    if !due.is_empty() && !may_measure(parts, underway, state) {
        due.clear();
    }
    due.sort_by_key(|(_, change)| change.iteration);
    due
}

fn may_measure(parts: &Parts, underway: &Underway, state: &State) -> bool {
    let entry = parts.journal.entry();
    let has_time = match underway.closing.as_ref().map(|closing| closing.reason) {
        None => entry.deaths_in_labelling < MOST_DEATHS,
        Some(StopReason::Diverged) => false,
        // Only an engine that is at work lets its iterations finish.
        Some(StopReason::Cancelled) if !underway.has_started => false,
        Some(_) => entry.deaths_in_labelling < 2 * MOST_DEATHS,
    };
    let is_verifying_alone = entry.flights.iter().filter_map(|it| it.candidate()).any(|it| it.deaths > 0);
    let is_held = entry.gate_outage.is_some() || is_verifying_alone || parts.inbox.must_stop_now();
    has_time && !is_held && state.ending().is_none() && lacking_credential(state).is_none()
}

/// Takes the oldest labels as far as they can go now, in a run of so many lanes.
pub(super) fn advance(parts: &mut Parts, underway: &mut Underway, run: &Run, lanes: usize) -> Result<()> {
    let mut due = due(parts, underway, &run.state);
    // One that has begun is finished first.
    due.sort_by_key(|(_, change)| !underway.labellings.contains_key(&change.commit));
    let mut earlier = std::mem::take(&mut underway.labellings);
    for (item, change) in due.into_iter().take(lanes + 1) {
        let mut labelling = match earlier.remove(&change.commit) {
            Some(labelling) => labelling,
            None => begin(parts, run, item, change)?,
        };
        let Labelling { case, memo, is_finished } = &mut labelling;
        memo.wants_clean_copy = underway.failed_labellings.contains_key(&change.commit);
        if !*is_finished && !memo.is_waiting() {
            let (head, at) = (case.base.clone(), Some((&item.id, change.iteration)));
            match so_far(measure::label(case, &mut parts.runs(&run.state, &head, at, Urgency::Label, memo))) {
                Err(EngineError::Halted) => continue,
                measured => *is_finished = measured?.is_some(),
            }
        }
        if case.is_failing {
            if underway.failed_labellings.insert(change.commit.clone(), run.state.iteration).is_none() {
                parts.jobs.look_again();
                continue;
            }
            give_up(case, "its gate no longer passed by then");
        }
        underway.labellings.insert(change.commit.clone(), labelling);
    }
    Ok(())
}

fn begin(parts: &mut Parts, run: &Run, item: &Item, change: &Unlabelled) -> Result<Labelling> {
    let proposal = Proposal { took: Duration::from_millis(change.session_millis), ..Proposal::default() };
    let mut memo = Memo::default();
    let Some((parent, commit)) = parts.trees.find(Some(&change.parent))?.zip(parts.trees.find(Some(&change.commit))?)
    else {
        let mut case = Case::new(item.clone(), run.tip.clone(), run.tip.tree.clone(), proposal);
        give_up(&mut case, "this clone lacks its commit");
        return Ok(Labelling { case, memo, is_finished: true });
    };
    let mut case = Case::new(item.clone(), parent.clone(), commit.tree, proposal);
    case.commit = Some(commit.id);
    case.inspect(&mut parts.runs(&run.state, &parent, None, Urgency::Label, &mut memo))?;
    case.trial.facts.gate.clone_from(&item.record.facts.gate);
    if !change.flaky_tests.is_empty() {
        let failure = Measurement::new("", Some(1), Duration::ZERO, "");
        case.trial.first_failure = Some(Measurement { failed_tests: change.flaky_tests.clone(), ..failure });
    }
    Ok(Labelling { case, memo, is_finished: false })
}

fn give_up(case: &mut Case, why: &str) {
    let doubt = format!("The old tests and the wrong versions of its change could not be tried, because {why}.");
    case.trial.doubts = vec![Doubt::new(DoubtKind::Other, doubt)];
}

/// Records the labels that are known. They are pushed with the next record, or before the run waits.
pub(super) fn publish(parts: &mut Parts, underway: &mut Underway, run: &Run) -> Result<Option<Step>> {
    if !underway.labellings.values().any(|labelling| labelling.is_finished) {
        return Ok(None);
    }
    let (mut run, now) = (run.clone(), parts.clock.moment());
    let (mut account, tip) = (Account::new("record evidence", String::new()), parts.trees.fingerprint(&run.tip.tree)?);
    for Labelling { case, .. } in underway.labellings.values().filter(|labelling| labelling.is_finished) {
        let Some(at) = run.state.position(&case.item.id) else { continue };
        let iteration = evidence::label_late(&mut run.state, at, &case.trial, case.trial.fingerprint != tip);
        let item = &run.state.queue[at];
        let label = item.evidence.map(|evidence| format!("The item is {evidence}."));
        let details = parts.reporter.presentable(label.into_iter().chain(log::measured(item, &case.trial)));
        account.log += &log::entry(&format!("Evidence for iteration {iteration}, {}", item.id), &details, now);
        account.events.push(Event::Labelled { iteration, item: item.id.clone(), evidence: item.evidence, details });
    }
    parts.journal.jot(|entry| entry.deaths_in_labelling = 0);
    if parts.ledger.record(run, &account)? == Advance::Moved {
        underway.labellings.retain(|_, labelling| !labelling.is_finished);
        underway.has_labels_to_push = true;
    }
    Ok(Some(Step::Continued))
}
