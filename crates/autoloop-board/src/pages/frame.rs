//! What every page has around it.

use std::fmt::Display;

use askama::Template;
use autoloop_core::state::ItemId;
use autoloop_core::text;
use serde::Deserialize;

use crate::model::shared::Shared;
use crate::model::snapshot::Snapshot;
use crate::problem::{Problem, Result};

/// The clock moves on, and the user's branches may, with no event to say so.
const AT_REST_SECONDS: u32 = 20;

/// What follows the question mark.
#[derive(Default, Deserialize)]
pub(crate) struct Asked {
    pub(crate) item: Option<ItemId>,
    pub(crate) question: Option<usize>,
    /// The name of a receipt.
    pub(crate) said: Option<String>,
    /// The script is bringing the page up to date, and keeps the subject of a review as it is.
    #[serde(default)]
    pub(crate) is_update: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tab {
    Night,
    Review,
    Finish,
    None,
}

pub(crate) struct Frame {
    pub(crate) root: String,
    pub(crate) title: String,
    /// The address of the events at which the page is brought up to date.
    pub(crate) events: Option<String>,
    pub(crate) revision: String,
    /// How often that is done with no event.
    pub(crate) seconds: u32,
    pub(crate) number: u64,
    pub(crate) said: String,
    pub(crate) tab: Tab,
}

impl Frame {
    pub(crate) fn new(shared: &Shared, title: &str, asked: &Asked) -> Self {
        let receipt = asked.said.as_ref().and_then(|name| shared.receipt(name));
        Self {
            root: shared.root.clone(),
            title: title.to_owned(),
            events: None,
            revision: String::new(),
            seconds: AT_REST_SECONDS,
            number: shared.page_number(),
            said: receipt.map(|receipt| receipt.said).unwrap_or_default(),
            tab: Tab::None,
        }
    }

    pub(crate) fn of_run(shared: &Shared, key: &str, tab: Tab, asked: &Asked) -> Result<(Self, Snapshot)> {
        let place = shared.runs.find(key)?;
        let revision = shared.revision(std::slice::from_ref(&place));
        let run = Snapshot::of(place, &shared.root)?;
        let events = Some(format!("{}/events", run.links.night));
        Ok((Self { events, revision, tab, ..Self::new(shared, run.name(), asked) }, run))
    }
}

impl Snapshot {
    /// How many questions and items wait for the user.
    pub(crate) fn waiting(&self) -> usize {
        self.subjects().into_iter().filter(|subject| self.waits_for_user(*subject)).count()
    }
}

/// A page, in which no character can hide or reorder text.
pub(crate) fn render(page: &impl Display) -> String {
    text::visible(&page.to_string())
}

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage {
    frame: Frame,
    words: String,
}

pub(crate) fn problem(shared: &Shared, problem: &Problem) -> String {
    render(&ProblemPage {
        frame: Frame::new(shared, "That did not work", &Asked::default()),
        words: problem.to_string(),
    })
}
