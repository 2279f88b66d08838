//! The top level of STATE.json.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::review::FindingStatus;
use super::runner;
use super::{Decision, Ending, FollowUp, Item, ItemId, ListContext, Posture, RunRecord, Runner, Settings, Spend};
use crate::data::json::{Unknown, is_default};
use crate::data::text;
use crate::data::time::Moment;

/// The version of STATE.json that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

/// The state of one run, stored at `.claude/autonomous/STATE.json` on its branch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "autoloop STATE.json")]
#[non_exhaustive]
pub struct State {
    /// The version of this format. Absent means 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = FORMAT_VERSION))]
    pub(crate) format_version: Option<u32>,
    /// The branch that holds the run.
    pub branch: String,
    /// What the run is for, in the user's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<String>,
    /// The list that the queue was read from, which every session is told of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) list_context: ListContext,
    /// Set when the run answers a review, or makes again what conflicted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follow_up: Option<FollowUp>,
    /// The agent that does the work.
    #[serde(flatten, with = "runner::Worker")]
    #[schemars(with = "runner::Worker")]
    pub runner: Option<Runner>,
    /// What the agent may touch. Absent means `workspace-contained`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission_mode: Option<Posture>,
    /// The branch that the run was cut from.
    pub parent_branch: Option<String>,
    /// The commit that the run was cut from.
    pub parent_sha: Option<String>,
    /// When the run began.
    pub started_at: Option<Moment>,
    /// No iteration starts after this.
    pub stop_at: Option<Moment>,
    /// How many iterations have been spent.
    #[serde(default)]
    pub iteration: u32,
    /// When the engine last wrote this file.
    pub last_heartbeat: Option<Moment>,
    /// The work, in order.
    pub queue: Vec<Item>,
    /// The item to take first.
    pub current: Option<ItemId>,
    /// The next step, as an instruction to a stranger.
    pub next_action: Option<String>,
    /// Questions that only the user can answer.
    #[serde(default)]
    pub decisions_for_user: Vec<Decision>,
    /// Rules that every prompt repeats.
    #[serde(default)]
    pub limits: Vec<String>,
    /// The settings, fixed when the run starts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub settings: Settings,
    /// What the engine has recorded about the run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) record: RunRecord,
    #[serde(flatten)]
    pub(crate) unknown: Unknown,
}

impl State {
    /// A run of one task. The text reaches the agent unchanged.
    pub fn for_task(task: &str) -> Self {
        let first_line = task.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let item = Item::new("task", text::one_line(first_line, 120));
        Self { goal: Some(task.to_owned()), ..Self::for_queue(vec![item]) }
    }

    /// A run of several items.
    pub fn for_queue(queue: Vec<Item>) -> Self {
        Self { queue, ..Self::default() }
    }

    /// The item with this id.
    pub fn item(&self, id: &ItemId) -> Option<&Item> {
        self.queue.iter().find(|item| item.id == *id)
    }

    pub(crate) fn position(&self, id: &ItemId) -> Option<usize> {
        self.queue.iter().position(|item| item.id == *id)
    }

    /// Whether an engine has started this run, as opposed to a person having prepared it.
    pub fn is_started(&self) -> bool {
        self.record.revision > 0
    }

    /// Why and when the run stopped, if it has.
    pub fn ending(&self) -> Option<&Ending> {
        self.record.ended.as_ref()
    }

    /// What the agents have used so far.
    pub fn spend(&self) -> &Spend {
        &self.record.spend
    }

    /// The commit that the run's own commits start from.
    pub fn base(&self) -> Option<&crate::data::history::CommitId> {
        self.record.base.as_ref()
    }

    /// Whether nothing is left: every item is done, replaced or set aside by the user.
    pub fn is_complete(&self) -> bool {
        self.queue.iter().all(|item| !item.is_left())
    }

    /// Whether the tip failed in a clean checkout when the run ended: the set-up, the gate or the final gate.
    pub fn fails_in_fresh_clone(&self) -> bool {
        self.record.fresh_clone_failure().is_some() || self.record.final_gate_failure().is_some()
    }

    pub(crate) fn work_commits(&self) -> usize {
        self.queue.iter().map(|item| item.record.commits.len()).sum()
    }

    /// The decisions that await an answer, each with its number, which never changes.
    pub fn open_decisions(&self) -> impl Iterator<Item = (usize, &Decision)> {
        (1..).zip(&self.decisions_for_user).filter(|(_, decision)| decision.answer().is_none())
    }

    /// The same work with no history, ready to be started as a run of its own.
    pub fn afresh(mut self) -> Self {
        self.queue.iter_mut().for_each(|item| (*item.record, item.evidence) = Default::default());
        let branch = if self.record.revision > 0 { String::new() } else { self.branch };
        Self { branch, iteration: 0, started_at: None, last_heartbeat: None, record: RunRecord::default(), ..self }
    }

    /// Whether it has no gate, and has not been told to do without one.
    pub fn seeks_gate(&self) -> bool {
        self.settings.verify.is_none()
    }

    /// Whether the changes of any of its runners are reviewed.
    pub(crate) fn has_reviewer(&self) -> bool {
        self.runners().into_iter().any(|runner| self.settings.reviewer(runner).is_some())
    }

    /// Every runner that the run may use: its own, the fallback and the reviewer's.
    pub fn runners(&self) -> std::collections::BTreeSet<Runner> {
        [Some(self.runner.unwrap_or(Runner::Command)), self.settings.fallback, self.settings.review_runner]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Every shell command and agent argument that the run would execute, each after what it is for.
    /// Show them before a run from another machine is carried on.
    pub fn commands(&self) -> Vec<(String, &str)> {
        let findings = self.queue.iter().flat_map(|item| {
            let unmended = item.record.findings.iter().filter(|finding| finding.status != FindingStatus::Mended);
            unmended.map(|finding| (format!("finding of {}", item.id), finding.reproduction.run.as_str()))
        });
        let shows = self.queue.iter().flat_map(|item| {
            let waiting = item.record.waiting.iter().filter_map(|change| change.report["show"].as_array()).flatten();
            let mending = item.record.mending.iter().flat_map(|mending| &mending.show).map(|show| show.run.as_str());
            let all = waiting.filter_map(|show| show["run"].as_str()).chain(mending);
            all.map(|command| (format!("show of {}", item.id), command))
        });
        self.given_commands().into_iter().chain(findings).chain(shows).collect()
    }

    /// Those of the [commands](Self::commands) that were given to the run, and that no session of it wrote.
    pub fn given_commands(&self) -> Vec<(String, &str)> {
        let checks = self
            .queue
            .iter()
            .flat_map(|item| item.commands().map(|(name, command)| (format!("{name} of {}", item.id), command)));
        self.commands_of_run().map(|(name, command)| (name.to_owned(), command)).chain(checks).collect()
    }

    /// Those of [`State::commands`] that belong to no one item.
    pub(crate) fn commands_of_run(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let settings = &self.settings;
        let main = [
            ("agent", &settings.command),
            ("set-up", &settings.setup),
            ("formatter", &settings.fix),
            ("gate", &settings.verify),
            ("final gate", &settings.final_verify),
        ];
        let main = main.into_iter().filter_map(|(name, command)| Some((name, command.as_ref()?)));
        let args = settings.agent_args.iter().flatten().map(|arg| ("agent argument", arg));
        let services = settings.services.iter().flatten();
        let services = services.flat_map(|service| [("service", &service.command), ("service check", &service.ready)]);
        main.chain(args).chain(services).map(|(name, command)| (name, command.as_str()))
    }

    /// The posture in force.
    pub fn posture(&self) -> Posture {
        self.permission_mode.unwrap_or(Posture::WorkspaceContained)
    }
}
