//! What a session starts from and is told.

use std::collections::BTreeSet;

use super::error::{EngineError, Result};
use super::jobs::agent_job;
use super::journal::{Candidate, Flight, Stage};
use super::ledger::Run;
use super::notebook::MemoryKeeper;
use super::reporter::Reporter;
use super::shared::Shared;
use super::trees::Trees;
use crate::data::history::{Commit, TreeId};
use crate::data::session::Role;
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, ItemId, Slot, Spend, State, WaitingChange};
use crate::data::{paths, text};
use crate::policy::judge::attempt::{Assignment, Interruption, Proposal};
use crate::ports::{AgentJob, Commands, Event};
use crate::prose::prompt::{self, Start, Surroundings};

const CONFLICT_CHARS: usize = 30_000;

#[derive(Clone)]
pub(super) struct Briefing {
    pub(super) commands: Shared<dyn Commands>,
    pub(super) trees: Trees,
    pub(super) notebook: MemoryKeeper,
    pub(super) reporter: Reporter,
}

/// The item of an iteration. A survey has none in the queue.
pub(super) fn item_of(state: &State, id: &ItemId, role: Role) -> Result<Item> {
    if role == Role::Survey {
        return Ok(Item::new(id.clone(), "Look for work worth doing"));
    }
    state.item(id).cloned().ok_or(EngineError::NoRun)
}

impl Briefing {
    /// The tip, with the edits that the item's last attempt left if there are any.
    pub(super) fn starting_point(&self, run: &Run, item: &Item, role: Role) -> Result<(Start, TreeId)> {
        let Some(kept) = item.record.kept.as_ref().filter(|_| role == Role::Work) else {
            return Ok((Start::Tip, run.tip.tree.clone()));
        };
        if let Some(tree) = self.trees.merge(kept, &run.tip.tree)? {
            return Ok((Start::KeptEdits, tree));
        }
        if let Some([parent, edited]) = self.trees.kept(kept)? {
            return self.around_conflict(run, &parent, &edited.tree);
        }
        Ok((Start::EditsLost, run.tip.tree.clone()))
    }

    /// The agent gets a diff of the files that both changed, so no marker of a conflict is ever in a worktree.
    fn around_conflict(&self, run: &Run, parent: &Commit, edited: &TreeId) -> Result<(Start, TreeId)> {
        let gained = self.trees.changed_paths(&parent.tree, &run.tip.tree)?;
        let contested = self.trees.contested(&parent.tree, edited, &gained)?;
        let theirs = BTreeSet::from_iter(gained);
        let (mut files, mut own, mut diff) = (BTreeSet::new(), Vec::new(), String::new());
        self.trees.edits(&parent.tree, edited, |edit| {
            if paths::overlaps(&edit.path, &theirs) {
                files.insert(edit.path.clone());
                diff.extend((diff.len() < CONFLICT_CHARS).then(|| edit.diff()));
            } else {
                own.push(edit.path.clone());
            }
        })?;
        let landed = self.trees.landed(&run.state, parent, &run.tip, &contested)?;
        let diff = self.reporter.redact(&text::head(&diff, CONFLICT_CHARS));
        let start = Start::Conflict { files: files.into_iter().collect(), diff, landed };
        Ok((start, self.trees.overlay(&run.tip.tree, edited, &own)?))
    }

    /// `flights` are all that are in flight, and `failure_log` gives the path of a failed command's whole output.
    pub(super) fn job(
        &self,
        run: &Run,
        item: &Item,
        flight: &Flight,
        flights: &[Flight],
        start: Start,
        failure_log: impl FnOnce(u32, Purpose) -> Option<String>,
    ) -> Result<AgentJob> {
        if let Some(kept) = item.record.kept.as_ref().filter(|_| start == Start::EditsLost) {
            self.reporter.note(&format!(
                "The edits at {kept} conflict with the branch or are on another machine, so this attempt starts without them."
            ));
        }
        let (state, assignment, memory) = (&run.state, &flight.assignment, self.notebook.read());
        let rejected = self.notebook.rejections(state);
        let prompt = match assignment.role {
            Role::Survey => prompt::survey(state, assignment, &self.trees.overview(&run.tip)?, &memory, &rejected),
            _ => {
                let log = item.record.failures.last().and_then(|failure| failure_log(failure.iteration, failure.step?));
                let protected = self.trees.protection(state, item, &run.tip)?.names();
                let (instructions, lane) = (self.trees.instructions(&run.tip.tree)?, flight.lane());
                let others = flights.iter().filter(|other| other.assignment.item != item.id);
                let rivals = flights
                    .iter()
                    .filter(|it| it.assignment.item == item.id && it.iteration() != flight.iteration())
                    .count();
                let browser = self.commands.with(|commands| commands.browser());
                let beside = others.map(|other| other.assignment.item.clone()).collect();
                prompt::prompt(
                    state,
                    item,
                    assignment,
                    &Surroundings {
                        start,
                        protected,
                        log,
                        memory,
                        rejected,
                        instructions,
                        lane,
                        beside,
                        rivals,
                        browser,
                    },
                )
            }
        };
        let job = agent_job(state, item, assignment, prompt, &Spend::default());
        Ok(AgentJob { budget_usd: flight.allowance.for_session(state).or(job.budget_usd), ..job })
    }

    /// The finished change that an item has waiting, proposed with no session.
    pub(super) fn resubmitted(
        &self,
        run: &Run,
        item: &Item,
        change: &WaitingChange,
        task: Assignment,
    ) -> Result<Flight> {
        let (start, tree) = self.starting_point(run, item, Role::Work)?;
        let mut proposal = Proposal::of_waiting(change);
        proposal.notes.push("This was the change that had waited, and no agent was started for it.".to_owned());
        proposal.interruption = (start != Start::KeptEdits).then_some(Interruption::Conflict);
        // A change that conflicts stays whole, for the session that follows.
        let whole = item.record.kept.as_ref().filter(|_| matches!(start, Start::Conflict { .. }));
        let whole = whole.map(|kept| self.trees.kept(kept)).transpose()?.flatten();
        let (base, tree) = whole.map_or((run.tip.clone(), tree), |[parent, edited]| (parent, edited.tree));
        let candidate = Candidate { review: change.review.clone(), ..Candidate::new(tree.clone(), proposal) };
        Ok(Flight::new(task, Slot::Main, base, tree, Stage::Proposed(candidate)))
    }

    pub(super) fn announce(&self, state: &State, item: &Item, flight: &Flight) {
        let Assignment { iteration, role, runner, .. } = flight.assignment;
        let (title, spend) = (text::one_line(&self.reporter.redact(&item.title), 200), state.spend().clone());
        let (item, lane) = (item.id.clone(), flight.lane());
        self.reporter.emit(Event::IterationStarted { iteration, item, title, role, runner, lane, spend });
    }
}
