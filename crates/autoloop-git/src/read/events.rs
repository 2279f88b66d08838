//! A run's stored events, and its iterations as they tell them.

use autoloop_core::Progress;
use autoloop_core::morning::ReleasedLog;
use autoloop_core::ports::{CommitId, Event, RECORD_TRAILER, StoredEvent};
use autoloop_core::state::ItemId;
use gix::ObjectId;

use super::runs::Run;
use crate::checkout::Checkout;
use crate::error::{Context, Result};
use crate::store::objects::{self, commit_id};
use crate::store::{record, refs};

/// How far a run's events have been read. The default is their beginning.
#[derive(Clone, Debug, Default)]
pub struct Bookmark {
    tip: Option<ObjectId>,
    offset: u64,
}

/// One iteration of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Iteration {
    /// Its number.
    pub number: u32,
    /// Its item. A survey has none.
    pub item: Option<ItemId>,
    /// How it ended and what was measured, in sentences. `None` while it is in flight.
    pub outcome: Option<Vec<String>>,
    /// Its work commit, if a change landed.
    pub commit: Option<CommitId>,
}

impl Checkout {
    /// All that has happened in a run, oldest first.
    ///
    /// Any clone has its start, its end, and the verdict and label of each iteration. The rest is on the machine that
    /// ran the engine, until the run is cleaned.
    pub fn events(&self, run: &Run) -> Result<Vec<StoredEvent>> {
        self.events_since(run, &mut Bookmark::default())
    }

    /// The events after `bookmark`, which is moved past them.
    pub fn events_since(&self, run: &Run, bookmark: &mut Bookmark) -> Result<Vec<StoredEvent>> {
        let name = format!("refs/heads/{}", run.state.branch);
        loop {
            let tip = refs::read(&self.db.repo, &name)?;
            let (local, offset) = self.files(&run.state.branch).events_from(bookmark.offset)?;
            // A record that came between the two would be told after what followed it.
            if refs::read(&self.db.repo, &name)? != tip {
                continue;
            }
            let tip = tip.unwrap_or(run.tip);
            let recorded = self.recorded_events(run, tip, bookmark.tip)?;
            *bookmark = Bookmark { tip: Some(tip), offset };
            return Ok(merged(recorded.into_iter().map(|(_, event)| event), local));
        }
    }

    /// The run's iterations in the order in which they ended, and then those in flight. Given an item, only its own and
    /// those of its steps.
    pub fn iterations(&self, run: &Run, item: Option<&ItemId>) -> Result<Vec<Iteration>> {
        let known = |id: &ItemId| run.state.item(id).map(|item| item.id.clone());
        let mut iterations = Vec::<Iteration>::new();
        for (_, stored) in self.recorded_events(run, run.tip, None)? {
            match stored.event {
                Event::IterationFinished { iteration, item, commit, details, .. } => {
                    iterations.push(Iteration {
                        number: iteration,
                        item: known(&item),
                        outcome: Some(details),
                        commit,
                    });
                }
                Event::Labelled { iteration, details, .. } => {
                    if let Some(labelled) = iterations.iter_mut().rfind(|it| it.number == iteration) {
                        labelled.outcome.get_or_insert_default().extend(details);
                    }
                }
                _ => {}
            }
        }
        let mut in_flight: Vec<_> = run.presence.in_flight().filter(|it| it.stage != Progress::SettingUp).collect();
        in_flight.sort_by_key(|it| it.iteration);
        for flight in in_flight {
            iterations.push(Iteration {
                number: flight.iteration,
                item: known(&flight.item),
                outcome: None,
                commit: None,
            });
        }
        if let Some(id) = item {
            let chosen = run.with_steps(std::slice::from_ref(id))?;
            iterations.retain(|iteration| iteration.item.as_ref().is_some_and(|id| chosen.contains(id)));
        }
        Ok(iterations)
    }

    /// The events in the record commits after `floor` and up to `tip`, oldest first, each with its commit.
    pub(crate) fn recorded_events(
        &self,
        run: &Run,
        tip: ObjectId,
        floor: Option<ObjectId>,
    ) -> Result<Vec<(ObjectId, StoredEvent)>> {
        let (repo, base, branch) = (&self.db.repo, run.base(), &run.state.branch);
        let commits = objects::first_parents(repo, tip).take_while(|id| ![floor, base].contains(&Some(*id)));
        let (trailer, mut released, mut events) = (format!("{RECORD_TRAILER}: {branch}"), None, Vec::new());
        for id in Vec::from_iter(commits).into_iter().rev() {
            let message = objects::message(repo, id)?;
            if !message.lines().any(|line| line == trailer) {
                continue;
            }
            let mut own = Vec::from_iter(StoredEvent::in_message(&message));
            if own.is_empty() {
                let log = match released.take() {
                    Some(log) => log,
                    None => ReleasedLog::new(&run.state, &record::read(repo, branch, tip)?.unwrap_or_default().log),
                };
                let commit = repo.find_commit(id).context("read a commit")?;
                let at = jiff::Timestamp::from_second(commit.time().map_or(0, |time| time.seconds)).unwrap_or_default();
                let parent = commit.parent_ids().next().map_or(id, gix::Id::detach);
                own.extend(released.insert(log).event(&message, at, &commit_id(parent)));
            }
            events.extend(own.into_iter().map(|event| (id, event)));
        }
        Ok(events)
    }
}

/// Each list keeps its own order, even where the clock was set back.
fn merged(recorded: impl Iterator<Item = StoredEvent>, local: Vec<StoredEvent>) -> Vec<StoredEvent> {
    let (mut local, mut all) = (local.into_iter().peekable(), Vec::new());
    for event in recorded {
        all.extend(std::iter::from_fn(|| local.next_if(|earlier| earlier.at <= event.at)));
        all.push(event);
    }
    all.extend(local);
    all
}
