//! Every attempt at a number, as a drawing. It holds no text but our own.

use plotters::prelude::*;

use super::Measured;

const SIZE: (u32, u32) = (520, 250);
/// The page's style sheet gives each of these its colour for day or night.
const LANDED: RGBColor = RGBColor(0, 128, 0);
const UNDONE: RGBColor = RGBColor(128, 0, 0);
const BRANCH: RGBColor = RGBColor(0, 0, 128);
const RULE: RGBColor = RGBColor(128, 128, 128);

/// One attempt.
struct Point {
    x: f64,
    /// The number on the branch.
    before: f64,
    after: f64,
    /// Its own number and that one's margin, if it was measured.
    own: Option<(f64, f64)>,
    has_landed: bool,
}

/// An SVG element. `None` if the number has never been taken.
pub(super) fn svg(measured: &Measured) -> Option<String> {
    let mut level = measured.figures.as_ref()?.before;
    let mut points = Vec::new();
    for (nth, attempt) in (1..).zip(&measured.attempts) {
        // The machine's speed drifts, so each attempt is drawn by how it compared with the branch at its time.
        let own = attempt.measured.as_ref().map(|it| {
            let scale = if it.before * level > 0.0 { level / it.before } else { 1.0 };
            (level + (it.after - it.before) * scale, it.margin * scale)
        });
        let (before, has_landed) = (level, attempt.undone.is_none());
        level = own.filter(|_| has_landed).map_or(level, |(value, _)| value);
        points.push(Point { x: f64::from(nth), before, after: level, own, has_landed });
    }
    let own = points.iter().flat_map(|it| it.own).flat_map(|(value, margin)| [value - margin, value + margin]);
    let values = points.iter().map(|it| it.before).chain(own);
    let (low, high) = values.fold((level, level), |(low, high), value| (low.min(value), high.max(value)));
    let room = ((high - low) * 0.1).max(high.abs() * 0.01).max(1e-9);
    let end = points.last()?.x + 0.5;
    if !(high - low + room).is_finite() {
        return None;
    }

    let mut drawing = String::new();
    {
        let area = SVGBackend::with_string(&mut drawing, SIZE).into_drawing_area();
        let mut layout = ChartBuilder::on(&area);
        layout.margin(8).x_label_area_size(40).y_label_area_size(70);
        let mut chart = layout.build_cartesian_2d(0.5..end, low - room..high + room).ok()?;
        let whole = |x: &f64| if x.fract() == 0.0 { x.to_string() } else { String::new() };
        let mut mesh = chart.configure_mesh();
        mesh.disable_x_mesh().max_light_lines(0).bold_line_style(RULE).axis_style(RULE);
        mesh.y_labels(6).x_labels(points.len().min(10) + 1).x_label_formatter(&whole).x_desc("attempt").draw().ok()?;
        let steps = points
            .iter()
            .flat_map(|&Point { x, before, after, .. }| [(x - 0.5, before), (x, before), (x, after), (x + 0.5, after)]);
        chart.draw_series(LineSeries::new(steps, BRANCH.stroke_width(2))).ok()?;
        let plot = chart.plotting_area();
        for Point { x, before, own, has_landed, .. } in points {
            let Some((value, margin)) = own else {
                plot.draw(&Cross::new((x, before), 5, UNDONE.stroke_width(2))).ok()?;
                continue;
            };
            let colour = if has_landed { LANDED } else { UNDONE };
            let style = if has_landed { colour.filled() } else { colour.stroke_width(2) };
            plot.draw(&PathElement::new([(x, value - margin), (x, value + margin)], colour)).ok()?;
            plot.draw(&Circle::new((x, value), 5, style)).ok()?;
        }
        area.present().ok()?;
    }
    Some(drawing)
}
