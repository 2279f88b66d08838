//! The inbox: what the user asks of the engine from outside, by a request or by a signal.

use super::error::Result;
use super::shared::Shared;
use crate::data::request::{Request, RequestId};
use crate::data::state::{ItemId, State};
use crate::policy::settle::steer;
use crate::ports::LocalStore;
use crate::ports::halt::{Halt, HaltHandle};

#[derive(Clone)]
pub(super) struct Inbox {
    store: Shared<dyn LocalStore>,
    halt: HaltHandle,
}

impl Inbox {
    pub(super) fn new(store: Shared<dyn LocalStore>) -> Self {
        let halt = HaltHandle::default();
        store.with(|store| store.heed(halt.clone()));
        Self { store, halt }
    }

    pub(super) fn halt_handle(&self) -> HaltHandle {
        self.halt.clone()
    }

    pub(super) fn halt(&self) -> Option<Halt> {
        self.halt.get()
    }

    pub(super) fn is_suspended(&self) -> bool {
        self.halt() == Some(Halt::Suspend)
    }

    /// Whether a process that is running now has to be ended.
    pub(super) fn must_stop_now(&self) -> bool {
        // An inbox that cannot be read is reported by the next step.
        let requests = self.requests().unwrap_or_default();
        self.halt() > Some(Halt::Cancel) || requests.iter().any(|(_, request)| *request == Request::CancelNow)
    }

    /// Whether the last engine may have died. It is asked once.
    pub(super) fn follows_death(&self) -> bool {
        self.store.with(|store| store.follows_death())
    }

    pub(super) fn has_cancel(&self) -> Result<bool> {
        Ok(self.requests()?.iter().any(|(_, request)| request.cancels()))
    }

    /// Whether the user has skipped an item that is in flight, whose change then must not land.
    pub(super) fn skips(&self, state: &State, item: &ItemId) -> Result<bool> {
        Ok(steer::will_skip(state, &self.requests()?, item))
    }

    pub(super) fn requests(&self) -> Result<Vec<(RequestId, Request)>> {
        Ok(self.store.with(|store| store.requests())?)
    }

    pub(super) fn acknowledge(&self, id: &RequestId) -> Result<()> {
        Ok(self.store.with(|store| store.acknowledge(id))?)
    }

    /// Shows that someone is listening.
    pub(super) fn heartbeat(&self) {
        self.store.with(|store| store.heartbeat());
    }
}
