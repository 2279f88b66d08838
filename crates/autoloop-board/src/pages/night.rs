//! One run, live.

use askama::Template;
use autoloop_core::report::AttentionKind;
use autoloop_core::report::pieces::{self, sentence};
use autoloop_core::state::{Item, Status};
use autoloop_core::{InFlight, Progress, text};
use autoloop_git::Iteration;

use super::frame::{Asked, Frame, Tab, render};
use crate::model::review::label;
use crate::model::shared::Shared;
use crate::model::snapshot::{Snapshot, heading};
use crate::model::summary::Summary;
use crate::model::tools::digest;
use crate::problem::Result;

/// Of a longer queue, the page shows the stretch around the first unfinished item.
const ITEMS_SHOWN: usize = 400;
const SESSIONS_SHOWN: usize = 8;

#[derive(Template)]
#[template(path = "night.html")]
struct Night<'a> {
    frame: Frame,
    run: &'a Snapshot,
    summary: Summary,
    lanes: Vec<Flight>,
    at_gate: Vec<Flight>,
    /// Each after its item's heading.
    plots: Vec<(String, String)>,
    timeline: Option<String>,
    items: &'a [Item],
    sessions: Vec<Session>,
    has_more_sessions: bool,
}

/// An iteration in flight.
struct Flight {
    place: String,
    heading: String,
    doing: String,
    link: String,
}

pub(super) struct Session {
    pub(super) number: u32,
    pub(super) heading: String,
    pub(super) outcome: String,
    pub(super) link: String,
}

pub(crate) fn page(shared: &Shared, key: &str, asked: &Asked) -> Result<String> {
    let (frame, run) = Frame::of_run(shared, key, Tab::Night, asked)?;
    let (presence, queue) = (&run.run.presence, &run.state.queue);
    let activities = run.place.files.activities();
    let flight = |it: &InFlight| {
        let place = match (it.stage, it.lane) {
            (Progress::Waiting, _) => "Waits for its turn".to_owned(),
            (Progress::Verifying, _) => "Being verified".to_owned(),
            (_, Some(lane)) => format!("Lane {lane}"),
            (_, None) => "The agent".to_owned(),
        };
        let doing = match activities.get(&it.iteration) {
            _ if !run.is_driven => "It was cut off here, and its edits are kept.".to_owned(),
            _ if it.stage == Progress::Waiting => String::new(),
            Some(activity) => text::one_line(activity, 300),
            None => "Its copy of the project is being set up.".to_owned(),
        };
        let heading = run.state.item(&it.item).map_or("Looking for work".to_owned(), heading);
        Flight { place, heading, doing, link: run.links.session(it.iteration) }
    };
    let (at_gate, lanes): (Vec<_>, Vec<_>) =
        presence.in_flight().partition(|it| matches!(it.stage, Progress::Waiting | Progress::Verifying));
    let first_left = queue.iter().position(|item| item.status != Status::Done).unwrap_or(queue.len());
    let start = first_left.saturating_sub(ITEMS_SHOWN / 4).min(queue.len().saturating_sub(ITEMS_SHOWN));
    let iterations = run.checkout.iterations(&run.run, None)?;
    Ok(render(&Night {
        frame,
        run: &run,
        summary: Summary::of(&run),
        lanes: lanes.into_iter().map(flight).collect(),
        at_gate: at_gate.into_iter().map(flight).collect(),
        plots: queue.iter().filter_map(|item| Some((heading(item), pieces::plot(&run.state, item)?))).collect(),
        timeline: pieces::timeline(&run.state, &run.checkout.timeline(&run.run)?),
        items: &queue[start..queue.len().min(start + ITEMS_SHOWN)],
        sessions: iterations.iter().rev().take(SESSIONS_SHOWN).map(|it| Session::of(&run, it)).collect(),
        has_more_sessions: iterations.len() > SESSIONS_SHOWN,
    }))
}

impl Session {
    pub(super) fn of(run: &Snapshot, iteration: &Iteration) -> Self {
        let item = iteration.item.as_ref().and_then(|id| run.state.item(id));
        let outcome = iteration.outcome.as_ref().and_then(|sentences| sentences.first());
        Self {
            number: iteration.number,
            heading: item.map_or("Looking for work".to_owned(), heading),
            outcome: outcome.map_or("In flight.".to_owned(), |first| text::one_line(first, 200)),
            link: run.links.session(iteration.number),
        }
    }
}

impl Night<'_> {
    /// Where the question is, if it has one. Until that is answered, a retry would only ask it again.
    fn question_of(&self, item: &Item) -> Option<String> {
        let question = self.run.questions.iter().find(|question| question.item.as_ref() == Some(&item.id))?;
        Some(self.run.links.question(question.number))
    }
}
