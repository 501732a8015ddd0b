//! `AudioZone3D`.

use std::cell::Cell;
use std::sync::Arc;

use glam::Vec3;
use godot::classes::notify::Node3DNotification;
use godot::classes::{Area3D, IArea3D};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use propagation_core::Hertz;
use propagation_core::geometry::{CustomGeometry, CustomShape};
use propagation_core::scene::{Medium, ReverbMode, Zone};

use super::{AreaRole, area, editor_state, queries, shapes};
use crate::autoload::in_editor;
use crate::convert::{alive, placement, to_level, to_radius, to_vec3, to_vector3, world_of};
use crate::input::{CUTOFFS, Subject};
use crate::resources::{PropagationMaterial, PropagationReverbFormula, PropagationReverbProfile};

/// The metadata key under which a bake stores the transmission and the cutoff that it gave a zone's walls.
pub const BAKED_WALLS: &str = "_baked_walls";
/// The metadata key under which a bake stores the physics layers of the colliders that it found round a room.
pub const BAKED_LAYERS: &str = "_baked_layers";
const CONTAINS_POINT: &str = "_contains_point";
const CLOSEST_SURFACE_POINT: &str = "_get_closest_surface_point";

/// A room, an open place, a body of water or the outdoors: a volume that sound fills.
///
/// The zone is the union of its shape children: boxes, spheres, cylinders, capsules, convex shapes and
/// `CollisionPolygon3D` nodes. Where zones overlap, the higher `priority` wins, and then the smaller one. Sound
/// passes between zones through an `AudioPortal3D`, and through walls if `wall_transmission` is set, as a bake does.
/// Point sounds make it ring, with a reverb that follows from its shape.
#[derive(GodotClass)]
#[class(tool, base = Area3D)]
pub struct AudioZone3D {
    /// Makes this the zone of everything that no other zone holds. It then needs no shape. A level needs only one.
    #[export]
    #[var(set)]
    pub(crate) outdoors: bool,
    /// Whether the zone has walls. Turn it off for a porch, an underpass, a forest or a market. Sound then crosses its
    /// boundary freely, with no portal. Sounds in it ring with its reverb, and its ambient sources are heard from
    /// outside, from its direction.
    #[export]
    #[var(set)]
    enclosed: bool,
    /// What fills the zone: one of the `MEDIUM_` constants. Water has no walls, whatever `enclosed` says.
    #[export(enum = (Air, Water))]
    #[var(set)]
    medium: i64,
    /// Added to the volume of every source in this zone, wherever it is heard.
    #[export_group(name = "Level")]
    #[export(range = (-80.0, 24.0, 0.1, suffix = "dB"))]
    #[var(set)]
    base_volume_db: f64,
    /// How far inside the zone a source must be for `base_volume_db` to apply in full. The zone's reverb fades in over
    /// the same depth, for both sources and the listener. In a room the floor counts as a surface too. An open zone
    /// fades only from its sides, and its ambient sources fade in with its reverb.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    entry_fade_meters: f64,
    /// Extra loss for each metre that sound travels in this zone. Negative values carry it further. It does not apply
    /// to the zone's own ambient sources.
    #[export(range = (-3.0, 6.0, 0.01, or_greater, or_less, suffix = "dB/m"))]
    #[var(set)]
    muffling_db_per_meter: f64,
    /// The linear gain of a point sound that passes straight through this zone's walls, in or out. If the sound's zone
    /// and the listener's both set one, the lower is used. With both at 0, sound passes only through portals. While it
    /// has the value that a bake gave it, the walls of the rooms in between count too. Reverb passes the walls as well.
    #[export_group(name = "Walls", prefix = "wall_")]
    #[export(range = (0.0, 1.0, 0.001))]
    #[var(set)]
    wall_transmission: f64,
    /// The low-pass cutoff of what `wall_transmission` lets through.
    #[export(range = (20.0, 22000.0, 1.0, exp, suffix = "Hz"))]
    #[var(set)]
    wall_low_pass_hz: f64,
    /// Where the zone's reverb comes from: one of the `REVERB_MODE_` constants.
    #[export_group(name = "Reverb")]
    #[export(enum = (FromShape, Measured, Custom, Off))]
    #[var(set)]
    pub(crate) reverb_mode: i64,
    /// The average material of the zone's surfaces, furniture included. Its absorption also sets how far an ambient
    /// source fills the room. If empty, that of a furnished room is used.
    #[export]
    #[var(set)]
    acoustic_material: Option<Gd<PropagationMaterial>>,
    /// The zone's reverb under `REVERB_MODE_CUSTOM`.
    #[export]
    #[var(set)]
    pub(crate) reverb_profile: Option<Gd<PropagationReverbProfile>>,
    /// Turns ray measurements into the zone's reverb under `REVERB_MODE_MEASURED`. If empty, the manager's formula is
    /// used.
    #[export]
    #[var(set)]
    reverb_formula: Option<Gd<PropagationReverbFormula>>,
    /// The zone carries sound only while the listener is within this distance of its surface. `INF` is no limit.
    #[export_group(name = "Culling")]
    #[export]
    #[var(set, hint = NONE, hint_string = "suffix:m")]
    pub(crate) activation_radius: f64,
    /// True while a script's override runs. The zone then answers from its shape children, so that the script can build
    /// on them.
    is_in_override: Cell<bool>,
    base: Base<Area3D>,
}

#[godot_api]
impl IArea3D for AudioZone3D {
    fn init(base: Base<Area3D>) -> Self {
        area::init(base.to_init_gd(), AreaRole::Detected);
        Self {
            outdoors: false,
            enclosed: true,
            medium: Self::MEDIUM_AIR,
            base_volume_db: 0.0,
            entry_fade_meters: 0.0,
            muffling_db_per_meter: 0.0,
            wall_transmission: 0.0,
            wall_low_pass_hz: Hertz::MUFFLED.0.into(),
            activation_radius: f64::INFINITY,
            reverb_mode: Self::REVERB_MODE_FROM_SHAPE,
            acoustic_material: None,
            reverb_profile: None,
            reverb_formula: None,
            is_in_override: Cell::new(false),
            base,
        }
    }

    fn on_notification(&mut self, what: Node3DNotification) {
        area::report_changes(self, what);
    }

    fn on_set(&mut self, property: StringName, _: Variant) -> bool {
        if property == "priority" {
            self.subject().changed();
        }
        false
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        area::hide_managed(property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        editor_state::warnings_of(self.base().instance_id())
    }
}

#[godot_api]
impl AudioZone3D {
    /// For `reverb_mode`: the reverb is computed from the zone's volume, surface, openings and `acoustic_material`. The
    /// outdoors gets a faint tail.
    #[constant]
    const REVERB_MODE_FROM_SHAPE: i64 = 0;
    /// For `reverb_mode`: the reverb is measured by bouncing rays off the colliders in the zone. If there are none, its
    /// shape is used.
    #[constant]
    const REVERB_MODE_MEASURED: i64 = 1;
    /// For `reverb_mode`: the reverb is that of `reverb_profile`.
    #[constant]
    pub(crate) const REVERB_MODE_CUSTOM: i64 = 2;
    /// For `reverb_mode`: the zone has no reverb, and absorbs the reverb that comes in from other rooms.
    #[constant]
    const REVERB_MODE_OFF: i64 = 3;
    /// For `medium`: the zone holds air.
    #[constant]
    const MEDIUM_AIR: i64 = 0;
    /// For `medium`: the zone holds water, and its whole boundary is the surface. Sound that crosses it loses 30 dB and
    /// its treble. Under water, sound travels at 1,480 m/s and is hard to place.
    #[constant]
    const MEDIUM_WATER: i64 = 1;

    /// Emitted when this becomes the listener's zone.
    #[signal]
    fn listener_entered();

    /// Emitted when this stops being the listener's zone.
    #[signal]
    fn listener_exited();

    /// Whether a global point is inside the zone's shapes. For the outdoors, whether no other zone holds it.
    #[func(gd_self)]
    fn contains_point(this: Gd<Self>, point: Vector3) -> bool {
        if this.bind().outdoors {
            let zone = queries::manager().and_then(|manager| manager.zone_at(Some(world_of(&this.upcast())?), point));
            return zone.is_none_or(|zone| zone.bind().outdoors);
        }
        Self::declare(&this).region().contains(to_vec3(point))
    }

    /// How far inside the zone a global point is: 0 outside and at the surface, rising to 1 at `entry_fade_meters`
    /// inside.
    #[func(gd_self)]
    fn get_membership(this: Gd<Self>, point: Vector3) -> f32 {
        let zone = Self::declare(&this);
        if zone.outdoors {
            return f32::from(Self::contains_point(this, point));
        }
        zone.membership(&zone.region(), to_vec3(point))
    }

    /// The nearest point on the zone's surface, in global space. A zone with no surface returns `point`.
    #[func(gd_self)]
    fn get_closest_surface_point(this: Gd<Self>, point: Vector3) -> Vector3 {
        Self::declare(&this).region().closest_surface_point(to_vec3(point)).map_or(point, to_vector3)
    }

    /// Override this to give the zone any shape: return whether the global point is inside. Within it,
    /// `contains_point` answers from the zone's shape children.
    #[func(virtual, gd_self, rename = _contains_point)]
    fn overridable_contains_point(this: Gd<Self>, point: Vector3) -> bool {
        Self::contains_point(this, point)
    }

    /// Override this together with `_contains_point`: return the surface point nearest to the global point. It gives
    /// the zone its size and its entry fade.
    #[func(virtual, gd_self, rename = _get_closest_surface_point)]
    fn overridable_closest_surface_point(this: Gd<Self>, point: Vector3) -> Vector3 {
        Self::get_closest_surface_point(this, point)
    }

    #[func]
    fn set_outdoors(&mut self, value: bool) {
        self.outdoors = value;
        self.subject().changed();
    }

    #[func]
    fn set_enclosed(&mut self, value: bool) {
        self.enclosed = value;
        self.subject().changed();
    }

    #[func]
    fn set_medium(&mut self, value: i64) {
        self.subject().set_count("medium", &mut self.medium, value, 0..=Self::MEDIUM_WATER);
    }

    #[func]
    fn set_base_volume_db(&mut self, value: f64) {
        self.subject().set_level("base_volume_db", &mut self.base_volume_db, value);
    }

    #[func]
    fn set_entry_fade_meters(&mut self, value: f64) {
        self.subject().set("entry_fade_meters", &mut self.entry_fade_meters, value, 0.0..=100_000.0);
    }

    #[func]
    fn set_muffling_db_per_meter(&mut self, value: f64) {
        self.subject().set("muffling_db_per_meter", &mut self.muffling_db_per_meter, value, -100.0..=100.0);
    }

    #[func]
    fn set_wall_transmission(&mut self, value: f64) {
        self.subject().set("wall_transmission", &mut self.wall_transmission, value, 0.0..=1.0);
    }

    #[func]
    fn set_wall_low_pass_hz(&mut self, value: f64) {
        self.subject().set("wall_low_pass_hz", &mut self.wall_low_pass_hz, value, CUTOFFS);
    }

    #[func]
    fn set_reverb_mode(&mut self, value: i64) {
        self.subject().set_count("reverb_mode", &mut self.reverb_mode, value, 0..=Self::REVERB_MODE_OFF);
    }

    #[func]
    fn set_acoustic_material(&mut self, material: Option<Gd<PropagationMaterial>>) {
        self.acoustic_material = material;
        self.subject().changed();
    }

    #[func]
    fn set_reverb_profile(&mut self, profile: Option<Gd<PropagationReverbProfile>>) {
        self.reverb_profile = profile;
        self.subject().changed();
    }

    #[func]
    fn set_reverb_formula(&mut self, formula: Option<Gd<PropagationReverbFormula>>) {
        self.reverb_formula = formula;
        self.subject().changed();
    }

    #[func]
    fn set_activation_radius(&mut self, value: f64) {
        self.subject().set_radius(&mut self.activation_radius, value);
    }
}

impl AudioZone3D {
    fn subject(&self) -> Subject {
        Subject::of(&self.to_gd())
    }

    pub fn is_water(&self) -> bool {
        self.medium == Self::MEDIUM_WATER
    }

    /// See [`Zone::is_overlay`].
    pub fn is_overlay(&self) -> bool {
        !self.outdoors && (!self.enclosed || self.is_water())
    }

    /// Whether a script defines the shape but cannot run, such as one without `@tool` in the editor.
    pub fn has_unreadable_shape(this: &Gd<Self>) -> bool {
        this.has_method(CONTAINS_POINT) && in_editor() && !this.get_script().is_some_and(|script| script.is_tool())
    }

    /// Whether a shape child is of a kind that has no inside, such as a triangle mesh.
    pub fn has_hollow_shape(this: &Gd<Self>) -> bool {
        shapes::shapes_of(this).iter().any(|(shape, _)| shape.is_none())
    }

    /// Whether `wall_transmission` and `wall_low_pass_hz` are as the last bake left them, or else at their defaults.
    pub fn which_wall_settings_are_baked(&self) -> [bool; 2] {
        let stored = self.base().has_meta(BAKED_WALLS).then(|| self.base().get_meta(BAKED_WALLS).try_to().ok());
        let baked = stored.flatten().unwrap_or(Vector2::new(0.0, Hertz::MUFFLED.0));
        [(self.wall_transmission, baked.x), (self.wall_low_pass_hz, baked.y)]
            .map(|(now, baked)| (now as f32 - baked).abs() <= 1e-4 * baked)
    }

    fn baked_layers(&self) -> Vec<u32> {
        let stored = self.base().has_meta(BAKED_LAYERS).then(|| self.base().get_meta(BAKED_LAYERS).try_to().ok());
        let stored: PackedInt64Array = stored.flatten().unwrap_or_default();
        stored.as_slice().iter().map(|&layers| layers as u32).collect()
    }

    /// The zone as the core sees it. It may run the zone's script.
    pub fn declare(this: &Gd<Self>) -> Zone {
        let transform = placement(this);
        let mut shapes: Vec<_> =
            shapes::shapes_of(this).into_iter().filter_map(|(shape, place)| Some((shape?, place))).collect();
        let scripted =
            this.has_method(CONTAINS_POINT) && !Self::has_unreadable_shape(this) && !this.bind().is_in_override.get();
        let custom = scripted.then(|| CustomShape(Arc::new(ScriptedShape(this.instance_id()))));
        if let Some(custom) = custom.as_ref().filter(|_| shapes.is_empty()) {
            shapes.push(custom.stand_in(transform));
        }
        let zone = this.bind();
        Zone {
            name: this.get_name().to_string(),
            transform,
            shapes,
            custom,
            outdoors: zone.outdoors,
            enclosed: zone.enclosed,
            medium: if zone.is_water() { Medium::Water } else { Medium::Air },
            priority: this.get_priority(),
            base_volume: to_level(zone.base_volume_db),
            entry_fade_meters: zone.entry_fade_meters as f32,
            activation_radius: to_radius(zone.activation_radius),
            muffling_db_per_meter: zone.muffling_db_per_meter as f32,
            wall_transmission: zone.wall_transmission as f32,
            counts_every_wall: this.has_meta(BAKED_WALLS) && zone.which_wall_settings_are_baked()[0],
            wall_layers: zone.baked_layers(),
            wall_cutoff: Hertz(zone.wall_low_pass_hz as f32),
            material: zone.acoustic_material.as_ref().map(|material| material.bind().declare()).unwrap_or_default(),
            reverb: match (zone.reverb_mode, &zone.reverb_profile) {
                (Self::REVERB_MODE_MEASURED, _) => ReverbMode::Measured,
                (Self::REVERB_MODE_CUSTOM, Some(profile)) => ReverbMode::Custom(profile.bind().declare()),
                (Self::REVERB_MODE_OFF, _) => ReverbMode::Off,
                _ => ReverbMode::FromShape,
            },
            formula: zone.reverb_formula.as_ref().map(PropagationReverbFormula::declare),
        }
    }
}

/// The shape that a zone's script defines.
struct ScriptedShape(InstanceId);

impl ScriptedShape {
    /// Calls by name and not through the typed virtual, which would panic on a wrong return type.
    fn call_override<T: FromGodot>(&self, method: &'static str, point: Vec3, expected: &str) -> Option<T> {
        let mut zone = alive::<AudioZone3D>(Some(self.0)).filter(|zone| zone.has_method(method))?;
        zone.bind().is_in_override.set(true);
        let answer = zone.try_call(method, vslice![to_vector3(point)]).ok().and_then(|answer| answer.try_to().ok());
        zone.is_instance_valid().then(|| zone.bind().is_in_override.set(false))?;
        if answer.is_none() {
            Subject::of(&zone).warn_once(method, || format!("{method} must take a Vector3 and return a {expected}."));
        }
        answer
    }
}

impl CustomGeometry for ScriptedShape {
    fn contains(&self, point: Vec3) -> bool {
        self.call_override(CONTAINS_POINT, point, "bool").unwrap_or(false)
    }

    fn closest_surface_point(&self, point: Vec3) -> Option<Vec3> {
        self.call_override(CLOSEST_SURFACE_POINT, point, "Vector3").map(to_vec3)
    }
}
