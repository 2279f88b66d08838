//! What source files say, apart from their comments and strings.

pub(crate) mod inline_tests;
mod language;
mod masking;
pub(crate) mod mutants;
mod operators;
pub(crate) mod signs;
mod source;

pub(crate) use language::Language;
