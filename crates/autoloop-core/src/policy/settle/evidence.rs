//! What an item's label is, and what takes it away. It describes the work as that stands now.

use crate::data::state::evidence::{Catch, Doubt, DoubtKind};
use crate::data::state::{Evidence, Facts, Item, ItemRecord, Measurement, Proof, State, Status};
use crate::data::text;
use crate::policy::judge::mutation::MutantFate;
use crate::policy::judge::trial::Trial;
use crate::reading::guard::old_judge::Share;

const PASSING_OUTPUT_CHARS: usize = 500;
const DOUBTS_KEPT: usize = 20;
const SHOWN_KEPT: usize = 6;
const REMARKS_KEPT: usize = 10;

/// Gives a finished item the label that its facts and doubts come to.
pub(super) fn label(item: &mut Item) {
    use DoubtKind::*;
    let record = &mut item.record;
    let has = |kinds: &[DoubtKind]| record.doubts.iter().any(|doubt| kinds.contains(&doubt.kind));
    let has_gain = record.number.has_gain() && !has(&[GainLost]);
    let has_check = record.facts.check.is_some() && !has(&[CheckPassedBefore, CheckChanged]);
    let is_checked = (has_check || has_gain) && !has(&[CheckFailed, FreshCloneFailed]);
    let (unrun, untried) = (&record.facts.reach.unrun_functions, record.facts.reach.untried_functions);
    let is_caught = record.facts.proof == Some(Proof::Proven) && unrun.is_empty() && untried == 0;
    let is_doubted = has(&[
        JudgeChanged,
        FittedToTests,
        Suppression,
        Finding,
        CheckFailed,
        GainLost,
        FreshCloneFailed,
        BrokeFinalGate,
    ]);
    let is_gated = record.facts.gate.is_some() && !record.commits.is_empty();
    let is_noticed = is_caught || is_checked || has(&[CheckFailed, GainLost, FreshCloneFailed]);
    let is_measured = record.unlabelled.is_empty();
    item.evidence = Some(if is_caught && !is_doubted && is_measured {
        Evidence::Proven
    } else if is_checked {
        Evidence::Checked
    } else if is_gated {
        Evidence::Gated
    } else {
        Evidence::Claimed
    });
    record.doubts.retain(|doubt| doubt.kind != Untested);
    let why = match record.facts.proof {
        _ if !unrun.is_empty() => format!("No test runs {}.", text::some_of(unrun, 5)),
        _ if untried > 0 => {
            format!("There was no time to see whether a test runs {} of it.", text::count(untried, "function"))
        }
        Some(proof) => proof.to_string(),
        None => "No test was seen to notice this change.".to_owned(),
    };
    let wants_test = record.facts.kind.is_none() || !unrun.is_empty();
    record.doubts.extend((is_gated && is_measured && wants_test && !is_noticed).then(|| Doubt::new(Untested, why)));
}

/// Takes in what was measured of a change that lands.
pub(super) fn land(record: &mut ItemRecord, trial: &Trial) {
    let brief = |run: &Measurement| Measurement {
        output: text::tail(&run.output, PASSING_OUTPUT_CHARS),
        only_known_failures: run.only_known_failures,
        tests: run.tests,
        ..Measurement::new(&run.command, run.exit_code, std::time::Duration::from_millis(run.millis), "")
    };
    let is_first = record.commits.len() <= 1;
    let (facts, new) = (&mut record.facts, &trial.facts);
    facts.gate = new.gate.as_ref().map(brief).or(facts.gate.take());
    facts.check = new.check.as_ref().map(brief);
    if trial.changed {
        facts.kind = if is_first { new.kind } else { facts.kind.zip(new.kind).map(|(one, other)| one.max(other)) };
    }
    if trial.changed && !trial.is_unlabelled {
        take_proof(facts, new);
    }
    take_doubts(record, trial);
    for shown in &trial.shown {
        match record.shown.iter_mut().find(|earlier| earlier.run == shown.run) {
            Some(earlier) => earlier.after = shown.after.clone(),
            None => record.shown.push(shown.clone()),
        }
    }
    record.shown.drain(..record.shown.len().saturating_sub(SHOWN_KEPT));
    record.check_before = trial.check_before.clone().or(record.check_before.take());
}

/// Takes in what was measured of the item's oldest change that had landed unlabelled, and gives its iteration.
///
/// `is_overtaken` says that the branch has gained other work since, which may have undone it.
pub(crate) fn label_late(state: &mut State, at: usize, trial: &Trial, is_overtaken: bool) -> u32 {
    state.record.audited = None;
    let item = &mut state.queue[at];
    let change = item.record.unlabelled.remove(0);
    if !change.is_superseded {
        take_proof(&mut item.record.facts, &trial.facts);
    }
    if let Some(catch) = &mut item.record.facts.mutation.catch {
        catch.is_stale |= is_overtaken;
    }
    take_doubts(&mut item.record, trial);
    if item.status == Status::Done {
        label(item);
    }
    change.iteration
}

/// Each step is measured together with those before it. One that was not measured leaves what was known of those.
fn take_proof(facts: &mut Facts, new: &Facts) {
    if new.proof.is_some() {
        (facts.proof, facts.mutation, facts.reach) = (new.proof, new.mutation.clone(), new.reach.clone());
    }
}

fn take_doubts(record: &mut ItemRecord, trial: &Trial) {
    keep_new(&mut record.facts.remarks, trial.facts.remarks.iter().cloned(), REMARKS_KEPT);
    keep_new(&mut record.doubts, trial.doubts.iter().cloned(), DOUBTS_KEPT);
}

/// The first are kept, so that later steps cannot push a doubt out.
fn keep_new<T: PartialEq>(list: &mut Vec<T>, more: impl Iterator<Item = T>, most: usize) {
    for entry in more {
        if list.len() < most && !list.contains(&entry) {
            list.push(entry);
        }
    }
}

/// A change has landed, and may have undone what was shown of the earlier ones.
pub(super) fn follow(state: &mut State, trial: &Trial) {
    let inspection = &trial.inspection;
    let may_matter = inspection.shares.iter().any(|(_, share)| *share != Share::NewTest);
    for item in state.queue.iter_mut().filter(|_| may_matter) {
        let Some(catch) = &mut item.record.facts.mutation.catch else { continue };
        catch.is_stale = true;
        let is_rewritten = catch.mutant.as_ref().is_some_and(|mutant| {
            inspection.sources.iter().any(|edit| edit.path == mutant.path && mutant.apply(edit.new_text()).is_none())
        });
        if is_rewritten {
            tried_again(item, &MutantFate::ShowsNothing);
        }
    }
}

/// Someone else has committed, so nothing that was shown is sure any more.
pub(crate) fn unsettle(state: &mut State) {
    state.record.audited = None;
    state.queue.iter_mut().for_each(|item| item.record.number.overall = None);
    let catches = state.queue.iter_mut().filter_map(|item| item.record.facts.mutation.catch.as_mut());
    catches.for_each(|catch| catch.is_stale = true);
}

/// The item is open again, so what was shown of it no longer describes it.
pub(super) fn forget(record: &mut ItemRecord) {
    use DoubtKind::*;
    (record.facts.proof, record.facts.check, record.facts.mutation, record.facts.reach) = Default::default();
    record.doubts.retain(|it| matches!(it.kind, JudgeChanged | FittedToTests | Suppression | Finding | BrokeFinalGate));
    record.trees.clear();
    record.unlabelled.iter_mut().for_each(|change| change.is_superseded = true);
}

/// The check that has to pass once more at the end.
pub(crate) fn check_to_audit(item: &Item) -> Option<&str> {
    item.check().filter(|_| item.status == Status::Done && item.record.facts.check.is_some())
}

/// The catch that has to be made once more at the end.
pub(crate) fn catch_to_audit(item: &Item) -> Option<&Catch> {
    item.record.facts.mutation.catch.as_ref().filter(|catch| catch.is_stale && item.status == Status::Done)
}

pub(crate) fn needs_audit(state: &State) -> bool {
    let is_open = |item: &Item| check_to_audit(item).is_some() || catch_to_audit(item).is_some();
    state.record.audited != Some(state.iteration) && state.queue.iter().any(is_open)
}

/// Records the item's check on the tip.
pub(crate) fn checked_again(item: &mut Item, run: &Measurement) {
    let doubts = &mut item.record.doubts;
    doubts.retain(|doubt| doubt.kind != DoubtKind::CheckFailed);
    doubts.extend((!run.passed() && doubts.iter().all(|doubt| doubt.kind != DoubtKind::CheckChanged)).then(|| {
        let seen =
            format!("At the end of the run, its check `{}` {}.", text::one_line(&run.command, 200), run.summary());
        Doubt::new(
            DoubtKind::CheckFailed,
            seen + " Later work may have undone it, or it may need a file that is not committed.",
        )
    }));
    label(item);
}

/// Records what the tests on the tip made of the wrong version that they once caught.
pub(crate) fn tried_again(item: &mut Item, fate: &MutantFate) {
    let facts = &mut item.record.facts;
    let Some(catch) = facts.mutation.catch.take() else { return };
    match fate {
        MutantFate::Caught(test) => facts.mutation.catch = Some(Catch { test: test.clone(), is_stale: false, ..catch }),
        MutantFate::Lived | MutantFate::ShowsNothing => {
            facts.proof = (*fate == MutantFate::Lived).then_some(Proof::ShowsNothing);
            facts
                .remarks
                .push("A test held this change when it landed, and later changes have taken that away.".to_owned());
            facts.mutation.lived.extend(catch.mutant.filter(|_| *fate == MutantFate::Lived));
        }
    }
    if item.status == Status::Done {
        label(item);
    }
}

/// Nothing that was measured in the worktree counts if a clean checkout fails.
pub(super) fn fresh_clone_ran(state: &mut State, has_passed: bool) {
    for item in state.queue.iter_mut().filter(|item| item.status == Status::Done && item.evidence.is_some()) {
        let doubts = &mut item.record.doubts;
        let had = doubts.extract_if(.., |doubt| doubt.kind == DoubtKind::FreshCloneFailed).count() > 0;
        let loses = !has_passed && (had || !item.record.commits.is_empty() || item.evidence > Some(Evidence::Gated));
        doubts.extend(loses.then(|| Doubt::new(DoubtKind::FreshCloneFailed, "The branch fails in a fresh clone.")));
        if had || loses {
            label(item);
        }
    }
}
