//! The command line's own files on this machine.

pub(crate) mod job;
pub(crate) mod prepared;
pub(crate) mod store;
pub(crate) mod trigger;
