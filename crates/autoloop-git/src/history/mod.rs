//! Objects, refs and the remote.

pub(crate) mod commits;
pub(crate) mod diff;
pub(crate) mod durable;
pub(crate) mod objects;
pub(crate) mod others;
pub(crate) mod record;
pub(crate) mod refs;
pub(crate) mod remote;
