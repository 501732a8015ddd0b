//! The lines of the debug view that are not rays.

use glam::{Mat3, Vec3};

use crate::Propagator;
use crate::shade::{Stroke, StrokeKind};

/// A line that ended at the camera could not be seen, so routes end a little below and before it.
const IN_VIEW: Vec3 = Vec3::new(0.0, -0.4, -0.8);
const MARK_METERS: f32 = 0.22;

impl Propagator {
    /// The routes of everything that has a voice, for a head that is turned this way.
    pub fn sketch_routes(&mut self, head: Mat3) -> Vec<Stroke> {
        let Some(listener) = self.listener_position() else { return Vec::new() };
        let beds = self.scene.beds.iter().flat_map(|(slot, _)| self.arrivals(self.scene.beds.id(slot)));
        let mut trails: Vec<Vec<_>> =
            beds.map(|(_, path)| self.scene.centers_of(path).chain([listener]).collect()).collect();
        let voiced: Vec<_> = self.sounds.places().filter(|&(.., has_voice)| has_voice).collect();
        trails.extend(voiced.into_iter().flat_map(|(id, ..)| self.sound_arrivals(id)).map(|arrival| arrival.trail));
        trails.iter_mut().filter_map(|trail| trail.last_mut()).for_each(|end| *end += head * IN_VIEW);
        let legs = trails.iter().flat_map(|trail| trail.windows(2));
        legs.map(|leg| Stroke { ends: [leg[0], leg[1]], kind: StrokeKind::Route }).collect()
    }

    /// A diamond at each point sound or opening that has a voice, and a cross at each sound that has none.
    pub fn sketch_voices(&self) -> Vec<Stroke> {
        let beds = self.scene.beds.iter().flat_map(|(slot, _)| self.arrivals(self.scene.beds.id(slot)));
        let openings = beds.filter_map(|(_, path)| self.scene.centers_of(path).last()).map(|center| (center, true));
        let (mut strokes, tips) = (Vec::new(), Vec3::AXES.map(|axis| axis * MARK_METERS));
        for (at, has_voice) in self.sounds.places().map(|(_, at, has_voice)| (at, has_voice)).chain(openings) {
            for (tip, next) in tips.into_iter().zip([tips[1], tips[2], tips[0]]) {
                if has_voice {
                    let edges = [[tip, next], [next, -tip], [-tip, -next], [-next, tip]];
                    strokes
                        .extend(edges.map(|ends| Stroke { ends: ends.map(|end| at + end), kind: StrokeKind::Voice }));
                } else {
                    strokes.push(Stroke { ends: [at - tip, at + tip], kind: StrokeKind::Unvoiced });
                }
            }
        }
        strokes
    }
}
