//! Reading: what a project is made of, what a test run said, what a change touches, what a list asks for.

pub(crate) mod code;
pub mod guard;
pub mod import;
pub(crate) mod input;
pub mod limit;
pub mod project;
pub mod tests;
