//! Why a request was not carried out, in words for the person who made it.

use autoloop_core::{EngineError, LaunchError};
use autoloop_git::GitError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("There is no such {0} on this machine. It may have been cleaned or deleted.")]
    NotFound(&'static str),
    #[error("This has changed since the page showed it, so nothing was done. Look at it again, and then decide.")]
    OutOfDate,
    #[error("The form could not be read ({0}), so nothing was done. Correct it, and send it again.")]
    Unreadable(String),
    #[error("The {0} is empty, so nothing was done. Type it, and try again.")]
    Empty(String),
    /// It cannot be done as things stand.
    #[error("{}", sentence(.0))]
    Refused(String),
    #[error("{}", sentence(&.0.to_string()))]
    Git(#[from] GitError),
    #[error("{}", sentence(&.0.to_string()))]
    Engine(#[from] EngineError),
    #[error("{}", sentence(&.0.to_string()))]
    Launch(#[from] LaunchError),
}

pub(crate) type Result<T> = std::result::Result<T, Problem>;

/// The libraries' errors are written to follow the word `error:`.
pub(crate) fn sentence(words: &str) -> String {
    let words = words.trim().trim_end_matches('.');
    // A name, such as a branch's, keeps its case.
    let is_word =
        words.split(' ').next().is_some_and(|first| first.chars().all(|c| c.is_ascii_lowercase() || c == ','));
    match words.split_at_checked(1) {
        Some((first, rest)) if is_word => format!("{}{rest}.", first.to_uppercase()),
        _ => format!("{words}."),
    }
}
