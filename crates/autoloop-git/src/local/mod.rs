//! What a run keeps on this machine, under `autoloop/` in the git directory.

pub(crate) mod events;
pub(crate) mod files;
mod handover;
pub(crate) mod inbox;
pub(crate) mod journal;
pub(crate) mod memory;
