//! What autoloop asks of a forge, such as GitHub.

use std::path::PathBuf;

use crate::data::forge::{Feedback, Hosted, Located, PullRequest};

/// A forge that could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ForgeError {
    /// Its program is missing.
    #[error("`{0}` is not installed")]
    NotInstalled(&'static str),
    /// The program has no login for any of the repository's remotes.
    #[error(
        "neither `gh` nor `glab` knows the remote's host; for a server of your own, run `gh auth login` or `glab auth login`"
    )]
    UnknownHost,
    /// The login is missing or has run out.
    #[error("`{program}` is not logged in ({said}); run `{program} auth login`")]
    Login {
        /// The program.
        program: &'static str,
        /// Its words.
        said: String,
    },
    /// The forge has no such thing, or does not show it to this user.
    #[error("`{0}` found nothing: {1}")]
    NotFound(&'static str, String),
    /// Anything else, such as a forge that is down.
    #[error("`{0}` failed: {1}")]
    Failed(&'static str, String),
    /// The repository takes only pull requests that are ready for review.
    #[error("the repository takes no drafts")]
    NoDrafts,
}

type Result<T> = std::result::Result<T, ForgeError>;

impl ForgeError {
    /// Whether there is no forge to talk to, as opposed to one that fails.
    pub fn is_absence(&self) -> bool {
        matches!(self, Self::NotInstalled(_) | Self::UnknownHost)
    }
}

/// The two ends of a pull request.
#[derive(Clone, Copy, Debug)]
pub struct Branches<'a> {
    /// The branch that is proposed.
    pub head: &'a str,
    /// The repository that has it, if that is a fork.
    pub fork: Option<&'a Hosted>,
    /// The branch that it would change.
    pub base: &'a str,
}

/// One repository on a forge.
pub trait Forge {
    /// The repository at a remote's address, or with none the user's default one. `None` if this forge does not know it.
    fn locate(&self, _address: Option<&str>) -> Result<Option<Located>> {
        Ok(None)
    }
    /// Makes this the repository of all later calls. `None` stands for one that is on no forge.
    fn aim(&mut self, _repository: Option<&Located>) {}
    /// The open pull request of a branch.
    fn find(&self, branches: Branches<'_>) -> Result<Option<PullRequest>>;
    /// The pull request of this number.
    fn view(&self, number: u64) -> Result<PullRequest>;
    /// Opens a draft, and gives its address.
    fn open(&self, branches: Branches<'_>, title: &str, body: &str) -> Result<String>;
    /// Opens one that is no draft, after [`ForgeError::NoDrafts`].
    fn open_ready(&self, _branches: Branches<'_>, _title: &str, _body: &str) -> Result<String> {
        Err(ForgeError::NoDrafts)
    }
    /// Gives a pull request the title, text and base of `wanted`.
    fn update(&self, wanted: &PullRequest) -> Result<()>;
    /// Adds a comment with pictures to the pull request at this address. Each file comes after its caption.
    fn attach(&self, _address: &str, _pictures: &[(String, PathBuf)]) -> Result<()> {
        Err(ForgeError::Failed("the forge", "it takes no pictures".to_owned()))
    }
    /// Its unresolved comments and failed checks.
    fn feedback(&self, pull: &PullRequest) -> Result<Feedback>;
}
