//! What the engine tells others: events, notes for the log, notifications and the timeline.

use jiff::{SignedDuration, Timestamp};

use super::journal::Waiting;
use super::{Engine, EngineError};
use crate::data::alert::{Alert, AlertKind};
use crate::data::state::ItemId;
use crate::data::time::Moment;
use crate::ports::Event;
use crate::prose::report::{Span, SpanKind};

const LONG_WAIT: SignedDuration = SignedDuration::from_mins(10);
const SPANS_KEPT: usize = 200;

impl Engine {
    pub(super) fn emit(&mut self, event: &Event) {
        self.announced = None;
        self.observers.iter_mut().for_each(|observer| observer.observe(event));
    }

    /// Says something now, and again in the log's next entry.
    pub(super) fn note(&mut self, text: String) {
        let text = self.secrets.redact(&text).into_owned();
        self.emit(&Event::Notice { text: text.clone() });
        self.notes.push(text);
    }

    pub(super) fn alert(&mut self, kind: AlertKind, branch: &str, item: Option<&ItemId>, message: &str) {
        let alert = Alert { item: item.cloned(), ..Alert::new(kind, Some(branch), &self.secrets.redact(message)) };
        self.observers.iter_mut().for_each(|observer| observer.alert(&alert));
    }

    /// Notes a stretch of time that ends now, for the next record commit.
    pub(super) fn spent(&mut self, kind: SpanKind, from: Timestamp) {
        if self.journal.spans.len() < SPANS_KEPT {
            self.journal.spans.push(Span { kind, from, to: self.clock.timestamp() });
        }
    }

    /// A wait is announced once by each engine, and is worth at most one notification.
    pub(super) fn announce_wait(
        &mut self,
        branch: &str,
        reason: String,
        until: Option<Moment>,
    ) -> Result<(), EngineError> {
        let (now, before) = (self.clock.timestamp(), self.journal.waiting);
        let waiting = self.journal.waiting.get_or_insert(Waiting { since: now, is_told: false });
        let is_long =
            until.map_or(now, Moment::timestamp).duration_since(waiting.since) > LONG_WAIT && !self.journal.paused;
        if is_long && !std::mem::replace(&mut waiting.is_told, true) {
            let until = until.map(|until| format!(" until {}", until.clock())).unwrap_or_default();
            self.alert(AlertKind::LongWait, branch, None, &format!("Waiting{until}: {reason}"));
        }
        if self.journal.waiting != before {
            self.save_journal()?;
        }
        let event = Event::Waiting { reason, until };
        if self.announced.as_ref() != Some(&event) {
            self.emit(&event);
            self.announced = Some(event);
        }
        Ok(())
    }

    pub(super) fn end_wait(&mut self) {
        if let Some(waiting) = self.journal.waiting.take() {
            self.spent(SpanKind::Wait, waiting.since);
        }
    }
}
