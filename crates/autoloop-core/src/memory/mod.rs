//! A repository, an agent, a shell and a clock in memory, for testing a harness.
//!
//! A whole night runs in milliseconds, and [`World::crash_at`] kills the engine at any effect.

mod engine;
mod mishaps;
mod processes;
mod repository;
mod store;
mod turn;
mod workers;
mod world;

pub use store::{Files, Revision};
pub use turn::Turn;
#[doc(hidden)]
pub use world::Call;
pub use world::World;
