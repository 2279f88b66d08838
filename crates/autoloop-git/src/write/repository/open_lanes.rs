//! What a run's handle knows of its lanes.

use std::collections::BTreeMap;

use autoloop_core::state::Lane;
use gix::ObjectId;

use crate::worktree::linked::LinkedWorktree;

#[derive(Default)]
pub(super) struct OpenLanes {
    /// Those that this engine has looked at.
    pub(super) open: BTreeMap<Lane, LinkedWorktree>,
    /// A tip that no agent in a lane has made.
    pub(super) known_tip: Option<ObjectId>,
}

impl OpenLanes {
    pub(super) fn take_notices(&mut self) -> Vec<String> {
        self.open.values_mut().flat_map(LinkedWorktree::take_notices).collect()
    }
}
