//! The branches that pull requests would be made of. Making them changes nothing but what is known of the remotes.

use std::sync::Arc;

use autoloop_core::morning::{self, Handover, Hosted, Sent, Way};
use autoloop_core::ports::Branches;
use autoloop_core::report::ItemChange;
use autoloop_core::state::{FollowUp, Item, ItemId};
use gix::ObjectId;

use super::pick::{Picker, Place};
use super::route::Route;
use super::selection::{Acceptance, Destination, Selection};
use crate::checkout::Checkout;
use crate::error::{GitError, Refusal, Result};
use crate::launch::base::Upstream;
use crate::read::runs::Run;
use crate::store::objects::{commit_id, object_id};
use crate::store::refs;
use crate::store::remote::{self, Fetch};

/// One branch, ready to be pushed for review.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outgoing {
    /// Its name, its tip, and the commits that the remote lacks.
    pub acceptance: Acceptance,
    /// The remote that it goes to.
    pub remote: String,
    /// That remote's repository, if it is on a forge.
    pub source: Option<Hosted>,
    /// The repository of its base, which is another if `source` is a fork.
    pub target: Option<Hosted>,
    /// The remote that has its base.
    pub base_remote: String,
    /// The branch that it would change.
    pub base: String,
    /// All the items of this run that it has, and the base has not.
    pub items: Vec<ItemId>,
    /// Those of them of which it has only some commits.
    pub partial: Vec<ItemId>,
    /// What they change.
    pub change: ItemChange,
    /// The base's template for pull requests.
    pub template: Option<String>,
    /// Whether pushing it drops commits that autoloop pushed before.
    pub replaces: bool,
    /// What it was last given.
    pub last: Sent,
    /// The fork's branch that it is stacked on. That cannot be its base, so its pull request has those commits too.
    pub stacked_on: Option<String>,
}

impl Outgoing {
    /// The branch's name.
    pub fn branch(&self) -> &str {
        &self.acceptance.onto.branch
    }

    /// Whether the remote has it as it is.
    pub fn is_pushed(&self) -> bool {
        self.was().is_some_and(|was| commit_id(was) == self.acceptance.tip)
    }

    /// Whether exactly these commands are known to have passed on it.
    pub(super) fn has_passed(&self, gates: &[String]) -> bool {
        self.last.gated.as_ref().is_some_and(|(tip, passed)| *tip == self.acceptance.tip && passed == gates)
    }

    /// Where a run has to start that makes the conflicting work again. It joins the pull request, if there is one.
    pub fn follow_up(&self) -> FollowUp {
        if self.items.is_empty() && !self.is_pushed() {
            return FollowUp { from: format!("{}/{}", self.base_remote, self.base), pull_request_into: None };
        }
        let into = format!("{}/{}", self.base_remote, self.base);
        FollowUp { from: format!("{}/{}", self.remote, self.branch()), pull_request_into: Some(into) }
    }

    /// The forge's page on which a person can open its pull request.
    pub fn page_to_open(&self) -> Option<String> {
        Some(self.target.as_ref()?.page_to_open(&self.base, self.source.as_ref()?, self.branch()))
    }

    /// Whether it is pushed to one repository, and proposed to another.
    pub fn is_from_fork(&self) -> bool {
        self.source.as_ref().zip(self.target.as_ref()).is_some_and(|(source, target)| !source.is(target))
    }

    pub(super) fn branches(&self) -> Branches<'_> {
        let fork = self.source.as_ref().filter(|_| self.is_from_fork());
        Branches { head: self.branch(), fork, base: &self.base }
    }

    pub(super) fn was(&self) -> Option<ObjectId> {
        if let Destination::Branch { was, .. } = self.acceptance.destination { was } else { None }
    }
}

/// What a branch is built on.
#[derive(Clone)]
struct Base {
    remote: String,
    branch: String,
    /// The commit above which the run's work stands.
    floor: ObjectId,
}

impl Checkout {
    /// The branches for a selection, each after the one that it is stacked on.
    pub(super) fn outgoing(
        &self,
        run: &Arc<Run>,
        selection: &Selection,
        way: &Way,
        route: &Route,
    ) -> Result<Vec<Outgoing>> {
        let (onto, base) = (way.onto.clone(), way.base.clone());
        let selection = &Selection { onto, base, squash: way.squash, ..selection.clone() };
        let (own, floor) = match self.pull_request_of(run)? {
            Some(found) => found,
            None => {
                let Some(floor) = self.remote_tip(&route.base)? else {
                    return Err(Refusal::BaseNotPushed(route.base.remote.clone(), route.base.branch.clone()).into());
                };
                let branch = selection.onto.clone().unwrap_or_else(|| default_branch(run));
                (Upstream { remote: route.push.clone(), branch }, floor)
            }
        };
        let base = Base { remote: route.base.remote.clone(), branch: route.base.branch.clone(), floor };
        let mut branches = if way.each {
            self.stack(run, selection, &own, &base)?
        } else {
            vec![self.one_outgoing(run, selection, &own, &base)?]
        };
        for outgoing in &mut branches {
            (outgoing.source, outgoing.target) = (route.source.clone(), route.target.clone());
            // A pull request's base has to be in its own repository, and a fork's branch is not.
            if outgoing.base_remote != base.remote && outgoing.is_from_fork() {
                outgoing.stacked_on = Some(std::mem::replace(&mut outgoing.base, base.branch.clone()));
                outgoing.base_remote.clone_from(&base.remote);
            }
        }
        if let Some(first) = branches.first_mut() {
            first.acceptance.warnings.extend(route.warning.clone());
        }
        Ok(branches)
    }

    /// The branch and the commit that a run started from, if that branch is a pull request's.
    fn pull_request_of(&self, run: &Run) -> Result<Option<(Upstream, ObjectId)>> {
        let Some(FollowUp { from, pull_request_into: Some(_) }) = &run.state.follow_up else { return Ok(None) };
        let gone = || Refusal::PullRequestGone(from.clone());
        let own = self.upstream(from).ok_or_else(gone)?;
        let floor = self.remote_tip(&own)?.and(run.base()).ok_or_else(gone)?;
        Ok(Some((own, floor)))
    }

    /// An item goes on top of the last one that it depends on, or that it conflicts without.
    fn stack(&self, run: &Arc<Run>, selection: &Selection, prefix: &Upstream, base: &Base) -> Result<Vec<Outgoing>> {
        let (picker, mut stack) = (Picker::new(self, run, selection)?, Vec::<(&Item, Outgoing)>::new());
        let merged = self.work_in(run, &commit_id(base.floor))?;
        for item in picker.selected().into_iter().filter(|item| !item.commits().iter().all(|it| merged.contains(it))) {
            let mut needed = run.state.prerequisites(&item.id);
            let own = Upstream {
                remote: prefix.remote.clone(),
                branch: morning::branch_of_item(&prefix.branch, &run.state, item),
            };
            let outgoing = loop {
                let below = || stack.iter().filter(|(other, _)| needed.contains(&other.id));
                let on_top = |(_, it): &(&Item, Outgoing)| {
                    object_id(it.acceptance.tip.as_str()).map(|floor| Base {
                        remote: it.remote.clone(),
                        branch: it.branch().to_owned(),
                        floor,
                    })
                };
                let base = below().next_back().map(on_top).transpose()?.unwrap_or_else(|| base.clone());
                let items = below().map(|(other, _)| other.id.clone()).chain([item.id.clone()]).collect();
                let result = self.one_outgoing(
                    run,
                    &Selection { items, leaves_conflicts: false, ..selection.clone() },
                    &own,
                    &base,
                );
                let Err(GitError::Unacceptable { item: stuck, conflicts, .. }) = &result else { break result? };
                let others = stack.iter().map(|(other, _)| *other).filter(|other| !needed.contains(&other.id));
                let Some(other) = picker.in_the_way(stuck, conflicts, others) else { break result? };
                needed.extend(run.state.prerequisites(&other.id).into_iter().chain([other.id.clone()]));
            };
            stack.push((item, outgoing));
        }
        Ok(stack.into_iter().map(|(_, outgoing)| outgoing).collect())
    }

    fn one_outgoing(&self, run: &Arc<Run>, selection: &Selection, own: &Upstream, base: &Base) -> Result<Outgoing> {
        self.check_branch_name(&own.branch)?;
        let selection = Selection { base: Some(format!("{}/{}", base.remote, base.branch)), ..selection.clone() };
        let (picker, was) = (Picker::new(self, run, &selection)?, self.remote_tip(own)?);
        let work_in = |tip: ObjectId| self.work_in(run, &commit_id(tip));
        let in_base = work_in(base.floor)?;
        let items_in = |tip: ObjectId| {
            let present = work_in(tip)?;
            let has = |item: &&Item| item.commits().iter().any(|it| present.contains(it) && !in_base.contains(it));
            Ok::<Vec<_>, GitError>(run.state.queue.iter().filter(has).map(|item| item.id.clone()).collect())
        };
        let handover = self.files(&run.state.branch).handover()?;
        let refuse = |why: String| Err(GitError::BranchName { name: own.branch.clone(), why });
        if let Some(tip) = was
            && (own.branch == base.branch || !self.is_for_review(run, &handover, own, tip)?)
        {
            return refuse(format!(
                "{} has other work under it, and `pr` adds only to a branch that it made",
                own.remote
            ));
        }
        if [&base.branch, &run.state.branch].contains(&&own.branch) {
            return refuse("the base or the run has that name".to_owned());
        }
        let acceptance = picker.onto_branch(&own.branch, base.floor, was, Place::OnRemote)?;
        let tip = object_id(acceptance.tip.as_str())?;
        let items = items_in(tip)?;
        let (present, own_items) = (work_in(tip)?, || run.state.queue.iter().filter(|item| items.contains(&item.id)));
        let partial = own_items().filter(|item| !item.commits().iter().all(|commit| present.contains(commit)));
        let commits = own_items().flat_map(|item| item.commits()).filter(|commit| present.contains(commit));
        Ok(Outgoing {
            remote: own.remote.clone(),
            source: None,
            target: None,
            stacked_on: None,
            base_remote: base.remote.clone(),
            base: base.branch.clone(),
            change: self.change_of(commits.filter_map(|commit| self.with_parent(commit)))?,
            partial: partial.map(|item| item.id.clone()).collect(),
            items,
            template: morning::template(&self.files_of(&commit_id(base.floor))?),
            replaces: was.map(|was| remote::contains(&self.db, tip, was)).transpose()? == Some(false),
            last: handover.sent.get(&own.branch).cloned().unwrap_or_default(),
            acceptance,
        })
    }

    /// Whether a remote's branch is one that this run's work is reviewed on. Having some of that work does not make it one.
    fn is_for_review(&self, run: &Run, handover: &Handover, branch: &Upstream, tip: ObjectId) -> Result<bool> {
        if let Some(follow_up) = run.state.follow_up.as_ref().filter(|it| it.from == branch.name()) {
            return Ok(follow_up.pull_request_into.is_some());
        }
        let (name, parent) = (&branch.branch, run.state.parent_branch.as_deref().unwrap_or_default());
        if name == parent || self.upstream(parent).is_some_and(|upstream| upstream.branch == *name) {
            return Ok(false);
        }
        let is_untouched = handover.own_tips.contains_key(&commit_id(tip));
        if is_untouched && handover.accepted_on.contains(name) {
            return Ok(true);
        }
        // The usual name tells another clone too.
        let is_ours = handover.sent.contains_key(name) || name.starts_with(&default_branch(run));
        let holding = self.holding(run, &commit_id(tip))?;
        Ok(is_ours && (is_untouched || !holding.present.is_empty() || !holding.reverted.is_empty()))
    }

    /// Where a remote's branch is now.
    pub(super) fn remote_tip(&self, branch: &Upstream) -> Result<Option<ObjectId>> {
        match self.fetch(branch)? {
            Fetch::Done => refs::read(&self.db.repo, &branch.tracking_ref()),
            Fetch::NoSuchBranch => Ok(None),
            Fetch::Failed(why) => Err(GitError::failed(format!("fetch {}", branch.name()), why)),
        }
    }
}

fn default_branch(run: &Run) -> String {
    format!("autoloop/{}", run.state.branch.strip_prefix("autonomous/").unwrap_or(&run.state.branch))
}
