//! What the editor shows of each node: its warnings, and what its gizmo and its label are made from.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::{Affine3A, Vec3};
use godot::classes::CollisionObject3D;
use godot::prelude::*;
use propagation_core::geometry::Shape;

use crate::checks::Levels;
use crate::convert::placement;
use crate::drawing::{color_of, edges_of_emitter};
use crate::nodes::{
    self, AudioListenerZoneTracker3D, AudioPortal3D, AudioZone3D, PropagatedSound3D, editor_state, shapes_of,
};

pub(super) const WARNING_COLOR: Color = Color::from_rgb(1.0, 0.25, 0.2);

#[derive(Clone, PartialEq)]
pub(super) struct ColoredText {
    pub text: String,
    pub color: Color,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Appearance {
    pub warnings: Vec<String>,
    /// A zone's name and colour, or those of the zones on a portal's -Z and +Z sides.
    pub zones: Vec<ColoredText>,
    /// Where its label goes, if it has one.
    pub anchor: Option<Vec3>,
    pub is_room: bool,
    /// Whether it is a zone with no walls, which is drawn in dashes.
    pub is_open: bool,
    /// The edges of what a sound runs along or fills, or the line from a tracker to its camera.
    pub lines: Vec<[Vec3; 2]>,
    shapes: Vec<(Option<Shape>, Affine3A)>,
}

static APPEARANCES: Mutex<BTreeMap<InstanceId, Appearance>> = Mutex::new(BTreeMap::new());

/// Each node's appearance. Gizmos and labels are drawn from this, and [`refresh`] replaces all of it.
pub(super) fn all() -> MutexGuard<'static, BTreeMap<InstanceId, Appearance>> {
    APPEARANCES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Updates every node's warnings and gizmo. It takes the whole scene, since a portal's appearance depends on its zones.
pub(super) fn refresh(tree: &Gd<SceneTree>) {
    let nodes = nodes::all_in(tree);
    nodes.iter().for_each(silence_shape_warning);
    let mut levels = Levels::of(&nodes);
    let nodes = || nodes.iter().filter(|node| node.is_instance_valid());
    let found: BTreeMap<_, _> = nodes().map(|node| (node.instance_id(), Appearance::of(node, &mut levels))).collect();
    let warnings = found.iter().map(|(&id, appearance)| (id, appearance.warnings.clone())).collect();
    editor_state::set_warnings(warnings);
    let shown = std::mem::replace(&mut *all(), found.clone());
    for mut node in nodes().cloned() {
        let (before, now) = (shown.get(&node.instance_id()), found.get(&node.instance_id()));
        if before.map(|appearance| &appearance.warnings) != now.map(|appearance| &appearance.warnings) {
            node.update_configuration_warnings();
        }
        if before != now {
            node.update_gizmos();
        }
    }
}

impl Appearance {
    fn of(node: &Gd<Node3D>, levels: &mut Levels) -> Self {
        let named = |zone: &Gd<AudioZone3D>| ColoredText { text: zone.get_name().to_string(), color: color_of(zone) };
        let (warnings, shapes) = (levels.warnings_of(node), shapes_of(node));
        let (zones, anchor) = match_class! { node.clone(),
            zone @ AudioZone3D => {
                let middle = shapes.first().map_or(Vec3::ZERO, |shape| shape.1.translation.into());
                (vec![named(&zone)], Some(placement(node).transform_point3(middle)))
            },
            portal @ AudioPortal3D => {
                let missing = || ColoredText { text: "no zone".to_owned(), color: WARNING_COLOR };
                let sides = levels.sides_of(node).map(|side| side.as_ref().map_or_else(missing, named));
                let top = AudioPortal3D::box_transform(&portal).map(|place| place.transform_point3(Vec3::Y * 0.5));
                (sides.into(), top.map(|top| top + Vec3::Y * 0.1))
            },
            sound @ PropagatedSound3D => return Self { warnings, lines: edges_of_emitter(&sound), ..Self::default() },
            tracker @ AudioListenerZoneTracker3D => {
                let camera = AudioListenerZoneTracker3D::nearest_camera(&tracker);
                let end = camera.map(|camera| (placement(node).inverse() * placement(&camera)).translation.into());
                return Self { warnings, lines: Vec::from_iter(end.map(|end| [Vec3::ZERO, end])), ..Self::default() };
            },
            _ => return Self { warnings, ..Self::default() },
        };
        let is_room = node.clone().try_cast::<AudioZone3D>().is_ok_and(|zone| !zone.bind().outdoors);
        let is_open = node.clone().try_cast::<AudioZone3D>().is_ok_and(|zone| zone.bind().is_overlay());
        Self { warnings, zones, anchor, is_room, is_open, lines: Vec::new(), shapes }
    }
}

/// Godot tells every shapeless area to get a shape, which is wrong for the outdoors and for
/// trackers. An empty shape owner, which is never saved, satisfies it.
fn silence_shape_warning(node: &Gd<Node3D>) {
    if let Ok(mut area) = node.clone().try_cast::<CollisionObject3D>()
        && area.get_shape_owners().is_empty()
    {
        area.create_shape_owner(node);
        area.update_configuration_warnings();
    }
}
