//! From work to an engine. `autoloop-core` decides; this gathers the facts, and does as it says.

mod allowed;
pub(crate) mod base;
mod files;
mod first_commit;
mod init;
mod open;
mod place;
mod plan;
mod prepare;
mod suspects;

pub use first_commit::FirstCommit;
pub use init::Init;
pub use prepare::{Preparation, Prepared};
