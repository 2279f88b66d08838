//! Requests to a run's engine.

use std::time::Duration;

use autoloop_core::LaunchError;
use autoloop_core::launch::{self, Options};
use autoloop_core::ports::{Addressee, Request};
use autoloop_core::report::Question;
use autoloop_core::state::Item;

use super::form::{Control, NewItem, QueueChange};
use crate::model::shared::{Receipt, Shared};
use crate::model::snapshot::Snapshot;
use crate::problem::{Problem, Result, sentence};

/// Long enough for an engine that is waiting to notice a request. The page shows it before that anyway.
const PATIENCE: Duration = Duration::from_millis(300);

pub(super) fn steer(run: &Snapshot, request: Request) -> Result<String> {
    Ok(run.checkout.steer(&run.run, &[request], Duration::ZERO, autoloop_runner::engine)?.concat())
}

pub(super) fn add(run: &Snapshot, new: NewItem) -> Result<Receipt> {
    let mut item = Box::new(Item::new("", new.title));
    item.details = new.details;
    let said = steer(run, if new.is_next { Request::AddFirst { item } } else { Request::Add { item } })?;
    Ok(Receipt { said, next: run.links.night.clone() })
}

pub(super) fn answer(run: &Snapshot, number: usize, text: String) -> Result<Receipt> {
    let said = steer(run, Request::Answer { to: Addressee::Decision(number), text })?;
    Ok(Receipt { said, next: run.link_after(&run.links.question(number)) })
}

pub(super) fn decline(run: &Snapshot, question: &Question) -> Result<Receipt> {
    let item = question.item.clone().ok_or(Problem::NotFound("item"))?;
    let said = format!("The change stays out, and item {item} is skipped.");
    let no = Request::Answer { to: Addressee::Decision(question.number), text: "no".to_owned() };
    run.checkout.steer(&run.run, &[no, Request::Skip { item }], Duration::ZERO, autoloop_runner::engine)?;
    Ok(Receipt { said, next: run.link_after(&run.links.question(question.number)) })
}

pub(super) fn change_queue(run: &Snapshot, item: &Item, change: QueueChange) -> Result<Receipt> {
    let request = match change {
        QueueChange::Skip => Request::Skip { item: item.id.clone() },
        QueueChange::Retry => Request::Retry { item: item.id.clone() },
        QueueChange::Move(shift) => run.state.moving(&item.id, shift),
    };
    Ok(Receipt { said: steer(run, request)?, next: run.links.night.clone() })
}

pub(super) fn control(shared: &Shared, run: &Snapshot, control: Control) -> Result<Receipt> {
    let ask = |request, said: &str| deliver(run, &request).map(|()| said.to_owned());
    let said = match control {
        Control::CarryOn(limits) => carry_on(shared, run, &limits)?,
        _ if run.has_ended() => return Err(Problem::OutOfDate),
        Control::Pause => ask(Request::Pause, "No further session will start until you resume the run.")?,
        Control::Cancel => ask(Request::Cancel, "The run ends once the sessions in flight are over.")?,
        Control::CancelNow => ask(Request::CancelNow, "The run ends at once, and its edits are kept.")?,
    };
    Ok(Receipt { said, next: run.links.night.clone() })
}

fn deliver(run: &Snapshot, request: &Request) -> Result<()> {
    run.checkout.deliver(&run.place.branch, request, PATIENCE, autoloop_runner::engine)?;
    Ok(())
}

fn carry_on(shared: &Shared, run: &Snapshot, limits: &Options) -> Result<String> {
    let amendment = launch::amendment_to_resume(&run.state, limits, &jiff::ZonedDateTime::now());
    let amendment = amendment.map_err(|error| match error {
        LaunchError::Spent { .. } => {
            Problem::Refused("with these limits the run would stop again at once; raise them".to_owned())
        }
        LaunchError::Until(why) => Problem::Refused(format!("the deadline {why}")),
        error => error.into(),
    })?;
    deliver(run, &Request::Resume(Box::new(amendment)))?;
    match &shared.starter {
        _ if run.place.files.is_locked() => Ok("The run is going on.".to_owned()),
        Some(start) => start(&run.checkout, &run.run).map(|how| sentence(&how)).map_err(Problem::Refused),
        None => Ok("The run is ready, and goes on when its program next drives it.".to_owned()),
    }
}
