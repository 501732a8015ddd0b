//! Draws text that faces the camera, through walls.

use godot::classes::base_material_3d::{BillboardMode, Flags};
use godot::classes::{StandardMaterial3D, TextMesh, World3D};
use godot::prelude::*;

use super::lines::{Instance, see_through_material};

/// The height of a pixel of text, in metres at one metre from the camera.
const PIXEL_SIZE: f32 = 0.0025;

struct Label {
    instance: Instance,
    mesh: Gd<TextMesh>,
}

pub struct Labels {
    world: Gd<World3D>,
    material: Gd<StandardMaterial3D>,
    shown: Vec<Label>,
}

impl Labels {
    pub fn new(world: &Gd<World3D>) -> Self {
        let mut material = see_through_material();
        material.set_billboard_mode(BillboardMode::ENABLED);
        material.set_flag(Flags::FIXED_SIZE, true);
        Self { world: world.clone(), material, shown: Vec::new() }
    }

    /// Shows these texts at these positions, and no others.
    pub fn show(&mut self, texts: impl Iterator<Item = (Vector3, String)>) {
        let mut count = 0;
        for (position, text) in texts.filter(|(position, _)| position.is_finite()) {
            if count == self.shown.len() {
                self.shown.push(self.new_label());
            }
            let Label { instance, mesh } = &mut self.shown[count];
            mesh.set_text(&text);
            instance.place(position);
            count += 1;
        }
        self.shown.truncate(count);
    }

    fn new_label(&self) -> Label {
        let mut mesh = TextMesh::new_gd();
        mesh.set_depth(0.0);
        mesh.set_pixel_size(PIXEL_SIZE);
        mesh.set_material(&self.material);
        Label { instance: Instance::new(&mesh.clone().upcast(), &self.world), mesh }
    }
}
