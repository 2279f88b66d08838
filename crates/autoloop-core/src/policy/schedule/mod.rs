//! What runs next, or why nothing does.

pub(crate) mod budget;
pub(crate) mod gate_outage;
pub(crate) mod ideas;
pub(crate) mod lanes;
mod lineage;
pub(crate) mod machine;
pub(crate) mod model;
pub(crate) mod next;
pub(crate) mod queue;
pub(crate) mod reserve;
pub(crate) mod shares;
pub(crate) mod wait;
