//! One point of the report as HTML. The templates escape every value but our own drawings.

use askama::Template;

use super::diff_view::DiffView;
use super::highlight::spans;
use super::outline::{Line, Point};
use super::{Context, Measured, Picture, plot, shown};
use crate::data::choices::LineComment;
use crate::data::state::{Item, State};
use crate::data::text;
use crate::prose::evidence;

#[derive(Template)]
#[template(path = "entry.html")]
pub(super) struct Entry<'a> {
    point: Point<'a>,
    card: Option<Card<'a>>,
    plot: Option<Plot>,
    context: &'a Context,
}

/// The drawing of an item's attempts at a number.
#[derive(Template)]
#[template(path = "plot.html")]
pub(super) struct Plot {
    drawing: String,
}

/// What a page adds to an item.
pub(super) struct Card<'a> {
    heading: String,
    /// Its class, and its words.
    badge: (String, String),
    cost: String,
    cost_share: Option<String>,
    outputs: Vec<(&'static str, &'a str)>,
    mutants: Vec<String>,
    diff: DiffView<'a>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(point: Point<'a>, card: Option<Card<'a>>, context: &'a Context) -> Self {
        Self { plot: point.item.and_then(|item| Plot::of(item.measured.as_ref()?)), point, card, context }
    }

    fn address(&self, picture: &Picture) -> Option<String> {
        shown::address(picture, &self.context.pictures)
    }
}

impl Plot {
    pub(super) fn of(measured: &Measured) -> Option<Self> {
        Some(Self { drawing: plot::svg(measured)? })
    }
}

impl<'a> Card<'a> {
    /// `cost_share` is its cost as a part of the dearest item's.
    pub(super) fn new(item: &'a Item, cost_share: f64, context: &'a Context) -> Self {
        let record = &item.record;
        let runs = [("What the gate printed", &record.facts.gate), ("What its check printed", &record.facts.check)];
        let outputs = runs.into_iter().filter_map(|(name, run)| Some((name, run.as_ref()?.output.as_str())));
        let diffs = record.commits.iter().filter_map(|commit| context.diffs.get(commit)).map(String::as_str);
        Self {
            heading: format!("{}: {}", item.id, text::one_line(&item.title, 400)),
            badge: badge(item),
            cost: text::count(record.iterations as usize, "iteration")
                + &if record.spend.is_nothing() { String::new() } else { format!(", {}", record.spend) },
            cost_share: (cost_share > 0.0).then(|| format!("{:.1}%", cost_share * 100.0)),
            outputs: outputs.filter(|(_, output)| !output.trim().is_empty()).collect(),
            mutants: evidence::mutants(&record.facts),
            diff: DiffView::new(diffs, &record.facts),
        }
    }

    /// With its diff unfolded, and these comments in it.
    pub(super) fn opened(self, comments: &'a [LineComment]) -> Self {
        Self { diff: self.diff.opened(comments), ..self }
    }
}

/// Dollars where the runner reports them, and else tokens.
pub(super) fn weight(state: &State, item: &Item) -> f64 {
    if state.spend().usd > 0.0 { item.record.spend.usd } else { item.record.spend.tokens.total() as f64 }
}

pub(super) fn badge(item: &Item) -> (String, String) {
    let class = item.evidence.map_or(item.status.to_string(), |evidence| evidence.to_string());
    let words = class.replace('_', " ");
    (class, words)
}
