//! The jobs that one piece of work has asked for.
//!
//! A measurement is a plain function that asks for jobs. At the first that has not ended it is pending, and it is called
//! again from its start once that has. The jobs that it asked for before are then answered from here.

use std::time::Duration;

use crate::data::history::TreeId;
use crate::engine::error::{EngineError, Later, NotYet};
use crate::engine::jobs::{Job, Jobs, Outcome, Ticket, Urgency};

#[derive(Default)]
pub(in crate::engine) struct Memo {
    answers: Vec<Answer>,
    question: Option<(Job, Ticket)>,
    /// Its jobs run in a copy that holds no ignored files of other changes.
    pub(in crate::engine) wants_clean_copy: bool,
    /// How often the main worktree had been discarded when it first asked for a job.
    pub(super) main_discards: Option<u32>,
}

struct Answer {
    job: Job,
    outcome: Outcome,
    used: Used,
}

/// Each answer is given once, so a command that is asked for twice runs twice.
#[derive(PartialEq)]
enum Used {
    Not,
    /// By the measurement that is being taken.
    ForNow,
    /// By one that is finished.
    ForGood,
}

impl Memo {
    /// Whether calling the work again would be of no use yet.
    pub(in crate::engine) fn is_waiting(&self) -> bool {
        self.question.as_ref().is_some_and(|(_, ticket)| !ticket.has_ended())
    }

    pub(super) fn ask(&mut self, jobs: &mut Jobs, job: Job, urgency: Urgency) -> Later<Outcome> {
        self.main_discards.get_or_insert(jobs.slots.main_discards);
        if let Some(outcome) = self.question.as_ref().and_then(|(_, ticket)| ticket.take())
            && let Some((job, _)) = self.question.take()
        {
            if let Outcome::Stopped = outcome {
                return Err(EngineError::Halted.into());
            }
            self.answers.push(Answer { job, outcome, used: Used::Not });
        }
        if let Some(answer) = self.answers.iter_mut().find(|it| it.used == Used::Not && is_same(&it.job, &job)) {
            answer.used = Used::ForNow;
            return Ok(answer.outcome.clone());
        }
        if !self.question.as_ref().is_some_and(|(asked, _)| is_same(asked, &job)) {
            if jobs.sandbox.inbox.must_stop_now() {
                return Err(EngineError::Halted.into());
            }
            self.question = Some((job.clone(), jobs.order(job, urgency)));
        }
        Err(NotYet::Pending)
    }

    /// Call this before a measurement is called again.
    pub(in crate::engine) fn rewind(&mut self) {
        self.answers.iter_mut().filter(|it| it.used == Used::ForNow).for_each(|it| it.used = Used::Not);
    }

    /// Call this once a measurement has kept its result.
    pub(in crate::engine) fn settle(&mut self) {
        self.answers.iter_mut().filter(|it| it.used == Used::ForNow).for_each(|it| it.used = Used::ForGood);
    }

    /// Call this before all measurements are taken again.
    pub(in crate::engine) fn restart(&mut self) {
        self.answers.iter_mut().for_each(|it| it.used = Used::Not);
    }

    /// How long its commands took together.
    pub(in crate::engine) fn time(&self) -> Duration {
        let millis = |answer: &Answer| if let Outcome::Command(ran) = &answer.outcome { ran.run.millis } else { 0 };
        Duration::from_millis(self.answers.iter().map(millis).sum())
    }

    /// The trees that its commands have left.
    pub(in crate::engine) fn trees(&self) -> impl Iterator<Item = TreeId> {
        let left =
            |outcome: &Outcome| if let Outcome::Command(ran) = outcome { Some(ran.left.tree.clone()) } else { None };
        let untaken = self.question.iter().filter_map(move |(_, ticket)| ticket.peek(left));
        self.answers.iter().filter_map(move |answer| left(&answer.outcome)).chain(untaken)
    }
}

fn is_same(one: &Job, other: &Job) -> bool {
    fn command(job: &Job) -> Option<impl PartialEq> {
        job.command().map(|command| (command.purpose, &command.command, &command.item))
    }
    (&one.tree, one.place, command(one)) == (&other.tree, other.place, command(other))
}
