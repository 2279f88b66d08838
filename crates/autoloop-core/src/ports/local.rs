//! What a run keeps on one machine, outside its branch.

use serde::{Deserialize, Serialize};

use super::{HaltHandle, PortResult};
use crate::state::{Amendment, Item, ItemId};

/// Something that the user asks of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Request {
    /// End the run after the iteration in flight.
    Cancel,
    /// End the run at once, keeping the edits.
    CancelNow,
    /// Start no iteration until a [`Request::Resume`].
    Pause,
    /// Carry a paused or ended run on.
    Resume(Box<Amendment>),
    /// Put an item at the end of the queue. One whose id is empty is given one.
    Add {
        /// The work.
        item: Box<Item>,
    },
    /// Answer a question, which reopens its item or turns a proposal into work.
    Answer {
        /// What is answered; see [`State::addressee`](crate::state::State::addressee).
        to: Addressee,
        /// The answer, which reaches the agent.
        text: String,
    },
    /// Reopen a blocked or skipped item, with no strikes.
    Retry {
        /// Its id.
        item: ItemId,
    },
}

/// What an answer is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Addressee {
    /// An item, and every open question that it raised.
    Item(ItemId),
    /// The decision with this number, counted from 1.
    Decision(usize),
}

/// The name of a request. Names sort in the order in which the requests were made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RequestId(String);

impl RequestId {
    /// Wraps a name.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A copy of a journal whose last entry cannot be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DamagedJournal {
    /// Where the copy is.
    pub place: String,
    /// The entries that it holds, oldest first. The engine goes on from the last that it can read.
    pub entries: Vec<String>,
}

impl DamagedJournal {
    /// A copy at `place`.
    pub fn new(place: String, entries: Vec<String>) -> Self {
        Self { place, entries }
    }
}

/// Storage for the engine's journal and the user's requests.
pub trait LocalStore {
    /// The text last given to [`LocalStore::write_journal`].
    fn read_journal(&mut self) -> PortResult<Option<String>>;

    /// Stores one line of text atomically and durably, after every object written so far.
    /// Fails when the disk is full, so that the agent is not blamed for it.
    fn write_journal(&mut self, journal: &str) -> PortResult<()>;

    /// Keeps a copy of the journal, because what [`LocalStore::read_journal`] gave cannot be read.
    fn keep_damaged_journal(&mut self) -> PortResult<Option<DamagedJournal>> {
        Ok(None)
    }

    /// Takes the engine's halt, so that a long call can give up with [`Stopped`](super::Stopped).
    fn heed(&mut self, _halt: HaltHandle) {}

    /// The requests not yet acknowledged, oldest first.
    fn requests(&mut self) -> PortResult<Vec<(RequestId, Request)>> {
        Ok(Vec::new())
    }

    /// Forgets a request that has been carried out.
    fn acknowledge(&mut self, _request: &RequestId) -> PortResult<()> {
        Ok(())
    }

    /// Whether the last engine may have died, and so have left processes. It is asked once.
    fn follows_death(&mut self) -> bool {
        true
    }

    /// Called a few times a second while the engine runs or waits for something.
    fn heartbeat(&mut self) {}

    /// Leaves one line on what is happening now, for whoever watches the run.
    fn show(&mut self, _activity: &str) {}
}
