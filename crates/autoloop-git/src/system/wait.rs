//! Long calls that keep the heartbeat going and can be told to give up.

use std::cell::Cell;
use std::time::{Duration, Instant};

use autoloop_core::{Halt, HaltHandle};
use camino::Utf8PathBuf;

use super::durable;
use crate::error::{GitError, Result};

/// How long a call may go on after it was asked to stop. Most end within it, and so lose nothing.
const GRACE: Duration = Duration::from_secs(3);
const HEARTBEAT_PERIOD: Duration = Duration::from_secs(1);

/// The file whose time shows that an engine is alive.
#[derive(Clone)]
pub(crate) struct Heartbeat {
    path: Utf8PathBuf,
    last: Cell<Option<Instant>>,
}

impl Heartbeat {
    pub(crate) fn new(path: Utf8PathBuf) -> Self {
        Self { path, last: Cell::new(None) }
    }

    pub(crate) fn beat(&self) {
        if self.last.get().is_none_or(|last| last.elapsed() >= HEARTBEAT_PERIOD) {
            self.last.set(Some(Instant::now()));
            // A disk that refuses this is reported by the next write that matters.
            durable::overwrite(&self.path, std::process::id().to_string()).ok();
        }
    }
}

/// One call on the repository. The default is for a caller with no engine, which nothing stops.
#[derive(Default)]
pub(crate) struct Wait {
    halt: HaltHandle,
    heartbeat: Option<Heartbeat>,
    is_cancelled: Option<Box<dyn Fn() -> bool>>,
    asked_to_stop: Cell<Option<Instant>>,
}

impl Wait {
    pub(crate) fn new(halt: HaltHandle, heartbeat: Heartbeat) -> Self {
        Self { halt, heartbeat: Some(heartbeat), ..Self::default() }
    }

    /// Adds a second reason to give up.
    pub(crate) fn unless(self, is_cancelled: impl Fn() -> bool + 'static) -> Self {
        Self { is_cancelled: Some(Box::new(is_cancelled)), ..self }
    }

    /// To be called often. Fails with [`GitError::Stopped`] once the grace has run out.
    pub(crate) fn check(&self) -> Result<()> {
        self.heartbeat.iter().for_each(Heartbeat::beat);
        match self.asked_to_stop.get() {
            Some(since) if since.elapsed() > GRACE => return Err(GitError::Stopped),
            None if self.halt.get() > Some(Halt::Cancel) || self.is_cancelled.as_ref().is_some_and(|ask| ask()) => {
                self.asked_to_stop.set(Some(Instant::now()));
            }
            _ => {}
        }
        Ok(())
    }
}
