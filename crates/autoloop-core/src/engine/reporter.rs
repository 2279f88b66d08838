//! The reporter: events, notifications, and notes for the log.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use crate::data::alert::{Alert, AlertKind};
use crate::data::hosts::Refusal;
use crate::data::secrets::Secrets;
use crate::data::state::{ItemId, State};
use crate::data::vault::Vault;
use crate::ports::{Event, Observer};

/// Clones share one reporter.
#[derive(Clone)]
pub(super) struct Reporter {
    secrets: Rc<RefCell<Secrets>>,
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
    pub(super) fn new(secrets: Secrets) -> Self {
        Self { secrets: Rc::new(RefCell::new(secrets)), audience: Rc::default() }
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

    pub(super) fn emit(&self, event: &Event) {
        let mut audience = self.audience.borrow_mut();
        audience.standing = None;
        audience.observers.iter_mut().for_each(|observer| observer.observe(event));
    }

    /// Emits an event that stays true for a while, unless it was the last.
    pub(super) fn emit_once(&self, event: Event) {
        if self.audience.borrow().standing.as_ref() != Some(&event) {
            self.emit(&event);
            self.audience.borrow_mut().standing = Some(event);
        }
    }

    pub(super) fn notice(&self, text: &str) {
        self.emit(&Event::Notice { text: self.redact(text) });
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
