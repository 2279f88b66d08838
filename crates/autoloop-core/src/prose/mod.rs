//! Saying it: prompts, the log, commit messages, the report, the checkup and the published schemas.

pub mod checkup;
pub(crate) mod commit;
mod config_file;
mod evidence;
pub(crate) mod log;
mod markdown;
pub(crate) mod prompt;
pub mod report;
mod routine;
pub mod schema;
mod tryout;
