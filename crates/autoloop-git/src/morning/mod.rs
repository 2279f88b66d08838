//! Taking a run's work: onto a branch, to a remote for review, or not at all.

mod accept;
mod follow_up;
pub(crate) mod gate;
pub(crate) mod outgoing;
mod pick;
mod reject;
mod reproduce;
pub(crate) mod selection;
mod send;
pub(crate) mod sending;
