//! Puts a run's work on a local branch.

use autoloop_core::state::{Item, ItemId};
use std::collections::BTreeSet;
use std::sync::Arc;

use autoloop_core::report::Fate;

use super::gate::Gated;
use super::pick::{Picker, Place};
use super::selection::{Acceptance, Destination, Selection};
use crate::checkout::Checkout;
use crate::error::{GitError, Refusal, Result};
use crate::read::runs::Run;
use crate::store::objects::{commit_id, object_id};
use crate::store::refs;
use crate::system::git::Git;

impl Checkout {
    /// Cherry-picks the selection in memory: onto the current branch's tip, or for the new branch that it names.
    ///
    /// The user's `commit-msg` hook is run on each message.
    pub fn pick(&self, run: &Run, selection: &Selection) -> Result<Acceptance> {
        let run = &Arc::new(run.clone());
        if let Some(branch) = &selection.onto {
            return self.pick_for(branch, run, selection);
        }
        let onto = self.head()?;
        if onto.branch == run.state.branch {
            return Err(GitError::Unsupported {
                what: "accepting onto the run's own branch",
                remedy: "switch to the branch that should get the work",
            });
        }
        Picker::new(self, run, selection)?.onto(onto, &BTreeSet::new(), Destination::Checkout)
    }

    fn pick_for(&self, branch: &str, run: &Arc<Run>, selection: &Selection) -> Result<Acceptance> {
        self.check_branch_name(branch)?;
        let base = self.base_named(base_name(run, selection)?)?;
        let selection = Selection { base: Some(base.branch.clone()), ..selection.clone() };
        let (picker, was) =
            (Picker::new(self, run, &selection)?, refs::read(&self.db.repo, &format!("refs/heads/{branch}"))?);
        let is_followed_up = run.state.follow_up.as_ref().is_some_and(|follow_up| follow_up.from == branch);
        let is_earlier =
            self.files(&run.state.branch).handover()?.accepted_on.contains(branch) && base.branch != branch;
        if self.is_checked_out(branch)? {
            return Err(Refusal::CheckedOut(branch.to_owned()).into());
        }
        if was.is_some_and(|tip| !(is_followed_up || is_earlier || picker.base_of(tip).is_some())) {
            return Err(GitError::BranchName { name: branch.to_owned(), why: "it exists already".to_owned() });
        }
        let mut acceptance = picker.onto_branch(branch, object_id(base.commit.as_str())?, was, Place::Here)?;
        acceptance.warnings.extend(self.lag(&base, "--base")?);
        Ok(acceptance)
    }

    /// Moves the branch to the picked commits. If it is the current one, its files move too, and git refuses if that
    /// would overwrite a local change.
    pub fn accept(&self, gated: &Gated<'_, Acceptance>) -> Result<()> {
        let acceptance = gated.work();
        let Acceptance { onto, tip, run, .. } = acceptance;
        let moved =
            || GitError::failed("accept the work", "the branch moved meanwhile; nothing was changed, so try again");
        let _deciding = self.files(&run.state.branch).lock_decisions()?;
        self.check_still_wanted(acceptance, &acceptance.items)?;
        acceptance.picks.pins.check(&self.db, object_id(tip.as_str())?)?;
        self.note_own_tip(acceptance)?;
        match acceptance.destination {
            Destination::Checkout => {
                Some(self.head()?)
                    .filter(|now| (&now.branch, &now.commit) == (&onto.branch, &onto.commit))
                    .ok_or_else(moved)?;
                let git =
                    Git::new(self.root(), "accept the work").args(["merge", "--ff-only", "--no-autostash", "--quiet"]);
                git.args(["--no-overwrite-ignore", "--no-verify-signatures", tip.as_str()]).run()?;
            }
            Destination::Branch { was, .. }
                if refs::read(&self.db.repo, &format!("refs/heads/{}", onto.branch))? == was =>
            {
                self.set_branch(acceptance)?;
            }
            Destination::Branch { .. } => return Err(moved()),
        }
        self.files(&run.state.branch)
            .change_handover(|handover| _ = handover.accepted_on.insert(onto.branch.clone()))?;
        self.take_back_rejections(acceptance)
    }

    /// A gate may take long, and the user may reject an item meanwhile.
    pub(super) fn check_still_wanted(&self, acceptance: &Acceptance, items: &[ItemId]) -> Result<()> {
        match self.dropped_meanwhile(acceptance, items)? {
            Some((item, fate)) => {
                let why = format!("since this command began it was {fate}, so run the command again without it");
                Err(GitError::Unacceptable { item, why, conflicts: Vec::new() })
            }
            None => Ok(()),
        }
    }

    pub(super) fn dropped_meanwhile(
        &self,
        acceptance: &Acceptance,
        items: &[ItemId],
    ) -> Result<Option<(ItemId, Fate)>> {
        let now = self.files(&acceptance.run.state.branch).handover()?;
        Ok(items.iter().find_map(|item| Some((item.clone(), now.dropped_since(&acceptance.decided, item)?.clone()))))
    }

    /// Git refuses to move a branch that is checked out.
    pub(super) fn set_branch(&self, Acceptance { onto, tip, .. }: &Acceptance) -> Result<()> {
        let args = ["branch", "--quiet", "--force", "--no-track", "--", &onto.branch, tip.as_str()];
        Git::new(self.root(), "make the branch").args(args).run().map(drop)
    }

    /// Before the branch moves, so that a crash between the two leaves none that seems to be someone else's.
    pub(super) fn note_own_tip(&self, Acceptance { run, tip, destination, .. }: &Acceptance) -> Result<()> {
        match destination {
            Destination::Branch { own_above: Some(base), .. } => self
                .files(&run.state.branch)
                .change_handover(|handover| _ = handover.own_tips.insert(tip.clone(), commit_id(*base))),
            _ => Ok(()),
        }
    }

    pub(super) fn take_back_rejections(&self, Acceptance { run, items, .. }: &Acceptance) -> Result<()> {
        let is_taken = |item: &&Item| {
            let steps = run.with_steps(std::slice::from_ref(&item.id)).unwrap_or_default();
            items.iter().any(|id| steps.contains(id))
        };
        let mut taken: Vec<_> = run.state.queue.iter().filter(is_taken).collect();
        self.files(&run.state.branch).change_handover(|handover| {
            taken.retain(|item| !matches!(handover.fate(item), Some(Fate::Sent { .. })));
            taken.iter().for_each(|item| handover.forget(&item.id));
        })?;
        // The next run reports a memory file that cannot be used.
        self.remember(|notebook| taken.iter().for_each(|item| notebook.take_back(&run.state, item))).ok();
        self.memory().ok();
        Ok(())
    }

    pub(super) fn is_checked_out(&self, branch: &str) -> Result<bool> {
        let worktrees = Git::new(self.root(), "list the worktrees").args(["worktree", "list", "--porcelain"]).run()?;
        Ok(worktrees.lines().any(|line| line.strip_prefix("branch refs/heads/") == Some(branch)))
    }
}

fn base_name<'a>(run: &'a Run, selection: &'a Selection) -> Result<&'a str> {
    Ok(selection.base.as_deref().or(run.state.parent_branch.as_deref()).ok_or(Refusal::NoBase)?)
}
