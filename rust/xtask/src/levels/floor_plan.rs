//! Draws a bake as floor plans: the level alone, and then with its zones and portals.

use std::path::Path;

use anyhow::Result;
use glam::{Vec2, Vec3, Vec3Swizzles};
use plotters::prelude::*;
use propagation_bake::Plan;
use propagation_harness::levels::{LevelBuilder, Score, Triangle, Truth};

/// Each floor plan is a horizontal section at this height above the floor.
const CUT_METERS: f32 = 1.3;
const PAGE_PIXELS: Vec2 = Vec2::new(1600.0, 900.0);
const PORTAL: RGBColor = RGBColor(0, 90, 200);
const PASSAGE: RGBColor = RGBColor(0, 150, 110);

/// True portals are blue, passages green, and false portals and missed openings red.
pub fn draw(level: &LevelBuilder, plan: &Plan, truth: &Truth, score: &Score, file: &Path) -> Result<()> {
    let mut floors: Vec<_> = plan.rooms.iter().map(|room| room.floor).collect();
    floors.sort_by(f32::total_cmp);
    floors.dedup_by(|upper, lower| *upper < *lower + 2.0);
    let probes =
        truth.spaces.iter().map(|space| space.probe).chain(truth.openings.iter().map(|opening| opening.centre));
    let (low, high) =
        probes.fold((Vec2::MAX, Vec2::MIN), |(low, high), at| (low.min(at.xz() - 1.0), high.max(at.xz() + 1.0)));
    let panels = 2 * floors.len().max(1) as i32;
    let scale = (PAGE_PIXELS / ((high - low) * Vec2::new(panels as f32, 1.0))).min_element();
    let size = ((high - low) * scale).as_ivec2().max(glam::IVec2::ONE);
    let page = BitMapBackend::new(file, ((size.x * panels) as u32, size.y as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let pixel = |point: Vec3| ((point.xz() - low) * scale).round().as_ivec2().into();
    for (pair, floor) in page.split_evenly((1, panels as usize)).chunks(2).zip(floors) {
        let height = floor + CUT_METERS;
        for (x, y) in (0..size.x).flat_map(|x| (0..size.y).map(move |y| (x, y))) {
            let at = low + Vec2::new(x as f32, y as f32) / scale;
            for room in
                (0..plan.rooms.len()).filter(|&room| score.regions[room].contains(Vec3::new(at.x, height, at.y)))
            {
                pair[1].draw_pixel((x, y), &HSLColor((room as f64 * 0.382).fract(), 0.7, 0.6).mix(0.5))?;
            }
        }
        for ends in level.parts.iter().flatten().filter_map(|face| crossing(face, height)) {
            pair.iter().try_for_each(|panel| panel.draw(&PathElement::new(ends.map(pixel), BLACK)))?;
        }
        let is_on_floor = |point: Vec3| (floor..floor + 3.4).contains(&point.y);
        for (index, portal) in plan.openings.iter().enumerate().filter(|(_, portal)| is_on_floor(portal.center)) {
            let color = if score.false_portals.contains(&index) {
                RED
            } else if score.passages.contains(&index) {
                PASSAGE
            } else {
                PORTAL
            };
            let corner = |(x, y)| pixel(portal.center + portal.rotation * (portal.size * Vec3::new(x, y, 0.0)));
            let outline = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)].map(corner);
            outline.windows(2).try_for_each(|side| pair[1].draw(&PathElement::new(side, color.stroke_width(4))))?;
        }
        for missed in
            score.missed.iter().map(|&index| truth.openings[index].centre).filter(|&centre| is_on_floor(centre))
        {
            pair[1].draw(&Cross::new(pixel(missed), 8, RED.stroke_width(3)))?;
        }
    }
    Ok(page.present()?)
}

/// The line segment in which a triangle crosses a horizontal plane.
fn crossing(&[a, b, c]: &Triangle, height: f32) -> Option<[Vec3; 2]> {
    let sides = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| (from.y < height) != (to.y < height));
    let mut points = sides.map(|(from, to)| from.lerp(to, (height - from.y) / (to.y - from.y)));
    Some([points.next()?, points.next()?])
}
