//! The keeper of the memory file. A file that cannot be used costs a warning, and never the run.

use std::collections::BTreeMap;
use std::hash::Hasher;

use siphasher::sip::SipHasher13;

use super::error::Result;
use super::journal::Journal;
use super::reporter::Reporter;
use super::shared::Shared;
use crate::data::notebook::{Note, Notebook};
use crate::data::state::{ItemId, State};
use crate::policy::settle::remembered;
use crate::ports::LocalStore;

#[derive(Clone)]
pub(super) struct MemoryKeeper {
    pub(super) store: Shared<dyn LocalStore>,
    pub(super) journal: Journal,
    pub(super) reporter: Reporter,
}

impl MemoryKeeper {
    pub(super) fn read(&self) -> Notebook {
        let text = self.store.with(|store| store.read_memory());
        let text = text
            .inspect_err(|error| self.reporter.warn(&format!("Agents were told nothing of earlier runs: {error}.")));
        Notebook::read(&text.ok().flatten().unwrap_or_default())
    }

    /// The items of this run that the user has rejected, with their reasons.
    pub(super) fn rejections(&self, state: &State) -> BTreeMap<ItemId, Option<String>> {
        self.store.with(|store| store.rejections(state)).unwrap_or_else(|error| {
            self.reporter.warn(&format!("Agents were not told what you have rejected: {error}."));
            BTreeMap::new()
        })
    }

    /// Adds what the run has to remember. What it has added once, and the user has deleted, stays deleted.
    pub(super) fn take_in(&self, state: &State) -> Result<()> {
        let mut notes = remembered::notes(state);
        notes.retain(|note| !self.journal.entry().remembered.contains(&digest(&note.text)));
        if notes.is_empty() {
            return Ok(());
        }
        let mut change = |text: &str| {
            let mut notebook = Notebook::read(text);
            notes
                .iter()
                .for_each(|note| notebook.add(&Note { text: self.reporter.redact(&note.text), ..note.clone() }));
            notebook.to_string()
        };
        match self.store.with(|store| store.change_memory(&mut change)) {
            Ok(()) => self.journal.change(|entry| entry.remembered.extend(notes.iter().map(|note| digest(&note.text)))),
            Err(error) => {
                self.reporter.warn(&format!("Later runs will know nothing of this one: {error}."));
                Ok(())
            }
        }
    }
}

/// Journals store it, so it must never change.
fn digest(text: &str) -> u32 {
    let mut hasher = SipHasher13::new();
    hasher.write(text.as_bytes());
    hasher.write_u8(0xff);
    hasher.finish() as u32
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_digest_is_the_one_that_released_journals_hold() {
        assert_eq!(super::digest("Tests need TZ=UTC"), 120950744);
    }
}
