//! Which of a run's work a branch has, going by its history.
//!
//! Our own commits say what they hold. Other people's do not, as after a squash merge, so those are known by their lines.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::history::CommitId;

/// For each file, how many times each line is gained or lost. Where the lines stand does not count.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineChange(BTreeMap<String, BTreeMap<Vec<u8>, i64>>);

impl LineChange {
    /// The change of one file from these lines to those.
    pub fn of<'a>(path: &str, before: impl Iterator<Item = &'a [u8]>, after: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut counts = BTreeMap::<&[u8], i64>::new();
        before.for_each(|line| *counts.entry(line).or_default() -= 1);
        after.for_each(|line| *counts.entry(line).or_default() += 1);
        let lines: BTreeMap<_, _> =
            counts.into_iter().filter(|(_, count)| *count != 0).map(|(line, count)| (line.to_vec(), count)).collect();
        if lines.is_empty() { Self::default() } else { Self(BTreeMap::from([(path.to_owned(), lines)])) }
    }

    /// Whether no line is gained or lost.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a change that follows this one.
    pub fn add(&mut self, other: &Self) {
        self.add_times(other, 1);
    }

    fn add_times(&mut self, other: &Self, factor: i64) {
        for (path, lines) in &other.0 {
            let own = self.0.entry(path.clone()).or_default();
            for (line, count) in lines {
                match own.get(line).unwrap_or(&0) + count * factor {
                    0 => own.remove(line),
                    sum => own.insert(line.clone(), sum),
                };
            }
            if own.is_empty() {
                self.0.remove(path);
            }
        }
    }

    fn covers(&self, part: &Self) -> bool {
        part.0.iter().all(|(path, lines)| {
            lines.iter().all(|(line, count)| {
                let own = self.0.get(path).and_then(|own| own.get(line)).unwrap_or(&0);
                own.signum() == count.signum() && own.abs() >= count.abs()
            })
        })
    }
}

/// Work that may have been merged or reverted in one commit: a branch, an item, or one of its commits.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The run's commits that it stands for.
    pub commits: BTreeSet<CommitId>,
    /// What it changes.
    pub change: LineChange,
    /// It was sent for review, where it may have gained more lines in the same files.
    pub was_sent: bool,
}

/// A commit that does not say what it holds.
#[derive(Clone, Copy, Debug)]
pub struct ForeignCommit<'a> {
    /// Its id.
    pub id: &'a CommitId,
    /// What it changes in the files that the run changed.
    pub change: &'a LineChange,
    /// Whether it changes other files too.
    pub changes_more: bool,
    /// Whether its message says that it reverts something.
    pub is_revert: bool,
}

/// What a branch has of a run's work, once it has been told of its commits, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Holding {
    /// The run's commits whose changes it has.
    pub present: BTreeSet<CommitId>,
    /// Those whose changes it had, and has no more.
    pub reverted: BTreeSet<CommitId>,
    effects: BTreeMap<CommitId, Effect>,
}

/// What one commit did.
#[derive(Clone, Debug)]
enum Effect {
    Gained(BTreeSet<CommitId>),
    Lost(BTreeSet<CommitId>),
}

impl Holding {
    /// Takes a commit that is known to bring `work`.
    pub fn gain(&mut self, id: &CommitId, work: BTreeSet<CommitId>) {
        self.apply(id, Effect::Gained(work));
    }

    /// Takes a commit that says that it reverts the one whose id begins with `target`, if that one held or lost any work.
    pub fn revert(&mut self, id: &CommitId, target: &str) {
        let first = self.effects.range(CommitId::new(target)..).next();
        match first.filter(|(known, _)| known.as_str().starts_with(target)) {
            Some((_, Effect::Gained(work))) => self.apply(id, Effect::Lost(work.clone())),
            Some((_, Effect::Lost(work))) => self.apply(id, Effect::Gained(work.clone())),
            None => {}
        }
    }

    /// Whether it is known what this commit did to the run's work.
    pub fn knows(&self, id: &CommitId) -> bool {
        self.effects.contains_key(id)
    }

    /// Takes a commit by its lines. `units` come largest first.
    pub fn weigh(&mut self, commit: ForeignCommit<'_>, units: &[Unit]) {
        let absent = units.iter().filter(|unit| !unit.commits.is_subset(&self.present));
        let (mut found, rest) = take_apart(commit.change.clone(), absent);
        // A line or two can be the same by chance, so the whole change to those files has to be accounted for.
        found.retain(|unit| unit.was_sent || unit.change.0.keys().all(|path| !rest.0.contains_key(path)));
        if !found.is_empty() {
            return self.apply(commit.id, Effect::Gained(commits_of(&found)));
        }
        let mut undone = LineChange::default();
        undone.add_times(commit.change, -1);
        let (found, rest) = take_apart(undone, units.iter().filter(|unit| unit.commits.is_subset(&self.present)));
        // Whoever rewrites or moves an item's lines also removes them, and has not taken the work out.
        let does_nothing_else = rest.is_empty() && !commit.changes_more;
        if !found.is_empty() && (does_nothing_else || commit.is_revert) {
            self.apply(commit.id, Effect::Lost(commits_of(&found)));
        }
    }

    fn apply(&mut self, id: &CommitId, effect: Effect) {
        let (work, from, to) = match &effect {
            Effect::Gained(work) => (work, &mut self.reverted, &mut self.present),
            Effect::Lost(work) => (work, &mut self.present, &mut self.reverted),
        };
        for commit in work {
            from.remove(commit);
            to.insert(commit.clone());
        }
        self.effects.insert(id.clone(), effect);
    }
}

/// The units that `change` has, no two of which share a commit, and what is left of it.
fn take_apart<'a>(mut change: LineChange, units: impl Iterator<Item = &'a Unit>) -> (Vec<&'a Unit>, LineChange) {
    let (mut found, mut taken) = (Vec::new(), BTreeSet::new());
    for unit in units {
        if !unit.change.is_empty() && change.covers(&unit.change) && unit.commits.is_disjoint(&taken) {
            change.add_times(&unit.change, -1);
            taken.extend(unit.commits.iter().cloned());
            found.push(unit);
        }
    }
    (found, change)
}

fn commits_of(units: &[&Unit]) -> BTreeSet<CommitId> {
    units.iter().flat_map(|unit| &unit.commits).cloned().collect()
}
