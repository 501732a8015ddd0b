//! Draws zones, portals, sounds with extent and listener trackers in the viewport.

use glam::{Affine3A, Vec3};
use godot::classes::base_material_3d::CullMode;
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, Camera3D, EditorNode3DGizmo, EditorNode3DGizmoPlugin, IEditorNode3DGizmoPlugin};
use godot::prelude::*;

use super::appearance::{self, Appearance, WARNING_COLOR};
use super::handles::{self, BoxChild};
use super::selected_nodes;
use crate::convert::to_vector3;
use crate::drawing::{edges_of, rectangle_of, see_through_material};
use crate::nodes::{AudioPortal3D, AudioZone3D};

const HANDLES: &str = "handles";
/// The widths of a thin and a bold line, in metres. A gizmo's own lines are one pixel wide.
const THIN: f32 = 0.02;
const BOLD: f32 = 0.06;
const LINE_COLOR: Color = Color::from_rgb(1.0, 0.8, 0.2);
/// Dashes repeat at this distance, or further apart along a long edge.
const DASH_METERS: f32 = 0.6;
const MOST_DASHES: f32 = 40.0;
/// An arrow goes this far past a portal's box.
const ARROW_METERS: f32 = 0.55;

/// Draws each zone in its colour, and each portal with its opening, its depth and an arrow into each of its zones.
#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorNode3DGizmoPlugin)]
pub(super) struct PropagationGizmoPlugin {
    base: Base<EditorNode3DGizmoPlugin>,
}

impl PropagationGizmoPlugin {
    pub fn create() -> Gd<Self> {
        let (mut plugin, mut material) = (Self::new_gd(), see_through_material());
        material.set_cull_mode(CullMode::DISABLED);
        material.set_render_priority(1);
        plugin.create_handle_material(HANDLES);
        plugin.set_meta("material", &material.to_variant());
        plugin
    }
}

#[godot_api]
impl IEditorNode3DGizmoPlugin for PropagationGizmoPlugin {
    fn get_gizmo_name(&self) -> GString {
        "Audio Zones and Portals".into()
    }

    fn has_gizmo(&self, node: Option<Gd<Node3D>>) -> bool {
        node.is_some_and(|node| {
            ["AudioZone3D", "AudioPortal3D", "PropagatedSound3D", "AudioListenerZoneTracker3D"]
                .iter()
                .any(|&class| node.is_class(class))
        })
    }

    fn redraw(&mut self, gizmo: Option<Gd<EditorNode3DGizmo>>) {
        let Some((node, mut gizmo)) = gizmo.and_then(|gizmo| Some((gizmo.get_node_3d()?, gizmo))) else { return };
        gizmo.clear();
        let Some(appearance) = appearance::all().get(&node.instance_id()).cloned() else { return };
        let (mut gizmo_mesh, is_selected) = (GizmoMesh::default(), selected_nodes().contains(&node.clone().upcast()));
        match_class! { node.clone(),
            zone @ AudioZone3D => if !zone.bind().outdoors {
                let color = if appearance.warnings.is_empty() { appearance.zones[0].color } else { WARNING_COLOR };
                let width = if is_selected { BOLD } else { 2.0 * THIN };
                let draw = if appearance.is_open { GizmoMesh::dashes } else { GizmoMesh::line };
                edges_of(&zone).into_iter().for_each(|ends| draw(&mut gizmo_mesh, ends, width, color));
            },
            portal @ AudioPortal3D => {
                AudioPortal3D::own_box(&portal).into_iter().for_each(|place| gizmo_mesh.portal(place, &appearance));
            },
        }
        appearance.lines.iter().for_each(|&ends| gizmo_mesh.line(ends, BOLD, LINE_COLOR));
        if gizmo_mesh.corners.is_empty() {
            return;
        }
        let material = self.base().get_meta("material").try_to::<Gd<godot::classes::Material>>().ok();
        gizmo.add_mesh_ex(&gizmo_mesh.mesh()).material(material.as_ref()).done();
        gizmo.add_collision_segments(&gizmo_mesh.segments.into_iter().collect::<PackedVector3Array>());
        let material = self.base_mut().get_material_ex(HANDLES).gizmo(&gizmo).done();
        if let Some((child, material)) = BoxChild::of(&node).filter(|_| !appearance.zones.is_empty()).zip(material) {
            gizmo.add_handles(&child.handles(), &material, &PackedInt32Array::new());
        }
    }

    fn get_handle_name(&self, _: Option<Gd<EditorNode3DGizmo>>, handle: i32, _: bool) -> GString {
        handles::name_of(handle).into()
    }

    fn get_handle_value(&self, gizmo: Option<Gd<EditorNode3DGizmo>>, handle: i32, _: bool) -> Variant {
        box_of(gizmo).map_or(0.0, |child| child.extent(handle)).to_variant()
    }

    fn begin_handle_action(&mut self, gizmo: Option<Gd<EditorNode3DGizmo>>, _: i32, _: bool) {
        let before = box_of(gizmo).map(|child| child.state());
        self.base_mut().set_meta("before", &before.unwrap_or_default().to_variant());
    }

    fn set_handle(
        &mut self,
        gizmo: Option<Gd<EditorNode3DGizmo>>,
        handle: i32,
        _: bool,
        camera: Option<Gd<Camera3D>>,
        pointer: Vector2,
    ) {
        if let Some((child, camera)) = box_of(gizmo).zip(camera) {
            child.drag(handle, camera.project_ray_origin(pointer), camera.project_ray_normal(pointer));
        }
    }

    fn commit_handle(&mut self, gizmo: Option<Gd<EditorNode3DGizmo>>, _: i32, _: bool, _: Variant, cancel: bool) {
        if let Some((child, before)) = box_of(gizmo).zip(self.base().get_meta("before").try_to::<VarArray>().ok()) {
            child.commit(&before, cancel);
        }
    }
}

fn box_of(gizmo: Option<Gd<EditorNode3DGizmo>>) -> Option<BoxChild> {
    BoxChild::of(&gizmo?.get_node_3d()?)
}

/// Coloured triangles, and the lines that a click can pick.
#[derive(Default)]
struct GizmoMesh {
    corners: Vec<Vector3>,
    colors: Vec<Color>,
    segments: Vec<Vector3>,
}

impl GizmoMesh {
    fn portal(&mut self, place: Affine3A, appearance: &Appearance) {
        let color = if appearance.warnings.is_empty() { Color::WHITE } else { WARNING_COLOR };
        let opening = rectangle_of(place, 0.0);
        self.quad(opening.map(|side| side[0]), color.with_alpha(0.16));
        for (zone, depth) in appearance.zones.iter().zip([-0.5, 0.5]) {
            let tint = if appearance.warnings.is_empty() { zone.color } else { WARNING_COLOR };
            for (side, middle) in rectangle_of(place, depth).into_iter().zip(opening) {
                [side, [side[0], middle[0]]].into_iter().for_each(|ends| self.line(ends, THIN, tint.with_alpha(0.7)));
            }
            let (center, reach) = (Vec3::from(place.translation), place.transform_vector3(Vec3::Z * depth));
            self.arrow([center, center + reach + reach.normalize_or_zero() * ARROW_METERS], zone.color);
        }
        opening.into_iter().for_each(|ends| self.line(ends, BOLD, color));
    }

    fn arrow(&mut self, [from, tip]: [Vec3; 2], color: Color) {
        let Some(direction) = (tip - from).try_normalize() else { return };
        let (neck, across) = (tip - direction * 0.3, direction.any_orthonormal_pair());
        self.line([from, neck], BOLD, color);
        for side in [across.0, across.1].map(|side| side * 0.14) {
            self.quad([neck - side, tip, tip, neck + side], color);
        }
    }

    fn dashes(&mut self, [from, to]: [Vec3; 2], width: f32, color: Color) {
        let count = (from.distance(to) / DASH_METERS).clamp(1.0, MOST_DASHES).round();
        for dash in 0..count as usize {
            self.line([0.0, 0.6].map(|end| from.lerp(to, (dash as f32 + end) / (count - 0.4))), width, color);
        }
    }

    /// Draws a line as two crossed ribbons, so that it has width from every side.
    fn line(&mut self, [from, to]: [Vec3; 2], width: f32, color: Color) {
        let Some(across) = (to - from).try_normalize().map(|direction| direction.any_orthonormal_pair()) else {
            return;
        };
        for side in [across.0, across.1].map(|side| side * width / 2.0) {
            self.quad([from - side, to - side, to + side, from + side], color);
        }
        self.segments.extend([from, to].map(to_vector3));
    }

    fn quad(&mut self, corners: [Vec3; 4], color: Color) {
        self.corners.extend([0, 1, 2, 0, 2, 3].map(|index| to_vector3(corners[index])));
        self.colors.extend([color; 6]);
    }

    fn mesh(&self) -> Gd<ArrayMesh> {
        let (mut arrays, mut mesh) = (VarArray::new(), ArrayMesh::new_gd());
        arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
        arrays.set(ArrayType::VERTEX.ord() as usize, &PackedVector3Array::from(&self.corners[..]).to_variant());
        arrays.set(ArrayType::COLOR.ord() as usize, &PackedColorArray::from(&self.colors[..]).to_variant());
        mesh.add_surface_from_arrays(PrimitiveType::TRIANGLES, &arrays);
        mesh
    }
}
