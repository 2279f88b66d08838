//! Which address gives what. Only a POST changes anything.

use std::sync::Arc;

use autoloop_core::report::pieces::STYLE;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Router, middleware};

use super::events::revisions;
use super::guard::{Guard, guard};
use crate::actions::act;
use crate::model::shared::Shared;
use crate::pages::frame::{self, Asked};
use crate::pages::review::Reply;
use crate::pages::{finish, night, overview, review, session};
use crate::problem::{Problem, Result};

/// The page's script sends this with a form, and is answered in plain words.
const FROM_SCRIPT: &str = "x-board-script";

type WithShared = State<Arc<Shared>>;

pub(super) fn router(shared: Arc<Shared>, checks: Arc<Guard>) -> Router {
    let file = |kind: &'static str, text: String| get(([(header::CONTENT_TYPE, kind)], text));
    let routes = [
        ("", get(Redirect::to(&format!("{}/", shared.root)))),
        ("/", get(all_runs)),
        ("/board.css", file("text/css; charset=utf-8", [STYLE, include_str!("../../assets/board.css")].concat())),
        ("/board.js", file("text/javascript; charset=utf-8", include_str!("../../assets/board.js").to_owned())),
        ("/events", get(async |State(shared): WithShared| revisions(shared, None))),
        ("/runs/{run}", of_run(night::page).post(form)),
        ("/runs/{run}/events", get(events_of_run)),
        ("/runs/{run}/review", get(reviewing)),
        ("/runs/{run}/finish", of_run(finish::page)),
        ("/runs/{run}/pictures/{nth}", get(picture)),
        ("/runs/{run}/sessions", of_run(session::list)),
        ("/runs/{run}/sessions/{number}", get(log)),
    ];
    let mut router = Router::new();
    for (path, route) in routes {
        router = router.route(&format!("{}{path}", shared.root), route);
    }
    let lost = async |State(shared): WithShared| answer(shared, |_| Err::<(), _>(Problem::NotFound("page"))).await;
    router.fallback(lost).with_state(shared).layer(middleware::from_fn_with_state(checks, guard))
}

/// The libraries block, so the work is done beside the server's thread.
async fn answer<T: IntoResponse>(
    shared: Arc<Shared>,
    work: impl FnOnce(&Arc<Shared>) -> Result<T> + Send + 'static,
) -> Response {
    let answered = tokio::task::spawn_blocking(move || match work(&shared) {
        Ok(answer) => answer.into_response(),
        Err(problem) => (status(&problem), Html(frame::problem(&shared, &problem))).into_response(),
    });
    let broken =
        (StatusCode::INTERNAL_SERVER_ERROR, "The board has a fault, and its terminal says where. No run is affected.");
    answered.await.unwrap_or_else(|_| broken.into_response())
}

fn status(problem: &Problem) -> StatusCode {
    match problem {
        Problem::NotFound(_) => StatusCode::NOT_FOUND,
        Problem::Unreadable(_) | Problem::Empty(_) => StatusCode::BAD_REQUEST,
        _ => StatusCode::CONFLICT,
    }
}

fn of_run(page: fn(&Shared, &str, &Asked) -> Result<String>) -> axum::routing::MethodRouter<Arc<Shared>> {
    get(move |State(shared): WithShared, Path(run): Path<String>, Query(asked): Query<Asked>| {
        answer(shared, move |shared| page(shared, &run, &asked).map(Html))
    })
}

async fn all_runs(State(shared): WithShared, Query(asked): Query<Asked>) -> Response {
    answer(shared, move |shared| Ok(Html(overview::page(shared, &asked)))).await
}

async fn events_of_run(State(shared): WithShared, Path(run): Path<String>) -> Response {
    answer(shared, move |shared| Ok(revisions(shared.clone(), Some(shared.runs.find(&run)?)))).await
}

async fn reviewing(State(shared): WithShared, Path(run): Path<String>, Query(asked): Query<Asked>) -> Response {
    answer(shared, move |shared| {
        Ok(match review::page(shared, &run, &asked)? {
            Reply::Page(page) => Html(page).into_response(),
            Reply::SeeOther(address) => Redirect::to(&address).into_response(),
        })
    })
    .await
}

async fn log(
    State(shared): WithShared,
    Path((run, number)): Path<(String, u32)>,
    Query(asked): Query<Asked>,
) -> Response {
    answer(shared, move |shared| session::page(shared, &run, number, &asked).map(Html)).await
}

async fn picture(State(shared): WithShared, Path((run, nth)): Path<(String, usize)>) -> Response {
    answer(shared, move |shared| {
        let (kind, bytes) = finish::picture(shared, &run, nth)?;
        Ok(([(header::CONTENT_TYPE, kind)], bytes))
    })
    .await
}

async fn form(State(shared): WithShared, Path(run): Path<String>, headers: HeaderMap, body: Bytes) -> Response {
    answer(shared, move |shared| match (act(shared, &run, &body), headers.contains_key(FROM_SCRIPT)) {
        (Ok(next), true) => Ok(next.into_response()),
        (Err(problem), true) => Ok((status(&problem), problem.to_string()).into_response()),
        (acted, false) => Ok(Redirect::to(&acted?).into_response()),
    })
    .await
}
