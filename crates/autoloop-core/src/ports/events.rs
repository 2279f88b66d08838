//! What the engine tells whoever is watching.

use crate::data::alert::Alert;
use crate::data::event::Event;

/// Receives every event, in order. Any `FnMut(&Event)` is one.
pub trait Observer {
    /// Called on the engine's thread, so it should be quick.
    fn observe(&mut self, event: &Event);

    /// Called for the few moments that are worth a notification.
    fn alert(&mut self, _alert: &Alert) {}
}

impl<F: FnMut(&Event)> Observer for F {
    fn observe(&mut self, event: &Event) {
        self(event);
    }
}
