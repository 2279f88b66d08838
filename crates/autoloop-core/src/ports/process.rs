//! Agents and shell commands.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::PortResult;
use crate::data::hosts::Refusal;
use crate::data::session::{Role, Session};
use crate::data::state::facts::Purpose;
use crate::data::state::shown::Picture;
use crate::data::state::{ItemId, Measurement, Network, Posture, Runner, Service, Slot, State};
use crate::policy::schedule::reserve::Reserve;

/// A coding agent.
pub trait Agent {
    /// Runs one fresh session in the worktree. No process of it may be left on return.
    fn run(&mut self, job: &AgentJob, monitor: &mut dyn Monitor) -> PortResult<Session>;
}

impl<A: Agent + ?Sized> Agent for Box<A> {
    fn run(&mut self, job: &AgentJob, monitor: &mut dyn Monitor) -> PortResult<Session> {
        (**self).run(job, monitor)
    }
}

/// The shell in which set-up, gate and checks run.
pub trait Commands {
    /// Runs one command in the worktree. `None` means that the monitor stopped it.
    fn run(&mut self, job: &CommandJob, monitor: &mut dyn Monitor) -> PortResult<Option<Measurement>>;

    /// Whether a job with [`CommandJob::is_throwaway`] can run here. The error says why not, and no mutant then runs.
    fn check_throwaway(&mut self) -> Result<(), String> {
        Err("this engine's commands have no sandbox that throws writes away".to_owned())
    }

    /// Looks into whether the sandbox is why `job` has just failed as `failed`, and says so in that measurement.
    fn blame_sandbox(
        &mut self,
        _job: &CommandJob,
        _failed: &mut Measurement,
        _monitor: &mut dyn Monitor,
    ) -> PortResult<()> {
        Ok(())
    }

    /// Whether a run that has not chosen its network gets a restricted one.
    fn restricts_by_default(&mut self, _state: &State) -> bool {
        false
    }

    /// Lets a restricted network through to hosts that the user has just allowed.
    fn allow_hosts(&mut self, _hosts: &[String]) {}

    /// Takes note of a check that the user has just given, whose scripts the sandbox may therefore show.
    fn allow_check(&mut self, _check: &str) {}

    /// Where an agent can read the whole output of a command that failed in an iteration.
    fn failure_log(&mut self, _iteration: u32, _purpose: Purpose) -> Option<String> {
        None
    }

    /// The program of a Chromium browser that commands can start, to take pictures of a page.
    fn browser(&mut self) -> Option<String> {
        None
    }

    /// Ends the processes that a dead engine left behind, and says how many there were.
    fn end_leftovers(&mut self) -> usize {
        0
    }

    /// Stops the run's services, whichever engine started them.
    fn stop_services(&mut self) {}

    /// The connections that a restricted network has refused since the last call.
    fn refusals(&mut self) -> Vec<Refusal> {
        Vec::new()
    }

    /// The values of this machine's credentials, which must not land or be written down.
    fn secrets(&mut self) -> Vec<String> {
        Vec::new()
    }
}

/// The engine's side of a running process.
pub trait Monitor {
    /// To be called a few times a second. On [`Flow::Stop`] the process is to be ended.
    fn pulse(&mut self) -> Flow;

    /// Says what the agent is doing now.
    fn action(&mut self, _action: &str) {}
}

/// Whether a process may go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// It may.
    Continue,
    /// It is to be ended now.
    Stop,
}

/// One agent session to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AgentJob {
    /// The whole prompt.
    pub prompt: String,
    /// What the session is for.
    pub role: Role,
    /// The item.
    pub item: ItemId,
    /// The number of the iteration, from 1.
    pub iteration: u32,
    /// The kind of agent.
    pub runner: Runner,
    /// What it may touch.
    pub posture: Posture,
    /// Which hosts it may reach. A port that cannot restrict them has to refuse the job.
    pub network: Network,
    /// The shell command, for [`Runner::Command`] and [`Runner::Acp`].
    pub command: Option<String>,
    /// The model to ask for.
    pub model: Option<String>,
    /// More arguments for the CLI.
    pub args: Vec<String>,
    /// How long it may take.
    pub timeout: Duration,
    /// How long it may be silent.
    pub idle_timeout: Duration,
    /// What is left of the budget, in US dollars.
    pub budget_usd: Option<f64>,
    /// The share of each usage window to leave, unless that resets by the deadline.
    pub reserve: Option<Reserve>,
    /// The user's own patterns for usage-limit messages.
    pub limit_patterns: Vec<String>,
    /// The services that should be running meanwhile.
    pub services: Vec<Service>,
    /// The folders below the top that the run works in.
    pub folders: Vec<String>,
    /// For a reviewer, the slot that has the project as it was before the change. It may read that, as `AUTOLOOP_OLD`.
    #[serde(default)]
    pub old: Option<Slot>,
    /// For a reviewer, the pictures of the change. It finds each under its name in `AUTOLOOP_SHOW`.
    #[serde(default)]
    pub pictures: Vec<Picture>,
    /// The run has yet to find a gate, so the project may have yet to choose its language.
    #[serde(default)]
    pub may_begin_project: bool,
}

/// One command to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CommandJob {
    /// The shell command.
    pub command: String,
    /// What it is for.
    pub purpose: Purpose,
    /// The item, except at the start of a run.
    pub item: Option<ItemId>,
    /// The number of the iteration; 0 at the start of a run.
    pub iteration: u32,
    /// How long it may take.
    pub timeout: Duration,
    /// What it may touch.
    pub posture: Posture,
    /// Which hosts it may reach. A port that cannot restrict them has to refuse the job.
    pub network: Network,
    /// No run has begun, so the tree holds nothing that an agent or another machine wrote.
    pub is_users_own: bool,
    /// It runs for comparison, on the files without the iteration's change, so its output is not the attempt's.
    pub is_without_change: bool,
    /// The user has asked for a restricted network, so not even their own first set-up may run outside it.
    pub is_network_asked_for: bool,
    /// The code may be wrong on purpose. In any posture its writes have to be thrown away, and it may reach nothing.
    pub is_throwaway: bool,
    /// Globs of the JUnit reports that it writes.
    pub junit: Vec<String>,
    /// Only the tests that bear on this file matter, and only until one fails.
    pub focus: Option<String>,
    /// Set if [`Measurement::coverage`] is wanted, as far as it can be had: for these files, or with none for all.
    #[serde(default)]
    pub traced: Option<Vec<String>>,
    /// The services that have to be ready first.
    pub services: Vec<Service>,
    /// The folders below the top that the run works in.
    pub folders: Vec<String>,
}
