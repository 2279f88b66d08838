//! Whether a test holds the change: the gate without it, and on wrong versions of it.

use std::rc::Rc;
use std::time::Duration;

use super::case::Case;
use super::control::{self, Control};
use super::reach;
use super::runs::Runs;
use super::work::{self, Work};
use crate::data::history::TreeId;
use crate::data::state::evidence::{Catch, ChangeKind, Mutant, Mutation};
use crate::data::state::{Facts, Measurement, Proof, State};
use crate::data::text;
use crate::engine::error::{Later, Result};
use crate::policy::judge::health;
use crate::policy::judge::mutation::{self, MutantFate, Search};
use crate::reading::code::Language;
use crate::reading::code::change::Piece;

pub(super) fn is_wanted(case: &Case, state: &State) -> bool {
    let may_matter = case.trial.inspection.kind.is_none_or(|kind| kind == ChangeKind::Tests);
    state.settings.proof != Some(false) && counts_tests(case) && may_matter
}

fn counts_tests(case: &Case) -> bool {
    case.trial.facts.gate.as_ref().and_then(|gate| gate.tests).is_some_and(|tests| tests.ran() > 0)
}

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let Some(gate) = case.trial.facts.gate.clone().filter(|_| is_wanted(case, runs.state)) else {
        if runs.state.settings.proof != Some(false) && case.trial.inspection.kind.is_none() {
            let remark = "The gate counts no tests, so the change was not made wrong to try them.";
            case.trial.facts.remarks.push(remark.to_owned());
        }
        return Ok(());
    };
    let work = work(case, runs)?;
    let found = match &work.without {
        Some(without) => measure(case, runs, &work, without, &gate)?,
        None => Facts { proof: Some(Proof::Impossible), reach: reach::of_tests(case, runs)?, ..Facts::default() },
    };
    let facts = &mut case.trial.facts;
    (facts.proof, facts.mutation, facts.reach) = (found.proof, found.mutation, found.reach);
    facts.remarks.extend(found.remarks);
    Ok(())
}

/// The change, together with the item's earlier steps. It is read once, although this is called for each job.
fn work(case: &mut Case, runs: &Runs<'_>) -> Result<Rc<Work>> {
    if let Some(work) = &case.work {
        return Ok(work.clone());
    }
    let is_earlier = |commit: &&_| case.commit.as_ref() != Some(*commit);
    let earlier = Vec::from_iter(case.item.measured_commits().iter().take_while(is_earlier).cloned());
    let before = work::undo(runs.trees, runs.state, &earlier, &case.base.tree)?.unwrap_or(case.base.tree.clone());
    Ok(case.work.insert(Rc::new(Work::between(runs.trees, &before, &case.tree)?)).clone())
}

fn measure(case: &mut Case, runs: &mut Runs<'_>, work: &Work, without: &TreeId, gate: &Measurement) -> Later<Facts> {
    let usual = Duration::from_millis(gate.millis);
    let mut facts = Facts { proof: Some(Proof::Inconclusive), ..Facts::default() };
    if !runs.state.settings.proof.unwrap_or(!health::is_slow(runs.state, gate)) {
        facts.remarks.push("The gate takes over five minutes, so it was not run again to try the tests.".to_owned());
        return Ok(facts);
    }
    let control = match control::take(case, runs, work, gate)? {
        Ok(control) => control,
        Err(why) => {
            case.see_if_still_green(runs)?;
            facts.reach = reach::by_tracing_alone(case, runs, work)?;
            facts.remarks.push(format!("No wrong version of it was run, because {why}."));
            return Ok(facts);
        }
    };
    let pieces = Vec::from_iter(work.files.iter().flat_map(|file| &file.pieces));
    // A test that calls a new function fails without the change for that name alone.
    let is_put_off = pieces.iter().any(|piece| is_new_to_the_tests(case, piece));
    let mut taken_out = if is_put_off { None } else { Some(take_out(case, runs, &control, without)?) };

    let wants_proof = matches!(taken_out, None | Some(MutantFate::ShowsNothing));
    let time = mutation::budget(case.proposal.took).max(usual * 3);
    let has_run = |mutant: &Mutant| control.coverage.has_run(&mutant.path, mutant.line);
    let mut search = Search::new(&pieces, has_run, |path| control.coverage.knows(path), wants_proof, time);
    try_mutants(case, runs, &control, &mut search, usual)?;
    let (mut proof, mut mutation) = search.result();
    if proof != Proof::Proven && is_put_off {
        taken_out = Some(take_out(case, runs, &control, without)?);
    }
    let is_noticed = matches!(taken_out, Some(MutantFate::Caught(_)));
    match taken_out {
        Some(MutantFate::Caught(test)) => {
            (proof, mutation.catch) = (Proof::Proven, Some(Catch { test, mutant: None, is_stale: false }));
        }
        Some(MutantFate::Lived) => {
            proof = Proof::ShowsNothing;
            let inspection = &case.trial.inspection;
            let has_tests = inspection.adds_tests || inspection.adds_inline_tests;
            facts.remarks.extend(has_tests.then(|| "Its own tests pass without the change too.".to_owned()));
        }
        Some(MutantFate::ShowsNothing) | None => {}
    }
    let is_known_to_run = |nth| search.has_caught(nth) || (is_noticed && pieces.len() == 1 && work.unread.is_empty());
    let (reach, unknown) = reach::of_change(case, runs, work, &control, is_known_to_run)?;
    let Mutation { lived, .. } = &mut mutation;
    lived.retain(|mutant| !reach.unrun.iter().any(|lines| lines.holds(&mutant.path, mutant.line)));
    facts.remarks.extend(remarks(work, &control, proof, search.untried(), unknown));
    Ok(Facts { proof: Some(proof), mutation, reach, ..facts })
}

fn is_new_to_the_tests(case: &Case, piece: &Piece) -> bool {
    let Some(function) = piece.function.as_ref().filter(|_| piece.is_new) else { return false };
    let uses =
        |tests: &str| tests.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| *it == function.name).count();
    case.trial.inspection.tests.iter().any(|(old, new)| uses(new) > uses(old))
}

/// The tests on the old product. One may be there to show that the old code does harm, so it is held as a mutant is.
fn take_out(case: &Case, runs: &mut Runs<'_>, control: &Control, without: &TreeId) -> Later<MutantFate> {
    let (state, right) = (runs.state, &control.right);
    let mut try_it = || runs.without_change(&case.tree, without, right);
    let first = try_it()?;
    Ok(match mutation::fate(state, right, &first) {
        MutantFate::Caught(_) => mutation::repeated(state, right, &first, &try_it()?),
        // A test that stands in the product's comments has gone with the change.
        MutantFate::Lived if !mutation::passes_its_tests(&first, right) => MutantFate::ShowsNothing,
        fate => fate,
    })
}

fn try_mutants(case: &Case, runs: &mut Runs<'_>, control: &Control, search: &mut Search, usual: Duration) -> Later<()> {
    let (state, right) = (runs.state, &control.right);
    while let Some(mutant) = search.next(usual) {
        let timeout = mutation::patience(state, right).min(search.time_left() + usual);
        let mut try_it = || runs.try_mutants(&case.tree, &[&mutant], timeout, control.readers.is_empty());
        let Some(first) = try_it()? else {
            search.ran(MutantFate::ShowsNothing, Duration::ZERO);
            continue;
        };
        let mut fate = mutation::fate(state, right, &first);
        if matches!(fate, MutantFate::Caught(_)) && search.wants_proof() {
            fate =
                try_it()?.map_or(MutantFate::ShowsNothing, |second| mutation::repeated(state, right, &first, &second));
        }
        search.ran(fate, Duration::from_millis(first.millis));
    }
    Ok(())
}

/// What was not or could not be tried. Of `unknown` functions it is not known whether the tests run them.
fn remarks(work: &Work, control: &Control, proof: Proof, untried: usize, unknown: usize) -> Vec<String> {
    let mut remarks = Vec::new();
    if untried > 0 {
        remarks.push(format!("It has {} that no wrong version was tried for.", text::count(untried, "changed line")));
    }
    if unknown > 0 {
        let functions = text::count(unknown, "changed function");
        remarks.push(format!("It has {functions} of which it is not known whether a test runs it."));
    }
    let unread =
        Vec::from_iter(work.unread.iter().filter(|path| proof != Proof::Proven || Language::of(path).is_some()));
    if !unread.is_empty() {
        let files = text::some_of(&unread, 5);
        remarks.push(format!("No line of {files} was traced or made wrong: it was not read as code."));
    }
    if !control.readers.is_empty() {
        let tests = text::some_of(&control.readers, 5);
        remarks.push(format!(
            "These tests fail when only the spaces in the change are altered, and prove nothing: {tests}."
        ));
    }
    remarks
}
