//! Partial clones. gix fetches nothing on demand, so git fetches what it would miss.

use std::time::Duration;

use camino::Utf8Path;
use gix::ObjectId;

use crate::error::{GitError, Result};
use crate::system::git::Git;

const FETCH_TIMEOUT: Duration = Duration::from_mins(10);

/// The remote that has promised the missing objects, if this is a partial clone.
fn promisor(repo: &gix::Repository) -> Option<String> {
    let config = repo.config_snapshot();
    let is_promisor = |name: &String| config.boolean(format!("remote.{name}.promisor").as_str()) == Some(true);
    let named = config.string("extensions.partialClone").map(|name| name.to_string());
    named.or_else(|| repo.remote_names().iter().map(ToString::to_string).find(is_promisor))
}

/// Does `work`. If that fails in a partial clone, fetches what these objects lack and does it again.
pub(crate) fn fetching<T>(repo: &gix::Repository, ids: &[ObjectId], work: impl Fn() -> Result<T>) -> Result<T> {
    work()
        .or_else(|error| if promisor(repo).is_some() { complete(repo, ids).and_then(|()| work()) } else { Err(error) })
}

/// Fetches these objects, and all the files of those that are trees or commits.
pub(crate) fn complete(repo: &gix::Repository, ids: &[ObjectId]) -> Result<()> {
    let Some(remote) = promisor(repo) else { return Ok(()) };
    let action = "fetch what this partial clone lacks";
    let git = || Git::new(Utf8Path::from_path(repo.git_dir()).unwrap_or(".".into()), action).args(["--git-dir", "."]);
    let names: Vec<_> = ids.iter().map(ToString::to_string).collect();
    let mut earlier = String::new();
    loop {
        let absent = ids.iter().filter(|id| !repo.has_object(id) && !id.is_empty_tree());
        let mut missing: String = absent.map(|id| format!("{id}\n")).collect();
        if missing.is_empty() {
            let list = git().args(["rev-list", "--objects", "--no-walk", "--quiet", "--missing=print"]);
            let listed = list.args(names.iter().map(String::as_str)).run()?;
            missing = listed.lines().filter_map(|line| Some(format!("{}\n", line.strip_prefix('?')?))).collect();
        }
        match missing {
            _ if missing.is_empty() => return Ok(()),
            _ if missing == earlier => return Err(GitError::failed(action, format!("{remote} does not send it"))),
            _ => earlier.clone_from(&missing),
        }
        let fetch = git().settings(["fetch.negotiationAlgorithm=noop"]).timeout(FETCH_TIMEOUT).input(missing);
        let fetch = fetch.args(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"]);
        fetch.args(["--filter=blob:none", "--stdin", "--", &remote]).run()?;
    }
}
