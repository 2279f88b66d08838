//! What a project is made of, and the commands that set it up, format it and judge it.

mod census;
mod ci;
mod dependencies;
mod guess;
mod installs;
mod meaning;
mod needs;
mod neighbours;
mod parts;
mod pre_commit;
mod stacks;
mod step;
mod survey;

pub use dependencies::new_dependencies;
pub use guess::guess;
pub(crate) use meaning::may_build;
pub use needs::{folders, lacking_name, programs};
pub(crate) use needs::{stale_lock, unreached_host};
pub use neighbours::neighbours;
pub(crate) use stacks::is_dependency_list;
pub use stacks::{OwnPlace, STACKS, Stack, TestRunner, stacks_among};
pub(crate) use step::{Authority, Kind, Omission, Step};

pub use survey::{Survey, survey};

pub use super::files::Files;
