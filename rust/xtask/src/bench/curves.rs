//! Draws how a cost grows, on logarithmic axes.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use crate::plot::{COLORS, FONT, blank_page};

/// One chart of time against size.
pub struct Curves<'a> {
    pub title: &'a str,
    /// What the sizes count, which labels the X axis.
    pub unit: &'a str,
    pub sizes: Vec<f64>,
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    pub name: &'a str,
    /// A time in milliseconds for each of the chart's sizes.
    pub times: Vec<f64>,
}

pub fn draw(charts: &[Curves], file: &Path) -> Result<()> {
    let page = blank_page(file, (700 * charts.len() as u32, 500))?;
    for (Curves { title, unit, sizes, lines }, area) in charts.iter().zip(page.split_evenly((1, charts.len()))) {
        let span = |values: &[f64]| {
            let (low, high) = values.iter().fold((f64::MAX, 0f64), |(low, high), &it| (low.min(it), high.max(it)));
            (low / 1.5..high * 1.5).log_scale()
        };
        let times: Vec<_> = lines.iter().flat_map(|line| &line.times).copied().filter(|&time| time > 0.0).collect();
        if times.is_empty() {
            continue;
        }
        let mut chart = ChartBuilder::on(&area)
            .caption(title, (FONT, 20))
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(70)
            .build_cartesian_2d(span(sizes).with_key_points(sizes.clone()), span(&times))?;
        let plain = |value: &f64| format!("{}", *value as f32);
        let mut mesh = chart.configure_mesh();
        mesh.label_style((FONT, 15))
            .x_desc(*unit)
            .y_desc("ms")
            .x_label_formatter(&plain)
            .y_label_formatter(&plain)
            .draw()?;
        for (Line { name, times }, color) in lines.iter().zip(COLORS) {
            let (points, style) = (sizes.iter().copied().zip(times.iter().copied()), color.filled().stroke_width(2));
            let series = chart.draw_series(LineSeries::new(points, style).point_size(4))?;
            series.label(*name).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperLeft).label_font((FONT, 15)).background_style(WHITE).draw()?;
    }
    page.present()?;
    println!("\nThe curves are in {}.", file.display());
    Ok(())
}
