//! Giving free slots their next iterations.

use super::labels;
use super::underway::{Awaited, Underway};
use crate::data::history::TreeId;
use crate::data::request::Request;
use crate::data::session::Role;
use crate::data::state::{Item, Runner, Slot, State};
use crate::data::text;
use crate::engine::briefing::item_of;
use crate::engine::error::Result;
use crate::engine::jobs::{Job, Urgency};
use crate::engine::journal::{Entry, Flight, Stage};
use crate::engine::ledger::Run;
use crate::engine::measure::{Memo, check};
use crate::engine::parts::Parts;
use crate::policy::judge::attempt::Assignment;
use crate::policy::schedule::lanes::{Order, next_beside};
use crate::policy::schedule::next::lacking_credential;

/// Begins as many iterations as the schedule allows, in a run of so many lanes.
pub(super) fn fill(parts: &mut Parts, underway: &mut Underway, run: &Run, lanes: usize) -> Result<()> {
    let (state, entry) = (&run.state, parts.journal.entry());
    let is_held =
        entry.paused || entry.gate_outage.is_some() || parts.inbox.halt().is_some() || underway.closing.is_some();
    if is_held
        || state.ending().is_some()
        || lacking_credential(state).is_some()
        || parts.jobs.wants_quiet()
        || labels::are_behind(underway, state, lanes)
    {
        return Ok(());
    }
    let (slots, requests) = (slots(parts, underway, lanes)?, parts.inbox.requests()?);
    let holds_all = |request: &Request| request.cancels() || matches!(request, Request::Pause | Request::Resume(_));
    if slots.is_empty() || requests.iter().any(|(_, request)| holds_all(request)) {
        return Ok(());
    }
    if entry.flights.is_empty() {
        let now = parts.clock.timestamp();
        parts.journal.change(|entry| entry.waits.follow_clock(now, now))?;
    }
    let steered = (!requests.is_empty()).then(|| state.clone().with_requests(requests));
    let may_take = |item: &Item| steered.as_ref().is_none_or(|steered| steered.item(&item.id) == Some(item));
    loop {
        let (entry, now) = (parts.journal.entry(), parts.clock.timestamp());
        let is_free = |slot: &&Slot| match slot {
            // Changes are verified there too.
            Slot::Main => entry.flights.is_empty(),
            lane => entry.flights.iter().all(|flight| flight.held_slot() != Some(**lane)),
        };
        let free: Vec<_> = slots.iter().filter(is_free).collect();
        let flying: Vec<_> = entry.flights.iter().map(Flight::flying).collect();
        let Some(slot) = free.first() else { return Ok(()) };
        let Some(Order { item, role, allowance }) = next_beside(state, &flying, free.len(), now, may_take) else {
            return Ok(());
        };
        let mut item = item_of(state, &item, role)?;
        if entry.flights.iter().any(|flight| flight.assignment.item == item.id) {
            // It is another idea for the same number, and the first session has whatever edits were left.
            (item.record.kept, item.record.next_action) = (None, None);
        }
        let due = item.due_change().filter(|_| role == Role::Work);
        let runner = if due.is_some() { state.runner.or(Some(Runner::Command)) } else { runner(parts, state, &entry) };
        let Some(runner) = runner else { return Ok(()) };

        let iteration = state.next_iteration(&Vec::from_iter(entry.flights.iter().map(Flight::iteration)));
        let assignment =
            Assignment { iteration, item: item.id.clone(), role, runner, started_at: parts.clock.moment() };
        if entry.flights.is_empty() {
            // What moved while nothing was in flight is the user's doing.
            parts.ledger.moved_refs()?;
        }
        parts.journal.jot(|entry| entry.end_wait(now));
        underway.has_started = true;
        if let Some(change) = due {
            let flight = Flight { allowance, ..parts.briefing.resubmitted(run, &item, change, assignment)? };
            parts.journal.put(flight.clone())?;
            parts.briefing.announce(state, &item, &flight);
        } else {
            let flight = Flight::new(assignment, **slot, run.tip.clone(), run.tip.tree.clone(), Stage::Preparing);
            begin(parts, underway, run, &item, Flight { allowance, ..flight })?;
        }
    }
}

/// The slots that agents may work in now.
fn slots(parts: &mut Parts, underway: &mut Underway, wanted: usize) -> Result<Vec<Slot>> {
    if wanted > 1
        && !underway.has_told_room
        && let Some(room) = parts.jobs.room()?
    {
        underway.has_told_room = true;
        if room < wanted {
            let lanes = text::count(room.max(1), "lane");
            parts.reporter.note(&format!("There is room for only {lanes} of the {wanted} that were asked for."));
        }
    }
    let lanes = parts.jobs.lanes(wanted)?;
    Ok(if lanes.is_empty() && parts.jobs.is_idle() { vec![Slot::Main] } else { lanes })
}

/// The runner for one more session. After a wait, its lanes come back one at a time.
fn runner(parts: &Parts, state: &State, entry: &Entry) -> Option<Runner> {
    let now = parts.clock.timestamp();
    let runner = entry.waits.holding(state, now).ok()?;
    let at_work = entry.flights.iter().filter(|it| it.stage == Stage::Working && it.assignment.runner == runner);
    let newest = at_work.filter(|it| !it.is_overtaken).map(|it| it.assignment.started_at.timestamp()).max();
    entry.waits.lets_another_start(runner, newest, now).then_some(runner)
}

/// Starts the flight's session, or else a job that has to come before it.
///
/// The flight ends with such a job, since the tip and the queue may have moved on by then.
fn begin(parts: &mut Parts, underway: &mut Underway, run: &Run, item: &Item, mut flight: Flight) -> Result<()> {
    let (state, slot, role) = (&run.state, flight.slot, flight.assignment.role);
    if slot != Slot::Main {
        // From here on, even a journal that has lost its last line does not take this lane's files for an agent's.
        parts.journal.put(flight.clone())?;
    }
    let (start, tree) = parts.briefing.starting_point(run, item, role)?;
    let at = Some((&item.id, flight.iteration()));
    let unchecked =
        item.check().filter(|_| role == Role::Work && check::known_before(item, &parts.journal.entry()).is_none());
    let (job, check) = if !is_set_up(parts, run, slot, &tree)? {
        (Job::on(state, &run.tip, &run.tip.tree, at), None)
    } else if let Some(check) = unchecked {
        // Before an agent can leave anything behind that would make it pass.
        let memo = &mut Memo::default();
        let job = check::job_before(&parts.runs(state, &run.tip, at, Urgency::First, memo), check, &run.tip.tree)?;
        (Job { set_up: None, ..job }, Some(check.to_owned()))
    } else {
        (flight.start, flight.stage) = (tree.clone(), Stage::Working);
        let log = |iteration, step| parts.jobs.sandbox.failure_log(iteration, step);
        let session = parts.briefing.job(run, item, &flight, &parts.journal.entry().flights, start, log)?;
        (Job { set_up: None, ..Job::on(state, &run.tip, &tree, at).with_session(session) }, None)
    };
    parts.journal.put(flight.clone())?;
    if flight.stage == Stage::Working {
        parts.briefing.announce(state, item, &flight);
    }
    let ticket = parts.jobs.start_in(slot, job)?;
    underway.awaited.insert(flight.iteration(), Awaited { ticket, settings: state.settings.clone(), check });
    Ok(())
}

/// Fills the slot with `tree`, and says whether an agent can start there.
fn is_set_up(parts: &mut Parts, run: &Run, slot: Slot, tree: &TreeId) -> Result<bool> {
    let (slots, tip) = (&mut parts.jobs.slots, &run.tip);
    slots.fill(slot, tip, tree)?;
    if run.state.settings.set_up().is_none() {
        if !slots.is_set_up(slot)? {
            slots.finish_set_up(slot, tree)?;
            slots.fill(slot, tip, tree)?;
        }
        return Ok(true);
    }
    Ok(slots.has_dependencies_of(slot, tip, &tip.tree)?
        || slots.has_dependencies_of(slot, tip, tree)?
        // The last attempt may have broken the set-up, and the next is there to mend it.
        || (slot == Slot::Main && slots.has_broken_set_up(slot, tip)?))
}
