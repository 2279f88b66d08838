//! Taking in what the lanes have to tell.

use std::time::Duration;

use super::{Hands, Running, Tools};
use crate::data::session::Session;
use crate::data::state::{Lane, Measurement};
use crate::data::text;
use crate::engine::error::Result;
use crate::engine::journal::{Flight, InLane, Stage};
use crate::engine::workshop::{presentable, proposal_of};
use crate::policy::judge::attempt::{Interruption, Proposal};
use crate::ports::{Event, News};
use crate::prose::report::SpanKind;

/// So that agents which never stop talking cannot keep the engine from all else.
const NEWS_AT_ONCE: usize = 500;

impl Hands {
    /// Waits at most `patience` for the first news, and says whether a lane has come free. A session that was stopped
    /// counts as cut short by `cause`.
    pub(super) fn collect(&mut self, mut patience: Duration, cause: Interruption) -> Result<bool> {
        if !self.is_busy() {
            return Ok(false);
        }
        if self.tools.inbox.must_stop_now() {
            self.port.iter_mut().for_each(|port| port.stop_all());
        }
        let mut has_freed = false;
        for _ in 0..NEWS_AT_ONCE {
            let Some((lane, news)) = self.port.as_mut().and_then(|port| port.news(std::mem::take(&mut patience)))
            else {
                break;
            };
            if let News::Action(action) = &news {
                self.tools.show(lane, action);
                continue;
            }
            has_freed = true;
            let flight = self.tools.journal.entry().lanes.iter().find(|it| it.held_lane() == Some(lane)).cloned();
            match (news, self.running.remove(&lane).zip(flight)) {
                (News::SetUp(run), Some((running, flight))) => {
                    self.finish_set_up(lane, &running, &flight, run?.map(|it| *it))?
                }
                (News::Session(session), Some((running, flight))) => {
                    self.tools.finish_session(lane, &running, flight, *session?, cause)?;
                }
                _ => {}
            }
        }
        Ok(has_freed)
    }

    /// Waits for news, and only notes that a task has ended.
    pub(super) fn drop_news(&mut self, patience: Duration) {
        if let Some((lane, News::SetUp(_) | News::Session(_))) = self.port.as_mut().and_then(|port| port.news(patience))
        {
            self.running.remove(&lane);
        }
    }

    /// The lane is free afterwards, since the tip and the queue may have moved on.
    fn finish_set_up(
        &mut self,
        lane: Lane,
        running: &Running,
        flight: &Flight,
        run: Option<Measurement>,
    ) -> Result<()> {
        let (tools, reporter) = (&self.tools, &self.tools.briefing.reporter);
        let has_passed = run.as_ref().is_some_and(Measurement::passed);
        tools.in_lane(lane, |worktree| match has_passed {
            true => worktree.finish_set_up(),
            false => worktree.sweep(&flight.base.tree).map(drop),
        })?;
        if let Some(changed) = run.as_ref().and_then(|run| run.changed_outside.as_ref()) {
            reporter.warn(&format!("While a lane was set up, {changed}"));
        }
        if let Some(run) = run.filter(|_| !has_passed && !tools.inbox.must_stop_now()) {
            let run = presentable(run, running.settings.set_up().unwrap_or_default(), reporter);
            let said = text::one_line(&text::last_lines(&run.output, 3), 300);
            reporter.warn(&format!("Lane {lane} is not used, because its set-up {}: {said}", run.result()));
            self.retired.insert(lane);
        }
        tools.journal.change(|entry| {
            entry.lanes.retain(|other| other.held_lane() != Some(lane));
            entry.set_up_for.remove(&lane);
            entry.set_up_for.extend(has_passed.then(|| (lane, flight.base.tree.clone())));
        })
    }
}

impl Tools {
    fn show(&self, lane: Lane, action: &str) {
        let text = text::one_line(&self.briefing.reporter.redact(action), 160);
        if !text.is_empty() {
            self.store.with(|store| store.show_in_lane(lane, &text));
            self.briefing.reporter.emit(&Event::Action { text, lane: Some(lane) });
        }
    }

    fn finish_session(
        &self,
        lane: Lane,
        running: &Running,
        flight: Flight,
        session: Session,
        cause: Interruption,
    ) -> Result<()> {
        let (now, reporter) = (self.clock.timestamp(), &self.briefing.reporter);
        let took = now.duration_since(running.since).try_into().unwrap_or_default();
        let mut proposal = proposal_of(session, took, || self.inbox.must_stop_now(), &running.settings, reporter);
        proposal.interruption = proposal.interruption.map(|_| cause);
        self.journal.change(|entry| {
            entry.put_in_lanes(Flight { stage: Stage::Reported(proposal.clone()), ..flight.clone() });
            entry.add_span_in(Some(lane), SpanKind::Work, running.since, now);
        })?;
        self.propose(lane, flight, proposal)
    }

    /// Takes the agent's files, which frees the lane.
    pub(in crate::engine) fn propose(&self, lane: Lane, flight: Flight, proposal: Proposal) -> Result<()> {
        let snapshot = self.in_lane(lane, |worktree| worktree.snapshot(&flight.start))?.flatten();
        let in_lane = flight.in_lane.map(|it| InLane { since: self.clock.timestamp(), ..it });
        self.journal.change(|entry| entry.put_in_lanes(Flight { in_lane, ..flight }.proposed(proposal, snapshot)))
    }
}
