//! The flight: one iteration, from the agent's start to its record on the branch.
//!
//! Each [`Stage`](crate::engine::journal::Stage) is stored before the next begins: [`work()`] leads to a
//! candidate, [`conclude()`] to its verdict, and [`recover()`] picks up whatever stage a dead engine left.

mod conclude;
mod record;
mod recover;
mod work;

pub(in crate::engine) use conclude::Agents;
pub(super) use conclude::conclude;
pub(in crate::engine) use recover::recover;
pub(super) use work::{resubmit, work};
