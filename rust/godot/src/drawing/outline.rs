//! The edges of zones, portals and sounds with extent.

use std::time::{Duration, Instant};

use glam::{Affine3A, Vec3};
use godot::classes::mesh::ArrayType;
use godot::classes::{CollisionObject3D, Shape3D, World3D};
use godot::prelude::*;
use propagation_core::geometry::Shape;
use propagation_core::scene;

use super::LineMesh;
use crate::convert::{placement, to_affine, to_vec3};
use crate::nodes::{AudioPortal3D, AudioZone3D, PropagatedSound3D, shapes_of};

/// Shapes change without a signal, so they are polled this often.
const PERIOD: Duration = Duration::from_millis(250);
/// Half the length of the lines that cross at a zone's centre.
const CROSS_METERS: f32 = 0.3;

/// What an area's outline is made from.
#[derive(PartialEq)]
struct AreaShapes {
    placement: Affine3A,
    shapes: Vec<(Option<Shape>, Affine3A)>,
}

/// Draws each zone's shapes and centre in its colour, and each portal's opening in white.
pub struct Outline {
    lines: LineMesh,
    /// The shapes that the mesh was last built from. It is built again only when they differ, which spares several
    /// engine calls for each edge.
    drawn: Vec<AreaShapes>,
    due: Instant,
}

impl Outline {
    pub fn new(world: &Gd<World3D>) -> Self {
        Self { lines: LineMesh::new(world), drawn: Vec::new(), due: Instant::now() }
    }

    pub fn follow(&mut self, nodes: impl FnOnce() -> Vec<Gd<Node3D>>) {
        if Instant::now() < self.due {
            return;
        }
        let areas: Vec<_> = nodes().into_iter().filter(|node| node.is_class("Area3D")).collect();
        let now: Vec<_> =
            areas.iter().map(|area| AreaShapes { placement: placement(area), shapes: shapes_of(area) }).collect();
        if now != self.drawn {
            self.lines.draw(areas.iter().flat_map(lines_of));
        }
        (self.drawn, self.due) = (now, Instant::now() + PERIOD);
    }
}

fn lines_of(area: &Gd<Node3D>) -> Vec<([Vec3; 2], Color)> {
    match_class! { area.clone(),
        portal @ AudioPortal3D => {
            let sides = AudioPortal3D::box_transform(&portal).into_iter().flat_map(|place| rectangle_of(place, 0.0));
            sides.map(|ends| (ends, Color::WHITE)).collect()
        },
        zone @ AudioZone3D => {
            let (place, color, is_room) = (placement(&zone), color_of(&zone), !zone.bind().outdoors);
            let cross = Vec3::AXES.map(|axis| [-axis, axis].map(|tip| Vec3::from(place.translation) + tip * CROSS_METERS));
            let edges = edges_of(&zone).into_iter().map(|ends| ends.map(|end| place.transform_point3(end)));
            edges.chain(cross).filter(|_| is_room).map(|ends| (ends, color)).collect()
        },
        _ => Vec::new(),
    }
}

/// A zone's colour. Neighbouring siblings get very different hues, and none gets the red that marks a warning.
pub fn color_of(zone: &Gd<AudioZone3D>) -> Color {
    if zone.bind().outdoors {
        return Color::from_rgb(0.8, 0.85, 0.9);
    }
    if zone.bind().is_water() {
        return Color::from_rgb(0.15, 0.55, 1.0);
    }
    if zone.bind().is_overlay() {
        return Color::from_rgb(0.55, 1.0, 0.45);
    }
    let family = zone.get_parent().map_or(0, |parent| parent.get_index());
    let turns = f64::from(zone.get_index()) * 0.381_966 + f64::from(family) * 0.29;
    Color::from_hsv(0.09 + 0.78 * turns.rem_euclid(1.0), 0.68, 1.0)
}

/// The four edges of a slice through a unit cube under the transform `place`. `depth` is from -0.5 to 0.5.
pub fn rectangle_of(place: Affine3A, depth: f32) -> [[Vec3; 2]; 4] {
    let corners = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];
    let corners = corners.map(|[x, y]| place.transform_point3(Vec3::new(x, y, depth)));
    [0, 1, 2, 3].map(|side| [corners[side], corners[(side + 1) % 4]])
}

/// The edges of a zone's shapes, in its own space.
pub fn edges_of(zone: &CollisionObject3D) -> Vec<[Vec3; 2]> {
    let (mut edges, owners) = (Vec::new(), zone.get_shape_owners());
    for owner in owners.as_slice().iter().map(|&id| id as u32).filter(|&id| !zone.is_shape_owner_disabled(id)) {
        let place = to_affine(zone.shape_owner_get_transform(owner));
        let shapes = (0..zone.shape_owner_get_shape_count(owner)).map(|index| zone.shape_owner_get_shape(owner, index));
        edges.extend(shapes.flatten().flat_map(edges_of_shape).map(|ends| ends.map(|end| place.transform_point3(end))));
    }
    edges
}

/// The edges of what a sound runs along or fills, in its own space.
pub fn edges_of_emitter(sound: &Gd<PropagatedSound3D>) -> Vec<[Vec3; 2]> {
    let (to_local, sound) = (placement(sound).inverse(), sound.bind());
    let Ok(Some(shape)) = sound.emitter() else { return Vec::new() };
    let scene::Outline::Line(points) = shape.outline() else {
        return sound.emitter_shape.clone().map(edges_of_shape).unwrap_or_default();
    };
    let legs = points.windows(2).map(|leg| [leg[0], leg[1]]);
    legs.map(|leg| leg.map(|end| to_local.transform_point3(shape.to_world(end)))).collect()
}

fn edges_of_shape(shape: Gd<Shape3D>) -> Vec<[Vec3; 2]> {
    let mesh = shape.get_debug_mesh().filter(|mesh| mesh.get_surface_count() > 0);
    let ends = mesh.and_then(|mesh| mesh.surface_get_arrays(0).get(ArrayType::VERTEX.ord() as usize)?.try_to().ok());
    let ends: PackedVector3Array = ends.unwrap_or_default();
    ends.as_slice().chunks_exact(2).map(|ends| [ends[0], ends[1]].map(to_vec3)).collect()
}
