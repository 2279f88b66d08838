//! The journal: what is in flight on this machine, written down so that the next engine can take over.

mod entry;
mod flight;
mod released;

use std::cell::RefCell;
use std::rc::Rc;

pub(super) use entry::{Entry, Held, Waiting};
pub(super) use flight::{Candidate, Flight, Stage};

use super::error::Result;
use super::shared::Shared;
use crate::ports::LocalStore;

/// Clones share one journal. A change to it is saved at once.
#[derive(Clone)]
pub(super) struct Journal {
    store: Shared<dyn LocalStore>,
    entry: Rc<RefCell<Rc<Entry>>>,
}

/// How the journal was found.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Condition {
    Whole,
    Missing,
    /// Its last entry cannot be read. The text tells the user so.
    Damaged(String),
}

impl Journal {
    pub(super) fn new(store: Shared<dyn LocalStore>) -> Self {
        Self { store, entry: Rc::default() }
    }

    /// Reads what the last engine wrote, or as much of it as can be read.
    pub(super) fn open(&self) -> Result<Condition> {
        let text = self.store.with(|store| store.read_journal())?;
        let (entry, condition) = match text.as_deref().map(|text| Entry::last_of(std::iter::once(text))) {
            None => (Entry::default(), Condition::Missing),
            Some(Some(entry)) => (entry, Condition::Whole),
            Some(None) => self.salvage()?,
        };
        self.entry.replace(Rc::new(entry));
        Ok(condition)
    }

    fn salvage(&self) -> Result<(Entry, Condition)> {
        let copy = self.store.with(|store| store.keep_damaged_journal())?;
        let earlier = copy.as_ref().and_then(|copy| Entry::last_of(copy.entries.iter().map(String::as_str)));
        let cost = match earlier {
            Some(_) => "the run went on from an earlier entry, and the latest step or pause may be lost",
            None => "any pause, saved candidate or credential in it is lost",
        };
        let place = copy.map(|copy| format!(" The damaged file is kept at {}.", copy.place)).unwrap_or_default();
        let warning = format!("This machine's journal of the run was damaged, so {cost}.{place}");
        Ok((earlier.unwrap_or_default(), Condition::Damaged(warning)))
    }

    pub(super) fn entry(&self) -> Rc<Entry> {
        self.entry.borrow().clone()
    }

    pub(super) fn change<R>(&self, change: impl FnOnce(&mut Entry) -> R) -> Result<R> {
        let mut entry = Entry::clone(&self.entry());
        let result = change(&mut entry);
        if entry != *self.entry() {
            self.save(Rc::new(entry))?;
        }
        Ok(result)
    }

    /// A change that a death may lose. It is saved with the next other one.
    pub(super) fn jot(&self, change: impl FnOnce(&mut Entry)) {
        change(Rc::make_mut(&mut self.entry.borrow_mut()));
    }

    pub(super) fn put(&self, flight: Flight) -> Result<()> {
        self.change(|entry| entry.put(flight))
    }

    /// Fails if the disk is full.
    pub(super) fn check_room(&self) -> Result<()> {
        self.save(self.entry())
    }

    fn save(&self, entry: Rc<Entry>) -> Result<()> {
        let line = serde_json::to_string(&*entry).expect("a journal has only string keys");
        self.store.with(|store| store.write_journal(&line))?;
        self.entry.replace(entry);
        Ok(())
    }
}
