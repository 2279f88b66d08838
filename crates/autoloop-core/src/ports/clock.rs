//! The time.

use std::time::Duration;

use jiff::ZonedDateTime;

/// The wall clock, in the user's zone.
pub trait Clock {
    /// The time now.
    fn now(&self) -> ZonedDateTime;

    /// The same instant with no zone, which may be cheaper to find.
    fn timestamp(&self) -> jiff::Timestamp {
        self.now().timestamp()
    }

    /// Sleeps briefly. The engine builds long waits from short sleeps, checking [`Clock::now`].
    fn sleep(&mut self, duration: Duration);
}
