//! Pushing and fetching one branch, through git, which holds the user's transport set-up.

use std::time::Duration;

use autoloop_core::ports::{CommitId, Push, Standing};
use gix::ObjectId;

use super::refs;
use crate::Checkout;
use crate::error::Result;
use crate::executable::{Git, Output};

const NETWORK_TIMEOUT: Duration = Duration::from_secs(60);

fn git(checkout: &Checkout, branch: &str) -> Git {
    Git::new(checkout.root(), "reach the remote").of_run(checkout.files(branch).marker()).timeout(NETWORK_TIMEOUT)
}

/// Pushes `tip` as `branch` and nothing else, whatever the user's push settings say.
pub(crate) fn push(checkout: &Checkout, remote: &str, branch: &str, tip: ObjectId, dry_run: bool) -> Result<Push> {
    let git = git(checkout, branch).args([
        "-c",
        &format!("remote.{remote}.mirror=false"),
        "push",
        "--porcelain",
        "--no-verify",
    ]);
    let git =
        git.args(["--no-follow-tags", "--no-signed", "--recurse-submodules=no"]).args(dry_run.then_some("--dry-run"));
    let output = git.args(["--", remote, &format!("{tip}:refs/heads/{branch}")]).output()?;
    Ok(match () {
        () if output.succeeded => Push::Done,
        () if output.stdout.contains("[rejected]") => Push::Rejected,
        () => Push::Failed(reason(&output)),
    })
}

/// Fetches `branch` into the ref `into`. `Ok(false)` if the remote has no such branch.
pub(crate) fn fetch(
    checkout: &Checkout,
    remote: &str,
    branch: &str,
    into: &str,
) -> Result<std::result::Result<bool, String>> {
    let git = git(checkout, branch).args([
        "-c",
        "core.fsync=all",
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-prune",
        "--refmap=",
    ]);
    let git = git.args(["--no-write-fetch-head", "--recurse-submodules=no"]);
    let output = git.args(["--", remote, &format!("+refs/heads/{branch}:{into}")]).output()?;
    Ok(match () {
        () if output.succeeded => Ok(true),
        () if output.stderr.contains("couldn't find remote ref") => Ok(false),
        () => Err(reason(&output)),
    })
}

pub(crate) fn standing(checkout: &Checkout, remote: &str, branch: &str, ours: ObjectId) -> Result<Standing> {
    let files = checkout.files(branch);
    let into = format!("refs/autoloop-remote/{}", files.name());
    // Only this run writes that ref, and its lock is held.
    std::fs::remove_file(refs::lock_of(&checkout.common_dir.join(&into))).ok();
    let theirs = match fetch(checkout, remote, branch, &into)? {
        Ok(true) => refs::read(&checkout.repo, &into)?,
        Ok(false) => None,
        Err(why) => return Ok(Standing::Unknown(why)),
    };
    let Some(theirs) = theirs else { return Ok(Standing::Current) };
    let contains = |tip: ObjectId, commit: ObjectId| {
        let question = ["merge-base", "--is-ancestor", &commit.to_string(), &tip.to_string()];
        Ok::<_, crate::GitError>(tip == commit || git(checkout, branch).args(question).output()?.succeeded)
    };
    let id = CommitId::new(theirs.to_string());
    Ok(match () {
        () if contains(ours, theirs)? => files.set_pushed(theirs).map(|()| Standing::Current)?,
        () if contains(theirs, ours)? => files.set_pushed(theirs).map(|()| Standing::Behind(id))?,
        () => Standing::Diverged(id),
    })
}

/// The lines of git's output that say why, without any login that an address in them holds.
fn reason(output: &Output) -> String {
    let refusals =
        output.stdout.lines().filter(|line| line.starts_with('!')).filter_map(|line| line.rsplit('\t').next());
    let errors = output.stderr.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("hint:")).take(2);
    let hide_login = |word: &str| match (word.split_once("://"), word.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, host))) => format!("{scheme}://{host}"),
        _ => word.to_owned(),
    };
    refusals.chain(errors).flat_map(str::split_whitespace).map(hide_login).collect::<Vec<_>>().join(" ")
}
