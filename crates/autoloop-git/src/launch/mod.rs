//! From work to an engine. `autoloop-core` decides; this gathers the facts, and does as it says.

mod files;
mod open;
mod place;
mod plan;
mod prepare;

pub use prepare::{Preparation, Prepared};
