//! Saying it: prompts, the log, commit messages, the report, pull requests, the checkup and the published schemas.

pub mod checkup;
pub(crate) mod commit;
mod config_file;
pub(crate) mod eval;
mod evidence;
mod inert;
pub(crate) mod log;
mod markdown;
mod number;
pub(crate) mod picked;
pub(crate) mod prompt;
pub(crate) mod pull_request;
pub(crate) mod released_log;
pub mod report;
mod routine;
pub(crate) mod schema;
mod tryout;
