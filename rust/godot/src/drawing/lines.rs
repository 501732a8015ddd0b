//! Draws lines through walls.

use glam::Vec3;
use godot::classes::base_material_3d::{Flags, ShadingMode, Transparency};
use godot::classes::mesh::PrimitiveType;
use godot::classes::rendering_server::ShadowCastingSetting;
use godot::classes::{ImmediateMesh, Mesh, RenderingServer, StandardMaterial3D, World3D};
use godot::prelude::*;
use propagation_core::occlusion::{DebugLine, DebugLineKind};

use crate::convert::to_vector3;

/// An unlit material that uses vertex colours and is drawn over everything.
pub fn see_through_material() -> Gd<StandardMaterial3D> {
    let mut material = StandardMaterial3D::new_gd();
    material.set_shading_mode(ShadingMode::UNSHADED);
    material.set_transparency(Transparency::ALPHA);
    for flag in
        [Flags::ALBEDO_FROM_VERTEX_COLOR, Flags::SRGB_VERTEX_COLOR, Flags::DISABLE_DEPTH_TEST, Flags::DISABLE_FOG]
    {
        material.set_flag(flag, true);
    }
    material
}

/// A mesh shown in a world through the rendering server, so that no node is added to the user's tree.
pub struct Instance(Rid);

impl Instance {
    pub fn new(mesh: &Gd<Mesh>, world: &Gd<World3D>) -> Self {
        let mut server = RenderingServer::singleton();
        let instance = server.instance_create2(mesh.get_rid(), world.get_scenario());
        server.instance_geometry_set_cast_shadows_setting(instance, ShadowCastingSetting::OFF);
        Self(instance)
    }

    pub fn place(&self, position: Vector3) {
        RenderingServer::singleton().instance_set_transform(self.0, Transform3D::IDENTITY.translated(position));
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.0);
    }
}

pub struct LineMesh {
    _instance: Instance,
    mesh: Gd<ImmediateMesh>,
    material: Gd<StandardMaterial3D>,
}

impl LineMesh {
    pub fn new(world: &Gd<World3D>) -> Self {
        let mesh = ImmediateMesh::new_gd();
        Self { _instance: Instance::new(&mesh.clone().upcast(), world), mesh, material: see_through_material() }
    }

    pub fn draw_debug_lines(&mut self, lines: &[DebugLine]) {
        // The order is reversed because bounced rays come last and should be drawn underneath.
        self.draw(lines.iter().rev().map(|line| (line.ends, color_of(line.kind))));
    }

    pub fn draw(&mut self, lines: impl Iterator<Item = ([Vec3; 2], Color)>) {
        self.mesh.clear_surfaces();
        let mut lines = lines.peekable();
        if lines.peek().is_none() {
            return;
        }
        self.mesh.surface_begin_ex(PrimitiveType::LINES).material(&self.material).done();
        for (ends, color) in lines {
            self.mesh.surface_set_color(color);
            ends.into_iter().for_each(|end| self.mesh.surface_add_vertex(to_vector3(end)));
        }
        self.mesh.surface_end();
    }
}

/// These colours can be told apart with colour blindness.
fn color_of(kind: DebugLineKind) -> Color {
    match kind {
        DebugLineKind::Clear => Color::from_rgb(0.35, 0.75, 1.0),
        DebugLineKind::Blocked => Color::from_rgb(1.0, 0.35, 0.1),
        DebugLineKind::Detour | DebugLineKind::DiffractionPoint => Color::from_rgb(1.0, 0.95, 0.25),
        DebugLineKind::Path => Color::from_rgb(0.1, 0.9, 0.65),
        DebugLineKind::Voice => Color::from_rgb(1.0, 0.6, 0.85),
        DebugLineKind::Unvoiced => Color::from_rgba(0.7, 0.7, 0.7, 0.7),
        DebugLineKind::Bounced => Color::from_rgba(1.0, 1.0, 1.0, 0.12),
    }
}
