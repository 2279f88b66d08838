//! How a run spent its time, as a drawing.

use askama::Template;
use jiff::Timestamp;

use super::{Span, SpanKind};
use crate::data::state::{Lane, State};
use crate::data::text;
use crate::data::time::rough;

const TRACKS: [(SpanKind, &str, &str); 5] = [
    (SpanKind::Work, "The agent", "session"),
    (SpanKind::Gate, "Tests and checks", "run"),
    (SpanKind::Queued, "Waiting for the gate", "time"),
    (SpanKind::Wait, "Waiting", "time"),
    (SpanKind::Death, "Interrupted", "time"),
];

#[derive(Template)]
#[template(path = "timeline.html")]
pub(super) struct Chart {
    tracks: Vec<Track>,
    /// The clock at its start, middle and end.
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

pub(super) fn chart(state: &State, spans: &[Span]) -> Option<Chart> {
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
    Some(Chart { tracks, clock: [start, start + whole / 2, end].map(clock) })
}
