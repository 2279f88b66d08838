//! Writing commits in the user's name.

use std::time::Duration;

use gix::ObjectId;
use gix::actor::{Signature, SignatureRef};

use super::database::Database;
use super::objects::object_id;
use crate::error::{Context, GitError, Result};
use crate::system::git::Git;
use crate::system::wait::Wait;

const SIGNING_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) fn wants_signature(db: &Database) -> bool {
    db.repo.config_snapshot().boolean("commit.gpgSign") == Some(true)
}

/// The user, as author and as committer; autoloop, where git has no identity.
fn identities(repo: &gix::Repository) -> [Signature; 2] {
    let time = gix::date::Time::now_local_or_utc();
    let known = |who: Option<gix::Result<SignatureRef<'_>>>| {
        let who = who?.ok().filter(|who| !who.name.is_empty())?;
        Some(Signature { name: who.name.into(), email: who.email.into(), time })
    };
    let fallback = || Signature { name: "autoloop".into(), email: "autoloop@localhost".into(), time };
    let (author, committer) = (known(repo.author()), known(repo.committer()));
    [author.clone().or(committer.clone()), committer.or(author)].map(|who| who.unwrap_or_else(fallback))
}

pub(crate) fn write(db: &Database, parent: ObjectId, tree: ObjectId, message: &str) -> Result<ObjectId> {
    let [author, committer] = identities(&db.repo);
    let (parents, message) = ([parent].into(), message.into());
    let commit =
        gix::objs::Commit { tree, parents, author, committer, encoding: None, message, extra_headers: Vec::new() };
    gix::objs::Write::write(&db.repo.objects, &commit).context("write a commit")
}

/// Through git, whose signer can be cut off from the terminal and given a time limit.
pub(crate) fn write_signed(
    db: &Database,
    parent: ObjectId,
    tree: ObjectId,
    message: &str,
    wait: &Wait,
) -> Result<ObjectId> {
    let git = as_user(db, Git::new(&db.root, "sign a commit").input(message).timeout(SIGNING_TIMEOUT).during(wait));
    let output = git.args(["commit-tree", "-S", "-p", &parent.to_string(), &tree.to_string()]).output()?;
    if !output.succeeded() {
        return Err(GitError::Signing(autoloop_core::text::one_line(&output.stderr, 200)));
    }
    object_id(output.stdout.trim())
}

/// Has git commit under the same names as [`write()`] does.
pub(crate) fn as_user<'a>(db: &Database, mut git: Git<'a>) -> Git<'a> {
    for (role, who) in ["AUTHOR", "COMMITTER"].into_iter().zip(identities(&db.repo)) {
        git = git
            .env(&format!("GIT_{role}_NAME"), &who.name.to_string())
            .env(&format!("GIT_{role}_EMAIL"), &who.email.to_string());
    }
    git
}
