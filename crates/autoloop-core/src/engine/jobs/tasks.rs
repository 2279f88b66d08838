//! What the run's settings make of one session or one command.

use std::time::Duration;

use super::job::{Job, Place, Rebuild};
use crate::data::history::{Commit, TreeId};
use crate::data::session::Role;
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, ItemId, Network, Spend, State};
use crate::policy::judge::attempt::Assignment;
use crate::policy::judge::findings::LONGEST_REVIEW;
use crate::policy::judge::known_failures::KnownFailures;
use crate::policy::schedule::reserve::Reserve;
use crate::policy::schedule::{budget, model};
use crate::ports::{AgentJob, CommandJob, Task};
use crate::reading::project;

impl Job {
    /// A job that makes any slot ready for `tree`, and has no task yet.
    pub(in crate::engine) fn on(state: &State, head: &Commit, tree: &TreeId, at: About<'_>) -> Self {
        Self {
            head: head.clone(),
            tree: tree.clone(),
            basis: tree.clone(),
            set_up: state.settings.set_up().map(|command| command_job(state, Purpose::Setup, command, at)),
            is_set_up_new: state.record.gate_since.is_some(),
            build: None,
            task: None,
            place: Place::Any,
            rebuild: Rebuild::Never,
            known_failures: KnownFailures::of(state),
        }
    }

    pub(in crate::engine) fn running(self, command: CommandJob) -> Self {
        Self { task: Some(Task::Command(Box::new(command))), ..self }
    }

    /// The same for comparison, so that the next attempt is not shown its output for that of the change.
    pub(in crate::engine) fn without_change(mut self) -> Self {
        if let Some(Task::Command(command)) = &mut self.task {
            command.is_without_change = true;
        }
        self.set_up.iter_mut().for_each(|set_up| set_up.is_without_change = true);
        self
    }

    pub(in crate::engine) fn with_session(self, session: AgentJob) -> Self {
        Self { task: Some(Task::Session(Box::new(session))), ..self }
    }
}

/// `pending` is what earlier sessions of the same iteration have used.
pub(in crate::engine) fn agent_job(
    state: &State,
    item: &Item,
    assignment: &Assignment,
    prompt: String,
    pending: &Spend,
) -> AgentJob {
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
        network: state.settings.network(),
        command: settings.command.clone(),
        model: model::choose(settings, item, assignment.role).filter(|_| is_first_choice),
        args: settings.agent_args.clone().filter(|_| is_first_choice).unwrap_or_default(),
        timeout: if assignment.role == Role::Review {
            settings.timeout().min(LONGEST_REVIEW)
        } else {
            settings.timeout()
        },
        idle_timeout: settings.idle_timeout(),
        budget_usd: budget::usd_left(state, pending),
        reserve: Reserve::of(state),
        limit_patterns: settings.limit_patterns.clone().unwrap_or_default(),
        services: settings.services.clone().unwrap_or_default(),
        folders: project::folders(settings),
        old: None,
        pictures: Vec::new(),
        may_begin_project: state.seeks_gate(),
    }
}

/// The item and the iteration that a command runs for.
pub(in crate::engine) type About<'a> = Option<(&'a ItemId, u32)>;

pub(in crate::engine) fn command_job(state: &State, purpose: Purpose, command: &str, at: About<'_>) -> CommandJob {
    let baseline = state
        .record
        .baseline
        .gate
        .as_ref()
        .filter(|gate| gate.exit_code.is_some() && !matches!(purpose, Purpose::Setup | Purpose::FinalGate));
    CommandJob {
        command: command.to_owned(),
        purpose,
        item: at.map(|(item, _)| item.clone()),
        iteration: at.map_or(0, |(_, iteration)| iteration),
        focus: None,
        traced: None,
        is_without_change: false,
        folders: project::folders(&state.settings),
        posture: state.posture(),
        network: state.settings.network(),
        is_users_own: at.is_none() && !state.is_started(),
        is_network_asked_for: state.settings.network() == Network::Restricted && !state.record.is_network_default,
        is_throwaway: false,
        junit: state.settings.junit.clone().unwrap_or_default(),
        services: state
            .settings
            .services
            .clone()
            .filter(|_| !matches!(purpose, Purpose::Setup | Purpose::Fix))
            .unwrap_or_default(),
        timeout: state.settings.command_timeout(baseline.map(|gate| Duration::from_millis(gate.millis))),
    }
}
