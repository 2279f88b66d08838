//! Cherry-picks a run's commits in memory, all or nothing.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use autoloop_core::guard::secrets::Secrets;
use autoloop_core::morning::{self, Conflict, Footing, Handover, Standing};
use autoloop_core::ports::CommitId;
use autoloop_core::report::{Fate, Holding};
use autoloop_core::state::{Item, ItemId};
use autoloop_core::text;
use gix::ObjectId;

use super::selection::{Acceptance, Destination, Selection};
use crate::checkout::{Checkout, Head};
use crate::error::{GitError, Result};
use crate::read::runs::Run;
use crate::store::cherry_pick::{Picked, RunTrees, cherry_pick};
use crate::store::objects::{self, commit_id, object_id};
use crate::store::picks::Picks;
use crate::store::{commits, remote};
use crate::system::wait::Wait;

/// One work commit of a run.
struct Work<'a> {
    id: CommitId,
    item: &'a Item,
    message: String,
}

/// Where a branch is. The base of one on a remote is a branch there too, so leaving it loses nothing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Here,
    OnRemote,
}

/// Picks a selection of one run.
pub(super) struct Picker<'a> {
    checkout: &'a Checkout,
    run: &'a Arc<Run>,
    selection: &'a Selection,
    handover: Arc<Handover>,
    secrets: OnceCell<Secrets>,
    /// Oldest first.
    work: Vec<Work<'a>>,
    named: BTreeSet<ItemId>,
    /// Naming an item takes its rejection back, and that of its steps.
    taken_back: BTreeSet<ItemId>,
}

impl<'a> Picker<'a> {
    pub(super) fn new(checkout: &'a Checkout, run: &'a Arc<Run>, selection: &'a Selection) -> Result<Self> {
        let owners = run.state.queue.iter().flat_map(|item| item.commits().iter().map(move |commit| (commit, item)));
        let (owners, mut work): (BTreeMap<_, _>, _) = (owners.collect(), Vec::new());
        for commit in checkout.own_commits(run) {
            let id = commit_id(commit);
            if let Some(item) = owners.get(&id) {
                work.push(Work { id, item, message: objects::message(&checkout.db.repo, commit)? });
            }
        }
        work.reverse();
        let (handover, mut named, mut taken_back) =
            (checkout.files(&run.state.branch).handover()?, BTreeSet::new(), BTreeSet::new());
        for id in &selection.items {
            let steps = run.state.with_steps(std::slice::from_ref(id));
            let steps =
                steps.map_err(|_| refuse(id, format!("the run has no such item; this is {}", run.state.branch)))?;
            if !work.iter().any(|work| steps.contains(&work.item.id)) {
                return Err(refuse(id, "none of its work has landed on the run's branch".to_owned()));
            }
            let is_dropped = run.state.item(id).and_then(|item| handover.fate(item)).is_some_and(Fate::is_dropped);
            if is_dropped && !selection.keeps_decisions {
                taken_back.extend(steps.clone());
            }
            named.extend(steps);
        }
        Ok(Self {
            checkout,
            run,
            selection,
            handover: Arc::new(handover),
            secrets: OnceCell::new(),
            work,
            named,
            taken_back,
        })
    }

    /// Adds the selection to a branch that starts at `base` and stands at `was`, if it exists.
    pub(super) fn onto_branch(
        &self,
        branch: &str,
        base: ObjectId,
        was: Option<ObjectId>,
        place: Place,
    ) -> Result<Acceptance> {
        let head = |commit| Head { branch: branch.to_owned(), commit: commit_id(commit) };
        let Some(tip) = was.filter(|tip| *tip != base) else {
            return self.onto(head(base), &BTreeSet::new(), Destination::Branch { was, own_above: Some(base) });
        };
        let (old_base, mut kept) = (self.base_of(tip), self.checkout.work_in(self.run, &commit_id(tip))?);
        let in_base = self.checkout.work_in(self.run, &commit_id(base))?;
        let is_unwanted =
            |work: &&Work<'_>| self.is_dropped(work.item) && kept.contains(&work.id) && !in_base.contains(&work.id);
        let unwanted: Vec<_> = self.work.iter().filter(is_unwanted).collect();
        let contains = |tip, commit| remote::contains(&self.checkout.db, tip, commit);
        let keeps_old_base = old_base.map_or(Ok(true), |old| contains(base, old))?;
        let is_unsigned = self.selection.signs_off && self.checkout.lacks_sign_off(old_base.unwrap_or(base), tip)?;
        let standing = Standing {
            is_own: old_base.is_some(),
            has_unwanted: !unwanted.is_empty() || is_unsigned,
            has_base: keeps_old_base && contains(tip, base)?,
            would_lose_base: !keeps_old_base && place == Place::Here,
        };
        let (onto, own_above) = match standing.footing() {
            Footing::Tip => (tip, old_base),
            Footing::NewBase => (base, Some(base)),
            Footing::OldBase => (old_base.unwrap_or(tip), old_base),
        };
        let is_anew = onto != tip;
        unwanted.iter().for_each(|work| _ = kept.remove(&work.id));
        let mut acceptance = self.onto(head(onto), &kept, Destination::Branch { was, own_above })?;
        acceptance.warnings.extend(
            standing.would_lose_base.then(|| {
                format!("{branch} stays on the commit that it started from, since the base lacks that commit")
            }),
        );
        if is_unsigned && !is_anew {
            acceptance.warnings.push(format!(
                "{branch} keeps commits with no sign-off, because it has other commits too; `git rebase --signoff` adds it there"
            ));
        }
        let staying: BTreeSet<_> = unwanted.iter().filter(|_| !is_anew).map(|work| work.item.id.as_str()).collect();
        acceptance.warnings.extend((!staying.is_empty()).then(|| {
            format!(
                "{branch} keeps the rejected item {}, because it has other commits too; take it out with `git revert` there",
                text::some_of(&Vec::from_iter(staying), 10)
            )
        }));
        Ok(acceptance)
    }

    /// The base of a tip that has only this run's commits above it.
    pub(super) fn base_of(&self, tip: ObjectId) -> Option<ObjectId> {
        object_id(self.handover.own_tips.get(&commit_id(tip))?.as_str()).ok()
    }

    /// Picks the selection and the commits in `also`.
    pub(super) fn onto(&self, onto: Head, also: &BTreeSet<CommitId>, destination: Destination) -> Result<Acceptance> {
        let Holding { present, reverted, .. } = self.checkout.holding(self.run, &onto.commit)?;
        let is_added_to =
            matches!(destination, Destination::Branch { was: Some(tip), .. } if commit_id(tip) == onto.commit);
        let named = Head {
            branch: self.selection.base.clone().filter(|_| !is_added_to).unwrap_or(onto.branch.clone()),
            ..onto.clone()
        };
        let (mut picks, mut conflicts) = (Picks::new(self.checkout.root().to_owned()), Vec::<Conflict>::new());
        loop {
            let is_taken = |work: &&Work<'_>| {
                let is_named = !self.selection.keeps_decisions && self.named.contains(&work.item.id);
                (self.is_selected(work) || also.contains(&work.id))
                    && (is_named || !reverted.contains(&work.id))
                    && conflicts.iter().all(|it| it.item != work.item.id)
            };
            let (taken, passed_over): (Vec<_>, Vec<_>) =
                self.work.iter().filter(|it| !present.contains(&it.id)).partition(is_taken);
            let result = self.check_prerequisites(&taken, &passed_over);
            match result.and_then(|()| self.write(&mut picks, &named, &taken, &passed_over)) {
                Ok((tip, items)) => {
                    let (run, picks, tip) = (self.run.clone(), Arc::new(picks), commit_id(tip));
                    return Ok(Acceptance {
                        onto,
                        tip,
                        items,
                        conflicts,
                        warnings: Vec::new(),
                        run,
                        decided: self.handover.clone(),
                        destination,
                        picks,
                    });
                }
                Err(GitError::Unacceptable { item, conflicts: files, .. })
                    if self.selection.leaves_conflicts
                        && (!files.is_empty() || self.depends_on_any(&item, &conflicts)) =>
                {
                    conflicts.push(Conflict { item, files });
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn is_selected(&self, work: &Work<'_>) -> bool {
        let is_chosen = (self.named.is_empty() || self.named.contains(&work.item.id)) && !self.is_dropped(work.item);
        is_chosen && self.selection.through.is_none_or(|last| morning::iteration_of(&work.message) <= Some(last))
    }

    fn is_dropped(&self, item: &Item) -> bool {
        self.handover.fate(item).is_some_and(Fate::is_dropped) && !self.taken_back.contains(&item.id)
    }

    fn depends_on_any(&self, item: &ItemId, conflicts: &[Conflict]) -> bool {
        let prerequisites = self.run.state.prerequisites(item);
        conflicts.iter().any(|conflict| prerequisites.contains(&conflict.item))
    }

    /// Whether an item can do without one that was rejected is for the gate to say.
    fn check_prerequisites(&self, taken: &[&Work<'_>], passed_over: &[&Work<'_>]) -> Result<()> {
        let is_missed = |item: &&Item| !self.is_dropped(item) && taken.iter().all(|work| work.item.id != item.id);
        let missed: Vec<_> = passed_over.iter().map(|work| work.item).filter(is_missed).collect();
        for work in taken.iter().filter(|_| !missed.is_empty()) {
            let prerequisites = self.run.state.prerequisites(&work.item.id);
            if let Some(needed) = missed.iter().find(|item| prerequisites.contains(&item.id)) {
                return Err(refuse(&work.item.id, format!("it depends on item {}, so accept that too", needed.id)));
            }
        }
        Ok(())
    }

    fn write(
        &self,
        picks: &mut Picks,
        onto: &Head,
        taken: &[&Work<'a>],
        passed_over: &[&Work<'_>],
    ) -> Result<(ObjectId, Vec<ItemId>)> {
        let (db, wait) = (&self.checkout.db, &Wait::default());
        let tree_of = |commit| objects::tree_of(&db.repo, commit);
        let before = self.run.base().and_then(|base| tree_of(base).ok());
        let trees = before.zip(tree_of(self.run.tip).ok()).map(|(before, after)| RunTrees { before, after });
        let (mut tip, mut steps) = (object_id(onto.commit.as_str())?, Vec::new());
        let mut tree = tree_of(tip)?;
        for group in self.groups(taken) {
            let before = tree;
            for work in &group {
                let (commit, last) = (object_id(work.id.as_str())?, tree);
                tree = picks.pins.hold(db, before, wait, |db| match cherry_pick(&db.repo, commit, last, trees)? {
                    Picked::Tree(tree) => Ok(tree),
                    Picked::Conflict(files) => Err(self.conflict(work, files, passed_over, onto)),
                })?;
            }
            if tree != before {
                steps.push((group, before, tree));
            }
        }
        // Only now that nothing conflicts, since the user's hook and signer should see no commit that is thrown away.
        let mut items = Vec::new();
        for (group, before, tree) in steps {
            let message = self.message(&group)?;
            tip = picks.pins.hold(db, before, wait, |db| match commits::wants_signature(db) {
                true => commits::write_signed(db, tip, tree, &message, wait),
                false => commits::write(db, tip, tree, &message),
            })?;
            items.push(group[0].item.id.clone());
        }
        Ok((tip, items))
    }

    fn message(&self, group: &[&Work<'_>]) -> Result<String> {
        let (item, parts) = (group[0].item, group.iter().map(|work| (work.id.clone(), work.message.clone())));
        let mut message = self.secrets()?.redact(&morning::picked_message(item, &Vec::from_iter(parts))).into_owned();
        if self.selection.signs_off {
            message = format!("{}\n{}\n", message.trim_end(), self.checkout.sign_off()?);
        }
        self.checkout.through_hook(&item.id, &message)
    }

    /// A value may have become known as a credential since the night.
    fn secrets(&self) -> Result<&Secrets> {
        if let Some(secrets) = self.secrets.get() {
            return Ok(secrets);
        }
        let secrets = self.checkout.secrets(&self.run.state)?;
        Ok(self.secrets.get_or_init(|| secrets))
    }

    /// The commits that become one. A squashed item stands where its last commit stood.
    fn groups<'w>(&self, taken: &[&'w Work<'a>]) -> Vec<Vec<&'w Work<'a>>> {
        let mut groups: Vec<Vec<&Work<'_>>> = Vec::new();
        for work in taken {
            let earlier = groups.iter().position(|group| self.selection.squash && group[0].item.id == work.item.id);
            let earlier = earlier.map(|at| groups.remove(at)).unwrap_or_default();
            groups.push([earlier, vec![work]].concat());
        }
        groups
    }

    fn conflict(&self, work: &Work<'_>, conflicts: Vec<String>, passed_over: &[&Work<'_>], onto: &Head) -> GitError {
        let files = text::some_of(&conflicts, 5);
        let why = match self.in_the_way(&work.item.id, &conflicts, passed_over.iter().map(|work| work.item)) {
            Some(other) if self.is_dropped(other) => {
                format!("it conflicts in {files} without item {}, which was rejected", other.id)
            }
            Some(other) => {
                format!("it conflicts without item {}, which also changed {files}, so accept that too", other.id)
            }
            None => format!("it conflicts with {} in {files}", onto.branch),
        };
        GitError::Unacceptable { item: work.item.id.clone(), why, conflicts }
    }

    /// The last of `others` that changed one of these files before `item` was finished.
    pub(super) fn in_the_way<'i>(
        &self,
        item: &ItemId,
        files: &[String],
        others: impl Iterator<Item = &'i Item>,
    ) -> Option<&'a Item> {
        let others: BTreeSet<_> = others.map(|other| &other.id).filter(|other| *other != item).collect();
        let earlier = self.work.iter().rev().skip_while(|work| work.item.id != *item);
        let touches = |work: &&Work<'_>| {
            let change = self.checkout.change_of(self.checkout.with_parent(&work.id)).unwrap_or_default();
            change.files.iter().any(|file| files.contains(&file.path))
        };
        earlier.filter(|work| others.contains(&work.item.id)).find(touches).map(|work| work.item)
    }

    /// The selected items, in the order in which they were finished.
    pub(super) fn selected(&self) -> Vec<&'a Item> {
        let mut items = Vec::<&Item>::new();
        for work in self.work.iter().filter(|work| self.is_selected(work)) {
            items.retain(|item| item.id != work.item.id);
            items.push(work.item);
        }
        items
    }
}

fn refuse(item: &ItemId, why: String) -> GitError {
    GitError::Unacceptable { item: item.clone(), why, conflicts: Vec::new() }
}
