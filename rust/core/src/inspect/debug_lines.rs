//! The lines of the debug view that are not rays.

use glam::{Mat3, Vec3};

use crate::engine::Propagator;
use crate::occlusion::{DebugLine, DebugLineKind};

/// A line that ended at the camera could not be seen, so paths are drawn to a point a little below it and in front.
const IN_VIEW: Vec3 = Vec3::new(0.0, -0.4, -0.8);
const MARK_METERS: f32 = 0.22;

impl Propagator {
    /// The paths of every bed and point sound that has a voice. `head` is the listener's orientation.
    pub fn debug_paths(&self, head: Mat3) -> Vec<DebugLine> {
        let Some(listener) = self.listener_position() else { return Vec::new() };
        let beds = self.scene.beds.iter().flat_map(|(slot, _)| self.arrivals(self.scene.beds.id(slot)));
        let mut paths: Vec<Vec<_>> =
            beds.map(|(_, path)| self.scene.centers_of(path).chain([listener]).collect()).collect();
        let voiced: Vec<_> = self.sounds.places().filter(|&(.., has_voice)| has_voice).collect();
        paths.extend(voiced.into_iter().flat_map(|(id, ..)| self.sound_arrivals(id)).map(|arrival| arrival.points));
        paths.iter_mut().filter_map(|points| points.last_mut()).for_each(|end| *end += head * IN_VIEW);
        let legs = paths.iter().flat_map(|points| points.windows(2));
        legs.map(|leg| DebugLine { ends: [leg[0], leg[1]], kind: DebugLineKind::Path }).collect()
    }

    /// A diamond at each point sound or opening that has a voice, and a cross at each sound that has none.
    pub fn debug_voices(&self) -> Vec<DebugLine> {
        let beds = self.scene.beds.iter().flat_map(|(slot, _)| self.arrivals(self.scene.beds.id(slot)));
        let openings = beds.filter_map(|(_, path)| self.scene.centers_of(path).last()).map(|center| (center, true));
        let (mut lines, tips) = (Vec::new(), Vec3::AXES.map(|axis| axis * MARK_METERS));
        for (at, has_voice) in self.sounds.places().map(|(_, at, has_voice)| (at, has_voice)).chain(openings) {
            for (tip, next) in tips.into_iter().zip([tips[1], tips[2], tips[0]]) {
                if has_voice {
                    let edges = [[tip, next], [next, -tip], [-tip, -next], [-next, tip]];
                    lines.extend(
                        edges.map(|ends| DebugLine { ends: ends.map(|end| at + end), kind: DebugLineKind::Voice }),
                    );
                } else {
                    lines.push(DebugLine { ends: [at - tip, at + tip], kind: DebugLineKind::Unvoiced });
                }
            }
        }
        lines
    }
}
