//! The report as one HTML page. The template escapes every value but our own plot.

use std::collections::BTreeMap;

use askama::Template;
use jiff::Timestamp;

use super::diff_view::{self, FileView, RowKind};
use super::highlight::Token;
use super::outline::{LEGEND, Line, Point};
use super::{Context, Picture, Report, Span, SpanKind, plot, shown};
use crate::data::state::{Item, Lane, State};
use crate::data::text;
use crate::data::time::rough;
use crate::prose::evidence;

const TRACKS: [(SpanKind, &str, &str); 5] = [
    (SpanKind::Work, "The agent", "session"),
    (SpanKind::Gate, "Tests and checks", "run"),
    (SpanKind::Queued, "Waiting for the gate", "time"),
    (SpanKind::Wait, "Waiting", "time"),
    (SpanKind::Death, "Interrupted", "time"),
];

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    sections: Vec<(&'static str, Vec<ItemOnPage<'a>>)>,
    context: &'a Context,
    legend: &'static str,
    tracks: Vec<Track>,
    /// The clock at the timeline's start, middle and end.
    clock: [String; 3],
}

struct Track {
    kind: SpanKind,
    label: String,
    bars: Vec<Bar>,
}

/// Positions are percentages, so that the drawing fits any width and its words keep their size.
struct Bar {
    x: String,
    width: String,
    tip: String,
}

struct ItemOnPage<'a> {
    point: Point<'a>,
    card: Option<Card<'a>>,
    /// The drawing of its attempts at a number.
    plot: Option<String>,
}

/// What the page adds to an item.
struct Card<'a> {
    heading: String,
    /// Its class, and its words.
    badge: (String, String),
    cost: String,
    cost_share: Option<String>,
    outputs: Vec<(&'static str, &'a str)>,
    mutants: Vec<String>,
    files: Vec<FileView<'a>>,
}

/// The report as a self-contained page, which runs no script and loads nothing.
pub fn html(state: &State, context: &Context) -> String {
    let report = Report::new(state, context);
    let dearest = state.queue.iter().map(|item| weight(state, item)).fold(0.0, f64::max);
    let items: BTreeMap<_, _> = state.queue.iter().map(|item| (&item.id, item)).collect();
    let mut sections = Vec::new();
    for section in report.outline() {
        let entries = section.points.into_iter().map(|point| {
            let item = point.item.and_then(|said| items.get(&said.id));
            let plot = point.item.and_then(|said| plot::svg(said.measured.as_ref()?));
            ItemOnPage { card: item.map(|item| card(item, weight(state, item) / dearest, context)), plot, point }
        });
        sections.push((section.title, entries.collect()));
    }
    let (tracks, clock) = timeline(state, &context.timeline).unwrap_or_default();
    text::plain(&Page { report: &report, sections, context, legend: LEGEND, tracks, clock }.to_string())
}

impl Page<'_> {
    fn address(&self, picture: &Picture) -> Option<String> {
        shown::address(picture, &self.context.pictures)
    }
}

/// The pieces of a sentence, and whether each stood between backticks.
fn spans(words: &str) -> Vec<(bool, &str)> {
    let is_paired = words.matches('`').count().is_multiple_of(2);
    if is_paired { [false, true].into_iter().cycle().zip(words.split('`')).collect() } else { vec![(false, words)] }
}

/// Dollars where the runner reports them, and else tokens.
fn weight(state: &State, item: &Item) -> f64 {
    if state.spend().usd > 0.0 { item.record.spend.usd } else { item.record.spend.tokens.total() as f64 }
}

fn timeline(state: &State, spans: &[Span]) -> Option<(Vec<Track>, [String; 3])> {
    let (start, end, here) =
        (spans.iter().map(|span| span.from).min()?, spans.iter().map(|span| span.to).max()?, state.started_at?);
    let whole = end.duration_since(start);
    let percent =
        |from: Timestamp, to: Timestamp| 100.0 * to.duration_since(from).as_secs_f64() / whole.as_secs_f64().max(1e-3);
    let clock = |instant| here.at(instant).clock();
    let track = |(kind, name, unit): (SpanKind, &str, &str), lane: Option<Lane>| {
        let own = || spans.iter().filter(|span| (span.kind, span.lane) == (kind, lane));
        let name = lane.map_or(name.to_owned(), |lane| format!("Lane {lane}"));
        let bar = |span: &Span| Bar {
            x: format!("{:.2}%", percent(start, span.from).min(99.6)),
            width: format!("{:.2}%", percent(span.from, span.to).max(0.4)),
            tip: format!("{}, for {}", clock(span.from), rough(span.to.duration_since(span.from))),
        };
        let total = rough(own().map(|span| span.to.duration_since(span.from)).sum());
        let label = format!("{name}: {}, {total} in all", text::count(own().count(), unit));
        Track { kind, label, bars: own().map(bar).collect() }
    };
    let lanes = Lane::all().map(|lane| track(TRACKS[0], Some(lane)));
    let tracks = lanes.chain(TRACKS.map(|it| track(it, None))).filter(|track| !track.bars.is_empty()).collect();
    Some((tracks, [start, start + whole / 2, end].map(clock)))
}

fn badge(item: &Item) -> (String, String) {
    let class = item.evidence.map_or(item.status.to_string(), |evidence| evidence.to_string());
    let words = class.replace('_', " ");
    (class, words)
}

fn card<'a>(item: &'a Item, cost_share: f64, context: &'a Context) -> Card<'a> {
    let record = &item.record;
    let runs = [("What the gate printed", &record.facts.gate), ("What its check printed", &record.facts.check)];
    let outputs = runs.into_iter().filter_map(|(name, run)| Some((name, run.as_ref()?.output.as_str())));
    let diffs = record.commits.iter().filter_map(|commit| context.diffs.get(commit)).map(String::as_str);
    Card {
        heading: format!("{}: {}", item.id, text::one_line(&item.title, 400)),
        badge: badge(item),
        cost: text::count(record.iterations as usize, "iteration")
            + &if record.spend.is_nothing() { String::new() } else { format!(", {}", record.spend) },
        cost_share: (cost_share > 0.0).then(|| format!("{:.1}%", cost_share * 100.0)),
        outputs: outputs.filter(|(_, output)| !output.trim().is_empty()).collect(),
        mutants: evidence::mutants(&record.facts),
        files: diff_view::files(diffs, &record.facts),
    }
}
