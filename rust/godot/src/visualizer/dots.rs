//! The dots on the level's surfaces. Their shader fades them, so each is written only once.

use std::collections::VecDeque;

use glam::{Affine3A, Mat3, Vec3};
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{ImageTexture, MultiMesh, MultiMeshInstance3D, QuadMesh, Shader, ShaderMaterial};
use godot::prelude::*;
use propagation_core::geometry::WORLD_LIMIT_METERS;
use propagation_core::inspect::Dot;

use super::style::{CELLS, Style};
use crate::convert::to_transform;

const MOST_DOTS: i32 = 8192;
const LIFE_SECONDS: f32 = 1.0;
/// Times wrap round after this long, since the Compatibility renderer keeps them in 16 bits.
const PERIOD_SECONDS: f32 = 8.0;
const SMALLEST_METERS: f32 = 0.07;
const LARGEST_METERS: f32 = 0.34;

pub(super) struct Dots {
    mesh: Gd<MultiMesh>,
    material: Gd<ShaderMaterial>,
    /// When each visible dot was added, oldest first. The newest is the instance just before `next`.
    births: VecDeque<f64>,
    next: i32,
    now: f64,
}

impl Dots {
    /// Also returns the node that draws the dots, for the caller to add to the tree.
    pub fn new(sheet: &Gd<ImageTexture>) -> (Self, Gd<MultiMeshInstance3D>) {
        let (mut shader, mut material) = (Shader::new_gd(), ShaderMaterial::new_gd());
        shader.set_code(include_str!("dots.gdshader"));
        material.set_shader(&shader);
        material.set_shader_parameter("shapes", &sheet.to_variant());
        for (name, value) in [("cells", CELLS as f32), ("period", PERIOD_SECONDS), ("life", LIFE_SECONDS)] {
            material.set_shader_parameter(name, &value.to_variant());
        }
        let (mut mesh, mut node) = (MultiMesh::new_gd(), MultiMeshInstance3D::new_alloc());
        mesh.set_transform_format(TransformFormat::TRANSFORM_3D);
        mesh.set_use_colors(true);
        mesh.set_use_custom_data(true);
        mesh.set_mesh(&QuadMesh::new_gd());
        mesh.set_custom_aabb(Aabb::new(Vector3::splat(-WORLD_LIMIT_METERS), Vector3::splat(2.0 * WORLD_LIMIT_METERS)));
        mesh.set_instance_count(MOST_DOTS);
        node.set_multimesh(&mesh);
        node.set_material_override(&material);
        node.set_cast_shadows_setting(ShadowCastingSetting::OFF);
        node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        node.set_as_top_level(true);
        (Self { mesh, material, births: VecDeque::new(), next: 0, now: 0.0 }, node)
    }

    pub fn add(&mut self, style: Style, Dot { point, normal, size }: Dot) {
        let width = SMALLEST_METERS + (LARGEST_METERS - SMALLEST_METERS) * size;
        let up = if normal.y.abs() > 0.9 { Vec3::NEG_Z } else { Vec3::Y };
        let right = up.cross(normal).normalize();
        let place = Affine3A::from_mat3_translation(Mat3::from_cols(right, normal.cross(right), normal) * width, point);
        self.mesh.set_instance_transform(self.next, to_transform(place));
        self.mesh.set_instance_color(self.next, style.color);
        // The time is set slightly early, so that rounding never puts it in the future.
        let birth = (self.now - 0.01).rem_euclid(PERIOD_SECONDS.into()) as f32;
        self.mesh.set_instance_custom_data(self.next, Color::from_rgba(birth, style.cell as f32, 0.0, 0.0));
        self.next = (self.next + 1) % MOST_DOTS;
        self.births.push_back(self.now);
        self.births.drain(..self.births.len().saturating_sub(MOST_DOTS as usize));
    }

    /// Advances the time and removes the dots that have faded, which would otherwise reappear when the time wraps
    /// round.
    pub fn advance(&mut self, dt: f32, opacity: f32) {
        self.now += f64::from(dt);
        while self.births.front().is_some_and(|birth| self.now - birth > LIFE_SECONDS.into()) {
            let slot = (self.next - self.births.len() as i32).rem_euclid(MOST_DOTS);
            self.mesh.set_instance_color(slot, Color::TRANSPARENT_BLACK);
            self.mesh.set_instance_transform(slot, to_transform(Affine3A::ZERO));
            self.births.pop_front();
        }
        self.material.set_shader_parameter("now", &(self.now % f64::from(PERIOD_SECONDS)).to_variant());
        self.material.set_shader_parameter("opacity", &opacity.to_variant());
    }
}
