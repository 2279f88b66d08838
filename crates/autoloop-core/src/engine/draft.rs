//! A plan for a person to approve, made before there is a run.

use super::iteration::job;
use super::{Engine, EngineError};
use crate::data::history::CommitId;
use crate::data::session::{AgentEnd, Outage, Role};
use crate::data::state::{Decision, Runner, State};
use crate::policy::judge::attempt::{self, Assignment, Proposal};
use crate::policy::settle::growth;
use crate::prose::prompt::{self, Start};

impl Engine {
    /// Has an agent break the first item of `state` into steps, reading the commit `parent`.
    ///
    /// The result has those steps as its queue, and the agent's questions as its decisions. Its
    /// checks are the agent's own commands, for the caller to show. No branch is made.
    pub fn draft(&mut self, mut state: State, parent: &CommitId) -> Result<State, EngineError> {
        state.check()?;
        self.wake()?;
        let (_, base) = self.base(parent)?;
        self.repository.reset(&base.id, &base.tree)?;
        let item = state.queue.first().cloned().ok_or_else(|| EngineError::NoPlan("there is no goal".to_owned()))?;
        let runner = state.runner.unwrap_or(Runner::Command);
        let assignment =
            Assignment { iteration: 1, item: item.id.clone(), role: Role::Plan, runner, started_at: self.now() };
        let mut job = job(&state, &item, &assignment, prompt::prompt(&state, &item, &assignment, Start::Tip, &[]));
        job.services.clear();
        let answer = Proposal::from_session(self.run_agent(&job)?, &state.settings);
        let Some(report) = answer.report.as_ref().filter(|report| !report.add.is_empty()) else {
            let said = answer
                .report
                .iter()
                .flat_map(|report| report.summary.iter().chain(&report.decisions))
                .chain(&answer.doubts)
                .next()
                .cloned();
            return Err(EngineError::NoPlan(match &answer.end {
                AgentEnd::Stopped => return Err(EngineError::Halted),
                AgentEnd::NeedsAttention(why) | AgentEnd::Unavailable(Outage { reason: why, .. }) => why.clone(),
                end => {
                    attempt::failure(end, &state.settings)
                        .or(said)
                        .unwrap_or_else(|| "its report has no steps under `add`".to_owned())
                        + "; try again, or reword the goal"
                }
            }));
        };
        state.queue = (1..)
            .zip(&report.add)
            .map(|(number, new): (u32, _)| growth::step(number.to_string().into(), new))
            .collect();
        state.queue.last_mut().into_iter().for_each(|last| last.check = item.check.clone().or(last.check.take()));
        state.decisions_for_user.extend(report.decisions.iter().map(Decision::new));
        Ok(state)
    }
}
