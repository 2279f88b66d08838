//! Every attempt at a number, as a drawing. It holds no text but our own.

use plotters::prelude::*;

use super::Measured;

const SIZE: (u32, u32) = (520, 250);
/// The page's style sheet gives each of these its colour for day or night.
const LANDED: RGBColor = RGBColor(0, 128, 0);
const UNDONE: RGBColor = RGBColor(128, 0, 0);
const BRANCH: RGBColor = RGBColor(0, 0, 128);
const RULE: RGBColor = RGBColor(128, 128, 128);

/// An SVG element. `None` if the number has never been taken.
pub(super) fn svg(measured: &Measured) -> Option<String> {
    let mut level = measured.figures.as_ref()?.before;
    // For each attempt the number on the branch then, and its own with its margin.
    let mut points = Vec::new();
    for (nth, attempt) in (1..).zip(&measured.attempts) {
        level = attempt.measured.as_ref().map_or(level, |it| it.before);
        points.push((f64::from(nth), level, attempt));
        level = attempt.measured.as_ref().filter(|_| attempt.undone.is_none()).map_or(level, |it| it.after);
    }
    let own = measured
        .attempts
        .iter()
        .flat_map(|it| &it.measured)
        .flat_map(|it| [it.after - it.margin, it.after + it.margin]);
    let values = points.iter().map(|(_, level, _)| *level).chain(own);
    let (low, high) = values.fold((level, level), |(low, high), value| (low.min(value), high.max(value)));
    let room = ((high - low) * 0.1).max(high.abs() * 0.01).max(1e-9);
    let end = points.last()?.0 + 0.5;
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
        let mut steps = Vec::new();
        for (x, before, attempt) in &points {
            let after = attempt.measured.as_ref().filter(|_| attempt.undone.is_none()).map_or(*before, |it| it.after);
            steps.extend([(x - 0.5, *before), (*x, *before), (*x, after), (x + 0.5, after)]);
        }
        chart.draw_series(LineSeries::new(steps, BRANCH.stroke_width(2))).ok()?;
        let plot = chart.plotting_area();
        for (x, level, attempt) in points {
            let Some(it) = &attempt.measured else {
                plot.draw(&Cross::new((x, level), 5, UNDONE.stroke_width(2))).ok()?;
                continue;
            };
            let colour = if attempt.undone.is_none() { LANDED } else { UNDONE };
            let style = if attempt.undone.is_none() { colour.filled() } else { colour.stroke_width(2) };
            plot.draw(&PathElement::new([(x, it.after - it.margin), (x, it.after + it.margin)], colour)).ok()?;
            plot.draw(&Circle::new((x, it.after), 5, style)).ok()?;
        }
        area.present().ok()?;
    }
    Some(drawing)
}
