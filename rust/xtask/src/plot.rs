//! Plots a recorded tour: the measured audio at the top, and the addon's solved levels and cutoffs below it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf32;
use plotters::prelude::*;
use plotters::style::register_font;
use propagation_harness::audio::{Clip, STEP_SECONDS};
use serde::Deserialize;

pub const FONT: &str = "sans-serif";
pub const COLORS: [RGBColor; 5] =
    [RGBColor(213, 140, 0), RGBColor(0, 114, 178), RGBColor(200, 70, 90), RGBColor(0, 158, 115), RGBColor(90, 90, 90)];
/// Frequencies are drawn in octaves above this.
const LOWEST_HERTZ: f32 = 62.5;
const OCTAVES: f32 = 8.6;
const BANDS_PER_OCTAVE: f32 = 4.0;

/// What the demo's `tour_log.gd` writes.
#[derive(Deserialize)]
pub struct Tour {
    pub captions: Vec<Caption>,
    /// For each source, a series of samples: the time in seconds, the level in dB and the cutoff in hertz.
    pub sources: BTreeMap<String, Vec<[f32; 3]>>,
}

#[derive(Deserialize)]
pub struct Caption {
    pub seconds: f32,
    pub text: String,
}

type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, BitMapBackend<'b>, Cartesian2d<RangedCoordf32, RangedCoordf32>>;

pub fn blank_page(file: &Path, size: (u32, u32)) -> Result<Area<'_>> {
    register_font(FONT, FontStyle::Normal, dejavu::sans::regular()).map_err(|_| anyhow!("the font is damaged"))?;
    let page = BitMapBackend::new(file, size).into_drawing_area();
    page.fill(&WHITE)?;
    Ok(page)
}

pub fn draw(mix: &Clip, tour: &Tour, file: &Path) -> Result<()> {
    let page = blank_page(file, (2200, 1200))?;
    let areas = page.split_evenly((4, 1));
    let (decibels, hertz) =
        (|db: &f32| format!("{db:.0}"), |octave: &f32| format!("{:.0}", LOWEST_HERTZ * octave.exp2()));
    let octaves = |hertz: f32| (hertz / LOWEST_HERTZ).log2().max(0.0);

    let mut ears = chart(&areas[0], "Recorded level of each ear, dBFS", tour, -70.0..0.0, &decibels)?;
    let lines = [("Left", 0), ("Right", 1)].map(|(name, ear)| {
        let alone = mix.ear(ear);
        (
            name,
            alone
                .windows(0.25, 0.05)
                .enumerate()
                .map(|(index, part)| (0.125 + index as f32 * 0.05, part.db_or_silence()))
                .collect(),
        )
    });
    draw_lines(&mut ears, lines)?;
    for (index, caption) in tour.captions.iter().enumerate() {
        let at = (caption.seconds + 0.1, -1.0 - 5.0 * (index % 3) as f32);
        ears.draw_series([Text::new(caption.text.clone(), at, (FONT, 15))])?;
    }

    draw_spectrum(&mut chart(&areas[1], "Recorded spectrum, Hz", tour, 0.0..OCTAVES, &hertz)?, mix)?;
    let solved = |value: &dyn Fn(&[f32; 3]) -> f32| -> Vec<_> {
        let line = |points: &Vec<[f32; 3]>| points.iter().skip(1).map(|point| (point[0], value(point))).collect();
        tour.sources.iter().map(|(name, points)| (name.as_str(), line(points))).collect()
    };
    draw_lines(
        &mut chart(&areas[2], "Solved level of each source, dB", tour, -90.0..5.0, &decibels)?,
        solved(&|point| point[1]),
    )?;
    let mut cutoffs = chart(&areas[3], "Solved cutoff of each source, Hz", tour, 2.0..OCTAVES, &hertz)?;
    draw_lines(&mut cutoffs, solved(&|point| octaves(point[2])))?;
    Ok(page.present()?)
}

/// Draws axes that span the tour, with a vertical line at each caption.
fn chart<'a, 'b>(
    area: &'a Area<'b>,
    title: &str,
    tour: &Tour,
    range: Range<f32>,
    label: &dyn Fn(&f32) -> String,
) -> Result<Chart<'a, 'b>> {
    let end = tour.captions.last().map_or(1.0, |caption| caption.seconds);
    let mut chart = ChartBuilder::on(area)
        .caption(title, (FONT, 20))
        .margin(10)
        .x_label_area_size(24)
        .y_label_area_size(60)
        .build_cartesian_2d(0.0..end, range.clone())?;
    let seconds = |seconds: &f32| format!("{seconds:.0} s");
    let mut mesh = chart.configure_mesh();
    mesh.disable_x_mesh()
        .max_light_lines(0)
        .label_style((FONT, 15))
        .x_label_formatter(&seconds)
        .y_label_formatter(label)
        .draw()?;
    let rule =
        |caption: &Caption| PathElement::new([range.start, range.end].map(|y| (caption.seconds, y)), BLACK.mix(0.3));
    chart.draw_series(tour.captions.iter().map(rule))?;
    Ok(chart)
}

fn draw_lines<'a, 'b: 'a, 'n>(
    chart: &mut Chart<'a, 'b>,
    lines: impl IntoIterator<Item = (&'n str, Vec<(f32, f32)>)>,
) -> Result<()> {
    let end = chart.x_range().end;
    for ((name, points), color) in lines.into_iter().zip(COLORS.into_iter().cycle()) {
        let style = color.stroke_width(2);
        let series = chart.draw_series(LineSeries::new(points.into_iter().filter(|point| point.0 <= end), style))?;
        series.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    Ok(legend
        .position(SeriesLabelPosition::LowerLeft)
        .label_font((FONT, 15))
        .background_style(WHITE.mix(0.85))
        .draw()?)
}

fn draw_spectrum(chart: &mut Chart, mix: &Clip) -> Result<()> {
    let edges: Vec<_> =
        (0..=(OCTAVES * BANDS_PER_OCTAVE) as usize).map(|band| band as f32 / BANDS_PER_OCTAVE).collect();
    let hertz: Vec<_> = edges.iter().map(|octave| LOWEST_HERTZ * octave.exp2()).collect();
    let heard = mix.between(0.0, chart.x_range().end);
    for (index, part) in heard.windows(2.0 * STEP_SECONDS, STEP_SECONDS).enumerate() {
        let levels = if part.is_silent() { vec![f32::NEG_INFINITY; hertz.len()] } else { part.bands_db(&hertz) };
        let [from, to] = [0.5, 1.5].map(|side| (index as f32 + side) * STEP_SECONDS);
        chart.draw_series(levels.into_iter().zip(edges.windows(2)).map(|(db, band)| {
            let heat = f64::from((db + 100.0) / 70.0).clamp(0.0, 1.0);
            Rectangle::new(
                [(from, band[0]), (to, band[1])],
                HSLColor((0.72 + 0.42 * heat).fract(), 0.8, 0.04 + 0.7 * heat).filled(),
            )
        }))?;
    }
    Ok(())
}
