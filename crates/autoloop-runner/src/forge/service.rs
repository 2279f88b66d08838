//! What autoloop asks of a forge.

use autoloop_core::morning::{Feedback, Hosted, PullRequest};

use super::program::Result;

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
    /// The open pull request of a branch.
    fn find(&self, branches: Branches<'_>) -> Result<Option<PullRequest>>;
    /// The pull request of this number.
    fn view(&self, number: u64) -> Result<PullRequest>;
    /// Opens a draft, and gives its address.
    fn open(&self, branches: Branches<'_>, title: &str, body: &str) -> Result<String>;
    /// Gives a pull request the title, text and base of `wanted`.
    fn update(&self, wanted: &PullRequest) -> Result<()>;
    /// Its unresolved comments and failed checks.
    fn feedback(&self, pull: &PullRequest) -> Result<Feedback>;
}
