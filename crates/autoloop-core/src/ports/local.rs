//! What a run keeps on one machine, outside its branch.

use std::collections::BTreeMap;

use super::halt::HaltHandle;
use super::{PortResult, StoredEvent};
use crate::data::request::{Request, RequestId};
use crate::data::state::{ItemId, State};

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

    /// The text last given to [`LocalStore::write_results`].
    fn read_results(&mut self) -> Option<String> {
        None
    }

    /// Stores what the latest commands did. Losing it costs only the time to run one again.
    fn write_results(&mut self, _results: &str) {}

    /// The text of the repository's memory file, which outlasts the run and which the user may edit.
    fn read_memory(&mut self) -> PortResult<Option<String>> {
        Ok(None)
    }

    /// Replaces the memory file with what `change` makes of its present text, as one step among all runs.
    fn change_memory(&mut self, _change: &mut dyn FnMut(&str) -> String) -> PortResult<()> {
        Ok(())
    }

    /// The credentials in the user's own files, which must not land or be written down. It is asked once.
    fn credentials(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// The items whose work the user has rejected, each with the reason if one was given.
    fn rejections(&mut self, _state: &State) -> PortResult<BTreeMap<ItemId, Option<String>>> {
        Ok(BTreeMap::new())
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

    /// Adds to the events that no record commit holds. One that cannot be stored costs the run nothing.
    fn store_event(&mut self, _event: &StoredEvent) {}
}
