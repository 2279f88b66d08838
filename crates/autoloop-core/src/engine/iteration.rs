//! One iteration up to its candidate, and picking one up after a death.

use super::journal::{Candidate, Flight};
use super::publish::Run;
use super::{Engine, EngineError, Step};
use crate::data::alert::AlertKind;
use crate::data::session::Role;
use crate::data::state::{Item, ItemId, Runner, State, StopReason};
use crate::data::text;
use crate::policy::judge::attempt::{Assignment, Proposal};
use crate::ports::{AgentJob, Event, Snapshot};
use crate::prose::prompt::{self, Start};
use crate::prose::report::SpanKind;

/// A gate that takes the engine down with it is not tried more often than this.
const VERIFICATIONS: u32 = 2;

impl Engine {
    pub(super) fn iterate(&mut self, run: Run, id: ItemId, role: Role, runner: Runner) -> Result<Step, EngineError> {
        match self.prepare_worktree(&run.state, &run.tip) {
            Err(EngineError::Halted) => return Ok(Step::Continued),
            Err(error @ EngineError::SetUp(_)) => {
                return self.end(run, StopReason::NeedsAttention, Some(text::one_line(&error.to_string(), 600)));
            }
            prepared => prepared?,
        }
        self.end_wait();
        let survey = (role == Role::Survey).then(|| Item::new(id.clone(), "Look for work worth doing"));
        let item = survey.as_ref().or(run.state.item(&id)).ok_or(EngineError::NoRun)?;
        let (start, tree) = match item.record.kept.as_ref().filter(|_| role == Role::Work) {
            None => (Start::Tip, run.tip.tree.clone()),
            Some(kept) => {
                match self.repository.reuse(kept, &run.tip.tree)? {
                    Some(tree) => (Start::KeptEdits, tree),
                    None => {
                        self.note(format!("The edits at {kept} are missing or conflict with the tip, so this attempt starts from the tip."));
                        (Start::EditsLost, run.tip.tree.clone())
                    }
                }
            }
        };
        self.repository.reset(&run.tip.id, &tree)?;

        let assignment =
            Assignment { iteration: run.state.iteration + 1, item: id, role, runner, started_at: self.now() };
        let prompt = match role {
            Role::Survey => prompt::survey(&run.state, &assignment, &self.look_around(&run.tip)?),
            _ => prompt::prompt(&run.state, item, &assignment, start, &self.protection(&run.state, item)?.names()),
        };
        let job = job(&run.state, item, &assignment, prompt);
        // What moved between two iterations is the user's doing.
        self.repository.moved_refs()?;
        let revision = run.state.record.revision;
        let mut flight =
            Flight { revision, assignment, base: run.tip.clone(), start: tree, candidate: None, verifications: 0 };
        self.journal.flight = Some(flight.clone());
        self.save_journal()?;
        self.emit(&Event::IterationStarted {
            iteration: job.iteration,
            item: job.item.clone(),
            title: text::one_line(&self.secrets.redact(&item.title), 200),
            role,
            runner,
            spend: run.state.spend().clone(),
        });

        let session = self.run_agent(&job)?;
        let candidate = self.candidate(&flight, Proposal::from_session(session, &run.state.settings))?;
        flight.candidate = Some(candidate.clone());
        self.cached = Some(run);
        self.conclude(flight, candidate)
    }

    /// Concludes an iteration that was begun and never published.
    pub(super) fn finish_flight(&mut self) -> Result<Option<Step>, EngineError> {
        let Some(mut flight) = self.journal.flight.take() else { return Ok(None) };
        if self.state()?.record.revision != flight.revision {
            return Ok(None);
        }
        let Assignment { iteration, item, .. } = flight.assignment.clone();
        if flight.candidate.is_none() || flight.verifications > 0 {
            let last_known =
                self.journal.spans.last().map(|span| span.to).max(Some(flight.assignment.started_at.timestamp()));
            last_known.into_iter().for_each(|from| self.spent(SpanKind::Death, from));
            let branch = self.state()?.branch.clone();
            self.alert(
                AlertKind::Restarted,
                &branch,
                Some(&item),
                &format!("The engine died in iteration {iteration} and was restarted."),
            );
        }
        let candidate = match flight.candidate.clone() {
            None => {
                self.note(format!(
                    "Recovered iteration {iteration} on item {item}, which was interrupted while the agent worked."
                ));
                self.candidate(&flight, Proposal::after_death())?
            }
            Some(Candidate { tree, proposal }) if flight.verifications >= VERIFICATIONS => {
                self.note(format!(
                    "Recovered iteration {iteration} on item {item}, which was interrupted twice during verification."
                ));
                Candidate { tree, proposal: Proposal { spend: proposal.spend, ..Proposal::after_death() } }
            }
            Some(candidate) if flight.verifications > 0 => {
                self.note(format!(
                    "Recovered iteration {iteration} on item {item}, which was interrupted; verifying its saved edits."
                ));
                candidate
            }
            Some(candidate) => candidate,
        };
        flight.candidate = Some(candidate.clone());
        self.conclude(flight, candidate).map(Some)
    }

    /// Takes the agent's files. If the worktree is gone, what it began with still stands.
    fn candidate(&mut self, flight: &Flight, mut proposal: Proposal) -> Result<Candidate, EngineError> {
        let snapshot = self.repository.snapshot(&flight.start)?.unwrap_or_else(|| {
            proposal
                .notes
                .push("The worktree was lost, and this attempt's edits with it; it will be rebuilt.".to_owned());
            if proposal.report.take().is_some() {
                proposal.end = crate::data::session::AgentEnd::Failed("lost its worktree".to_owned());
            }
            Snapshot::new(flight.start.clone(), Vec::new())
        });
        proposal.note_left_out(&snapshot.left_out);
        let tree = if flight.assignment.role == Role::Work { snapshot.tree } else { flight.base.tree.clone() };
        Ok(Candidate { tree, proposal })
    }
}

pub(super) fn job(state: &State, item: &Item, assignment: &Assignment, prompt: String) -> AgentJob {
    let settings = &state.settings;
    // Model names and arguments mean nothing to another CLI.
    let is_first_choice = state.runner.is_none_or(|runner| runner == assignment.runner);
    AgentJob {
        prompt,
        role: assignment.role,
        item: item.id.clone(),
        iteration: assignment.iteration,
        runner: assignment.runner,
        posture: state.posture(),
        command: settings.command.clone(),
        model: item.model.clone().or(settings.model.clone()).filter(|_| is_first_choice),
        args: settings.agent_args.clone().filter(|_| is_first_choice).unwrap_or_default(),
        timeout: settings.timeout(),
        idle_timeout: settings.idle_timeout(),
        budget_usd: settings.budget_usd.map(|budget| budget - state.spend().usd),
        limit_patterns: settings.limit_patterns.clone().unwrap_or_default(),
        services: settings.services.clone().unwrap_or_default(),
    }
}
