//! The heat map: on the floor of the viewport, and as a plan in the panel with its legend.

use std::time::{Duration, Instant};

use godot::classes::base_material_3d::{CullMode, TextureParam};
use godot::classes::image::Format;
use godot::classes::texture_rect::{ExpandMode, StretchMode};
use godot::classes::{
    CheckBox, Gradient, GradientTexture1D, HBoxContainer, Image, ImageTexture, PlaneMesh, SpinBox, StandardMaterial3D,
    TextureRect, VBoxContainer, World3D,
};
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::inspect::{HeatMap, Source};

use super::{expand, label};
use crate::convert::to_vector3;
use crate::drawing::{Instance, see_through_material};
use crate::editor::scaled;

/// The level at the dark end of the scale. The bright end is 0 dB.
const QUIETEST_DB: f32 = -60.0;
/// The colour scale. It gets steadily lighter, so that it can be read without colour vision.
const SCALE: [&str; 6] = ["120b33", "4f1a7c", "9c2e7f", "e0505f", "fb9a48", "fcf6a8"];
const OPACITY: f32 = 0.78;
/// In each frame the map gets as much time as the editor's own work took, clamped to these bounds.
const WORK_PER_FRAME: [Duration; 2] = [Duration::from_millis(12), Duration::from_millis(150)];

/// What a map was computed from. It starts again when any of this changes.
#[derive(PartialEq)]
struct MapKey {
    source: Source,
    floor: f64,
    scene_revision: u64,
    colliders_revision: u64,
}

/// The map as it lies on the floor in the viewport.
struct FloorMesh {
    instance: Instance,
    mesh: Gd<PlaneMesh>,
    material: Gd<StandardMaterial3D>,
}

pub(super) struct HeatMapView {
    pub root: Gd<VBoxContainer>,
    switch: Gd<CheckBox>,
    floor: Gd<SpinBox>,
    plan: Gd<TextureRect>,
    scale: Gd<Gradient>,
    map: Option<(MapKey, HeatMap)>,
    last_work: Instant,
    floor_mesh: Option<FloorMesh>,
}

impl HeatMapView {
    pub fn new() -> Self {
        let (mut root, mut controls, mut ticks) =
            (VBoxContainer::new_alloc(), HBoxContainer::new_alloc(), HBoxContainer::new_alloc());
        let (mut switch, mut floor, mut plan) = (CheckBox::new_alloc(), SpinBox::new_alloc(), TextureRect::new_alloc());
        switch.set_name("HeatMap");
        switch.set_text("Heat Map");
        switch.set_tooltip_text("The table's total at each place, 1.5 m above the floor.");
        floor.set_min(-1e5);
        floor.set_max(1e5);
        floor.set_step(0.01);
        floor.set_custom_arrow_step(0.5);
        floor.set_suffix("m");
        floor.set_tooltip_text("The height of the floor. It starts at the source's.");
        controls.add_child(&switch);
        controls.add_spacer(false);
        controls.add_child(&label("Floor"));
        controls.add_child(&floor);
        plan.set_name("Plan");
        plan.set_expand_mode(ExpandMode::IGNORE_SIZE);
        plan.set_stretch_mode(StretchMode::KEEP_ASPECT_CENTERED);
        expand(&mut plan);

        let (mut scale, mut ramp, mut legend) =
            (Gradient::new_gd(), GradientTexture1D::new_gd(), TextureRect::new_alloc());
        scale.set_offsets(
            &(0..SCALE.len()).map(|stop| stop as f32 / (SCALE.len() - 1) as f32).collect::<PackedFloat32Array>(),
        );
        scale.set_colors(&SCALE.into_iter().filter_map(Color::from_html).collect::<PackedColorArray>());
        ramp.set_gradient(&scale);
        legend.set_name("Legend");
        legend.set_texture(&ramp);
        legend.set_custom_minimum_size(Vector2::new(scaled(280.0), scaled(12.0)));
        for quarter in 0..=4 {
            if quarter > 0 {
                ticks.add_spacer(false);
            }
            let level = QUIETEST_DB as i32 * (4 - quarter) / 4;
            ticks.add_child(&label(&if level == 0 { "0 dB".to_owned() } else { level.to_string() }));
        }
        root.add_child(&controls);
        root.add_child(&plan);
        root.add_child(&legend);
        root.add_child(&ticks);
        Self { root, switch, floor, plan, scale, map: None, last_work: Instant::now(), floor_mesh: None }
    }

    pub fn go_to_floor_of(&mut self, source: &Source, core: &Propagator) {
        self.floor.set_value(HeatMap::floor_of(core, source).into());
    }

    pub fn hide(&mut self) {
        (self.map, self.floor_mesh) = (None, None);
        self.plan.set_texture(Gd::null_arg());
    }

    /// Refines the map for part of this frame, and shows what there is so far.
    pub fn show(&mut self, source: &Source, core: &mut Propagator, world: &Gd<World3D>) {
        if !self.switch.is_pressed() {
            return self.hide();
        }
        let key = MapKey {
            source: source.clone(),
            floor: self.floor.get_value(),
            scene_revision: core.scene.revision(),
            colliders_revision: core.obstacles.colliders.revision(),
        };
        self.map.take_if(|(mapped, _)| *mapped != key);
        let floor = key.floor as f32;
        let (_, map) = self.map.get_or_insert_with(|| (key, HeatMap::new(core, source.clone(), floor)));
        let start = Instant::now();
        if !map.refine(&core.inspector()) {
            return;
        }
        let work = (start - self.last_work).clamp(WORK_PER_FRAME[0], WORK_PER_FRAME[1]);
        while start.elapsed() < work && map.refine(&core.inspector()) {}
        self.last_work = Instant::now();
        let done = map.done();
        self.switch.set_text(&if done < 1.0 {
            format!("Heat Map, {:.0}%", (100.0 * done).floor())
        } else {
            "Heat Map".to_owned()
        });

        let colors = map.levels.iter().map(|level| self.scale.sample((1.0 - level.0 / QUIETEST_DB).clamp(0.0, 1.0)));
        let bytes: PackedByteArray = colors.flat_map(|color| [color.r8(), color.g8(), color.b8()]).collect();
        let image = Image::create_from_data(map.size.x as i32, map.size.y as i32, false, Format::RGB8, &bytes);
        let Some(texture) = image.and_then(|image| ImageTexture::create_from_image(&image)) else { return };
        self.plan.set_texture(&texture);
        let FloorMesh { instance, mesh, material } = self.floor_mesh.get_or_insert_with(|| {
            let (mut mesh, mut material) = (PlaneMesh::new_gd(), see_through_material());
            material.set_albedo(Color::WHITE.with_alpha(OPACITY));
            material.set_cull_mode(CullMode::DISABLED);
            material.set_flag(godot::classes::base_material_3d::Flags::USE_TEXTURE_REPEAT, false);
            mesh.set_material(&material);
            FloorMesh { instance: Instance::new(&mesh.clone().upcast(), world), mesh, material }
        });
        let extent = map.extent();
        material.set_texture(TextureParam::ALBEDO, &texture);
        mesh.set_size(Vector2::new(extent.x, extent.y));
        instance.place(to_vector3(map.corner) + Vector3::new(extent.x, 0.0, extent.y) / 2.0);
    }
}
