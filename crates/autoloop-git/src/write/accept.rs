//! Puts a run's work commits on the user's branch, all or nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use autoloop_core::ports::CommitId;
use autoloop_core::state::{Item, ItemId};
use autoloop_core::text;
use camino::Utf8PathBuf;
use gix::ObjectId;

use crate::checkout::{Checkout, Head};
use crate::error::{GitError, Result};
use crate::read::runs::Run;
use crate::store::database::Database;
use crate::store::objects::{self, object_id};
use crate::store::pins::{self, Pins};
use crate::store::{commits, diff};
use crate::system::git::Git;
use crate::system::wait::Wait;

const TRAILER: &str = "Autoloop-Accepted: ";
/// No run's name has a dot.
const PIN_OWNER: &str = "accept.";

/// Which work to accept.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The items. One that a plan replaced stands for its steps. Empty means every item.
    pub items: Vec<ItemId>,
    /// The last iteration whose commit is taken.
    pub through: Option<u32>,
}

/// Cherry-picked commits that no branch holds yet. Run the gate on the tip, then [`Checkout::accept`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Acceptance {
    /// The branch and the commit that they sit on.
    pub onto: Head,
    /// The last of them.
    pub tip: CommitId,
    /// The item of each, in order. Work that the branch has already is left out.
    pub items: Vec<ItemId>,
    picks: Arc<Picks>,
}

/// Keeps the picked commits from `git gc` for as long as they may be accepted.
#[derive(Debug)]
struct Picks {
    root: Utf8PathBuf,
    pins: Pins,
}

impl Picks {
    fn new(root: Utf8PathBuf) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let owner = format!("{PIN_OWNER}{}.{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        Self { root, pins: Pins::of(&owner) }
    }
}

impl Drop for Picks {
    fn drop(&mut self) {
        // `clean` takes what this leaves.
        Database::open(self.root.as_ref()).and_then(|db| self.pins.release_all(&db)).ok();
    }
}

/// Whether these pins belong to an acceptance that may still be under way.
pub(super) fn is_being_accepted(pin_owner: &str) -> bool {
    let pid = pin_owner.strip_prefix(PIN_OWNER).and_then(|rest| rest.split('.').next()?.parse().ok());
    pid.is_some_and(|pid| cfg!(unix) && pins::may_be_alive(pid))
}

impl Checkout {
    /// The run's items that have work which the current branch lacks.
    pub fn acceptable<'a>(&self, run: &'a Run) -> Result<Vec<&'a Item>> {
        let present = self.accepted(run, &self.head()?)?;
        Ok(run
            .state
            .queue
            .iter()
            .filter(|item| item.commits().iter().any(|commit| !present.contains(commit.as_str())))
            .collect())
    }

    /// Cherry-picks the selection onto the current branch's tip, in memory.
    pub fn pick(&self, run: &Run, selection: &Selection) -> Result<Acceptance> {
        let onto = self.head()?;
        if onto.branch == run.state.branch {
            return Err(GitError::Unsupported {
                what: "accepting onto the run's own branch",
                remedy: "switch to the branch that should get the work",
            });
        }
        let (present, chosen) = (
            self.accepted(run, &onto)?,
            run.state
                .with_steps(&selection.items)
                .map_err(|item| refuse(&item, "the run has no such item".to_owned()))?,
        );
        let owners: BTreeMap<_, _> = run
            .state
            .queue
            .iter()
            .flat_map(|item| item.commits().iter().map(move |commit| (commit.as_str(), item)))
            .collect();
        let is_named_in_vain = |id: &&ItemId| {
            !owners
                .values()
                .any(|item| run.state.with_steps(&[(*id).clone()]).is_ok_and(|steps| steps.contains(&item.id)))
        };
        if let Some(id) = selection.items.iter().find(is_named_in_vain) {
            return Err(refuse(id, "none of its work has landed on the run's branch".to_owned()));
        }
        let (mut tip, mut items) = (object_id(onto.commit.as_str())?, Vec::new());
        let (mut picks, wait) = (Picks::new(self.root().to_owned()), &Wait::default());
        let mut passed_over: Vec<(&ItemId, ObjectId)> = Vec::new();
        for id in self.own_commits(run).collect::<Vec<_>>().into_iter().rev() {
            let Some(item) = owners.get(id.to_string().as_str()).filter(|_| !present.contains(&id.to_string())) else {
                continue;
            };
            let message = objects::message(&self.db.repo, id)?;
            let iteration =
                message.lines().rev().find_map(|line| line.strip_prefix("Autoloop-Iteration: ")?.parse::<u32>().ok());
            if !(chosen.is_empty() || chosen.contains(&item.id))
                || selection.through.is_some_and(|last| iteration > Some(last))
            {
                passed_over.push((&item.id, id));
                continue;
            }
            if let Some((needed, _)) =
                passed_over.iter().find(|(other, _)| run.state.prerequisites(&item.id).contains(*other))
            {
                return Err(refuse(&item.id, format!("it depends on item {needed}, so accept that too")));
            }
            let before = objects::tree_of(&self.db.repo, tip)?;
            let tree = picks.pins.hold(&self.db, before, wait, |db| {
                diff::cherry_pick(&db.repo, id, before)?.ok_or_else(|| self.conflict(&item.id, id, &passed_over, &onto))
            })?;
            if tree != before {
                let message = format!("{}\n{TRAILER}{id}\n", message.trim_end());
                tip = picks.pins.hold(&self.db, before, wait, |db| match commits::wants_signature(db) {
                    true => commits::write_signed(db, tip, tree, &message, wait),
                    false => commits::write(db, tip, tree, &message),
                })?;
                items.push(item.id.clone());
            }
        }
        Ok(Acceptance { onto, tip: CommitId::new(tip.to_string()), items, picks: Arc::new(picks) })
    }

    /// Moves the current branch and its files forward. Git refuses if that would overwrite a local change.
    pub fn accept(&self, acceptance: &Acceptance) -> Result<()> {
        let (now, then) = (self.head()?, &acceptance.onto);
        if (&now.branch, &now.commit) != (&then.branch, &then.commit) {
            return Err(GitError::failed("accept the work", "HEAD moved meanwhile; nothing was changed, so try again"));
        }
        acceptance.picks.pins.check(&self.db, object_id(acceptance.tip.as_str())?)?;
        let args = [
            "merge",
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            "--no-verify-signatures",
            "--quiet",
            acceptance.tip.as_str(),
        ];
        Git::new(self.root(), "accept the work").args(args).run()?;
        // The next run reports a memory file that cannot be used.
        self.memory().ok();
        Ok(())
    }

    /// The commits that the branch has gained since the run's base, and those that they were picked from.
    fn accepted(&self, run: &Run, head: &Head) -> Result<BTreeSet<String>> {
        let base = run.state.base().map(|base| format!("^{}", base.as_str()));
        let args = ["log", "--no-show-signature", "--ignore-missing", "--format=%H%n%B", head.commit.as_str()];
        let log = Git::new(self.root(), "read the branch's history").args(args).args(base.as_deref()).run()?;
        Ok(log.lines().map(|line| line.strip_prefix(TRAILER).unwrap_or(line).to_owned()).collect())
    }

    /// Names the earlier item that touched the same files, since that is the usual cause.
    fn conflict(&self, item: &ItemId, commit: ObjectId, passed_over: &[(&ItemId, ObjectId)], onto: &Head) -> GitError {
        let files = |id| {
            let trees: Vec<_> = objects::first_parents(&self.db.repo, id)
                .take(2)
                .filter_map(|id| objects::tree_of(&self.db.repo, id).ok())
                .collect();
            let deltas =
                trees.get(1).and_then(|parent| diff::deltas(&self.db.repo, *parent, trees[0]).ok()).unwrap_or_default();
            deltas
                .into_iter()
                .filter(|delta| !delta.is_folder())
                .map(|delta| delta.path.to_string())
                .collect::<Vec<_>>()
        };
        let own = files(commit);
        match passed_over.iter().rev().find(|(_, other)| files(*other).iter().any(|path| own.contains(path))) {
            Some((other, _)) => refuse(
                item,
                format!("it conflicts without item {other}, which changed the same files, so accept that too"),
            ),
            None => refuse(
                item,
                format!(
                    "it conflicts with {} (it changes {}); resolve that with `git cherry-pick {commit}`",
                    onto.branch,
                    text::some_of(&own, 5)
                ),
            ),
        }
    }
}

fn refuse(item: &ItemId, why: String) -> GitError {
    GitError::Unacceptable { item: item.clone(), why }
}
