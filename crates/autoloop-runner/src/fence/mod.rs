//! The engine's own sandbox, for agents and for the commands that run their code.

mod bounds;
mod bubblewrap;
mod kind;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg_attr(not(target_os = "linux"), path = "no_network.rs")]
mod network;
mod rules;
mod seatbelt;
mod variables;

pub(crate) use bounds::{Bounds, Lifetime};
pub use kind::Fence;
pub(crate) use network::Enclosure;
pub(crate) use variables::dropped_variables;
