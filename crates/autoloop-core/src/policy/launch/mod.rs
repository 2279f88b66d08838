//! Launching.

pub(crate) mod branch;
mod same_work;
