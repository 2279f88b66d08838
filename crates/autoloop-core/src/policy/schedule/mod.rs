//! What runs next, or why nothing does.

pub(crate) mod budget;
mod lineage;
pub(crate) mod next;
pub(crate) mod queue;
pub(crate) mod wait;
