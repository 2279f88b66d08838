//! The server: who may ask, and what is answered.

pub(crate) mod board;
mod events;
mod guard;
mod routes;
