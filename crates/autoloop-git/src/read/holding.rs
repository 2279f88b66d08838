//! Reads a branch's history, to tell which of a run's work it has.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use autoloop_core::morning::ACCEPTED_TRAILER;
use autoloop_core::paths::RECORD_DIR;
use autoloop_core::ports::{CommitId, RECORD_TRAILER};
use autoloop_core::report::{ForeignCommit, Holding, LineChange, Unit};
use gix::ObjectId;
use gix::bstr::ByteSlice;

use super::runs::Run;
use crate::checkout::Checkout;
use crate::error::Result;
use crate::store::diff::{self, Delta};
use crate::store::objects::{self, Entry, commit_id, object_id};
use crate::store::refs;
use crate::system::git::Git;

/// How `git revert` names its commit.
const REVERTS: &str = "This reverts commit ";

impl Checkout {
    pub(crate) fn holding(&self, run: &Run, tip: &CommitId) -> Result<Holding> {
        let likeness = Likeness { checkout: self, run, tip, files: OnceCell::new(), units: OnceCell::new() };
        self.replay(run, tip, run.state.base(), Some(&likeness))
    }

    /// Goes through the commits from `floor` to `tip`. Without a `likeness`, only their messages count.
    fn replay(
        &self,
        run: &Run,
        tip: &CommitId,
        floor: Option<&CommitId>,
        likeness: Option<&Likeness<'_>>,
    ) -> Result<Holding> {
        let work: BTreeSet<_> = run.state.queue.iter().flat_map(|item| item.commits()).collect();
        let floor = floor.map(|floor| format!("^{}", floor.as_str()));
        let args =
            ["log", "-z", "--no-show-signature", "--ignore-missing", "--topo-order", "--reverse", "--format=%H %P%n%B"];
        let git = Git::new(self.root(), "read the branch's history").args(args).args([tip.as_str()]);
        let mut holding = Holding::default();
        for entry in git.args(floor.as_deref()).run()?.split_terminator('\0') {
            let (ids, message) = entry.split_once('\n').unwrap_or((entry, ""));
            let mut ids = ids.split_whitespace().map(CommitId::new);
            let (Some(id), parents) = (ids.next(), ids.count()) else { continue };
            let picked = message.lines().filter_map(|line| line.strip_prefix(ACCEPTED_TRAILER)).map(CommitId::new);
            let brought: BTreeSet<_> = picked.chain([id.clone()]).filter(|commit| work.contains(commit)).collect();
            if !brought.is_empty() {
                holding.gain(&id, brought);
                continue;
            }
            let reverted = message.lines().filter_map(|line| line.strip_prefix(REVERTS));
            let reverted = reverted.filter_map(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next());
            let reverted: Vec<_> = reverted.filter(|target| target.len() >= 7).collect();
            reverted.iter().for_each(|target| holding.revert(&id, target));
            let is_record = message.lines().last().is_some_and(|line| line.starts_with(RECORD_TRAILER));
            if let Some(likeness) = likeness.filter(|_| parents == 1 && !is_record && !holding.knows(&id)) {
                // A partial clone may lack the files, and the commit is then taken for someone else's work.
                likeness.weigh(&mut holding, &id, !reverted.is_empty());
            }
        }
        Ok(holding)
    }
}

/// Compares other people's commits with the run's work. It reads that work only once there is such a commit.
struct Likeness<'a> {
    checkout: &'a Checkout,
    run: &'a Run,
    tip: &'a CommitId,
    /// The files that the run's work changed.
    files: OnceCell<BTreeSet<Vec<u8>>>,
    units: OnceCell<Vec<Unit>>,
}

impl Likeness<'_> {
    fn weigh(&self, holding: &mut Holding, id: &CommitId, is_revert: bool) -> Option<()> {
        let deltas = self.deltas_of(id)?;
        let change = self.lines(&deltas)?;
        if !change.is_empty() {
            let changes_more = deltas.iter().any(|delta| !self.files().contains(delta.path.as_slice()));
            holding.weigh(ForeignCommit { id, change: &change, changes_more, is_revert }, self.units());
        }
        Some(())
    }

    fn work(&self) -> impl Iterator<Item = &CommitId> {
        self.run.state.queue.iter().flat_map(|item| item.commits())
    }

    fn files(&self) -> &BTreeSet<Vec<u8>> {
        let deltas = || self.work().filter_map(|commit| self.deltas_of(commit)).flatten();
        self.files.get_or_init(|| deltas().map(|delta| delta.path.into()).collect())
    }

    fn units(&self) -> &[Unit] {
        self.units.get_or_init(|| {
            let of_commit = |commit| Some((commit, self.lines(&self.deltas_of(commit)?)?));
            let changes: BTreeMap<_, _> = self.work().filter_map(of_commit).collect();
            let unit = |commits: BTreeSet<CommitId>| {
                let mut change = LineChange::default();
                for commit in &commits {
                    change.add(changes.get(commit)?);
                }
                Some(Unit { commits, change, was_sent: false })
            };
            let items = self.run.state.queue.iter().map(|item| item.commits().iter().cloned().collect());
            let single = self.work().map(|commit| BTreeSet::from([commit.clone()]));
            let own = [self.work().cloned().collect()].into_iter().chain(items).chain(single).filter_map(unit);
            let mut units: Vec<_> = self.branches().into_iter().chain(own).collect();
            units.sort_by_key(|unit| std::cmp::Reverse(unit.commits.len()));
            units
        })
    }

    /// The branches that were given the run's work, as they were last seen.
    fn branches(&self) -> Vec<Unit> {
        let (db, files) = (&self.checkout.db, self.checkout.files(&self.run.state.branch));
        let handover = files.handover().unwrap_or_default();
        let mut names: Vec<_> = handover.accepted_on.iter().map(|name| format!("refs/heads/{name}")).collect();
        for name in handover.sent.keys() {
            names.push(format!("refs/heads/{name}"));
            names.extend(db.remotes().iter().map(|remote| format!("refs/remotes/{remote}/{name}")));
        }
        let seen = names.iter().filter_map(|name| refs::read(&db.repo, name).ok()?).map(commit_id);
        let sent = handover.sent.values().filter_map(|sent| Some(sent.gated.as_ref()?.0.clone()));
        let tips: BTreeSet<_> = seen.chain(sent).collect();
        tips.iter().filter_map(|tip| self.branch(tip)).collect()
    }

    fn branch(&self, tip: &CommitId) -> Option<Unit> {
        let git = Git::new(self.checkout.root(), "compare two branches");
        let fork = CommitId::new(git.args(["merge-base", tip.as_str(), self.tip.as_str()]).run().ok()?.trim());
        let commits = self.checkout.replay(self.run, tip, Some(&fork), None).ok()?.present;
        if commits.is_empty() {
            return None;
        }
        let deltas = self.deltas([object_id(fork.as_str()).ok()?, object_id(tip.as_str()).ok()?])?;
        Some(Unit { commits, change: self.lines(&deltas)?, was_sent: true })
    }

    fn deltas_of(&self, commit: &CommitId) -> Option<Vec<Delta>> {
        self.deltas(self.checkout.with_parent(commit)?)
    }

    fn deltas(&self, [from, to]: [ObjectId; 2]) -> Option<Vec<Delta>> {
        let repo = &self.checkout.db.repo;
        let mut deltas =
            diff::deltas(repo, objects::tree_of(repo, from).ok()?, objects::tree_of(repo, to).ok()?).ok()?;
        deltas.retain(|delta| !delta.is_folder() && !delta.path.starts_with(RECORD_DIR.as_bytes()));
        Some(deltas)
    }

    /// What these do to the files that the run changed.
    fn lines(&self, deltas: &[Delta]) -> Option<LineChange> {
        let mut all = LineChange::default();
        for delta in deltas.iter().filter(|delta| self.files().contains(delta.path.as_slice())) {
            let path = delta.path.to_string();
            let [old, new] = [self.text(delta.old)?, self.text(delta.new)?];
            let mut change = LineChange::of(&path, old.lines(), new.lines());
            if change.is_empty() {
                // The lines have only moved, so it takes the very same file.
                let [old, new] = [delta.old, delta.new].map(|entry| format!("\0{entry:?}"));
                change = LineChange::of(&path, old.as_bytes().lines(), new.as_bytes().lines());
            }
            all.add(&change);
        }
        Some(all)
    }

    /// A file's text under a line for its kind, so that an empty file differs from none. A binary file goes by its id.
    fn text(&self, entry: Option<Entry>) -> Option<Vec<u8>> {
        let Some((mode, id)) = entry.filter(|(mode, _)| !mode.is_tree()) else { return Some(Vec::new()) };
        let text = diff::text(&self.checkout.db.repo, entry).ok()?.filter(|_| !mode.is_commit());
        Some([format!("\0{:o}\n", mode.value()).into_bytes(), text.unwrap_or_else(|| id.to_string().into())].concat())
    }
}
