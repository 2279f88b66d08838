//! The report as one HTML page.

use std::collections::BTreeMap;

use askama::Template;

use super::card::{Card, Entry, weight};
use super::chart::{Chart, chart};
use super::outline::LEGEND;
use super::pieces::STYLE;
use super::{Context, Report};
use crate::data::state::State;
use crate::data::text;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    style: &'static str,
    sections: Vec<(&'static str, Vec<Entry<'a>>)>,
    legend: &'static str,
    timeline: Option<Chart>,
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
            Entry::new(point, item.map(|item| Card::new(item, weight(state, item) / dearest, context)), context)
        });
        sections.push((section.title, entries.collect()));
    }
    let timeline = chart(state, &context.timeline);
    text::visible(&Page { report: &report, style: STYLE, sections, legend: LEGEND, timeline }.to_string())
}
