//! What the engine writes down on this machine so that its successor can take over.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Engine, EngineError};
use crate::data::history::{Commit, TreeId};
use crate::data::state::ItemId;
use crate::data::text;
use crate::policy::judge::attempt::{Assignment, Proposal};
use crate::policy::schedule::wait::Waits;
use crate::prose::report::Span;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Journal {
    pub(super) flight: Option<Flight>,
    pub(super) held: Option<Held>,
    pub(super) waits: Waits,
    pub(super) paused: bool,
    /// Why the branch cannot move, and since when.
    pub(super) obstacle: Option<(String, Timestamp)>,
    /// Why the last push failed, until one succeeds.
    pub(super) push_failure: Option<String>,
    /// The ref of this machine's commits, once the remote has gone another way.
    pub(super) diverged: Option<String>,
    /// The counts of tests in the state were taken here, and nobody has committed since.
    pub(super) floor_is_fresh: bool,
    /// Set while the fresh clone is verified, so that a gate which kills the engine is not run for ever.
    pub(super) fresh_clone_tries: u32,
    /// The credentials in the user's own words and commands, by the number that stands for them on the branch.
    pub(super) vault: Vec<String>,
    /// Stretches of time that no record commit holds yet.
    pub(super) spans: Vec<Span>,
    pub(super) waiting: Option<Waiting>,
}

/// The wait that the run is in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Waiting {
    pub(super) since: Timestamp,
    /// Whether the user has been notified of it.
    pub(super) is_told: bool,
}

/// The intent of the iteration in flight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Flight {
    /// The state's revision when it began. A later revision on the branch means it was published.
    pub(super) revision: u64,
    pub(super) assignment: Assignment,
    pub(super) base: Commit,
    /// The tree that the agent was given.
    pub(super) start: TreeId,
    /// Once this is set, recovery trusts it and not the worktree.
    pub(super) candidate: Option<Candidate>,
    /// Set while verification runs, so that a successor knows that it was cut short.
    pub(super) verifications: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Candidate {
    pub(super) tree: TreeId,
    pub(super) proposal: Proposal,
}

/// The edits of a cut-off attempt that cost nothing, and so made no record commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Held {
    pub(super) revision: u64,
    pub(super) item: ItemId,
    pub(super) kept: String,
}

impl Journal {
    /// The journal is disposable: without one, the run goes on from its branch.
    pub(super) fn read(text: Option<&str>) -> Self {
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

impl Engine {
    /// Takes over from the last engine, once.
    pub(super) fn wake(&mut self) -> Result<(), EngineError> {
        if self.awake {
            return Ok(());
        }
        self.journal = Journal::read(self.repository.read_journal()?.as_deref());
        self.awake = true;
        match if self.repository.follows_death() { self.commands.end_leftovers() } else { 0 } {
            0 => {}
            ended => self
                .note(format!("Ended {} that an earlier engine left running.", text::count(ended, "leftover program"))),
        }
        Ok(())
    }

    pub(super) fn save_journal(&mut self) -> Result<(), EngineError> {
        let line = serde_json::to_string(&self.journal).expect("a journal has only string keys");
        Ok(self.repository.write_journal(&line)?)
    }
}
