//! What a run's handle knows of the slots beside its own worktree.

use std::collections::BTreeMap;

use autoloop_core::state::Slot;
use gix::ObjectId;

use crate::worktree::linked::LinkedWorktree;

#[derive(Default)]
pub(super) struct OpenSlots {
    /// Those that this engine has looked at.
    pub(super) open: BTreeMap<Slot, LinkedWorktree>,
    /// A tip that no agent has made.
    pub(super) known_tip: Option<ObjectId>,
}

impl OpenSlots {
    pub(super) fn take_notices(&mut self) -> Vec<String> {
        self.open.values_mut().flat_map(LinkedWorktree::take_notices).collect()
    }
}
