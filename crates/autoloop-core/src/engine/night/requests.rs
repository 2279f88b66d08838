//! Carrying out the user's requests.

use super::ending;
use super::flight::{self, Agents};
use crate::data::request::{Request, RequestId};
use crate::data::state::{Amendment, StopReason};
use crate::engine::error::Result;
use crate::engine::journal::Stage;
use crate::engine::ledger::{Account, Run};
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::policy::settle::{lifecycle, steer};
use crate::prose::log;

/// What became of one request.
enum Fate {
    Done,
    /// It waits for the iteration in flight, and so does every later change to the queue.
    Postponed,
    /// This came first, and the request has to be tried again.
    After(Step),
}

/// Takes the requests in order. Each is acknowledged after its effect is durable, and doing one twice
/// changes nothing, so a crash neither loses nor repeats any. `Some` means that there is more to do.
pub(in crate::engine) fn take(parts: &mut Parts) -> Result<Option<Step>> {
    let mut is_queue_waiting = false;
    for (id, request) in parts.inbox.requests()? {
        let fate = match &request {
            // It stays in the inbox, where it keeps the lanes from being filled.
            Request::Cancel | Request::CancelNow if has_lanes_to_finish(parts) => return Ok(None),
            Request::Cancel | Request::CancelNow => cancel(parts)?,
            Request::Pause => parts.journal.change(|entry| entry.paused = true).map(|()| Fate::Done)?,
            Request::Resume(amendment) => resume(parts, amendment)?,
            _ if is_queue_waiting => Fate::Postponed,
            _ => change_queue(parts, &id, &request)?,
        };
        match fate {
            Fate::Done => parts.inbox.acknowledge(&id)?,
            Fate::Postponed => is_queue_waiting = true,
            Fate::After(step) => return Ok(Some(step)),
        }
    }
    Ok(None)
}

/// Whether iterations that this engine began in lanes can still come to their verdicts.
fn has_lanes_to_finish(parts: &Parts) -> bool {
    let (hands, entry) = (parts.crew.hands(), parts.journal.entry());
    hands.is_busy() || (hands.has_started() && !entry.paused && entry.flights().next().is_some())
}

fn change_queue(parts: &mut Parts, id: &RequestId, request: &Request) -> Result<Fate> {
    let before = parts.ledger.run()?;
    if steer::has_applied(&before.state, id) {
        return Ok(Fate::Done);
    }
    let mut run = Run::clone(&before);
    parts.workshop.allow(&run.state, request);
    let did = steer::apply(&mut run.state, id, request);
    // The agent in flight has not seen an answer for its item, so its verdict must not close that item.
    let entry = parts.journal.entry();
    let mut in_flight = entry.flights().filter(|it| it.stage != Stage::Preparing).map(|it| &it.assignment.item);
    if in_flight.any(|item| run.state.item(item) != before.state.item(item)) {
        return Ok(Fate::Postponed);
    }
    publish(parts, run, "apply a command of the user's", "From the user", &[did])
}

fn cancel(parts: &mut Parts) -> Result<Fate> {
    if let Some(step) = flight::conclude(parts, Agents::Refused)? {
        return Ok(Fate::After(step));
    }
    let run = parts.ledger.run()?;
    if run.state.ending().is_some() {
        return Ok(Fate::Done);
    }
    let reason = if run.state.is_complete() { StopReason::QueueEmpty } else { StopReason::Cancelled };
    Ok(match ending::end(parts, reason, None)? {
        Step::Ended(_) => Fate::Done,
        step => Fate::After(step),
    })
}

fn resume(parts: &mut Parts, amendment: &Amendment) -> Result<Fate> {
    if parts.journal.change(|entry| std::mem::take(&mut entry.paused))? {
        parts.reporter.note("The user lifted the pause.");
    }
    parts.crew.hands().take_closing();
    let before = parts.ledger.run()?;
    if !parts.ledger.remote.rejoin(&before.state)? {
        return Ok(Fate::After(Step::Continued));
    }
    let mut run = Run::clone(&*parts.ledger.run()?);
    let changes_reserve = amendment.settings.reserve.is_some_and(|new| Some(new) != run.state.settings.reserve);
    if run.state.ending().is_some() || changes_reserve || amendment.stop_at.is_some() {
        // The user may have logged in elsewhere, bought more or reserved less; one request finds out.
        parts.journal.change(|entry| (entry.waits, entry.windows) = Default::default())?;
    }
    match lifecycle::resume(&mut run.state, amendment) {
        notes if notes.is_empty() => Ok(Fate::Done),
        notes => publish(parts, run, "carry the run on", "Carried on", &notes),
    }
}

fn publish(parts: &mut Parts, run: Run, subject: &str, heading: &str, notes: &[String]) -> Result<Fate> {
    // One that has not ended does this when it does.
    if run.state.ending().is_some() {
        parts.notebook.take_in(&run.state)?;
    }
    let entry = log::with_notes(&log::heading(heading, parts.clock.moment()), notes);
    if !parts.ledger.publish(run, Account::new(subject, entry))? {
        return Ok(Fate::After(Step::Continued));
    }
    notes.iter().for_each(|note| parts.reporter.notice(note));
    Ok(Fate::Done)
}
