//! Stopping an engine from outside.

use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Weak};

/// A way to stop an engine, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Halt {
    /// Finish the iteration in flight, then end the run.
    Cancel = 1,
    /// Stop at once and keep the edits, without ending the run: the machine is going down.
    Suspend,
    /// Stop at once, keep the edits, and end the run.
    CancelNow,
}

/// Stops an engine from any thread.
#[derive(Clone, Debug, Default)]
pub struct HaltHandle(Arc<AtomicU8>);

impl HaltHandle {
    /// Asks for a halt. A milder one never replaces a stronger.
    pub fn halt(&self, halt: Halt) {
        self.0.fetch_max(halt as u8, Ordering::SeqCst);
    }

    /// The halt that has been asked for.
    pub fn get(&self) -> Option<Halt> {
        let level = self.0.load(Ordering::SeqCst);
        [Halt::Cancel, Halt::Suspend, Halt::CancelNow].into_iter().find(|halt| *halt as u8 == level)
    }

    /// A handle for a signal handler, which has to know when there is no engine left to stop.
    pub fn downgrade(&self) -> WeakHaltHandle {
        WeakHaltHandle(Arc::downgrade(&self.0))
    }
}

/// A [`HaltHandle`] that is good only while its engine, or another such handle, exists.
#[derive(Clone, Debug)]
pub struct WeakHaltHandle(Weak<AtomicU8>);

impl WeakHaltHandle {
    /// `None` once nobody would heed a halt.
    pub fn upgrade(&self) -> Option<HaltHandle> {
        self.0.upgrade().map(HaltHandle)
    }
}

/// The error of a repository call that gave up waiting because of a halt. The engine lets go of the run.
#[derive(Debug, Default, thiserror::Error)]
#[error("stopped on request")]
#[non_exhaustive]
pub struct Stopped;
