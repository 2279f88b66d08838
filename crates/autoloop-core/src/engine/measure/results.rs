//! What the latest commands did on which trees, so that none has to run twice.

use serde::{Deserialize, Serialize};

use crate::data::state::facts::WholeMeasurement;
use crate::data::state::{ItemId, Measurement, State};
use crate::engine::shared::Shared;
use crate::ports::{CommandJob, LocalStore};

const RESULTS_KEPT: usize = 6;
/// A command that is quicker than this, and names no tests, is not worth writing down.
const WORTH_STORING_MILLIS: u64 = 1000;

/// A command on a tree.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Key {
    fingerprint: String,
    /// As the log shows it, without credentials.
    command: String,
    /// A check is told its item, and may depend on that.
    item: Option<ItemId>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    key: Key,
    #[serde(with = "WholeMeasurement")]
    run: Measurement,
}

pub(in crate::engine) struct Results {
    store: Shared<dyn LocalStore>,
    /// Oldest first. `None` until they have been read.
    entries: Option<Vec<Stored>>,
}

impl Key {
    pub(super) fn new(state: &State, fingerprint: String, job: &CommandJob, shown: String) -> Self {
        let is_gate = Some(job.command.as_str()) == state.settings.gate();
        Self { fingerprint, command: shown, item: job.item.clone().filter(|_| !is_gate) }
    }
}

impl Results {
    pub(in crate::engine) fn new(store: Shared<dyn LocalStore>) -> Self {
        Self { store, entries: None }
    }

    fn entries(&mut self) -> &mut Vec<Stored> {
        let stored = || serde_json::from_str(&self.store.with(|store| store.read_results())?).ok();
        self.entries.get_or_insert_with(|| stored().unwrap_or_default())
    }

    pub(super) fn recall(&mut self, key: &Key) -> Option<Measurement> {
        let entries = self.entries();
        let at = entries.iter().position(|entry| entry.key == *key)?;
        entries[at..].rotate_left(1);
        Some(entries.last()?.run.clone())
    }

    pub(super) fn remember(&mut self, key: Key, run: &Measurement) {
        let entries = self.entries();
        if entries.iter().any(|entry| entry.key == key && entry.run == *run) {
            return;
        }
        let is_worth_storing = run.tests.is_some() || run.millis >= WORTH_STORING_MILLIS;
        entries.retain(|entry| entry.key != key);
        entries.push(Stored { key, run: run.clone() });
        entries.drain(..entries.len().saturating_sub(RESULTS_KEPT));
        if is_worth_storing {
            let text = serde_json::to_string(entries).unwrap_or_default();
            self.store.with(|store| store.write_results(&text));
        }
    }

    pub(in crate::engine) fn clear(&mut self) {
        self.entries = Some(Vec::new());
        self.store.with(|store| store.write_results("[]"));
    }
}
