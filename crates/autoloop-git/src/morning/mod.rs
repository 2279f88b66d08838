//! Taking a run's work: onto a branch, to a remote for review, or not at all.

mod accept;
mod follow_up;
pub(crate) mod gate;
mod message;
pub(crate) mod outgoing;
mod pick;
mod reject;
mod reproduce;
mod route;
pub(crate) mod selection;
mod send;
pub(crate) mod sending;
