//! Pull requests, through the user's own `gh` or `glab`, which hold the logins.

mod github;
mod gitlab;
mod program;

use std::path::Path;

use autoloop_core::morning::Hosted;
use autoloop_core::ports::{Forge, ForgeError};
use program::Program;

/// The forge that has `repository`, for commands that run in `checkout`.
///
/// Any host that is not known to be GitLab's is left to `gh`, which knows the user's own servers and aliases.
pub fn of(checkout: &Path, repository: Option<&Hosted>) -> Result<Box<dyn Forge>, ForgeError> {
    let is_named = |variable: &str, host: &str| {
        std::env::var(variable)
            .is_ok_and(|named| named.rsplit("://").next().unwrap_or_default().trim_end_matches('/') == host)
    };
    match repository {
        Some(home) if home.host.contains("gitlab") || is_named("GITLAB_HOST", &home.host) => {
            Ok(Box::new(gitlab::GitLab { glab: Program::find("glab", checkout)?, project: home.clone() }))
        }
        _ => {
            let known = repository.filter(|home| home.host == "github.com" || is_named("GH_HOST", &home.host));
            Ok(Box::new(github::GitHub { gh: Program::find("gh", checkout)?, repository: known.cloned() }))
        }
    }
}
