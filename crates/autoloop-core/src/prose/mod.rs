//! Everything that the engine writes for someone to read: prompts, the log, commit messages.

pub(crate) mod commit;
pub(crate) mod log;
pub(crate) mod markdown;
pub(crate) mod prompt;
