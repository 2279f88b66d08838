//! The journal, the inbox and the signs of life.

use std::collections::BTreeMap;

use autoloop_core::HaltHandle;
use autoloop_core::ports::{DamagedJournal, LocalStore, PortResult, Request, RequestId, StoredEvent};
use autoloop_core::state::{ItemId, State};

use super::handle::RunRepository;
use crate::system::durable;

const RESULTS: &str = "results.json";

impl LocalStore for RunRepository {
    fn read_journal(&mut self) -> PortResult<Option<String>> {
        Ok(self.files.last_journal_entry()?)
    }

    /// Every object has been synced, when it was pinned.
    fn write_journal(&mut self, journal: &str) -> PortResult<()> {
        self.check_room()?;
        self.pins.sync_those_in(&self.checkout.db, journal)?;
        Ok(self.journal.write(&self.files, journal)?)
    }

    fn keep_damaged_journal(&mut self) -> PortResult<Option<DamagedJournal>> {
        Ok(self.files.keep_damaged_journal()?)
    }

    fn read_results(&mut self) -> Option<String> {
        std::fs::read_to_string(self.files.path(RESULTS)).ok()
    }

    fn write_results(&mut self, results: &str) {
        durable::replace(&self.files.path(RESULTS), results.as_bytes(), durable::Sync::Whenever).ok();
    }

    fn read_memory(&mut self) -> PortResult<Option<String>> {
        Ok(self.checkout.memory_file().read()?)
    }

    fn change_memory(&mut self, change: &mut dyn FnMut(&str) -> String) -> PortResult<()> {
        Ok(self.checkout.memory_file().change(change)?)
    }

    fn credentials(&mut self) -> Vec<String> {
        self.checkout.env_file_values(&self.grants).unwrap_or_else(|error| {
            self.notices.push(format!("The values in your .env files were not looked for in the work: {error}."));
            Vec::new()
        })
    }

    fn rejections(&mut self, state: &State) -> PortResult<BTreeMap<ItemId, Option<String>>> {
        Ok(self.files.handover()?.rejections(state))
    }

    fn heed(&mut self, halt: HaltHandle) {
        self.halt = halt;
    }

    fn requests(&mut self) -> PortResult<Vec<(RequestId, Request)>> {
        let inbox = self.files.inbox()?;
        for path in inbox.unreadable.into_iter().filter(|path| self.unreadable_requests.insert(path.clone())) {
            self.notices.push(format!("A request could not be read, and was not carried out; it is still at {path}."));
        }
        Ok(inbox.requests)
    }

    fn acknowledge(&mut self, request: &RequestId) -> PortResult<()> {
        Ok(self.files.acknowledge(request)?)
    }

    fn follows_death(&mut self) -> bool {
        std::mem::take(&mut self.follows_death)
    }

    fn store_event(&mut self, event: &StoredEvent) {
        self.events.append(&self.files, event).ok();
    }

    fn heartbeat(&mut self) {
        self.heartbeat.beat();
    }
}
