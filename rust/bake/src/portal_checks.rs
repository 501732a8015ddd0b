//! Puts each opening through Check Level, and reshapes those that it finds fault with.

use glam::Vec3;
use propagation_core::Scene;
use propagation_core::inspect::level_fault_of;
use propagation_core::scene::{PortalId, ZoneId};

use crate::model;
use crate::plan::{Opening, Room};
use crate::progress::Stage;

/// The depths that are added to a faulty portal's box, in the order in which they are tried.
const DEEPER_METERS: [f32; 7] = [0.0, 0.3, 0.6, 1.0, 1.6, 2.4, 4.0];
/// The distances that it is moved through its wall.
const SHIFT_METERS: [f32; 5] = [0.0, -0.3, 0.3, -0.8, 0.8];
/// Reshaping one portal can fault its neighbour, so they are all checked up to this many times.
const PASSES: usize = 4;
/// A portal is plain if its rooms extend this far past its box, with no other portal in the way.
const PLAIN_METERS: f32 = 0.9;

/// Removes the openings that nothing can mend. Returns `None` if the bake is cancelled.
pub(crate) fn mend(rooms: &[Room], openings: &mut Vec<Opening>, stage: Stage) -> Option<()> {
    let mut scene = model::of(rooms, openings).scene;
    let mut kept: Vec<_> = openings.iter().copied().map(Some).collect();
    for pass in 0..PASSES {
        let before = kept.clone();
        for index in 0..kept.len() {
            stage.report(pass * kept.len() + index, PASSES * kept.len())?;
            let (id, Some(opening)) = (PortalId(index as u64), kept[index]) else { continue };
            let mut near = kept.iter().flatten().filter(|other| **other != opening && is_near(&opening, other));
            let is_plain = near.all(|other| !is_in_the_way(&opening, other)) && has_only_its_rooms(&scene, &opening);
            if is_plain && scene.portal_faults(id).is_empty() {
                continue;
            }
            let choices = variants(&scene, opening);
            kept[index] = choices.into_iter().find(|variant| {
                scene.set_portal(id, model::portal(variant));
                scene.portal_faults(id).is_empty() && level_fault_of(&mut scene, id).is_none()
            });
            if kept[index].is_none() {
                scene.remove_portal(id);
            }
        }
        if kept == before {
            break;
        }
    }
    *openings = kept.into_iter().flatten().collect();
    Some(())
}

fn room_at(scene: &Scene, point: Vec3) -> Option<usize> {
    scene.zone_at(point).and_then(|ZoneId(label)| (label as usize).checked_sub(1))
}

/// Points on the line through an opening's middle, each with its signed distance from the opening.
fn axis(opening: &Opening) -> impl Iterator<Item = (f32, Vec3)> {
    let steps = ((opening.portal_size().z / 2.0 + PLAIN_METERS) / 0.1) as i32;
    (-steps..=steps)
        .map(|step| step as f32 * 0.1)
        .map(|depth| (depth, opening.center + opening.rotation * Vec3::Z * depth))
}

fn is_near(opening: &Opening, other: &Opening) -> bool {
    let reach = (opening.size + other.size).element_sum() / 2.0 + 3.0 * PLAIN_METERS;
    opening.center.distance_squared(other.center) <= reach * reach
}

fn is_in_the_way(opening: &Opening, other: &Opening) -> bool {
    opening.distance_to(other.center) < other.size.z / 2.0 + PLAIN_METERS
        || axis(opening).any(|(_, point)| other.distance_to(point) < PLAIN_METERS)
}

fn has_only_its_rooms(scene: &Scene, opening: &Opening) -> bool {
    axis(opening).all(|(depth, point)| {
        let is_in_wall = depth.abs() <= opening.size.z / 2.0 + 0.2;
        let room = room_at(scene, point);
        room == opening.rooms[usize::from(depth > 0.0)]
            || (is_in_wall && (room.is_none() || opening.rooms.contains(&room)))
    })
}

/// The opening itself, and then ever larger changes to it. One that leads outdoors may instead lead to the first room
/// that lies beyond it.
fn variants(scene: &Scene, opening: Opening) -> Vec<Opening> {
    let mut linked = opening;
    if let Some(side) = opening.rooms.iter().position(Option::is_none) {
        let mut beyond: Vec<_> = axis(&opening).filter(|&(depth, _)| (depth > 0.0) == (side == 1)).collect();
        beyond.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
        linked.rooms[side] =
            beyond.iter().map(|&(_, at)| room_at(scene, at)).find(|it| !opening.rooms.contains(it)).flatten();
    }
    let sides = [Some(opening), (linked != opening).then_some(linked)].into_iter().flatten();
    let changed = |shift: f32, deeper: f32| {
        sides.clone().map(move |it| Opening {
            center: it.center + it.rotation * Vec3::Z * shift,
            size: it.size + Vec3::Z * deeper,
            ..it
        })
    };
    SHIFT_METERS
        .into_iter()
        .flat_map(|shift| DEEPER_METERS.into_iter().flat_map(move |deeper| changed(shift, deeper)))
        .collect()
}
