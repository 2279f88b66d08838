//! Carrying out the user's requests.

use super::ending;
use super::underway::Underway;
use crate::data::request::{Request, RequestId};
use crate::data::state::Amendment;
use crate::engine::error::Result;
use crate::engine::journal::Stage;
use crate::engine::ledger::{Account, Run};
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::policy::settle::{lifecycle, steer};
use crate::ports::Advance;
use crate::prose::log;

/// What became of one request.
enum Taken {
    Done,
    /// It waits for the iteration in flight, and so does every later change to the queue.
    Postponed,
    /// This came first, and the request has to be tried again.
    After(Step),
}

/// Takes the requests in order. Each is acknowledged after its effect is durable, and doing one twice
/// changes nothing, so a crash neither loses nor repeats any. `Some` means that there is more to do.
pub(super) fn take(parts: &mut Parts, underway: &mut Underway) -> Result<Option<Step>> {
    let mut is_queue_waiting = false;
    for (id, request) in parts.inbox.requests()? {
        let taken = match &request {
            Request::Cancel | Request::CancelNow if has_ended(parts)? => Taken::Done,
            // It stays in the inbox until the run has ended, and keeps new iterations from starting.
            Request::Cancel | Request::CancelNow => return Ok(None),
            Request::Pause => parts.journal.change(|entry| entry.paused = true).map(|()| Taken::Done)?,
            Request::Resume(amendment) => resume(parts, underway, amendment)?,
            _ if is_queue_waiting => Taken::Postponed,
            _ => change_queue(parts, &id, &request)?,
        };
        match taken {
            Taken::Done => parts.inbox.acknowledge(&id)?,
            Taken::Postponed => is_queue_waiting = true,
            Taken::After(step) => return Ok(Some(step)),
        }
    }
    Ok(None)
}

fn change_queue(parts: &mut Parts, id: &RequestId, request: &Request) -> Result<Taken> {
    let before = parts.ledger.run()?;
    if steer::has_applied(&before.state, id) {
        return Ok(Taken::Done);
    }
    let mut run = Run::clone(&before);
    parts.jobs.sandbox.allow(&run.state, request);
    let did = steer::apply(&mut run.state, id, request);
    // The agent in flight has not seen an answer for its item, so its verdict must not close that item.
    let entry = parts.journal.entry();
    let mut in_flight = entry.flights.iter().filter(|it| it.stage != Stage::Preparing).map(|it| &it.assignment.item);
    if in_flight.any(|item| run.state.item(item) != before.state.item(item)) {
        return Ok(Taken::Postponed);
    }
    publish(parts, run, "apply a command of the user's", "From the user", &[did])
}

fn has_ended(parts: &mut Parts) -> Result<bool> {
    Ok(parts.journal.entry().flights.is_empty() && parts.ledger.run()?.state.ending().is_some())
}

fn resume(parts: &mut Parts, underway: &mut Underway, amendment: &Amendment) -> Result<Taken> {
    if parts.journal.change(|entry| std::mem::take(&mut entry.paused))? {
        parts.reporter.note("The user lifted the pause.");
    }
    ending::call_off(parts, underway)?;
    let before = parts.ledger.run()?;
    if !parts.ledger.remote.rejoin(&before.state)? {
        return Ok(Taken::After(Step::Continued));
    }
    let mut run = Run::clone(&*parts.ledger.run()?);
    let changes_reserve = amendment.settings.reserve.is_some_and(|new| Some(new) != run.state.settings.reserve);
    if run.state.ending().is_some() || changes_reserve || amendment.stop_at.is_some() {
        // The user may have logged in elsewhere, bought more or reserved less; one request finds out.
        parts.journal.change(|entry| (entry.waits, entry.windows) = Default::default())?;
    }
    match lifecycle::resume(&mut run.state, amendment) {
        notes if notes.is_empty() => Ok(Taken::Done),
        notes => publish(parts, run, "carry the run on", "Carried on", &notes),
    }
}

fn publish(parts: &mut Parts, run: Run, subject: &str, heading: &str, notes: &[String]) -> Result<Taken> {
    // One that has not ended does this when it does.
    if run.state.ending().is_some() {
        parts.notebook.take_in(&run.state)?;
    }
    let entry = log::with_notes(&log::heading(heading, parts.clock.moment()), notes);
    if parts.ledger.publish(run, &Account::new(subject, entry))? != Advance::Moved {
        return Ok(Taken::After(Step::Continued));
    }
    notes.iter().for_each(|note| parts.reporter.notice(note));
    Ok(Taken::Done)
}
