//! The report as one HTML page. The template escapes every value.

use askama::Template;
use jiff::Timestamp;

use super::{Context, Report, Span, SpanKind};
use crate::data::state::{Evidence, Item, Measurement, State, Status};
use crate::data::text::{self, one_line};
use crate::data::time::rough;
use crate::prose::evidence;

const LANES: [(SpanKind, &str); 4] =
    [(SpanKind::Work, "Agent"), (SpanKind::Gate, "Gate"), (SpanKind::Wait, "Waits"), (SpanKind::Death, "Deaths")];
const UNTOUCHED_SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    lanes: Vec<Lane>,
    /// The clock at the timeline's start, middle and end.
    clock: [String; 3],
    cards: Vec<Card>,
    left_out: usize,
}

struct Lane {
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

struct Card {
    id: String,
    title: String,
    status: Status,
    /// Its class, and its words.
    badge: (String, String),
    cost: String,
    cost_share: Option<String>,
    explanation: Option<String>,
    facts: Vec<String>,
    outputs: Vec<(String, String)>,
    diffs: Vec<Diff>,
}

struct Diff {
    commit: String,
    /// Each line with its class.
    lines: Vec<(&'static str, String)>,
}

/// The report as a self-contained page, which runs no script and loads nothing.
pub fn html(state: &State, context: &Context) -> String {
    let report = Report::new(state, context);
    let mut untouched = 0;
    let is_shown = |item: &&Item| {
        untouched += usize::from(item.record.iterations == 0);
        item.record.iterations > 0 || untouched <= UNTOUCHED_SHOWN
    };
    let dearest = state.queue.iter().map(|item| weight(state, item)).fold(0.0, f64::max);
    let cards: Vec<_> = state
        .queue
        .iter()
        .filter(is_shown)
        .map(|item| card(item, weight(state, item) / dearest, &report, context))
        .collect();
    let (lanes, clock) = timeline(state, &context.timeline).unwrap_or_default();
    let page = Page { report: &report, lanes, clock, left_out: state.queue.len() - cards.len(), cards };
    text::plain(&page.to_string())
}

/// Dollars where the runner reports them, and else tokens.
fn weight(state: &State, item: &Item) -> f64 {
    if state.spend().usd > 0.0 { item.record.spend.usd } else { item.record.spend.tokens.total() as f64 }
}

fn timeline(state: &State, spans: &[Span]) -> Option<(Vec<Lane>, [String; 3])> {
    let (start, end, here) =
        (spans.iter().map(|span| span.from).min()?, spans.iter().map(|span| span.to).max()?, state.started_at?);
    let whole = end.duration_since(start);
    let percent =
        |from: Timestamp, to: Timestamp| 100.0 * to.duration_since(from).as_secs_f64() / whole.as_secs_f64().max(1e-3);
    let clock = |instant| here.at(instant).clock();
    let lane = |(kind, name): (SpanKind, &str)| {
        let own = || spans.iter().filter(|span| span.kind == kind);
        let bar = |span: &Span| Bar {
            x: format!("{:.2}%", percent(start, span.from).min(99.6)),
            width: format!("{:.2}%", percent(span.from, span.to).max(0.4)),
            tip: format!("{}, for {}", clock(span.from), rough(span.to.duration_since(span.from))),
        };
        let total = rough(own().map(|span| span.to.duration_since(span.from)).sum());
        let label = if own().next().is_some() {
            format!("{name}: {} in {total}", own().count())
        } else {
            format!("{name}: none")
        };
        Lane { kind, label, bars: own().map(bar).collect() }
    };
    Some((LANES.map(lane).into(), [start, start + whole / 2, end].map(clock)))
}

fn badge(item: &Item) -> (String, String) {
    let class = item.evidence.map_or(item.status.to_string(), |evidence| evidence.to_string());
    let words = match item.evidence {
        Some(Evidence::Gated) => "only broke no test".to_owned(),
        Some(Evidence::Claimed) => "the agent's word".to_owned(),
        _ => class.replace('_', " "),
    };
    (class, words)
}

fn card(item: &Item, cost_share: f64, report: &Report, context: &Context) -> Card {
    let record = &item.record;
    let mut facts: Vec<_> = record.summary.iter().map(|summary| format!("The agent says: {summary}")).collect();
    let said = report.items.iter().find(|said| said.id == item.id);
    facts.extend(said.and_then(|said| said.why.as_ref()).map(|why| format!("Why it was chosen: {why}")));
    facts.extend(record.doubts.iter().map(|doubt| doubt.text.clone()).chain(evidence::sentences(&record.facts)));
    facts.extend(record.facts.review.iter().map(ToString::to_string));
    let runs = [("gate", &record.facts.gate), ("check", &record.facts.check)].into_iter();
    let output = |name, run: &Measurement| {
        (format!("The {name} `{}` {}", one_line(&run.command, 200), run.summary()), run.output.clone())
    };
    let mut outputs: Vec<_> = runs.filter_map(|(name, run)| Some(output(name, run.as_ref()?))).collect();
    if let Some(open) = report.open.iter().find(|open| open.id == item.id) {
        facts.extend(open.tried.iter().map(|tried| format!("Tried: {tried}")));
        facts.extend(open.reason.iter().map(|reason| format!("Why: {reason}")));
        facts.extend(open.kept.iter().map(|kept| format!("Edits that did not land: {kept}")));
        outputs.extend(open.output.clone().map(|output| ("What the last attempt saw".to_owned(), output)));
    }
    let steps: Vec<_> = record.replaced_by.iter().map(|id| id.as_str()).collect();
    facts.extend((!steps.is_empty()).then(|| format!("Replaced by {}.", text::some_of(&steps, 30))));
    let class = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', b'@', ..] => "place",
        [b'+', ..] => "plus",
        [b'-', ..] => "minus",
        _ => "same",
    };
    let diff = |commit| {
        let lines = context.diffs.get(commit)?.lines().map(|line| (class(line), text::plain(line)));
        Some(Diff { commit: commit.to_string(), lines: lines.collect() })
    };
    Card {
        id: item.id.to_string(),
        title: one_line(&item.title, 400),
        status: item.status,
        badge: badge(item),
        cost: text::count(record.iterations as usize, "iteration")
            + &if record.spend.is_nothing() { String::new() } else { format!(", {}", record.spend) },
        cost_share: (cost_share > 0.0).then(|| format!("{:.1}%", cost_share * 100.0)),
        explanation: record.explanation.clone(),
        facts,
        outputs,
        diffs: record.commits.iter().filter_map(diff).collect(),
    }
}
