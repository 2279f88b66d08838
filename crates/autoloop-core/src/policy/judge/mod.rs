//! What to measure next, and the verdict.

pub(crate) mod attempt;
pub(crate) mod health;
pub(crate) mod ratchet;
pub(crate) mod ruling;
pub(crate) mod table;
pub(crate) mod trial;
