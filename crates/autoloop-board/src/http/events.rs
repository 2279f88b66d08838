//! Telling a page that its runs have stored something new. The page then asks for itself again.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::stream::unfold;

use crate::model::runs::Place;
use crate::model::shared::Shared;

const ONE_RUN_EVERY: Duration = Duration::from_millis(150);
const ALL_RUNS_EVERY: Duration = Duration::from_millis(500);

/// The first event has the present revision, so a page that has missed some catches up.
pub(super) fn revisions(shared: Arc<Shared>, run: Option<Place>) -> Response {
    let events = unfold(String::new(), move |told| {
        let (shared, run) = (shared.clone(), run.clone());
        async move {
            let pause = if run.is_some() { ONE_RUN_EVERY } else { ALL_RUNS_EVERY };
            loop {
                if !told.is_empty() {
                    tokio::time::sleep(pause).await;
                }
                let now = revision(&shared, run.as_ref()).await?;
                if now != told {
                    return Some((Ok::<_, Infallible>(Event::default().data(&now)), now));
                }
            }
        }
    });
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}

async fn revision(shared: &Arc<Shared>, run: Option<&Place>) -> Option<String> {
    if let Some(place) = run {
        return Some(shared.revision(std::slice::from_ref(place)));
    }
    let shared = shared.clone();
    tokio::task::spawn_blocking(move || shared.revision(&shared.runs.recent().places)).await.ok()
}
