//! Giving free lanes their next iterations.

use super::{Hands, Running, Width};
use crate::data::history::TreeId;
use crate::data::request::Request;
use crate::data::session::Role;
use crate::data::state::facts::Purpose;
use crate::data::state::{Item, Lane, Runner, State};
use crate::data::text;
use crate::engine::briefing::item_of;
use crate::engine::error::Result;
use crate::engine::journal::{Entry, Flight, InLane, Stage};
use crate::engine::ledger::Run;
use crate::engine::workshop::command_job;
use crate::policy::judge::attempt::Assignment;
use crate::policy::schedule::lanes::{Order, next_beside};
use crate::policy::schedule::next::lacking_credential;
use crate::ports::{Event, Task};

impl Hands {
    /// The lanes that may be used. With none, the run works in its own worktree, which has to be set up by now.
    pub(in crate::engine) fn lanes(&mut self, state: &State) -> Result<Vec<Lane>> {
        let wanted = state.settings.lanes();
        if wanted < 2 || self.width == Width::One {
            return Ok(Vec::new());
        }
        let room = self.room.map_or_else(|| self.measure_room(wanted), Ok)?;
        let lanes = Lane::all().take(if room < 2 { 0 } else { wanted.min(room) });
        Ok(lanes.filter(|lane| !self.retired.contains(lane)).collect())
    }

    fn measure_room(&mut self, wanted: usize) -> Result<usize> {
        let room = self.port.as_ref().map(|_| self.tools.worktrees.with(|it| it.room_for_lanes())).transpose()?;
        let note = match room {
            None => Some("This engine has no lanes, so one agent works at a time.".to_owned()),
            Some(room) => (room < wanted).then(|| {
                format!(
                    "The disk has room for only {} of the {wanted} that were asked for.",
                    text::count(room.max(1), "lane")
                )
            }),
        };
        note.iter().for_each(|note| self.tools.briefing.reporter.note(note));
        Ok(*self.room.insert(room.unwrap_or(0)))
    }

    /// Begins as many iterations as the schedule allows.
    pub(in crate::engine) fn fill(&mut self, run: &Run) -> Result<()> {
        let state = &run.state;
        if state.settings.lanes() < 2 || !self.is_open(state) {
            return Ok(());
        }
        // The room for lanes is told from the run's own worktree, and services run there.
        if self.room.is_none() && !self.tools.worktrees.with(|own| own.is_set_up())? {
            return Ok(());
        }
        let (lanes, requests) = (self.lanes(state)?, self.tools.inbox.requests()?);
        if requests
            .iter()
            .any(|(_, request)| request.cancels() || matches!(request, Request::Pause | Request::Resume(_)))
        {
            return Ok(());
        }
        let steered = (!requests.is_empty()).then(|| state.clone().with_requests(requests));
        let may_take = |item: &Item| steered.as_ref().is_none_or(|steered| steered.item(&item.id) == Some(item));
        loop {
            let (entry, now) = (self.tools.journal.entry(), self.tools.clock.timestamp());
            let is_free = |lane: &&Lane| entry.lanes.iter().all(|flight| flight.held_lane() != Some(**lane));
            let free: Vec<_> = lanes.iter().filter(is_free).collect();
            let flying: Vec<_> = entry.flights().map(Flight::flying).collect();
            let Some(lane) = free.first() else { return Ok(()) };
            let Some(order) = next_beside(state, &flying, free.len(), now, may_take) else { return Ok(()) };
            if !self.begin(run, &entry, **lane, order)? {
                return Ok(());
            }
        }
    }

    fn is_open(&self, state: &State) -> bool {
        let entry = self.tools.journal.entry();
        let is_held = entry.paused || entry.gate_outage.is_some() || self.tools.inbox.halt().is_some();
        !is_held && self.closing.is_none() && state.ending().is_none() && lacking_credential(state).is_none()
    }

    /// False means that its runner may not be used just now.
    fn begin(&mut self, run: &Run, entry: &Entry, lane: Lane, Order { item, role, allowance }: Order) -> Result<bool> {
        let (tools, state) = (self.tools.clone(), &run.state);
        let (item, now) = (item_of(state, &item, role)?, tools.clock.timestamp());
        let taken: Vec<_> = entry.flights().map(|flight| flight.assignment.iteration).collect();
        let (iteration, started_at) = (state.next_iteration(&taken), tools.clock.moment());
        let assignment = |runner| Assignment { iteration, item: item.id.clone(), role, runner, started_at };
        let store = |flight: &Flight| {
            tools.journal.change(|entry| {
                entry.end_wait(now);
                entry.put_in_lanes(flight.clone());
            })
        };
        if let Some(change) = item.due_change().filter(|_| role == Role::Work) {
            let task = assignment(state.runner.unwrap_or(Runner::Command));
            let flight = Flight { allowance, ..tools.briefing.resubmitted(run, &item, change, task)? };
            store(&flight)?;
            tools.briefing.announce(state, &item, &flight);
            return Ok(true);
        }
        let Some(runner) = self.runner(state, entry) else { return Ok(false) };
        let in_lane = Some(InLane { lane, since: now, waited: Default::default(), is_overtaken: false });
        let flight = Flight::new(assignment(runner), run.tip.clone(), run.tip.tree.clone(), Stage::Preparing);
        let flight = Flight { allowance, in_lane, ..flight };
        // From here on, even a journal that has lost its last line does not take this lane's files for an agent's.
        store(&flight)?;
        if let Some(set_up) = self.prepare(run, lane, &flight)? {
            return self.start(state, lane, set_up).map(|()| true);
        }

        let (start, tree) = tools.briefing.starting_point(run, &item, role)?;
        if tree != run.tip.tree {
            tools.in_lane(lane, |worktree| worktree.reset(&run.tip.id, &tree))?;
        }
        let flight = Flight { start: tree, stage: Stage::Working, ..flight };
        let log = |iteration, step| self.port.as_mut()?.failure_log(iteration, step);
        let job = tools.briefing.job(run, &item, &flight, start, log)?;
        tools.journal.change(|entry| {
            entry.set_up_for.insert(lane, run.tip.tree.clone());
            entry.put_in_lanes(flight.clone());
        })?;
        tools.briefing.announce(state, &item, &flight);
        tools.store.with(|store| store.show_in_lane(lane, &format!("{runner} is starting")));
        self.start(state, lane, Task::Session(Box::new(job))).map(|()| true)
    }

    /// The runner for one more session. After a wait, its lanes come back one at a time.
    fn runner(&self, state: &State, entry: &Entry) -> Option<Runner> {
        let now = self.tools.clock.timestamp();
        let runner = entry.waits.holding(state, now).ok()?;
        let at_work = entry.lanes.iter().filter(|it| it.stage == Stage::Working && it.assignment.runner == runner);
        let newest = at_work.filter_map(|it| it.in_lane).filter(|it| !it.is_overtaken).map(|it| it.since).max();
        entry.waits.lets_another_start(runner, newest, now).then_some(runner)
    }

    /// Puts the lane at the tip, and gives the set-up if that has to run first.
    fn prepare(&self, run: &Run, lane: Lane, flight: &Flight) -> Result<Option<Task>> {
        let (tools, tip, command) = (&self.tools, &run.tip, run.state.settings.set_up());
        let is_set_up = tools.in_lane(lane, |worktree| {
            worktree.reset(&tip.id, &tip.tree)?;
            if command.is_none() && !worktree.is_set_up()? {
                worktree.finish_set_up()?;
            }
            worktree.is_set_up()
        })?;
        let Some(command) = command else { return Ok(None) };
        if is_set_up == Some(true) && self.has_dependencies_of(lane, &tip.tree) {
            return Ok(None);
        }
        tools.in_lane(lane, |worktree| worktree.begin_set_up())?;
        let text = "the set-up is running".to_owned();
        tools.store.with(|store| store.show_in_lane(lane, &text));
        tools.briefing.reporter.emit(&Event::Action { text, lane: Some(lane) });
        let at = Some((&flight.assignment.item, flight.assignment.iteration));
        Ok(Some(Task::SetUp(Box::new(command_job(&run.state, Purpose::Setup, command, at)))))
    }

    /// Another lane's change may have added one.
    fn has_dependencies_of(&self, lane: Lane, tip: &TreeId) -> bool {
        let entry = self.tools.journal.entry();
        entry.set_up_for.get(&lane).is_some_and(|old| !self.tools.briefing.trees.differ_in_dependencies(old, tip))
    }

    fn start(&mut self, state: &State, lane: Lane, task: Task) -> Result<()> {
        let Some(port) = &mut self.port else { return Ok(()) };
        let since = self.tools.clock.timestamp();
        port.start(lane, task)?;
        self.running.insert(lane, Running { since, settings: state.settings.clone() });
        self.has_started = true;
        Ok(())
    }
}
