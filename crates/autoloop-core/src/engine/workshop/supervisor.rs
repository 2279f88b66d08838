//! The engine's side of a running process.

use crate::data::text;
use crate::engine::inbox::Inbox;
use crate::engine::reporter::Reporter;
use crate::engine::shared::Shared;
use crate::ports::{Event, Flow, LocalStore, Monitor};

pub(in crate::engine) struct Supervisor {
    pub(in crate::engine) store: Shared<dyn LocalStore>,
    pub(in crate::engine) inbox: Inbox,
    pub(in crate::engine) reporter: Reporter,
    /// What else the engine has to keep doing while it waits for the process.
    pub(in crate::engine) meanwhile: Box<dyn Fn()>,
}

impl Supervisor {
    /// Leaves one line for whoever watches the run.
    pub(super) fn show(&self, activity: &str) {
        self.store.with(|store| store.show(activity));
    }
}

impl Monitor for Supervisor {
    fn pulse(&mut self) -> Flow {
        self.inbox.heartbeat();
        (self.meanwhile)();
        if self.inbox.must_stop_now() { Flow::Stop } else { Flow::Continue }
    }

    fn action(&mut self, action: &str) {
        let text = text::one_line(&self.reporter.redact(action), 160);
        if !text.is_empty() {
            self.show(&text);
            self.reporter.emit(&Event::Action { text, lane: None });
        }
    }
}
