//! What source files say, apart from their comments and strings.

mod annotations;
pub(crate) mod change;
pub(crate) mod functions;
pub(crate) mod inline_tests;
pub(crate) mod kind;
mod language;
mod masking;
pub(crate) mod mutants;
mod operators;
pub(crate) mod signs;
mod source;

pub(crate) use language::Language;
