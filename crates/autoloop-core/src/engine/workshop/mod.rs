//! The workshop: the worktree, and every process that runs in it.

mod jobs;
mod outcomes;
mod supervisor;

pub(super) use jobs::{Place, agent_job, command_job};
pub(super) use outcomes::{presentable, proposal_of};
pub(super) use supervisor::Supervisor;

use super::error::{EngineError, Result};
use super::journal::Journal;
use super::shared::Shared;
use crate::data::history::{Commit, TreeId};

use crate::data::request::Request;
use crate::data::state::facts::Purpose;
use crate::data::state::{GateHealth, Measurement, Network, State};
use crate::data::text;
use crate::policy::judge::attempt::{Interruption, Proposal};
use crate::policy::judge::{health, known_failures};
use crate::ports::{Agent, AgentJob, Clock, CommandJob, Commands, Event, Flow, Monitor, Snapshot, Worktree};
use crate::prose::report::SpanKind;

pub(super) struct Workshop {
    worktree: Shared<dyn Worktree>,
    agent: Box<dyn Agent>,
    commands: Box<dyn Commands>,
    supervisor: Supervisor,
    clock: Shared<dyn Clock>,
    journal: Journal,
    /// No run has begun, so someone is waiting, and no ending will stop the services.
    pub(super) is_rehearsing: bool,
}

/// The gate on a commit, as opposed to a candidate.
pub(super) struct GateRun {
    pub(super) gate: Measurement,
    /// It failed first, and passed when it was run again.
    pub(super) was_flaky: bool,
}

impl Workshop {
    pub(super) fn new(
        worktree: Shared<dyn Worktree>,
        agent: Box<dyn Agent>,
        commands: Box<dyn Commands>,
        supervisor: Supervisor,
        clock: Shared<dyn Clock>,
        journal: Journal,
    ) -> Self {
        Self { worktree, agent, commands, supervisor, clock, journal, is_rehearsing: false }
    }

    /// Ends the processes that a dead engine left, if there was one. Says what cut short any work in flight.
    pub(super) fn end_leftovers(&mut self) -> Interruption {
        let follows_death = self.supervisor.store.with(|store| store.follows_death());
        let ended = if follows_death { self.commands.end_leftovers() } else { 0 };
        if ended > 0 {
            let programs = text::count(ended, "leftover program");
            self.supervisor.reporter.note(&format!("Ended {programs} that an earlier engine left running."));
        }
        if follows_death { Interruption::Death } else { Interruption::Failure }
    }

    /// Where an agent can read the whole output of a command that failed.
    pub(super) fn failure_log(&mut self, iteration: u32, step: Purpose) -> Option<String> {
        self.commands.failure_log(iteration, step)
    }

    /// Passes on what a restricted network has refused, in any lane.
    pub(super) fn report_refusals(&mut self) {
        self.commands.refusals().into_iter().for_each(|refusal| self.supervisor.reporter.refuse(refusal));
    }

    /// Widens the sandbox by what a request of the user's allows.
    pub(super) fn allow(&mut self, state: &State, request: &Request) {
        let hosts = state.hosts_allowed_by(request);
        if !hosts.is_empty() {
            self.commands.allow_hosts(&hosts);
        }
        if let Some(check) = request.check() {
            self.commands.allow_check(check);
        }
    }

    /// Why no mutant can run here, if none can.
    pub(super) fn check_throwaway(&mut self) -> std::result::Result<(), String> {
        self.commands.check_throwaway()
    }

    /// Restricts the network of a run that has yet to begin and has not chosen one, wherever that can be done.
    pub(super) fn choose_network(&mut self, state: &mut State) {
        if !state.is_started() && state.settings.network.is_none() && self.commands.restricts_by_default(state) {
            (state.settings.network, state.record.is_network_default) = (Some(Network::Restricted), true);
        }
    }

    /// Finds out whether the sandbox is why a command has failed on `tip`, while someone is there to be asked.
    pub(super) fn blame_sandbox(&mut self, job: &CommandJob, tip: &Commit, failed: &mut Measurement) -> Result<()> {
        if !self.is_rehearsing || health::health(failed) != GateHealth::Red {
            return Ok(());
        }
        self.reset(tip, &tip.tree)?;
        if job.purpose == Purpose::Setup {
            self.worktree.with(|worktree| worktree.begin_set_up())?;
        }
        self.commands.blame_sandbox(job, failed, &mut self.supervisor)?;
        self.reset(tip, &tip.tree)
    }

    pub(super) fn stop_services(&mut self) {
        self.commands.stop_services();
    }

    /// Makes the files those of `tree`, on top of the commit `head`.
    pub(super) fn reset(&self, head: &Commit, tree: &TreeId) -> Result<()> {
        Ok(self.worktree.with(|worktree| worktree.reset(&head.id, tree))?)
    }

    /// Has the worktree built anew, as a clone would be.
    pub(super) fn discard(&self) -> Result<()> {
        Ok(self.worktree.with(|worktree| worktree.discard())?)
    }

    pub(super) fn is_set_up(&self) -> Result<bool> {
        Ok(self.worktree.with(|worktree| worktree.is_set_up())?)
    }

    pub(super) fn finish_set_up(&self) -> Result<()> {
        Ok(self.worktree.with(|worktree| worktree.finish_set_up())?)
    }

    /// The files as an agent left them. `None` if the worktree is lost.
    pub(super) fn snapshot(&self, base: &TreeId) -> Result<Option<Snapshot>> {
        Ok(self.worktree.with(|worktree| worktree.snapshot(base))?)
    }

    /// The files of `base` as a command left them. Any others are deleted.
    pub(super) fn sweep(&self, base: &TreeId) -> Result<Snapshot> {
        Ok(self.worktree.with(|worktree| worktree.sweep(base))?)
    }

    /// Puts the worktree at `tip`, and runs the set-up if the worktree is new.
    pub(super) fn prepare(&mut self, state: &State, tip: &Commit) -> Result<()> {
        self.reset(tip, &tip.tree)?;
        if self.is_set_up()? {
            return Ok(());
        }
        if let Some(command) = state.settings.set_up() {
            let job = command_job(state, Purpose::Setup, command, None);
            let setup = self.run_command(state, &job)?;
            if !setup.as_ref().is_some_and(Measurement::passed) {
                self.sweep(&tip.tree)?;
                let mut setup = setup.ok_or(EngineError::Halted)?;
                self.blame_sandbox(&job, tip, &mut setup)?;
                return Err(EngineError::SetUp(Box::new(setup)));
            }
        }
        self.finish_set_up()?;
        self.reset(tip, &tip.tree)
    }

    /// Prepares the worktree and runs the gate on `tip`, if there is a gate.
    pub(super) fn run_gate(&mut self, state: &State, tip: &Commit) -> Result<Option<GateRun>> {
        self.prepare(state, tip)?;
        let Some(command) = state.settings.gate() else { return Ok(None) };
        let mut failures = 0;
        loop {
            let job = command_job(state, Purpose::Gate, command, None);
            let gate = self.run_command(state, &job)?;
            self.sweep(&tip.tree)?;
            let mut gate = gate.ok_or(EngineError::Halted)?;
            let is_red = health::health(&gate) == GateHealth::Red && !gate.lacks_service;
            if !is_red || !health::is_worth_a_retry(state, &gate, failures + 1) {
                self.blame_sandbox(&job, tip, &mut gate)?;
                return Ok(Some(GateRun { was_flaky: gate.passed() && failures > 0, gate }));
            }
            failures += 1;
            self.reset(tip, &tip.tree)?;
        }
    }

    /// Runs one session in the worktree as it is, and has `store` save its proposal before anything else can fail.
    pub(super) fn run_agent<T>(
        &mut self,
        state: &State,
        job: &AgentJob,
        store: impl FnOnce(Proposal) -> Result<T>,
    ) -> Result<T> {
        let started = self.clock.timestamp();
        self.supervisor.show(&format!("{} is starting", job.runner));
        let session = self.agent.run(job, &mut self.supervisor)?;
        self.report_refusals();
        let took = self.clock.timestamp().duration_since(started).try_into().unwrap_or_default();
        let reporter = self.supervisor.reporter.clone();
        let stored =
            store(proposal_of(session, took, || self.supervisor.pulse() == Flow::Stop, &state.settings, &reporter))?;
        self.journal.change(|entry| entry.add_span(SpanKind::Work, started, self.clock.timestamp()))?;
        Ok(stored)
    }

    /// Runs a command in the worktree as it is. `None` means that a halt stopped it.
    pub(super) fn run_command(&mut self, state: &State, job: &CommandJob) -> Result<Option<Measurement>> {
        let (purpose, command) = (job.purpose, &job.command);
        let (reporter, started) = (self.supervisor.reporter.clone(), self.clock.timestamp());
        let shown = text::plain(&reporter.redact(command));
        self.supervisor.show(&format!("{} `{}`", purpose.words(), text::one_line(&shown, 160)));
        reporter.emit(&Event::CommandStarted { purpose, command: shown.clone() });
        if purpose == Purpose::Setup {
            self.worktree.with(|worktree| worktree.begin_set_up())?;
        }
        let run = self.commands.run(job, &mut self.supervisor)?;
        self.report_refusals();
        if let Some(changed) = run.as_ref().and_then(|run| run.changed_outside.as_ref()) {
            reporter.warn(&format!("While `{}` ran, {changed}", text::one_line(&shown, 100)));
        }
        let Some(run) = run.filter(|run| run.passed() || self.supervisor.pulse() == Flow::Continue) else {
            return Ok(None);
        };
        self.journal.change(|entry| entry.add_span(SpanKind::Gate, started, self.clock.timestamp()))?;
        if !run.passed() {
            // A full disk is not held against anyone.
            self.journal.check_room()?;
        }
        let run = known_failures::applied(state, command, presentable(run, command, &reporter));
        reporter.emit(&Event::CommandFinished { purpose, measurement: run.clone() });
        Ok(Some(run))
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        if self.is_rehearsing {
            self.stop_services();
        }
    }
}
