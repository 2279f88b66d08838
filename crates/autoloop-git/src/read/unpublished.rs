//! The user's own commits that would go out with a run's branch, and their yes to that.

use std::fs;

use autoloop_core::launch::Plan;
use autoloop_core::ports::{CommitId, RECORD_TRAILER};
use autoloop_core::state::State;
use autoloop_core::text;
use camino::Utf8PathBuf;
use gix::ObjectId;
use gix::bstr::ByteSlice;

use crate::checkout::Checkout;
use crate::error::{Context, Result, if_present};
use crate::store::objects::{self, commit_id, object_id};
use crate::store::remote::RemoteBranch;
use crate::store::{record, refs};
use crate::system::durable::{self, Sync};
use crate::system::wait::Wait;

/// So many commits are named. The rest are counted.
const NAMED: usize = 20;

/// Commits that a run stands on, and that its remote lacks. The run is not pushed until the user agrees to them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unpublished {
    /// The remote.
    pub remote: String,
    /// The commits, newest first.
    pub commits: Vec<CommitId>,
    /// The short id and the subject of each of the newest twenty.
    pub named: Vec<String>,
    /// The commits from which all the others are reached.
    tips: Vec<ObjectId>,
}

impl Unpublished {
    /// Why `branch` stays on this machine, and how to push it.
    pub fn reason(&self, branch: &str) -> String {
        let Self { remote, commits, named, .. } = self;
        let more = commits.len().saturating_sub(5);
        let more = if more == 0 { String::new() } else { format!(" and {more} more") };
        format!(
            "it stays on this machine, because it would publish {} of yours that {remote} lacks ({}{more}). To publish \
             all of it, use `git push {remote} {branch}`; the run then pushes by itself",
            text::count(commits.len(), "commit"),
            named[..named.len().min(5)].join(", ")
        )
    }
}

/// How much of a run's branch is looked at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Whole,
    /// What it has gained since it was last pushed.
    News,
}

impl Checkout {
    /// What pushing the planned run would publish beside its own work. This asks the remote.
    pub fn unpublished(&self, plan: &Plan) -> Result<Option<Unpublished>> {
        let (Some(remote), branch) = (&plan.grants.remote, &plan.state.branch) else { return Ok(None) };
        let tips = match (refs::read(&self.db.repo, &format!("refs/heads/{branch}"))?, plan.parent()) {
            (Some(tip), None) => self.foundations(branch, tip, Reach::Whole)?,
            (Some(adopted), Some(_)) => vec![adopted],
            (None, Some(parent)) => vec![object_id(parent.as_str())?],
            (None, None) => Vec::new(),
        };
        let (files, wait) = (self.files(branch), &Wait::default());
        self.unpublished_of(&RemoteBranch { db: &self.db, remote, branch, marker: files.marker(), wait }, tips)
    }

    /// Notes the user's yes to these very commits. Any run of this repository may then take them to that remote.
    pub fn agree_to_publish(&self, unpublished: &Unpublished) -> Result<()> {
        let (path, address) = (self.agreements(), self.address_of(&unpublished.remote));
        fs::create_dir_all(self.local_folder()).on("create", self.local_folder())?;
        let mut lines = if_present(fs::read_to_string(&path)).on("read", &path)?.unwrap_or_default();
        lines.extend(unpublished.tips.iter().map(|tip| format!("{tip} {address}\n")));
        durable::replace(&path, lines.as_bytes(), Sync::Now)
    }

    pub(crate) fn unpublished_of(&self, on: &RemoteBranch<'_>, tips: Vec<ObjectId>) -> Result<Option<Unpublished>> {
        if tips.is_empty() {
            return Ok(None);
        }
        let (lines, address) = (fs::read_to_string(self.agreements()).unwrap_or_default(), self.address_of(on.remote));
        let agreed = lines.lines().filter_map(|line| line.split_once(' ')).filter(|(_, to)| *to == address);
        let agreed: Vec<_> = agreed.filter_map(|(id, _)| object_id(id).ok()).collect();
        let lacking = on.lacking(&tips, &agreed)?;
        if lacking.is_empty() {
            return Ok(None);
        }
        let name = |id: &ObjectId| {
            let message = objects::message(&self.db.repo, *id)?;
            Ok(format!("{} {}", commit_id(*id), text::one_line(message.lines().next().unwrap_or_default(), 60)))
        };
        let named = lacking.iter().take(NAMED).map(name).collect::<Result<_>>()?;
        Ok(Some(Unpublished {
            remote: on.remote.to_owned(),
            commits: lacking.into_iter().map(commit_id).collect(),
            named,
            tips,
        }))
    }

    /// The commits that a run's branch stands on: the one that it was cut from or rebased on, and any merged into it.
    pub(crate) fn foundations(&self, branch: &str, tip: ObjectId, reach: Reach) -> Result<Vec<ObjectId>> {
        let repo = &self.db.repo;
        let record = if reach == Reach::Whole { record::read(repo, branch, tip)? } else { None };
        let state = record.and_then(|record| State::from_json(&record.state).ok());
        let base = state.and_then(|state| object_id(state.base()?.as_str()).ok());
        let (pushed, trailer) = (self.files(branch).pushed(), format!("{RECORD_TRAILER}: {branch}"));
        let (mut merged, mut floor) = (Vec::new(), Some(tip));
        for id in objects::first_parents(repo, tip).take_while(|id| Some(*id) != base) {
            if Some(id) == pushed {
                // The base counts all the same, since the remote's address may have been changed.
                floor = base;
                break;
            }
            let commit = repo.find_commit(id).context("read a commit")?;
            let mut parents = commit.parent_ids().map(gix::Id::detach);
            let first = parents.next();
            if commit.message_raw_sloppy().lines().any(|line| line == trailer.as_bytes()) {
                floor = first;
            }
            merged.extend(parents);
        }
        Ok(floor.into_iter().chain(merged).collect())
    }

    fn agreements(&self) -> Utf8PathBuf {
        self.local_folder().join("may-publish")
    }

    /// A yes is for a place, and a remote's name can come to mean another.
    fn address_of(&self, remote: &str) -> String {
        self.remote_address(remote).unwrap_or_else(|| remote.to_owned())
    }
}
