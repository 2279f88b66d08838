//! What the end-to-end tests and the benchmark share. They run on Unix only.
#![cfg(unix)]
#![allow(missing_debug_implementations)]

pub mod browser;
pub mod forge;
pub mod model;
pub mod process;
pub mod project;
pub mod recorded;
pub mod terminal;
pub mod web;
