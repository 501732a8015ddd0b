//! Tells the user about geometry that a bake leaves out although it may hold rooms.

use std::collections::BTreeMap;

use glam::Vec3;
use godot::classes::{MeshInstance3D, MultiMeshInstance3D};
use godot::prelude::*;
use propagation_bake::REACH_METERS;
use propagation_core::scene::Part;

use crate::convert::to_vec3;
use crate::input::Subject;
use crate::solids::{GeometrySource, MOST_INSTANCED_TRIANGLES, family_of, instances_of};

pub(super) const IGNORED_GROUP: &str = "audio_bake_ignore";
/// Anything smaller than this is a character, a door or a prop, and is left out without a word.
const SMALLEST_BUILDING: Vec3 = Vec3::new(4.0, 2.0, 4.0);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Moving,
    Skinned,
    Distant,
    UnreadMultiMesh,
}

/// For each reason, the name of the first node that was left out, and how many more were.
#[derive(Default)]
pub(super) struct Omissions(BTreeMap<Reason, (String, usize)>);

/// The lowest and the highest corner of the box round a part.
fn bounds_of(part: &Part) -> [Vec3; 2] {
    let bounds = part.shape.bounds();
    let (center, half) =
        (part.transform.transform_point3(bounds.center()), part.transform.matrix3.abs() * bounds.half_extents());
    [center - half, center + half]
}

impl Omissions {
    /// Notes a moving body that is large and hollow, unless it has a baker or zones of its own.
    pub fn note_moving(&mut self, node: &Gd<Node>, parts: &[Part]) {
        let bounds = parts.iter().map(bounds_of).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let is_hollow = parts.len() > 1 || parts.iter().any(|part| !part.shape.is_convex());
        let is_zoned = |node: &Gd<Node>| node.is_class("AudioZoneBaker3D") || node.is_class("AudioZone3D");
        if bounds.is_some_and(|[low, high]| (high - low).cmpge(SMALLEST_BUILDING).all())
            && is_hollow
            && !family_of(node, |_| true).iter().any(is_zoned)
        {
            self.note(Reason::Moving, node);
        }
    }

    /// Notes a static node if the bake will ignore one of these parts of it, and returns whether it has.
    pub fn note_if_distant(&mut self, node: &Gd<Node>, parts: &[Part]) -> bool {
        let is_distant = |[low, high]: [Vec3; 2]| low.max(-high).max_element() > REACH_METERS;
        parts.iter().map(bounds_of).any(is_distant).then(|| self.note(Reason::Distant, node)).is_some()
    }

    /// Notes a static node that gave no parts, if it shows something that the bake cannot read.
    pub fn note_unread(&mut self, node: &Gd<Node>, source: GeometrySource) {
        if source == GeometrySource::Colliders {
            return;
        }
        match_class! { node.clone(),
            mesh @ MeshInstance3D => {
                let size = || to_vec3((mesh.get_global_transform() * mesh.get_aabb()).size);
                if mesh.get_skin().is_some() && mesh.is_visible_in_tree() && size().cmpge(SMALLEST_BUILDING).all() {
                    self.note(Reason::Skinned, node);
                }
            },
            many @ MultiMeshInstance3D => {
                if many.is_visible_in_tree() && instances_of(&many).is_none() {
                    self.note(Reason::UnreadMultiMesh, node);
                }
            },
            _ => {},
        }
    }

    fn note(&mut self, reason: Reason, node: &Gd<Node>) {
        self.0.entry(reason).and_modify(|(_, more)| *more += 1).or_insert_with(|| (node.get_name().to_string(), 0));
    }

    /// Logs one warning for each reason, however often the baker bakes.
    pub fn warn(&self, baker: Subject) {
        for (reason, (name, more)) in &self.0 {
            let (topic, why) = match reason {
                Reason::Moving => {
                    ("moving", "it is a moving body. If it has rooms, add a baker as its child".to_owned())
                }
                Reason::Skinned => {
                    ("skinned", "it is a skinned mesh. If it has rooms, give it a static collider".to_owned())
                }
                Reason::Distant => {
                    ("distant", "it is over 100 km away. If it has rooms, bake it with a baker beside it".to_owned())
                }
                Reason::UnreadMultiMesh => (
                    "multimesh",
                    format!(
                        "its MultiMesh has over {MOST_INSTANCED_TRIANGLES} triangles, or has no buffer, as in a headless \
                        Godot. If it forms walls, split it or set its buffer"
                    ),
                ),
            };
            let others = if *more > 0 { format!(", and {more} more like it,") } else { ",".to_owned() };
            baker.warn_once(topic, || {
                format!(
                    "The bake left out \"{name}\"{others} since {why}. Otherwise put it in the group {IGNORED_GROUP}."
                )
            });
        }
    }
}
