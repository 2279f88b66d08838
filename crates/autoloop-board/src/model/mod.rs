//! What the board knows of the runs, and the little that it keeps in memory.

pub(crate) mod links;
pub(crate) mod review;
pub(crate) mod runs;
pub(crate) mod seen;
pub(crate) mod shared;
pub(crate) mod snapshot;
pub(crate) mod summary;
pub(crate) mod tasks;
pub(crate) mod tools;
