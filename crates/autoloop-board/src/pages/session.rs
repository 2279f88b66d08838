//! The list of a run's sessions, and the log of one.

use askama::Template;
use autoloop_core::report::pieces::sentence;
use autoloop_runner::Narration;

use super::frame::{Asked, Frame, Tab, render};
use super::night::Session;
use crate::model::shared::Shared;
use crate::model::snapshot::Snapshot;
use crate::problem::{Problem, Result};

const LINES_SHOWN: usize = 5000;

#[derive(Template)]
#[template(path = "sessions.html")]
struct List<'a> {
    frame: Frame,
    run: &'a Snapshot,
    sessions: Vec<Session>,
}

#[derive(Template)]
#[template(path = "session.html")]
struct Log<'a> {
    frame: Frame,
    run: &'a Snapshot,
    session: Session,
    left_out: usize,
    log: String,
    outcome: Option<&'a [String]>,
}

pub(crate) fn list(shared: &Shared, key: &str, asked: &Asked) -> Result<String> {
    let (frame, run) = Frame::of_run(shared, key, Tab::None, asked)?;
    let sessions = run.checkout.iterations(&run.run, None)?.iter().rev().map(|it| Session::of(&run, it)).collect();
    Ok(render(&List { frame, run: &run, sessions }))
}

pub(crate) fn page(shared: &Shared, key: &str, number: u32, asked: &Asked) -> Result<String> {
    let (mut frame, run) = Frame::of_run(shared, key, Tab::None, asked)?;
    let iterations = run.checkout.iterations(&run.run, None)?;
    let iteration = iterations.iter().rfind(|it| it.number == number);
    // One that is being set up is in no list yet.
    if iteration.is_none() && run.run.presence.in_flight().all(|it| it.iteration != number) {
        return Err(Problem::NotFound("session"));
    }
    let outcome = iteration.and_then(|it| it.outcome.as_deref());
    let is_over = outcome.is_some() || !run.is_driven;
    if !is_over {
        // A gate prints without any event.
        frame.seconds = 1;
    }
    let lines = Narration::new(run.place.files.transcripts(), number).more(is_over);
    let left_out = lines.len().saturating_sub(LINES_SHOWN);
    let setting_up =
        || Session { number, heading: "Setting up".to_owned(), outcome: String::new(), link: String::new() };
    let session = iteration.map_or_else(setting_up, |it| Session::of(&run, it));
    Ok(render(&Log { frame, run: &run, session, left_out, log: lines[left_out..].join("\n"), outcome }))
}
