//! A second agent's attempt to refute the candidate.

use crate::data::paths::{self, Part};
use crate::data::session::Role;
use crate::data::state::{Review, ReviewVerdict, Spend};
use crate::engine::error::{EngineError, Result};
use crate::engine::journal::Flight;
use crate::engine::verifier::case::{Case, save};
use crate::engine::workshop::agent_job;
use crate::policy::judge::attempt::Assignment;
use crate::policy::schedule::{budget, shares};
use crate::ports::Event;
use crate::prose::prompt;

/// How much of a diff the reviewer is shown. It can read the rest with git.
const DIFF_BYTES: usize = 60_000;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let (state, flight, journal) = (case.state, case.flight, case.journal);
    let mut pending = shares::pending(&Vec::from_iter(journal.entry().lanes.iter().map(Flight::flying)));
    pending += &case.candidate.proposal.spend;
    if budget::is_spent(state, &pending) {
        let reasons = "would have gone over the budget".to_owned();
        case.trial.facts.review = Some(Review { verdict: ReviewVerdict::Failed, reasons, distrust: Vec::new() });
        return Ok(());
    }
    let runner = state.settings.review_runner.unwrap_or(flight.assignment.runner);
    let assignment = Assignment { role: Role::Review, runner, ..flight.assignment.clone() };
    let prompt = prompt::review(state, case.item, &assignment, &case.candidate.proposal, &case.trial, &diff(case)?);
    let mut job = agent_job(state, case.item, &assignment, prompt, &pending);
    job.budget_usd = flight.allowance.for_session(state).or(job.budget_usd);
    job.model = state.settings.review_model.clone().or(job.model);

    // What stands if the engine dies before the reviewer has said what it cost.
    let mut unanswered = case.candidate.clone();
    unanswered.proposal.spend += &Spend::unknown();
    save(journal, flight, &unanswered)?;
    case.bench.workshop.reset(&flight.base, &case.candidate.tree)?;
    case.guards.reporter.emit(&Event::Action { text: format!("{runner} is reviewing the change"), lane: None });
    case.bench.workshop.run_agent(state, &job, |answer| {
        case.candidate.proposal.spend += &answer.spend;
        case.candidate.review = answer.interruption.is_none().then(|| answer.as_review(&state.settings));
        save(journal, flight, case.candidate)
    })?;
    case.bench.workshop.sweep(&case.candidate.tree)?;
    let review = case.candidate.review.clone().ok_or(EngineError::Halted)?;
    if review.verdict == ReviewVerdict::Failed {
        case.guards.reporter.notice(&format!("The change is not reviewed, since the reviewer {}.", review.reasons));
    }
    case.trial.facts.review = Some(review);
    Ok(())
}

fn diff(case: &Case<'_>) -> Result<String> {
    let mut diff = String::new();
    case.guards.trees.edits(&case.flight.base.tree, &case.candidate.tree, |edit| {
        let is_shown = !paths::is_lockfile(&edit.path) && paths::part(&edit.path) != Part::Record;
        match is_shown.then(|| edit.diff()).filter(|more| diff.len() + more.len() < DIFF_BYTES) {
            Some(more) => diff += &more,
            None if diff.len() < DIFF_BYTES + 4000 => diff += &format!("(not shown: {})\n", edit.path),
            None => {}
        }
    })?;
    Ok(diff)
}
