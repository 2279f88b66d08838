//! Finding and reading runs, without their lock.

use std::collections::BTreeSet;

use autoloop_core::ports::{CommitId, RECORD_TRAILER};
use autoloop_core::state::{ItemId, State, StateError};
use autoloop_core::{Presence, paths};
use gix::ObjectId;

use crate::checkout::Checkout;
use crate::error::{GitError, Result};
use crate::store::objects::{self, object_id};
use crate::store::remote::RemoteBranch;
use crate::store::{record, refs};
use crate::system::wait::Wait;

/// A run as it stands on its branch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Its state, as the engine last recorded it.
    pub state: State,
    /// What this machine knows beyond that.
    pub presence: Presence,
    pub(crate) tip: ObjectId,
}

impl Run {
    /// The last commit of its branch.
    pub fn tip(&self) -> CommitId {
        crate::store::objects::commit_id(self.tip)
    }

    /// The commit that the run's own commits start from.
    pub(crate) fn base(&self) -> Option<ObjectId> {
        object_id(self.state.base()?.as_str()).ok()
    }

    /// These items, and the steps that replaced them.
    pub fn with_steps(&self, items: &[ItemId]) -> Result<BTreeSet<ItemId>> {
        self.state.with_steps(items).map_err(|item| GitError::NoItem { item, branch: self.state.branch.clone() })
    }
}

impl Checkout {
    /// The local branches that hold a run, the one last written to first.
    pub fn run_branches(&self) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for (branch, tip) in refs::list(&self.db.repo, "refs/heads/")? {
            // Walking every branch's history would be slow in a large repository.
            let likely = branch.starts_with("autonomous/")
                || self.files(&branch).directory().exists()
                || objects::entry(&self.db.repo, objects::tree_of(&self.db.repo, tip)?, &paths::log_file(&branch))?
                    .is_some();
            if let Some(newest) = likely.then(|| record::newest(&self.db.repo, &branch, tip)).transpose()?.flatten() {
                found.push((newest.seconds, self.files(&branch).last_used(), branch));
            }
        }
        found.sort();
        Ok(found.into_iter().rev().map(|(.., branch)| branch).collect())
    }

    /// The run on a local branch.
    pub fn run(&self, branch: &str) -> Result<Option<Run>> {
        let files = self.files(branch);
        // The lock first: an engine that ends between the two reads must not look dead.
        let locked = files.is_locked();
        let Some(tip) = refs::read(&self.db.repo, &format!("refs/heads/{branch}"))? else { return Ok(None) };
        let Some(record) = record::read(&self.db.repo, branch, tip)? else { return Ok(None) };
        let state =
            State::from_json(&record.state).map_err(|source| GitError::State { branch: branch.to_owned(), source })?;
        let (now, zone) = (jiff::Timestamp::now(), jiff::tz::TimeZone::system);
        let journal = files.journal()?;
        let presence = Presence::new(&state, journal.as_deref(), locked, files.is_parked(), now, zone);
        Ok(Some(Run { state, presence, tip }))
    }

    /// Makes a local branch for a run that only a remote has. False if no remote has one.
    pub fn fetch_run(&self, branch: &str) -> Result<bool> {
        self.check_branch_name(branch)?;
        let name = format!("refs/heads/{branch}");
        if refs::read(&self.db.repo, &name)?.is_some() {
            return Ok(false);
        }
        for remote in self.db.remotes() {
            let tracking = format!("refs/remotes/{remote}/{branch}");
            // If the remote cannot be reached, what the clone already has of it will do.
            let (files, wait) = (self.files(branch), &Wait::default());
            RemoteBranch { db: &self.db, remote: &remote, branch, marker: files.marker(), wait }.fetch(&tracking)?;
            if let Some(tip) = refs::read(&self.db.repo, &tracking)?
                && record::newest(&self.db.repo, branch, tip)?.is_some()
            {
                return refs::swap(&self.db, &name, None, tip, None);
            }
        }
        Ok(false)
    }

    /// A remote that had more of the run than this clone, when it was last fetched.
    pub fn remote_ahead(&self, run: &Run) -> Option<String> {
        let base = run.base();
        self.db.remotes().into_iter().find(|remote| {
            let theirs =
                refs::read(&self.db.repo, &format!("refs/remotes/{remote}/{}", run.state.branch)).ok().flatten();
            let earlier = theirs
                .filter(|tip| *tip != run.tip)
                .into_iter()
                .flat_map(|tip| objects::first_parents(&self.db.repo, tip));
            earlier.take_while(|id| Some(*id) != base).any(|id| id == run.tip)
        })
    }

    /// The run that `name` stands for: a branch with or without `autonomous/`, here or on a remote.
    pub fn find_run(&self, name: &str) -> Result<Run> {
        let branch = name.strip_prefix("refs/heads/").unwrap_or(name);
        for name in [branch.to_owned(), format!("autonomous/{branch}")] {
            if let Some(run) = self.run(&name)? {
                return Ok(run);
            }
        }
        let fetched = if self.fetch_run(branch)? { self.run(branch)? } else { None };
        fetched.ok_or_else(|| GitError::NoRun(branch.to_owned()))
    }

    /// The latest run that was started with this work.
    pub fn run_with(&self, work: &State) -> Result<Option<Run>> {
        for branch in self.run_branches()? {
            match self.run(&branch) {
                Ok(Some(run)) if self.as_asked(&run).has_same_work(work) => return Ok(Some(run)),
                // A damaged run must not block all others, but a newer one may well be this work.
                Ok(_) | Err(GitError::State { source: StateError::Invalid(_), .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// The run's state with its tasks as the user gave them, so that the same words are known again.
    pub(crate) fn as_asked(&self, run: &Run) -> State {
        let mut state = run.state.clone();
        let of_items = state.queue.iter().flat_map(|item| item.details.iter().chain([&item.title]));
        if of_items.chain(&state.goal).any(|words| words.contains("[redacted"))
            && let Ok(journal) = self.files(&state.branch).journal()
            && let Ok(whole) = state.with_credentials(journal.as_deref())
        {
            (state.goal, state.queue) = (whole.goal, whole.queue);
        }
        state
    }

    /// The commits on the run's branch that someone else made, oldest first.
    pub fn adopted_commits(&self, run: &Run) -> Result<Vec<CommitId>> {
        let work: BTreeSet<_> = run.state.queue.iter().flat_map(|item| item.commits()).collect();
        let mut adopted = Vec::new();
        for id in self.own_commits(run) {
            let (commit, message) = (CommitId::new(id.to_string()), objects::message(&self.db.repo, id)?);
            if !work.contains(&commit) && !message.lines().any(|line| line.starts_with(RECORD_TRAILER)) {
                adopted.insert(0, commit);
            }
        }
        Ok(adopted)
    }

    /// The commits of the run's branch since its base, newest first.
    pub(crate) fn own_commits(&self, run: &Run) -> impl Iterator<Item = ObjectId> {
        let base = run.base();
        objects::first_parents(&self.db.repo, run.tip).take_while(move |id| Some(*id) != base)
    }
}
