//! What can go wrong with a repository.

use std::error::Error;
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;

use autoloop_core::ports::{ForgeError, PortError, Stopped};
use autoloop_core::state::{ItemId, StateError};
use autoloop_core::text;
use camino::Utf8PathBuf;

/// A repository that cannot be used, or an operation on it that failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GitError {
    /// There is no repository here.
    #[error("{0} is not in a git repository; go to your project, or run `git init` and commit its files")]
    NoRepository(Utf8PathBuf),
    /// The repository has no commit to start from.
    #[error("the repository has no commits yet; make the first one with `git add -A && git commit`")]
    NoCommits,
    /// HEAD is not on a branch.
    #[error("HEAD is detached, so there is no branch to start from; run `git switch BRANCH`")]
    DetachedHead,
    /// A merge, a rebase or the like is unfinished.
    #[error("a {0} is in progress; finish it, or end it with `git {0} {verb}`", verb = if *.0 == "bisect" { "reset" } else { "--abort" })]
    InProgress(&'static str),
    /// The repository is of a kind that would be handled wrongly.
    #[error("{what} is not supported; {remedy}")]
    #[non_exhaustive]
    Unsupported {
        /// The kind.
        what: &'static str,
        /// How to get a repository that works.
        remedy: &'static str,
    },
    /// The name cannot be a branch.
    #[error("`{}` cannot be the name of a branch ({why}); choose another", text::one_line(.name, 100))]
    #[non_exhaustive]
    BranchName {
        /// The name.
        name: String,
        /// What is wrong with it.
        why: String,
    },
    /// The state on a run branch cannot be read.
    #[error("STATE.json on {branch} cannot be used: {source}")]
    #[non_exhaustive]
    State {
        /// The run branch.
        branch: String,
        /// What is wrong with it.
        source: StateError,
    },
    /// A pattern in [`Grants::copy`](autoloop_core::Grants::copy) is wrong or matches nothing.
    #[error("the pattern of files to copy, `{}`, {why}", text::one_line(.glob, 100))]
    #[non_exhaustive]
    Copy {
        /// The pattern.
        glob: String,
        /// What is wrong, and the remedy.
        why: String,
    },
    /// Commits are to be signed, and cannot be without a person.
    #[error("commit.gpgSign is set, but signing fails unattended ({0}); unlock the key in an agent")]
    Signing(String),
    /// A push would fail, or would ask for a login.
    #[error("the remote {remote} cannot be reached ({why}); give git a login that needs no prompt")]
    #[non_exhaustive]
    Unreachable {
        /// Its name.
        remote: String,
        /// What git said.
        why: String,
    },
    /// There is no room to write.
    #[error("the disk that holds {0} is full; nothing is lost, so free some space")]
    DiskFull(Utf8PathBuf),
    /// A new run would silently lack the user's uncommitted changes.
    #[error("tracked files have uncommitted changes: {}; commit or stash them", text::some_of(.0, 10))]
    Dirty(Vec<String>),
    /// There is no branch of this name.
    #[error("there is no branch `{}`, nor a tag or a commit of that name; `git branch --all` lists the branches", text::one_line(.0, 100))]
    NoBranch(String),
    /// The branch holds no run.
    #[error("there is no run on `{}`, here or on a remote", text::one_line(.0, 100))]
    NoRun(String),
    /// The run has no grants here, so nothing may act for it.
    #[error("{0} has never run on this machine")]
    Elsewhere(String),
    /// Another engine holds the run.
    #[error("another engine is driving {0}")]
    Busy(String),
    /// An item's commits cannot be put on the current branch.
    #[error("item {item} cannot be accepted, because {why}; nothing was changed")]
    #[non_exhaustive]
    Unacceptable {
        /// Its id.
        item: ItemId,
        /// The conflict or the missing prerequisite, with the way out.
        why: String,
        /// The files that conflict, if that is the cause.
        conflicts: Vec<String>,
    },
    /// The run has no item of this id.
    #[error("{branch} has no item `{item}`")]
    #[non_exhaustive]
    NoItem {
        /// The id.
        item: ItemId,
        /// The run.
        branch: String,
    },
    /// The work, its options or `autoloop.toml` give no run to drive.
    #[error(transparent)]
    Launch(#[from] autoloop_core::LaunchError),
    /// Anything else.
    #[error("could not {action}: {cause}")]
    #[non_exhaustive]
    Failed {
        /// What was being done.
        action: String,
        /// Why it failed.
        cause: String,
        /// The error behind that, if there is one.
        source: Option<Box<dyn Error + Send + Sync>>,
    },
    /// A long call gave up, because the engine was halted.
    #[error("stopped on request")]
    Stopped,
    /// What was asked for cannot be done as things stand.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The forge failed.
    #[error(transparent)]
    Forge(#[from] ForgeError),
}

/// Why something cannot be done with a run or its work. Nothing was changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The run has not ended.
    #[error("could not clean {0}: it has not ended")]
    NotEnded(String),
    /// The item has no work to turn down.
    #[error("could not reject item {0}: none of its work has landed")]
    NothingLanded(ItemId),
    /// The branch that was to be made is the one that is checked out.
    #[error("`{}` is checked out, so it cannot be made anew", text::one_line(.0, 100))]
    CheckedOut(String),
    /// The run started from no branch, and no base was named.
    #[error("the run started from no branch; name the one that the work is for")]
    NoBase,
    /// There is nowhere to push to.
    #[error("could not push: there is no remote; add one")]
    NoRemote,
    /// The remote, which is the first, lacks the base, which is the second.
    #[error("could not find the base: {0} has no branch {1}; push that first, or name another")]
    BaseNotPushed(String, String),
    /// The run was started from a pull request, and its work was to go elsewhere.
    #[error("this run's work goes onto the pull request that it started from, and onto no other branch or base")]
    HasPullRequest,
    /// That pull request's branch no longer exists.
    #[error("could not add to the pull request: its branch, {0}, is gone")]
    PullRequestGone(String),
    /// Someone has given the pull request another base.
    #[error("{address} is now aimed at {}, and this would rebuild it on {old}", text::one_line(.new, 200))]
    #[non_exhaustive]
    AimedElsewhere {
        /// Its address.
        address: String,
        /// Its base on the forge.
        new: String,
        /// The base that it would get.
        old: String,
    },
    /// There is no case of this name.
    #[error("there is no case `{0}`")]
    NoCase(ItemId),
    /// The eval has no case.
    #[error("there is no case yet")]
    NoCases,
    /// The pull request belongs in this repository, whose base cannot be fetched.
    #[error("the pull request belongs in {}, and no remote has that; add one with `git remote add`", text::one_line(.0, 200))]
    NoRemoteFor(String),
    /// A sign-off was asked for, and git does not know who the user is.
    #[error("a sign-off needs your name and address; set them with `git config user.name` and `git config user.email`")]
    NoIdentity,
    /// The user's `commit-msg` hook does not take a commit's message.
    #[error("your commit-msg hook refused \"{subject}\", the commit of item {item}, so nothing was changed. {said}")]
    #[non_exhaustive]
    Hook {
        /// The commit's item.
        item: ItemId,
        /// The first line of its message.
        subject: String,
        /// Why, in the hook's words.
        said: String,
    },
}

pub(crate) type Result<T> = std::result::Result<T, GitError>;

// Its source is only ever read, so a panic cannot leave it half changed.
impl UnwindSafe for GitError {}
impl RefUnwindSafe for GitError {}

impl GitError {
    pub(crate) fn failed(action: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::Failed { action: action.into(), cause: text::one_line(&cause.into(), 1000), source: None }
    }
}

impl From<GitError> for PortError {
    fn from(error: GitError) -> Self {
        match error {
            GitError::Stopped => PortError::new(Stopped::default()),
            error => PortError::new(error),
        }
    }
}

/// Says what was being done, and keeps gix's types out of the public API.
pub(crate) trait Context<T> {
    fn context(self, action: &str) -> Result<T>;

    fn on(self, verb: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Error + Send + Sync + 'static> Context<T> for std::result::Result<T, E> {
    fn context(self, action: &str) -> Result<T> {
        self.map_err(|error| explain(action, error))
    }

    fn on(self, verb: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| explain(&format!("{verb} {}", path.as_ref().display()), error))
    }
}

/// An error and all that lies behind it, in one line.
pub(crate) fn causes(error: &(dyn Error + 'static)) -> String {
    let mut causes: Vec<_> =
        std::iter::successors(Some(error), |error| (*error).source()).map(ToString::to_string).collect();
    causes.dedup();
    causes.join(": ")
}

fn explain(action: &str, error: impl Error + Send + Sync + 'static) -> GitError {
    let mut chain = std::iter::successors(Some::<&dyn Error>(&error), |error| (*error).source());
    let is_full = |error: &io::Error| matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
    let cause = if chain.any(|error| error.downcast_ref().is_some_and(is_full)) {
        "the disk is full; nothing is lost, so free some space and carry the run on".to_owned()
    } else {
        text::one_line(&causes(&error), 1000)
    };
    GitError::Failed { action: action.to_owned(), cause, source: Some(Box::new(error)) }
}

/// `None` for a file that is not there.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}
