//! The rules of a run, as pure functions of its state.
//!
//! [`next`] says what to do, [`judge`] what to measure and what it comes to, and [`settle`] what
//! that does to the state. The engine only carries their answers out.

mod assent;
pub(crate) mod attempt;
pub(crate) mod autopilot;
pub(crate) mod branch;
pub(crate) mod health;
pub(crate) mod judge;
pub(crate) mod lifecycle;
mod lineage;
pub(crate) mod next;
pub(crate) mod queue;
pub(crate) mod ratchet;
pub(crate) mod settle;
pub(crate) mod steer;
pub(crate) mod trial;
pub(crate) mod wait;
