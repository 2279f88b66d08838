//! Reading: what a project is made of, what a test run said, what a change touches, what a list asks for.

pub(crate) mod code;
pub(crate) mod files;
pub mod guard;
pub mod import;
pub mod instructions;
pub mod limit;
pub(crate) mod named_files;
pub(crate) mod number;
mod picture;
pub mod project;
pub mod shell;
pub(crate) mod syntax;
pub(crate) mod tasks;
pub mod tests;
