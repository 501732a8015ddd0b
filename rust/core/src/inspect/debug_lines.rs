//! The lines of the debug view that are not rays.

use glam::Vec3;

use crate::engine::{ListenerPose, Propagator};
use crate::occlusion::{DebugLine, DebugLineKind};

/// A line that ended at the camera could not be seen, so paths are drawn to a point a little below it and in front.
const IN_VIEW: Vec3 = Vec3::new(0.0, -0.4, -0.8);
const MARK_METERS: f32 = 0.22;

impl Propagator {
    /// The paths of every bed and point sound that has a voice, each to the listener that it is rendered for.
    pub fn debug_paths(&self) -> Vec<DebugLine> {
        let end_at = |pose: &ListenerPose| pose.position.map(|position| position + pose.head * IN_VIEW);
        let mut paths: Vec<Vec<_>> = Vec::new();
        for bed in self.scene.beds.iter().map(|(slot, _)| self.scene.beds.id(slot)) {
            let end = end_at(self.listener_of_bed(bed));
            paths.extend(self.arrivals(bed).map(|(_, path)| self.scene.centers_of(path).chain(end).collect()));
        }
        for (sound, ..) in self.sounds.places().filter(|&(.., has_voice)| has_voice) {
            let end = self.sounds.listener_of(sound).and_then(|listener| end_at(self.pose(listener)));
            for mut arrival in self.sound_arrivals(sound) {
                arrival.points.pop();
                paths.push(arrival.points.into_iter().chain(end).collect());
            }
        }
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
