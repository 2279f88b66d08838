//! Shell text: reading it, and writing it.

mod commands;
mod parser;

pub(crate) use commands::*;
pub use parser::{Operator, Statement, Word, parse};
