//! One candidate under verification: what every measurement works with.

use super::inspection::Guards;
use crate::data::history::TreeId;
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, Measurement, State};
use crate::engine::error::{EngineError, Result};
use crate::engine::journal::{Candidate, Flight, Journal, Stage};
use crate::engine::workshop::Workshop;
use crate::policy::judge::trial::Trial;
use crate::ports::Snapshot;

pub(super) struct Case<'a> {
    pub(super) state: &'a State,
    pub(super) item: &'a Item,
    pub(super) flight: &'a Flight,
    pub(super) candidate: &'a mut Candidate,
    /// All that has been found out so far.
    pub(super) trial: Trial,
    pub(super) guards: &'a mut Guards,
    pub(super) workshop: &'a mut Workshop,
    pub(super) journal: &'a Journal,
}

impl Case<'_> {
    pub(super) fn inspect(&mut self) -> Result<()> {
        self.guards.inspect(self.state, self.item, self.flight, &self.candidate.tree, &mut self.trial)
    }

    /// Runs a command on `tree`, and gives what it did and the files that it left.
    pub(super) fn run(
        &mut self,
        tree: &TreeId,
        purpose: Purpose,
        command: Option<&str>,
    ) -> Result<(Measurement, Snapshot)> {
        self.workshop.reset(&self.flight.base, tree)?;
        let at = Some(&self.flight.assignment);
        let run = self.workshop.run_command(self.state, purpose, command.unwrap_or_default(), at)?;
        if purpose == Purpose::Setup && run.as_ref().is_some_and(Measurement::passed) {
            self.workshop.finish_set_up()?;
        }
        let after = self.workshop.sweep(tree)?;
        Ok((run.ok_or(EngineError::Halted)?, after))
    }

    /// Runs a command on the candidate. The tree is the one that it left, if it changed tracked files.
    pub(super) fn run_on_candidate(
        &mut self,
        purpose: Purpose,
        command: Option<&str>,
    ) -> Result<(Measurement, Option<TreeId>)> {
        let (run, after) = self.run(&self.candidate.tree.clone(), purpose, command)?;
        self.candidate.proposal.note_left_out(&after.left_out);
        Ok((run, Some(after.tree).filter(|tree| *tree != self.candidate.tree)))
    }

    /// Makes a tree that a command rewrote the candidate.
    pub(super) fn adopt(&mut self, tree: TreeId, by: Purpose) -> Result<()> {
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
