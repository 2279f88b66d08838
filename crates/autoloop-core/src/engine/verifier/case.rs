//! One candidate under verification: what every measurement works with.

use super::bench::Bench;
use super::inspection::Guards;
use crate::data::history::TreeId;
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, Measurement, State};
use crate::engine::error::Result;
use crate::engine::journal::{Candidate, Flight, Journal, Stage};
use crate::policy::judge::trial::Trial;

pub(super) struct Case<'a> {
    pub(super) state: &'a State,
    pub(super) item: &'a Item,
    pub(super) flight: &'a Flight,
    pub(super) candidate: &'a mut Candidate,
    /// All that has been found out so far.
    pub(super) trial: Trial,
    pub(super) guards: &'a mut Guards,
    pub(super) bench: Bench<'a>,
    pub(super) journal: &'a Journal,
}

impl Case<'_> {
    pub(super) fn inspect(&mut self) -> Result<()> {
        self.guards.inspect(self.state, self.flight, &self.candidate.tree, &mut self.trial)
    }

    /// Runs a command on the candidate, unless it has passed on these files. The tree is the one that it left, if it
    /// changed tracked files.
    pub(super) fn run_on_candidate(
        &mut self,
        purpose: Purpose,
        command: Option<&str>,
    ) -> Result<(Measurement, Option<TreeId>)> {
        let job = self.bench.job(purpose, command);
        if let Some(run) = self.bench.recall(&self.candidate.tree, &job)?.filter(Measurement::passed) {
            return Ok((run, None));
        }
        let (run, after) = self.bench.run(&self.candidate.tree, &job)?;
        self.candidate.proposal.note_left_out(&after.left_out);
        Ok((run, Some(after.tree).filter(|tree| *tree != self.candidate.tree)))
    }

    /// Whether the worktree has the dependencies of some other tree, such as those of a change that did not land.
    pub(super) fn is_set_up_for_another(&self, tree: &TreeId) -> bool {
        let last = self.journal.entry().verifier_set_up_for.clone().filter(|_| self.state.settings.set_up().is_some());
        last.is_some_and(|last| self.bench.trees.differ_in_dependencies(&last, tree))
    }

    pub(super) fn note_set_up_for(&self, tree: &TreeId) -> Result<()> {
        self.journal.change(|entry| entry.verifier_set_up_for = Some(tree.clone()))
    }

    /// Makes a tree that a command rewrote the candidate.
    pub(super) fn adopt(&mut self, tree: TreeId, by: &str) -> Result<()> {
        self.candidate
            .proposal
            .notes
            .push(format!("The {by} changed tracked files, and that tree was verified instead."));
        self.candidate.replace_tree(tree);
        self.trial.facts.review = None;
        self.inspect()
    }
}

/// Stores a candidate that is being measured.
pub(super) fn save(journal: &Journal, flight: &Flight, candidate: &Candidate) -> Result<()> {
    journal.set_flight(&Flight { stage: Stage::Verifying(candidate.clone()), ..flight.clone() })
}
