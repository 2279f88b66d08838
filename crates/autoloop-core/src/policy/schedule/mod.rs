//! What runs next, or why nothing does.

mod lineage;
pub(crate) mod next;
pub(crate) mod queue;
pub(crate) mod wait;
