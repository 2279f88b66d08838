//! Which commits a remote lacks. The remote is asked, since the refs that follow it here may be out of date.

use std::collections::BTreeSet;

use gix::ObjectId;

use super::objects::object_id;
use super::remote::{RemoteBranch, reason};
use crate::error::{GitError, Result};
use crate::system::git::Git;

impl RemoteBranch<'_> {
    /// The commits up to `tips` that a push would bring to the remote, newest first, less those up to `except`.
    pub(crate) fn lacking(&self, tips: &[ObjectId], except: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let mut all = Vec::new();
        for place in self.push_places()? {
            let refs = self.refs_at(&place)?;
            let theirs: Vec<_> = refs.iter().map(|(id, _)| *id).chain(except.iter().copied()).collect();
            let mut lacking = self.beyond(tips, &theirs)?;
            if !lacking.is_empty() && self.fetch_moved(&place, &refs, tips)? {
                lacking = self.beyond(tips, &theirs)?;
            }
            let seen: BTreeSet<_> = all.iter().copied().collect();
            all.extend(lacking.into_iter().filter(|id| !seen.contains(id)));
        }
        Ok(all)
    }

    /// Where a push goes, which need not be where a fetch comes from.
    fn push_places(&self) -> Result<Vec<String>> {
        let addresses = |options: &[&str]| {
            let git = Git::new(&self.db.root, "read the remote's address").args(["remote", "get-url"]);
            git.args(options.iter().copied()).args(["--", self.remote]).run()
        };
        // An embedder may give an address in place of a name.
        let Ok(fetched_from) = addresses(&[]) else { return Ok(vec![self.remote.to_owned()]) };
        // By its name, the remote keeps its settings, such as a proxy.
        let place = |address| if address == fetched_from.trim_end() { self.remote } else { address }.to_owned();
        Ok(addresses(&["--push", "--all"])?.lines().map(place).collect())
    }

    fn refs_at(&self, place: &str) -> Result<Vec<(ObjectId, String)>> {
        let output = self.git().args(["ls-remote", "--", place, "HEAD", "refs/heads/*", "refs/tags/*"]).output()?;
        if !output.succeeded() {
            return Err(GitError::Unreachable { remote: self.remote.to_owned(), why: reason(&output) });
        }
        let refs = output.stdout.lines().filter_map(|line| line.split_once('\t'));
        refs.map(|(id, name)| Ok((object_id(id)?, name.to_owned()))).collect()
    }

    fn beyond(&self, tips: &[ObjectId], theirs: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let known = theirs.iter().filter(|id| self.db.repo.has_object(id)).map(|id| format!("^{id}\n"));
        let range: String = tips.iter().map(|id| format!("{id}\n")).chain(known).collect();
        let git = Git::new(&self.db.root, "compare with the remote").args(["rev-list", "--stdin"]);
        git.input(range).during(self.wait).run()?.lines().map(object_id).collect()
    }

    /// Fetches the branches that may have `tips` and have moved on, and moves no ref. Says whether there were any.
    fn fetch_moved(&self, place: &str, refs: &[(ObjectId, String)], tips: &[ObjectId]) -> Result<bool> {
        let tracking = format!("refs/remotes/{}/", self.remote);
        let contains: Vec<_> = tips.iter().map(|tip| format!("--contains={tip}")).collect();
        let git = Git::new(&self.db.root, "list the branches").args(["for-each-ref", "--format=%(refname)"]);
        let ours = git.args(contains.iter().map(String::as_str)).args(["refs/heads/", &tracking]).run()?;
        let likely: BTreeSet<_> = ours.lines().map(|name| name.replacen(&tracking, "refs/heads/", 1)).collect();
        let is_wanted = |(id, name): &&(ObjectId, String)| {
            (name == "HEAD" || likely.contains(name)) && !self.db.repo.has_object(id)
        };
        let moved: Vec<_> = refs.iter().filter(is_wanted).map(|(_, name)| name.as_str()).collect();
        if moved.is_empty() {
            return Ok(false);
        }
        let git =
            self.git().args(["fetch", "--quiet", "--no-tags", "--no-prune", "--refmap=", "--no-write-fetch-head"]);
        let output = git.args(["--recurse-submodules=no", "--", place]).args(moved).output()?;
        if !output.succeeded() {
            return Err(GitError::Unreachable { remote: self.remote.to_owned(), why: reason(&output) });
        }
        Ok(true)
    }
}
