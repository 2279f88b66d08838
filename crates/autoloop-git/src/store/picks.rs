//! Keeps picked commits from `git gc` for as long as they may be accepted.

use std::sync::atomic::{AtomicU32, Ordering};

use camino::Utf8PathBuf;

use super::database::Database;
use super::pins::{self, Pins};

/// No run's name has a dot.
const PIN_OWNER: &str = "accept.";

#[derive(Debug)]
pub(crate) struct Picks {
    root: Utf8PathBuf,
    pub(crate) pins: Pins,
}

impl Picks {
    pub(crate) fn new(root: Utf8PathBuf) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let owner = format!("{PIN_OWNER}{}.{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        Self { root, pins: Pins::of(&owner) }
    }
}

impl Drop for Picks {
    fn drop(&mut self) {
        // `clean` takes what this leaves.
        Database::open(self.root.as_ref()).and_then(|db| self.pins.release_all(&db)).ok();
    }
}

/// Whether these pins belong to an acceptance that may still be under way.
pub(crate) fn is_being_accepted(pin_owner: &str) -> bool {
    let pid = pin_owner.strip_prefix(PIN_OWNER).and_then(|rest| rest.split('.').next()?.parse().ok());
    pid.is_some_and(|pid| cfg!(unix) && pins::may_be_alive(pid))
}
