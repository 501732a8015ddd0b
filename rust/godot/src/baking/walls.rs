//! Gives a baked zone the transmission and the physics layers of its walls.

use std::collections::BTreeSet;

use godot::prelude::*;
use propagation_bake::{Room, WallSample};
use propagation_core::Hertz;
use propagation_core::scene::{Material, Part};

use super::edits::Edits;
use crate::nodes::{AudioZone3D, BAKED_LAYERS, BAKED_WALLS};
use crate::resources::exact;

/// A wall with no material loses 36 dB in the bass, as masonry does.
const MASONRY_TRANSMISSION: f32 = 0.0158;
const MASONRY_CUTOFF: Hertz = Hertz(560.0);
/// The usual range of a wall's thickness. Outside it the mass law applies: 6 dB for each doubling.
const USUAL_METERS: [f32; 2] = [0.1, 0.3];
/// A wall that is modelled thinner than this is a stand-in, whose thickness means nothing.
const THINNEST_METERS: f32 = 0.02;

/// Sets a zone's `wall_transmission` and `wall_low_pass_hz` to those of its median wall, unless the user has set them.
pub(super) fn set_transmission(zone: &Gd<AudioZone3D>, room: &Room, solids: &[Part], edits: &mut Edits) {
    let mut walls: Vec<_> = room.walls.iter().map(|wall| transmission_of(wall, solids[wall.part].material)).collect();
    walls.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let baked = walls.get(walls.len() / 2).copied().unwrap_or([MASONRY_TRANSMISSION, MASONRY_CUTOFF.0]);
    let (node, is_baked) = (zone.clone().upcast::<Node>(), zone.bind().which_wall_settings_are_baked());
    for (index, property) in ["wall_transmission", "wall_low_pass_hz"].into_iter().enumerate() {
        if is_baked[index] {
            edits.set(&node, property, exact(baked[index]));
        }
    }
    edits.set(&node, &format!("metadata/{BAKED_WALLS}"), Vector2::from_array(baked));
}

/// Stores the physics layers of a room's surfaces, given those of each part. A lid is on none.
pub(super) fn set_layers(zone: &Gd<AudioZone3D>, room: &Room, layers: &[u32], edits: &mut Edits) {
    let used: BTreeSet<_> =
        room.lining.iter().map(|&(part, _)| layers[part]).chain(room.has_lid.then_some(0)).collect();
    let stored: PackedInt64Array = used.into_iter().map(i64::from).collect();
    edits.set(&zone.clone().upcast(), &format!("metadata/{BAKED_LAYERS}"), stored);
}

/// The linear gain and the cutoff of one place on a wall. A material's figures are for its usual thickness, so a thin
/// pane of it is not made weaker again.
fn transmission_of(wall: &WallSample, material: Material) -> [f32; 2] {
    let [thin, thick] = USUAL_METERS;
    let meters = wall.thickness.filter(|&meters| meters >= THINNEST_METERS).unwrap_or(thin);
    let (gain, cutoff) = match material == Material::default() {
        true => (MASONRY_TRANSMISSION * (thin / meters).max(1.0), MASONRY_CUTOFF),
        false => (material.transmission, material.cutoff),
    };
    [(gain * (thick / meters).min(1.0) * 1e4).round() / 1e4, cutoff.0]
}
