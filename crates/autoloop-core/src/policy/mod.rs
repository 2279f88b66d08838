//! Deciding: the rules of a run, as pure functions. The engine only carries their answers out.
//!
//! [`launch`] says which run to drive and with what, [`schedule`] what runs next, [`judge`] what to
//! measure and what that comes to, and [`settle`] what a verdict or a request does to the state.
//! [`morning`] says which work a person is offered afterwards, and what becomes of the rest.

pub(crate) mod eval;
pub mod fence;
pub(crate) mod judge;
pub mod launch;
pub(crate) mod morning;
pub mod routine;
pub(crate) mod schedule;
pub(crate) mod settle;
pub mod tryout;
