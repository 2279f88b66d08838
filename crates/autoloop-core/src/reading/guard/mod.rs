//! Guards: rules on what a change may contain. They read the change, never the repository.

mod commands;
mod edit;
mod inspection;
mod protected;

pub use edit::{Content, Edit, Guard, LARGEST_FILE};
pub(crate) use inspection::{Inspection, Inspector, Rules};
pub(crate) use protected::Protection;
