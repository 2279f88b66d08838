//! Pull requests, through the user's own `gh` or `glab`, which hold the logins.

mod github;
mod gitlab;
mod program;

use std::path::Path;

use autoloop_core::morning::Hosted;
use autoloop_core::ports::{Forge, ForgeError};
use github::GitHub;
use gitlab::GitLab;
use program::{Program, is_named};

/// The forge that has `repository`, for commands that run in `checkout`.
///
/// A host whose name says nothing is GitLab's if `glab` knows it, and is otherwise left to `gh`. Both know the user's
/// own servers and aliases.
pub fn of(checkout: &Path, repository: Option<&Hosted>) -> Result<Box<dyn Forge>, ForgeError> {
    if let Some(home) = repository.filter(|home| !github::is_known(home)) {
        let gitlab = Program::find("glab", checkout).map(|glab| GitLab::new(glab, home.clone()));
        if home.host.contains("gitlab")
            || is_named("GITLAB_HOST", home)
            || gitlab.as_ref().is_ok_and(GitLab::knows_host)
        {
            return Ok(Box::new(gitlab?));
        }
    }
    Ok(Box::new(GitHub::new(Program::find("gh", checkout)?, repository)))
}
