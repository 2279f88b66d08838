//! A plan for a person to approve, made before there is a run.

use super::error::{EngineError, Result};
use super::jobs::{Job, Outcome, agent_job, proposal_of};
use super::parts::Parts;
use super::start;
use crate::data::agent_report::AgentReport;
use crate::data::history::{Commit, CommitId};
use crate::data::session::{AgentEnd, Outage, Role};
use crate::data::state::{Item, Runner, Settings, Slot, Spend, State};
use crate::policy::judge::attempt::{self, Assignment, Proposal};
use crate::policy::settle::growth;
use crate::prose::prompt::{self, Start, Surroundings};

pub(super) fn draft(parts: &mut Parts, mut state: State, parent: &CommitId) -> Result<State> {
    let base = start::base(parts, parent)?;
    let goal = state.queue.first().cloned().ok_or_else(|| EngineError::NoPlan("there is no goal".to_owned()))?;
    if goal.has_number() {
        // A number is improved by one attempt after another, and has no steps.
        return Ok(state);
    }
    let told = prepare(parts, &state, &base)?;
    let (memory, instructions) = (parts.notebook.read(), parts.trees.instructions(&base.tree)?);
    let around = Surroundings {
        start: Start::Tip,
        protected: Vec::new(),
        log: None,
        memory,
        rejected: Default::default(),
        instructions,
        lane: None,
        beside: Vec::new(),
        rivals: 0,
        browser: None,
    };
    let report = ask(parts, &state, &base, &goal, |assignment| prompt::prompt(&told, &goal, assignment, &around))?;
    growth::take_draft(&mut state, &goal, &report);
    Ok(state)
}

/// Has an agent give a number to each item that asks for speed or size and has none.
pub(super) fn propose_numbers(parts: &mut Parts, mut state: State, parent: &CommitId) -> Result<State> {
    let (base, task) = (start::base(parts, parent)?, Item::new("numbers", "Find a number for each item"));
    let told = prepare(parts, &state, &base)?;
    let report = ask(parts, &state, &base, &task, |assignment| prompt::to_propose(&told, assignment.runner))?;
    growth::take_numbers(&mut state, &report);
    Ok(state)
}

/// Sets the worktree up, and gives the run as a planner is to be told of it.
fn prepare(parts: &mut Parts, state: &State, base: &Commit) -> Result<State> {
    let mut told = state.clone();
    // A planner can still read the project, and the set-up's failure shows again at the start.
    match start::prepare(parts, state, base) {
        Err(error @ EngineError::SetUp(_)) => {
            parts.reporter.notice(&format!("The planner cannot run tests, because {error}"));
            told.settings.setup = None;
        }
        prepared => prepared?,
    }
    told.add_limits([]);
    Ok(told)
}

/// Has a planner answer with entries under `add`, in the worktree of `base`.
pub(super) fn ask(
    parts: &mut Parts,
    state: &State,
    base: &Commit,
    item: &Item,
    prompt: impl FnOnce(&Assignment) -> String,
) -> Result<AgentReport> {
    let (runner, started_at) = (state.runner.unwrap_or(Runner::Command), parts.clock.moment());
    let assignment = Assignment { iteration: 1, item: item.id.clone(), role: Role::Plan, runner, started_at };
    let mut job = agent_job(state, item, &assignment, prompt(&assignment), &Spend::default());
    job.services.clear();
    let job = Job { set_up: None, ..Job::on(state, base, &base.tree, None).with_session(job) };
    let Outcome::Session { session, took, .. } = parts.finish(state, base, |runs| runs.ask(job.clone()))? else {
        return Err(EngineError::Halted);
    };
    let answer = proposal_of(session, took, parts.inbox.must_stop_now(), &state.settings, &parts.reporter);
    // It may have left ignored files.
    parts.jobs.slots.discard(Slot::Main)?;
    answer.report.clone().filter(|report| !report.add.is_empty()).ok_or_else(|| why_no_plan(&answer, &state.settings))
}

fn why_no_plan(answer: &Proposal, settings: &Settings) -> EngineError {
    let reported = answer.report.iter().flat_map(|report| report.summary.iter().chain(&report.decisions));
    let said = reported.chain(&answer.doubts).next().cloned();
    EngineError::NoPlan(match &answer.end {
        AgentEnd::Stopped => return EngineError::Halted,
        AgentEnd::NeedsAttention(why) | AgentEnd::Unavailable(Outage { reason: why, .. }) => why.clone(),
        end => {
            let why = attempt::failure(end, settings).or(said);
            why.unwrap_or_else(|| "its report has no steps under `add`".to_owned())
        }
    })
}
