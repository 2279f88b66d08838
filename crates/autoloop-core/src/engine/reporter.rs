//! The reporter: events, notifications, and notes for the log.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use super::shared::Shared;
use crate::data::alert::{Alert, AlertKind};
use crate::data::hosts::Refusal;
use crate::data::secrets::Secrets;
use crate::data::state::{ItemId, Lane, State};
use crate::data::text;
use crate::data::vault::Vault;
use crate::ports::{Clock, Event, LocalStore, Observer, StoredEvent};

/// Clones share one reporter.
#[derive(Clone)]
pub(super) struct Reporter {
    store: Shared<dyn LocalStore>,
    clock: Shared<dyn Clock>,
    secrets: Rc<RefCell<Secrets>>,
    /// Last, so that the run's lock is free before an observer finishes its deliveries.
    audience: Rc<RefCell<Audience>>,
}

#[derive(Default)]
struct Audience {
    observers: Vec<Box<dyn Observer>>,
    /// For the next log entry.
    notes: Vec<String>,
    /// For the report.
    warnings: Vec<String>,
    refusals: Vec<Refusal>,
    /// The last event, if it was one that is not to be repeated.
    standing: Option<Event>,
}

impl Reporter {
    pub(super) fn new(store: Shared<dyn LocalStore>, clock: Shared<dyn Clock>, secrets: Secrets) -> Self {
        Self { store, clock, secrets: Rc::new(RefCell::new(secrets)), audience: Rc::default() }
    }

    pub(super) fn add_observer(&self, observer: Box<dyn Observer>) {
        self.audience.borrow_mut().observers.push(observer);
    }

    pub(super) fn secrets(&self) -> Ref<'_, Secrets> {
        self.secrets.borrow()
    }

    /// From now on, hides the credentials in the run's commands, and those that were taken out of its state before.
    pub(super) fn learn(&self, state: &State, vault: &Vault) {
        let mut secrets = self.secrets.borrow_mut();
        secrets.learn_run(state);
        secrets.learn_values(vault.values().iter().map(String::as_str));
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.secrets().redact(text).into_owned()
    }

    /// Sentences without credentials and terminal commands.
    pub(super) fn presentable(&self, sentences: impl IntoIterator<Item = String>) -> Vec<String> {
        sentences.into_iter().map(|sentence| text::plain(&self.redact(&sentence))).collect()
    }

    /// Stores an event on this machine, and tells the observers.
    pub(super) fn emit(&self, event: Event) {
        let stored = StoredEvent { at: self.clock.timestamp(), event };
        self.store.with(|store| store.store_event(&stored));
        if let Some(activity) = stored.event.activity() {
            self.store.with(|store| store.show(&activity));
        }
        self.tell(&stored.event);
    }

    /// Says what a process is doing. `about` is its item and iteration.
    pub(super) fn action(&self, action: &str, lane: Option<Lane>, about: Option<(&ItemId, u32)>) {
        let text = text::one_line(&self.redact(action), 160);
        if !text.is_empty() {
            let (item, iteration) = about.unzip();
            self.emit(Event::Action { text, lane, iteration, item: item.cloned() });
        }
    }

    /// Tells the observers of an event that is stored already.
    pub(super) fn tell(&self, event: &Event) {
        let mut audience = self.audience.borrow_mut();
        audience.standing = None;
        audience.observers.iter_mut().for_each(|observer| observer.observe(event));
    }

    /// Emits an event that stays true for a while, unless it was the last.
    pub(super) fn emit_once(&self, event: Event) {
        if self.audience.borrow().standing.as_ref() != Some(&event) {
            self.emit(event.clone());
            self.audience.borrow_mut().standing = Some(event);
        }
    }

    pub(super) fn notice(&self, text: &str) {
        self.emit(Event::Notice { text: self.redact(text) });
    }

    /// Says something now, and again in the log's next entry.
    pub(super) fn note(&self, text: &str) {
        self.notice(text);
        self.audience.borrow_mut().notes.push(self.redact(text));
    }

    /// Says something now, and again in the report.
    pub(super) fn warn(&self, text: &str) {
        self.notice(text);
        self.audience.borrow_mut().warnings.push(self.redact(text));
    }

    pub(super) fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.audience.borrow_mut().warnings)
    }

    /// Says now that a connection was refused, and again in the report. A name can be made to hold a credential.
    pub(super) fn refuse(&self, refusal: Refusal) {
        let refusal = Refusal { target: self.redact(&refusal.target), ..refusal };
        self.notice(&refusal.to_string());
        self.audience.borrow_mut().refusals.push(refusal);
    }

    pub(super) fn take_refusals(&self) -> Vec<Refusal> {
        std::mem::take(&mut self.audience.borrow_mut().refusals)
    }

    pub(super) fn notes(&self) -> Vec<String> {
        self.audience.borrow().notes.clone()
    }

    pub(super) fn clear_notes(&self) {
        self.audience.borrow_mut().notes.clear();
    }

    pub(super) fn alert(&self, kind: AlertKind, branch: &str, item: Option<&ItemId>, message: &str) {
        let alert = Alert { item: item.cloned(), ..Alert::new(kind, Some(branch), &self.redact(message)) };
        self.audience.borrow_mut().observers.iter_mut().for_each(|observer| observer.alert(&alert));
    }
}
