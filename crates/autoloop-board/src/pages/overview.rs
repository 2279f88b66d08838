//! Every run on this machine, with what needs the user first.

use std::sync::Arc;

use askama::Template;
use autoloop_core::report::pieces::sentence;
use autoloop_core::routine::Routine;
use autoloop_core::text;
use autoloop_runner::Routines;

use super::frame::{Asked, Frame, render};
use crate::model::shared::Shared;
use crate::model::summary::{Need, Summary};

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    needs: Vec<(Need, Arc<Summary>)>,
    at_work: Vec<Arc<Summary>>,
    ended: Vec<Arc<Summary>>,
    routines: Vec<RoutineRow>,
    failures: Vec<String>,
}

struct RoutineRow {
    name: String,
    task: String,
    status: String,
    when: String,
    result: Option<String>,
    /// Of its last run.
    link: Option<String>,
}

pub(crate) fn page(shared: &Shared, asked: &Asked) -> String {
    let found = if asked.is_update { shared.runs.recent() } else { shared.runs.look() };
    let (revision, mut failures, mut runs) = (shared.revision(&found.places), found.failures, Vec::new());
    for place in &found.places {
        match shared.summary(place) {
            Ok(summary) => runs.push(summary),
            Err(problem) => failures.push(format!("{} in {}: {problem}", place.branch, place.repository)),
        }
    }
    let mut needs =
        Vec::from_iter(runs.iter().flat_map(|run| run.needs.iter().map(|need| (need.clone(), run.clone()))));
    needs.sort_by(|(one, _), (other, _)| one.kind.cmp(&other.kind));
    let registry = Routines::of_user().and_then(|routines| routines.read());
    let routines = registry.inspect_err(|error| failures.push(error.to_string())).unwrap_or_default().routines;
    let routines = Vec::from_iter(routines.iter().map(|(name, routine)| row(name, routine, &runs)));
    let (ended, at_work) = runs.into_iter().partition(|run| run.has_ended);
    let title = if needs.is_empty() { "All runs".to_owned() } else { format!("({}) All runs", needs.len()) };
    let frame =
        Frame { events: Some(format!("{}/events", shared.root)), revision, ..Frame::new(shared, &title, asked) };
    render(&Overview { frame, needs, at_work, ended, routines, failures })
}

fn row(name: &str, Routine { definition, history, .. }: &Routine, runs: &[Arc<Summary>]) -> RoutineRow {
    let is_last =
        |run: &&Arc<Summary>| Some(&run.branch) == history.branch.as_ref() && run.repository == definition.repository;
    let next = history.next_run.map(|next| format!(" · next {}", next.clock())).unwrap_or_default();
    RoutineRow {
        name: name.to_owned(),
        task: text::one_line(&definition.description, 200),
        status: history.status.to_string(),
        when: format!("{}{next} · {}", definition.schedule, definition.repository),
        result: history.result.clone(),
        link: runs.iter().find(is_last).map(|run| run.link.clone()),
    }
}
