//! Lines on logarithmic axes, as SVG.

use std::{ops::Range, path::Path};

use plotters::prelude::*;

const COLOURS: [RGBColor; 2] = [RGBColor(0, 114, 178), RGBColor(213, 94, 0)];
const FONT: (&str, u32) = ("sans-serif", 15);

pub struct Line {
    pub name: &'static str,
    pub points: Vec<(f64, f64)>,
}

/// Draws `panels`, each with its title, side by side.
pub fn draw(path: &Path, across: &str, panels: &[(&str, &[Line])]) -> anyhow::Result<()> {
    let page = SVGBackend::new(path, (440 * panels.len() as u32, 340)).into_drawing_area();
    page.fill(&WHITE)?;
    for (area, &(title, lines)) in page.split_evenly((1, panels.len())).iter().zip(panels) {
        let points = || lines.iter().flat_map(|line| &line.points);
        let (x, y) = (span(points().map(|it| it.0), 1.5), span(points().map(|it| it.1), 4.0));
        let mut chart = ChartBuilder::on(area)
            .caption(title, ("sans-serif", 20))
            .margin(12)
            .x_label_area_size(40)
            .y_label_area_size(50)
            .build_cartesian_2d(x.log_scale(), y.log_scale())?;
        let plain = |value: &f64| format!("{}", *value as f32);
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(across).label_style(FONT).light_line_style(TRANSPARENT);
        mesh.x_labels(5).y_labels(8).x_label_formatter(&plain).y_label_formatter(&plain).draw()?;
        for (line, colour) in lines.iter().zip(COLOURS.into_iter().cycle()) {
            let style = colour.filled().stroke_width(2);
            chart
                .draw_series(LineSeries::new(line.points.clone(), style).point_size(3))?
                .label(line.name)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperLeft).label_font(FONT).draw()?;
    }
    Ok(page.present()?)
}

/// The range of `values`, wider at each end by the factor `room`.
fn span(values: impl Iterator<Item = f64> + Clone, room: f64) -> Range<f64> {
    let least = values.clone().fold(f64::MAX, f64::min).max(1e-6);
    least / room..values.fold(least, f64::max) * room
}
