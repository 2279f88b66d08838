//! What the end-to-end tests and the benchmark share. They run on Unix only.
#![cfg(unix)]

pub mod model;
pub mod process;
pub mod project;
pub mod terminal;
