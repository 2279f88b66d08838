//! A plan for a person to approve, made before there is a run.

use super::error::{EngineError, Result};
use super::parts::Parts;
use super::start;
use super::workshop::agent_job;
use crate::data::history::CommitId;
use crate::data::session::{AgentEnd, Outage, Role};
use crate::data::state::{Runner, Settings, Spend, State};
use crate::policy::judge::attempt::{self, Assignment, Proposal};
use crate::policy::settle::growth;
use crate::prose::prompt::{self, Start};

pub(super) fn draft(parts: &mut Parts, mut state: State, parent: &CommitId) -> Result<State> {
    let base = start::base(parts, parent)?;
    parts.workshop.reset(&base, &base.tree)?;
    let goal = state.queue.first().cloned().ok_or_else(|| EngineError::NoPlan("there is no goal".to_owned()))?;
    let (runner, started_at) = (state.runner.unwrap_or(Runner::Command), parts.clock.moment());
    let assignment = Assignment { iteration: 1, item: goal.id.clone(), role: Role::Plan, runner, started_at };
    let prompt = prompt::prompt(&state, &goal, &assignment, Start::Tip, &[], None);
    let mut job = agent_job(&state, &goal, &assignment, prompt, &Spend::default());
    job.services.clear();
    let answer = parts.workshop.run_agent(&state, &job, Ok)?;
    let report = answer.report.as_ref().filter(|report| !report.add.is_empty());
    let report = report.ok_or_else(|| why_no_plan(&answer, &state.settings))?;
    growth::take_draft(&mut state, &goal, report);
    Ok(state)
}

fn why_no_plan(answer: &Proposal, settings: &Settings) -> EngineError {
    let reported = answer.report.iter().flat_map(|report| report.summary.iter().chain(&report.decisions));
    let said = reported.chain(&answer.doubts).next().cloned();
    EngineError::NoPlan(match &answer.end {
        AgentEnd::Stopped => return EngineError::Halted,
        AgentEnd::NeedsAttention(why) | AgentEnd::Unavailable(Outage { reason: why, .. }) => why.clone(),
        end => {
            let why = attempt::failure(end, settings).or(said);
            why.unwrap_or_else(|| "its report has no steps under `add`".to_owned()) + "; try again, or reword the goal"
        }
    })
}
