//! A second agent's attempt to refute the change.

use super::case::Case;
use super::runs::Runs;
use crate::data::history::TreeId;
use crate::data::paths::{self, Part};
use crate::data::session::Role;
use crate::engine::error::Result;
use crate::engine::jobs::{Job, agent_job};
use crate::engine::journal::Flight;
use crate::policy::judge::attempt::Assignment;
use crate::policy::schedule::{budget, shares};
use crate::prose::prompt;

/// How much of a diff the reviewer is shown. It can read the rest with git.
const DIFF_BYTES: usize = 60_000;

/// The reviewer's session. `None` if that would go over the budget.
pub(in crate::engine) fn job(case: &Case, runs: &Runs<'_>, flight: &Flight) -> Result<Option<Job>> {
    let state = runs.state;
    let pending = shares::pending(&Vec::from_iter(runs.journal.entry().flights.iter().map(Flight::flying)));
    if budget::is_spent(state, &pending) {
        return Ok(None);
    }
    let runner = state.settings.review_runner.unwrap_or(flight.assignment.runner);
    let assignment = Assignment { role: Role::Review, runner, ..flight.assignment.clone() };
    // The changes before it in line may never land, and are not its agent's to answer for.
    let (base, tree) = match &case.unmerged {
        Some(own) => (&flight.base, own),
        None => (&case.base, &case.tree),
    };
    let diff = diff(&base.tree, tree, runs)?;
    let prompt = prompt::review(state, &case.item, &assignment, &case.proposal, &case.trial, &diff);
    let mut session = agent_job(state, &case.item, &assignment, prompt, &pending);
    session.budget_usd = flight.allowance.for_session(state).or(session.budget_usd);
    session.model = state.settings.review_model.clone().or(session.model);
    runs.reporter.action(&format!("{runner} is reviewing the change"), None, runs.at);
    Ok(Some(Job::on(state, base, tree, runs.at).with_session(session)))
}

fn diff(from: &TreeId, to: &TreeId, runs: &Runs<'_>) -> Result<String> {
    let mut diff = String::new();
    runs.trees.edits(from, to, |edit| {
        let is_shown = !paths::is_lockfile(&edit.path) && paths::part(&edit.path) != Part::Record;
        match is_shown.then(|| edit.diff()).filter(|more| diff.len() + more.len() < DIFF_BYTES) {
            Some(more) => diff += &more,
            None if diff.len() < DIFF_BYTES + 4000 => diff += &format!("(not shown: {})\n", edit.path),
            None => {}
        }
    })?;
    Ok(diff)
}
