//! Objects, refs and the remote. Nothing here knows of a run's local files or of a worktree.

pub(crate) mod cherry_pick;
pub(crate) mod commits;
pub(crate) mod database;
pub(crate) mod diff;
pub(crate) mod lacking;
pub(crate) mod loose;
pub(crate) mod objects;
pub(crate) mod partial;
pub(crate) mod picks;
pub(crate) mod pins;
pub(crate) mod record;
pub(crate) mod refs;
pub(crate) mod reftable;
pub(crate) mod remote;
pub(crate) mod tree_files;
