//! Pushing and fetching one branch, through git, which holds the user's transport set-up.

use std::time::Duration;

use autoloop_core::ports::{CommitId, Push, Standing};
use autoloop_core::text;
use gix::ObjectId;

use super::database::Database;
use super::refs;
use crate::error::{GitError, Result};
use crate::system::git::{Git, Output};
use crate::system::wait::Wait;

const LARGE_FILES_TIMEOUT: Duration = Duration::from_mins(30);
const NETWORK_TIMEOUT: Duration = Duration::from_secs(60);
const HOOK_LINES: usize = 20;
const HOOK_CHARS: usize = 900;

/// One branch on one remote.
pub(crate) struct RemoteBranch<'a> {
    pub(crate) db: &'a Database,
    pub(crate) remote: &'a str,
    pub(crate) branch: &'a str,
    /// What marks the processes of the branch's run.
    pub(crate) marker: &'a str,
    pub(crate) wait: &'a Wait,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sending {
    Real,
    /// In place of this commit, if the branch is still at it.
    Replacing(ObjectId),
    DryRun,
}

pub(crate) enum Fetch {
    Done,
    NoSuchBranch,
    Failed(String),
}

impl RemoteBranch<'_> {
    pub(super) fn git(&self) -> Git<'_> {
        Git::new(&self.db.root, "reach the remote").of_run(self.marker).timeout(NETWORK_TIMEOUT).during(self.wait)
    }

    /// Pushes `tip` as the branch and nothing else, whatever the user's push settings say. No hook runs.
    pub(crate) fn push(&self, tip: ObjectId, sending: Sending) -> Result<Push> {
        if let Some(why) = (sending != Sending::DryRun).then(|| self.push_large_files(tip)).flatten() {
            return Ok(Push::Failed(why));
        }
        self.send(&tip.to_string(), sending)
    }

    /// The same for a person, whose `pre-push` hook may refuse it.
    pub(crate) fn push_with_hook(&self, tip: ObjectId, sending: Sending) -> Result<Push> {
        let (source, uses_lfs) = (tip.to_string(), self.db.uses_lfs());
        // Large files go ahead of the commits, so the hook has its say in a dry run before them.
        let options = if uses_lfs { &["--dry-run"][..] } else { &[] };
        let output = self.pushing(Git::attended(&self.db.root, "push"), options, &source, sending).output()?;
        if output.succeeded() {
            return if uses_lfs { self.push(tip, sending) } else { Ok(Push::Done) };
        }
        if output.stdout.contains("[rejected]") {
            return Ok(Push::Rejected);
        }
        // What a hook prints last is what it found.
        let said = text::plain(&format!("{}\n{}", output.stdout.trim(), output.stderr.trim()));
        let said = without_logins(text::last_lines(&said, HOOK_LINES).lines().filter(|it| !it.starts_with("hint:")));
        let start = said.char_indices().rev().nth(HOOK_CHARS).map_or(0, |(at, _)| at);
        Ok(Push::Failed(format!("your pre-push hook or the remote refused it: {}", &said[start..])))
    }

    /// Deletes the branch, if it is still at `tip`.
    pub(crate) fn delete(&self, tip: ObjectId) -> Result<Push> {
        self.send("", Sending::Replacing(tip))
    }

    fn send(&self, source: &str, sending: Sending) -> Result<Push> {
        Ok(match self.pushing(self.git(), &["--no-verify"], source, sending).output() {
            Ok(output) if output.succeeded() => Push::Done,
            Ok(output) if output.stdout.contains("[rejected]") => Push::Rejected,
            Ok(output) => Push::Failed(reason(&output)),
            Err(stopped @ GitError::Stopped) => Push::Failed(stopped.to_string()),
            Err(error) => return Err(error),
        })
    }

    fn pushing<'g>(&self, git: Git<'g>, options: &[&str], source: &str, sending: Sending) -> Git<'g> {
        let git = git.settings([format!("remote.{}.mirror=false", self.remote)]);
        let git = git.args(["push", "--porcelain", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]);
        let how = match sending {
            Sending::Real => None,
            Sending::Replacing(old) => Some(format!("--force-with-lease=refs/heads/{}:{old}", self.branch)),
            Sending::DryRun => Some("--dry-run".to_owned()),
        };
        let git = git.args(options.iter().copied()).args(how.as_deref());
        git.args(["--", self.remote, &format!("{source}:refs/heads/{}", self.branch)])
    }

    /// Git LFS sends its objects from a hook, and none runs here. Gives the reason if they could not be sent.
    fn push_large_files(&self, tip: ObjectId) -> Option<String> {
        if !self.db.uses_lfs() {
            return None;
        }
        let git = self.git().settings(["lfs.locksverify=false"]).timeout(LARGE_FILES_TIMEOUT);
        let why = match git.args(["lfs", "push", self.remote, &tip.to_string()]).output() {
            Ok(output) if output.succeeded() => return None,
            Ok(output) => reason(&output),
            Err(error) => error.to_string(),
        };
        Some(format!(
            "`git lfs push {} {}` has to send its large files first, and failed: {why}",
            self.remote, self.branch
        ))
    }

    pub(crate) fn fetch(&self, into: &str) -> Result<Fetch> {
        let git = self.git().settings(["core.fsync=all"]).args(["fetch", "--quiet", "--no-tags", "--no-prune"]);
        let git = git.args(["--refmap=", "--no-write-fetch-head", "--recurse-submodules=no"]);
        Ok(match git.args(["--", self.remote, &format!("+refs/heads/{}:{into}", self.branch)]).output() {
            Ok(output) if output.succeeded() => Fetch::Done,
            Ok(output) if output.stderr.contains("couldn't find remote ref") => Fetch::NoSuchBranch,
            Ok(output) => Fetch::Failed(reason(&output)),
            Err(stopped @ GitError::Stopped) => Fetch::Failed(stopped.to_string()),
            Err(error) => return Err(error),
        })
    }

    /// Fetches into a ref that only the caller writes. Also gives the remote's tip, unless the two have diverged.
    pub(crate) fn standing(&self, ours: ObjectId, into: &str) -> Result<(Standing, Option<ObjectId>)> {
        std::fs::remove_file(refs::lock_of(&self.db.common_dir.join(into))).ok();
        let theirs = match self.fetch(into)? {
            Fetch::Done => refs::read(&self.db.repo, into)?,
            Fetch::NoSuchBranch => None,
            Fetch::Failed(why) => return Ok((Standing::Unknown(why), None)),
        };
        let Some(theirs) = theirs else { return Ok((Standing::Current, None)) };
        let contains = |tip, commit| contains(self.db, tip, commit);
        let id = CommitId::new(theirs.to_string());
        Ok(if contains(ours, theirs)? {
            (Standing::Current, Some(theirs))
        } else if contains(theirs, ours)? {
            (Standing::Behind(id), Some(theirs))
        } else {
            (Standing::Diverged(id), None)
        })
    }
}

/// Whether `commit` is `tip` or comes before it.
pub(crate) fn contains(db: &Database, tip: ObjectId, commit: ObjectId) -> Result<bool> {
    let question = ["merge-base", "--is-ancestor", &commit.to_string(), &tip.to_string()];
    Ok(tip == commit || Git::new(&db.root, "compare two commits").args(question).output()?.succeeded())
}

/// The lines of git's output that say why, without any login that an address in them holds.
pub(super) fn reason(output: &Output) -> String {
    let refusals =
        output.stdout.lines().filter(|line| line.starts_with('!')).filter_map(|line| line.rsplit('\t').next());
    let errors = output.stderr.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("hint:")).take(2);
    without_logins(refusals.chain(errors))
}

fn without_logins<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let hide_login = |word: &str| match (word.split_once("://"), word.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, host))) => format!("{scheme}://{host}"),
        _ => word.to_owned(),
    };
    lines.flat_map(str::split_whitespace).map(hide_login).collect::<Vec<_>>().join(" ")
}
