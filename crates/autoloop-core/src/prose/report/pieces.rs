//! The parts of the HTML report, for a page of your own. Each is HTML in which all text is escaped, and needs [`STYLE`].
//!
//! In a diff, a file is a `<details class="file">` with a `data-path`, and each of its lines has a `data-line`.

use askama::Template;

use super::card::{self, Card, Entry, Plot};
use super::chart::chart;
use super::diff_view::DiffView;
use super::highlight::spans;
use super::{Context, Measured, Report, Span, outline};
use crate::data::choices::LineComment;
use crate::data::state::{Facts, Item, ItemId, State};
use crate::data::text::{plain, visible};

/// The style sheet, for day and night.
pub const STYLE: &str = include_str!("../../../templates/page.css");

/// What the labels mean, as plain text.
pub const LEGEND: &str = outline::LEGEND;

#[derive(Template)]
#[template(path = "sentence.html")]
struct Sentence<'a> {
    text: &'a str,
}

/// A sentence of the report, with what stands between backticks as code.
pub fn sentence(text: &str) -> String {
    Sentence { text: &plain(text) }.to_string()
}

/// All that the report says of one item, with its diff unfolded and these comments under their lines.
pub fn item(state: &State, context: &Context, id: &ItemId, comments: &[LineComment]) -> Option<String> {
    let (report, card) = (Report::new(state, context), Card::new(state.item(id)?, 0.0, context).opened(comments));
    Some(visible(&Entry::new(report.point_of(id)?, Some(card), context).to_string()))
}

/// A unified diff.
pub fn diff(diff: &str) -> String {
    visible(&DiffView::new([diff].into_iter(), &Facts::default()).opened(&[]).to_string())
}

/// How the run spent its time, if it has spent any.
pub fn timeline(state: &State, spans: &[Span]) -> Option<String> {
    Some(chart(state, spans)?.to_string())
}

/// What has become of an item's number, with the drawing of each attempt. `None` until the number has been taken.
pub fn plot(state: &State, item: &Item) -> Option<String> {
    let measured = Measured::of(state, item)?;
    Some(format!("<p>{}</p>{}", sentence(&measured.sentences().join(" ")), Plot::of(&measured)?))
}

/// The class and the words of an item's badge: its evidence once it is done, and its status until then.
pub fn badge(item: &Item) -> (String, String) {
    card::badge(item)
}
