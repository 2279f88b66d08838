//! One iteration, as it is stored.

use serde::{Deserialize, Serialize};

use crate::data::history::{Commit, CommitId, TreeId};
use crate::data::json::is_default;
use crate::data::session::{AgentEnd, Role};
use crate::data::state::{Lane, Review, Slot, State};
use crate::policy::judge::attempt::{Allowance, Assignment, Flying, Proposal};
use crate::ports::Snapshot;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Flight {
    pub(crate) assignment: Assignment,
    /// The commit that its change is a change to.
    pub(crate) base: Commit,
    /// The tree that the agent was given.
    pub(crate) start: TreeId,
    pub(crate) stage: Stage,
    /// Set once it may reach the branch: a later revision there means that it has.
    pub(crate) revision: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) allowance: Allowance,
    /// Its agent's worktree, which it holds until it is proposed.
    pub(crate) slot: Slot,
    /// Its runner was told to wait after it had begun.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) is_overtaken: bool,
}

/// How far an iteration has come. A new engine goes on from here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    /// Its worktree is being made ready, and holds nobody's work.
    Preparing,
    /// The agent is at work.
    Working,
    /// Its session is over, and its files are only in the worktree.
    Reported(Proposal),
    /// Its files are in git. From here on these count, and the worktree does not.
    Proposed(Candidate),
    /// It is being measured.
    Verifying(Candidate),
    /// It has its verdict, and the branch only has to move from the base to this record commit.
    Verified(Candidate, CommitId),
}

/// A change that asks to land.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub(crate) tree: TreeId,
    pub(crate) proposal: Proposal,
    /// How often the engine has died while measuring it.
    #[serde(default)]
    pub(crate) deaths: u32,
    /// What the reviewer made of it. It is paid for once.
    pub(crate) review: Option<Review>,
    /// A reviewer has been asked, and has not said what it cost.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) is_being_reviewed: bool,
}

impl Flight {
    pub(crate) fn new(assignment: Assignment, slot: Slot, base: Commit, start: TreeId, stage: Stage) -> Self {
        Self { assignment, base, start, stage, revision: None, allowance: Allowance::Rest, slot, is_overtaken: false }
    }

    pub(crate) fn iteration(&self) -> u32 {
        self.assignment.iteration
    }

    pub(crate) fn lane(&self) -> Option<Lane> {
        self.slot.lane()
    }

    /// The slot that it keeps others from.
    pub(crate) fn held_slot(&self) -> Option<Slot> {
        if self.is_proposed() { None } else { Some(self.slot) }
    }

    pub(crate) fn candidate(&self) -> Option<&Candidate> {
        match &self.stage {
            Stage::Preparing | Stage::Working | Stage::Reported(_) => None,
            Stage::Proposed(it) | Stage::Verifying(it) | Stage::Verified(it, _) => Some(it),
        }
    }

    /// Whether its files are in git.
    pub(crate) fn is_proposed(&self) -> bool {
        self.candidate().is_some()
    }

    pub(crate) fn flying(&self) -> Flying<'_> {
        let proposal = match &self.stage {
            Stage::Preparing | Stage::Working => None,
            Stage::Reported(proposal) => Some(proposal),
            Stage::Proposed(it) | Stage::Verifying(it) | Stage::Verified(it, _) => Some(&it.proposal),
        };
        Flying { assignment: &self.assignment, allowance: self.allowance, proposal }
    }

    /// This flight with the agent's files. If the worktree is gone, what it began with still stands.
    pub(crate) fn proposed(self, mut proposal: Proposal, snapshot: Option<Snapshot>) -> Self {
        let snapshot = snapshot.unwrap_or_else(|| {
            proposal
                .notes
                .push("The worktree was lost, and this attempt's edits with it; it will be rebuilt.".to_owned());
            if proposal.report.take().is_some() {
                proposal.end = AgentEnd::Failed("lost its worktree".to_owned());
            }
            Snapshot::new(self.start.clone(), Vec::new())
        });
        proposal.note_left_out(&snapshot.left_out);
        let tree = if self.assignment.role == Role::Work { snapshot.tree } else { self.base.tree.clone() };
        Self { stage: Stage::Proposed(Candidate::new(tree, proposal)), ..self }
    }

    pub(crate) fn is_published(&self, state: &State) -> bool {
        self.revision.is_some_and(|revision| revision != state.record.revision)
    }
}

impl Candidate {
    pub(crate) fn new(tree: TreeId, proposal: Proposal) -> Self {
        Self { tree, proposal, deaths: 0, review: None, is_being_reviewed: false }
    }
}
