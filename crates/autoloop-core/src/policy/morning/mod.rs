//! After the night: which work is taken, how it is merged without the rest, and what goes back to an agent.

pub(crate) mod branches;
pub(crate) mod follow_up;
pub(crate) mod holding;
pub(crate) mod offer;
pub(crate) mod route;
pub(crate) mod side_by_side;
pub(crate) mod stance;
