//! Guards: rules on what a change may contain. They read the change, never the repository.

mod benchmark;
mod checks;
mod edit;
mod inspection;
pub(crate) mod old_judge;
mod protected;

pub(crate) use checks::CheckFiles;
pub use edit::{Content, Edit, Guard, LARGEST_FILE};
pub(crate) use inspection::{Inspection, Inspector, Rules};
pub(crate) use protected::Protection;

/// The one redaction, and what it takes for a credential.
pub mod secrets {
    pub use crate::data::secrets::{Secrets, in_env_file, in_variables, is_env_file, is_unmistakable};
}
