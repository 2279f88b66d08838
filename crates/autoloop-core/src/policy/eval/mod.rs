//! The rules of an eval: what a case keeps, how it is played, and what a difference is worth.

pub(crate) mod book;
pub(crate) mod case;
pub(crate) mod chance;
pub(crate) mod play;
