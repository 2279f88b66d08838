//! A second agent's search for bugs in the change.

use super::case::Case;
use super::runs::Runs;
use crate::data::history::TreeId;
use crate::data::paths::{self, Part};
use crate::data::session::Role;
use crate::data::state::{Review, Slot, shown};
use crate::engine::error::{Later, Result};
use crate::engine::jobs::{Job, Outcome, Place, agent_job};
use crate::engine::journal::Flight;
use crate::policy::judge::attempt::Assignment;
use crate::policy::judge::health;
use crate::policy::schedule::{budget, shares};
use crate::ports::CommandJob;
use crate::prose::prompt;

/// How much of a diff the reviewer is shown. It can read the rest with git.
const DIFF_BYTES: usize = 60_000;

/// The reviewer's session, once the slot `old` has the project before the change. The error says why there is none.
pub(in crate::engine) fn job(
    case: &Case,
    runs: &mut Runs<'_>,
    flight: &Flight,
    old: Option<Slot>,
) -> Later<std::result::Result<Job, Review>> {
    let (state, worker) = (runs.state, flight.assignment.runner);
    let runner = state.settings.reviewer(worker).unwrap_or(worker);
    let pending = shares::pending(&Vec::from_iter(runs.journal.entry().flights.iter().map(Flight::flying)));
    if budget::is_spent(state, &pending) {
        return Ok(Err(Review::failed("would have gone over the budget")));
    }
    if let Some(rest) = case.proposal.rest.as_ref().filter(|_| runner == worker) {
        return Ok(Err(Review::failed(format!("was unavailable ({})", rest.reason))));
    }
    // The changes before it in line may never land, and are not its agent's to answer for.
    let (base, tree) = match &case.unmerged {
        Some(own) => (&flight.base, own),
        None => (&case.base, &case.tree),
    };
    let (build, mut ready) = (build(case, runs)?, None);
    if let Some(slot) = old {
        let job = Job { build: build.clone(), place: Place::In(slot), ..Job::on(state, base, &base.tree, runs.at) };
        ready = matches!(runs.ask(job.without_change())?, Outcome::Ready).then_some(slot);
    }
    let assignment = Assignment { role: Role::Review, runner, ..flight.assignment.clone() };
    let diff = diff(&base.tree, tree, runs)?;
    let prompt = prompt::review(state, &case.item, &assignment, &case.proposal, &case.trial, &diff, ready.is_some());
    let mut session = agent_job(state, &case.item, &assignment, prompt, &pending);
    session.budget_usd = flight.allowance.for_session(state).or(session.budget_usd);
    session.model = state.settings.review_model.clone().or(session.model);
    session.old = ready;
    session.pictures = shown::named_pictures(&case.trial.shown);
    runs.reporter.action(&format!("{runner} is reviewing the change"), None, runs.at);
    Ok(Ok(Job { build, ..Job::on(state, base, tree, runs.at).with_session(session) }))
}

/// The gate, if a copy may need what that builds. One that is slow or uses the run's services is left to the reviewer.
fn build(case: &Case, runs: &Runs<'_>) -> Result<Option<CommandJob>> {
    let is_quick = case.trial.facts.gate.as_ref().is_some_and(|run| !health::is_slow(runs.state, run));
    Ok(runs.build()?.filter(|gate| is_quick && gate.services.is_empty()))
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
