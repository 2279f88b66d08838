//! One iteration, as it is stored.

use serde::{Deserialize, Serialize};

use crate::data::history::{Commit, CommitId, TreeId};
use crate::data::state::{Review, State};
use crate::policy::judge::attempt::{Assignment, Proposal};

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
}

/// How far an iteration has come. A new engine goes on from here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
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
    /// What the reviewer made of this tree. It is paid for once.
    pub(crate) review: Option<Review>,
}

impl Flight {
    pub(crate) fn is_published(&self, state: &State) -> bool {
        self.revision.is_some_and(|revision| revision != state.record.revision)
    }
}

impl Candidate {
    pub(crate) fn new(tree: TreeId, proposal: Proposal) -> Self {
        Self { tree, proposal, deaths: 0, review: None }
    }

    /// Another tree takes its place, which nobody has reviewed.
    pub(crate) fn replace_tree(&mut self, tree: TreeId) {
        (self.tree, self.review) = (tree, None);
    }
}
