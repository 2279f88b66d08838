//! The sections of the report, as data.

use super::pace::pace;
use std::collections::BTreeSet;

use serde::Serialize;

use super::headline::headline;
use super::{Context, ItemReport, NextStep, Question, distrust, next, reviewing};
use crate::data::history::{CommitId, FileChange};
use crate::data::paths::{self, Part};
use crate::data::state::{BlockCause, Consent, Evidence, Item, ItemId, Measurement, Proof, Spend, State, Status};
use crate::data::text::{self, one_line};
use crate::policy::schedule::queue;

/// How far a run got and what to trust. It serializes to the JSON of `autoloop report`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// One sentence: how far the run really got.
    pub headline: String,
    /// The run branch.
    pub branch: String,
    /// Questions for the user.
    pub decisions: Vec<String>,
    /// The number by which each of those is answered.
    pub decision_numbers: Vec<usize>,
    /// The same questions, each with its item and the command that answers it.
    pub questions: Vec<Question>,
    /// What changed.
    pub changed: Changed,
    /// Every item, with its evidence and its doubts.
    pub items: Vec<ItemReport>,
    /// The items that are proven.
    pub proven: Vec<Proven>,
    /// Items that are not finished.
    pub open: Vec<Open>,
    /// What should not be taken on trust.
    pub distrust: Vec<String>,
    /// What the agents used.
    pub spend: Spend,
    /// The part of that which the reviewers used.
    pub review_spend: Spend,
    /// What the reviewer found and cost, in sentences. Empty if there was none.
    pub review: Vec<String>,
    /// The gate.
    pub gate: Option<String>,
    /// The item whose change brought the gate, in a run that began without one.
    pub gate_since: Option<ItemId>,
    /// How the lanes did and what would make them faster, in sentences. Empty if agents did not work side by side.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lanes: Vec<String>,
    /// What the user can do next.
    pub next: Vec<NextStep>,
    /// How many of the first entries of `distrust` concern the whole run. The others stand with their items.
    #[serde(skip)]
    pub(super) distrust_of_run: usize,
}

/// What a run changed.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Changed {
    /// The items that landed commits.
    pub items: Vec<Landed>,
    /// Files of the product itself.
    pub product: Vec<FileChange>,
    /// Tests.
    pub tests: Vec<FileChange>,
    /// Documentation.
    pub docs: Vec<FileChange>,
    /// Lock files, which tools write.
    pub lock_files: Vec<FileChange>,
    /// The dependencies that the items add.
    pub dependencies: Vec<String>,
}

/// An item's work commits.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Landed {
    /// The item.
    pub id: ItemId,
    /// The agent's summary, or else the title.
    pub summary: String,
    /// The commits, oldest first.
    pub commits: Vec<CommitId>,
}

/// A proven item and what was measured.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Proven {
    /// The item.
    pub id: ItemId,
    /// Its title.
    pub title: String,
    /// The strongest thing known.
    pub evidence: Evidence,
    /// The gate, on its last commit.
    pub gate: Option<Measurement>,
    /// Its own check.
    pub check: Option<Measurement>,
    /// What came of making its change wrong.
    pub proof: Option<Proof>,
    /// What the reviewer said.
    pub review: Option<String>,
}

/// An item that is not finished.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Open {
    /// The item.
    pub id: ItemId,
    /// Its title.
    pub title: String,
    /// Where it stands.
    pub status: Status,
    /// Why it is not finished, where that is known.
    pub reason: Option<String>,
    /// What the agent says that it tried.
    pub tried: Vec<String>,
    /// The end of the output of its last failure.
    pub output: Option<String>,
    /// The next step.
    pub next_action: Option<String>,
    /// The ref of its edits that did not land.
    pub kept: Option<String>,
}

impl Report {
    /// The report on a run, ended or not.
    pub fn new(state: &State, context: &Context) -> Self {
        let done = queue::done_ids(state);
        let unmet =
            |item: &Item| item.depends_on.iter().filter(|id| !done.contains(id)).map(ItemId::to_string).collect();
        let (questions, of_run) = (next::questions(state, &context.surroundings), distrust::distrust(state, context));
        let items: Vec<_> = state.queue.iter().map(|item| ItemReport::new(state, item, context)).collect();
        let of_items =
            items.iter().flat_map(|item| item.warnings().map(|doubt| format!("{}: {}", item.id, doubt.text)));
        Self {
            headline: headline(state, context.phase),
            branch: text::plain(&state.branch),
            decisions: questions.iter().map(|question| question.text.clone()).collect(),
            decision_numbers: questions.iter().map(|question| question.number).collect(),
            questions,
            changed: changed(state, context),
            proven: state.queue.iter().filter_map(proven).collect(),
            open: state.queue.iter().filter(|item| item.is_left()).map(|item| open(item, unmet(item))).collect(),
            distrust_of_run: of_run.len(),
            distrust: of_run.into_iter().chain(of_items).collect(),
            items,
            next: next::steps(state, context),
            spend: state.spend().clone(),
            review_spend: state.record.review_spend.clone(),
            review: reviewing::account(state),
            gate: state.queue.iter().rev().find_map(|item| Some(item.record.facts.gate.as_ref()?.command.clone())),
            gate_since: state.record.gate_since.clone(),
            lanes: pace(state),
        }
    }
}

fn changed(state: &State, context: &Context) -> Changed {
    let (lock_files, written): (Vec<_>, Vec<_>) =
        context.changes.iter().cloned().partition(|it| paths::is_lockfile(&it.path));
    let files = |part| written.iter().filter(|change| paths::part(&change.path) == part).cloned().collect();
    let dependencies: BTreeSet<_> = context.item_changes.values().flat_map(|it| it.dependencies.clone()).collect();
    let landed = |item: &Item| Landed {
        id: item.id.clone(),
        summary: one_line(item.record.summary.as_ref().unwrap_or(&item.title), 300),
        commits: item.record.commits.clone(),
    };
    Changed {
        items: state.queue.iter().filter(|item| !item.record.commits.is_empty()).map(landed).collect(),
        product: files(Part::Product),
        tests: files(Part::Test),
        docs: files(Part::Docs),
        lock_files,
        dependencies: dependencies.into_iter().collect(),
    }
}

fn proven(item: &Item) -> Option<Proven> {
    let evidence = item.evidence.filter(|evidence| item.status == Status::Done && *evidence == Evidence::Proven)?;
    let facts = item.record.facts.clone();
    Some(Proven {
        id: item.id.clone(),
        title: one_line(&item.title, 200),
        evidence,
        gate: facts.gate,
        check: facts.check,
        proof: facts.proof,
        review: facts.review.map(|review| review.to_string()),
    })
}

fn open(item: &Item, unmet: Vec<String>) -> Open {
    let record = &item.record;
    let reason = match &record.blocked {
        _ if item.consent() == Some(Consent::Given) => {
            Some("you said yes, and its change lands when the run goes on".to_owned())
        }
        Some(block) if item.consent() == Some(Consent::Refused) => Some(format!("after your no, {}", block.reason)),
        Some(block) if block.cause == BlockCause::Strikes => Some(block.reason.clone()),
        Some(block) if matches!(block.cause, BlockCause::Decision | BlockCause::HeldBack) => {
            Some(format!("needs your decision: {}", block.reason))
        }
        Some(block) => Some(format!("the agent says: {}", block.reason)),
        None if !unmet.is_empty() => Some(format!("waits for {}", text::some_of(&unmet, 5))),
        None if record.mending.is_some() && record.failures.is_empty() => {
            Some("its change has gone back to the agent, and the run goes on with that".to_owned())
        }
        None => record.failures.last().map(|failure| failure.reason.clone()),
    };
    let mut tried: Vec<_> = record.failures.iter().filter_map(|failure| failure.tried.clone()).collect();
    tried.dedup();
    Open {
        id: item.id.clone(),
        title: one_line(&item.title, 200),
        status: item.status,
        reason,
        tried,
        output: record
            .failures
            .last()
            .map(|failure| text::ends(&failure.output, 800))
            .filter(|output| !output.is_empty()),
        next_action: record.next_action.clone(),
        kept: record.kept.clone(),
    }
}
