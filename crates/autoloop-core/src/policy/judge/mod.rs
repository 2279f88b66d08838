//! What to measure next, and the verdict.

pub(crate) mod attempt;
pub(crate) mod doubts;
pub(crate) mod findings;
pub(crate) mod gain;
pub(crate) mod health;
pub(crate) mod known_failures;
pub(crate) mod mutation;
pub(crate) mod ratchet;
pub(crate) mod reach;
pub(crate) mod ruling;
pub(crate) mod steps;
pub(crate) mod table;
pub(crate) mod together;
pub(crate) mod trial;
