//! The real clock.

use std::time::Duration;

use autoloop_core::ports::Clock;
use jiff::ZonedDateTime;

/// The machine's wall clock, in its own zone.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> ZonedDateTime {
        ZonedDateTime::now()
    }

    fn sleep(&mut self, duration: Duration) {
        std::thread::sleep(duration);
    }
}
