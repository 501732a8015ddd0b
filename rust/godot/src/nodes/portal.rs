//! `AudioPortal3D`.

use std::cell::{Cell, RefCell};

use glam::Affine3A;
use godot::classes::notify::Node3DNotification;
use godot::classes::{Area3D, Curve, IArea3D};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use propagation_core::Hertz;
use propagation_core::geometry::{Opening, Shape};
use propagation_core::scene::{Door, Portal, ZoneId};

use super::leaves::LeafGap;
use super::{AreaRole, AudioZone3D, DOOR_METHOD, area, editor_state, shapes};
use crate::autoload::in_editor;
use crate::convert::{alive, placement, to_core_id, to_radius, to_vec3};
use crate::input::{CUTOFFS, Subject};

/// An opening between two zones: a window, a doorway, a hatch.
///
/// It needs one `CollisionShape3D` with a `BoxShape3D`, which the editor gives a new one. The box's X and Y span the
/// opening. Its Z axis passes through the opening and should reach into both zones: the sound of the two sides blends
/// over that depth, and 1 m suits a doorway.
#[derive(GodotClass)]
#[class(tool, base = Area3D)]
pub struct AudioPortal3D {
    /// One of the two zones that the portal joins, on either side. If empty, the zone that the box reaches into is
    /// used.
    #[export]
    #[var(get, set)]
    zone_a: PhantomVar<Option<Gd<AudioZone3D>>>,
    /// The other zone that the portal joins. If empty, the zone that the box reaches into is used.
    #[export]
    #[var(get, set)]
    zone_b: PhantomVar<Option<Gd<AudioZone3D>>>,
    /// The linear gain when open. 0.5 is -6 dB, and 0 lets nothing through.
    #[export_group(name = "When Open")]
    #[export(range = (0.0, 1.0, 0.001))]
    #[var(set)]
    base_transmission: f64,
    /// The low-pass cutoff when open.
    #[export(range = (20.0, 22000.0, 1.0, exp, suffix = "Hz"))]
    #[var(set)]
    open_low_pass_hz: f64,
    /// Says how far open the door is: a `PortalDoorSource`, a `PortalDoorFollower3D`, or any node with the method
    /// `get_open_progress() -> float`. With none, `leaves` decide.
    #[export_group(name = "Door")]
    #[export]
    #[var(get, set)]
    door_source: PhantomVar<Option<Gd<Node>>>,
    /// The nodes that shut the opening, of any class and however they move. With no `door_source`, the portal is as
    /// open as the gap that their colliders leave in its box. A leaf with no collider counts by its meshes, and one
    /// that is hidden or freed covers nothing.
    #[export]
    #[var(set)]
    leaves: Array<Option<Gd<Node3D>>>,
    /// The linear gain when shut. 0.1 is -20 dB, and 0 lets nothing through.
    #[export(range = (0.0, 1.0, 0.001))]
    #[var(set)]
    closed_transmission: f64,
    /// The low-pass cutoff when shut.
    #[export(range = (20.0, 22000.0, 1.0, exp, suffix = "Hz"))]
    #[var(set)]
    closed_low_pass_hz: f64,
    /// Maps the door's progress to how open the portal sounds, both from 0 to 1. With no curve, they are equal.
    #[export]
    #[var(set)]
    open_curve: Option<Gd<Curve>>,
    /// The portal carries sound only while the listener is within this distance of its box. `INF` is no limit.
    #[export_group(name = "Culling")]
    #[export]
    #[var(set, hint = NONE, hint_string = "suffix:m")]
    pub(crate) activation_radius: f64,
    zones: [Option<InstanceId>; 2],
    door: Option<InstanceId>,
    gap: RefCell<LeafGap>,
    /// Stops the recursion when a door source's script calls the portal back.
    is_calling_door: Cell<bool>,
    base: Base<Area3D>,
}

#[godot_api]
impl IArea3D for AudioPortal3D {
    fn init(base: Base<Area3D>) -> Self {
        area::init(base.to_init_gd(), AreaRole::Detected);
        Self {
            zone_a: PhantomVar::default(),
            zone_b: PhantomVar::default(),
            door_source: PhantomVar::default(),
            base_transmission: 1.0,
            closed_transmission: 0.1,
            open_low_pass_hz: 22_000.0,
            closed_low_pass_hz: 500.0,
            open_curve: None,
            activation_radius: f64::INFINITY,
            zones: [None; 2],
            door: None,
            leaves: Array::new(),
            gap: RefCell::default(),
            is_calling_door: Cell::new(false),
            base,
        }
    }

    fn on_notification(&mut self, what: Node3DNotification) {
        area::report_changes(self, what);
    }

    /// A script that does not know the portal's type assigns an untyped array, which the typed setter would refuse.
    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        let untyped = (property == "leaves").then(|| value.try_to::<VarArray>().ok()).flatten();
        untyped.map(|leaves| self.set_leaves(leaves.iter_shared().map(|leaf| leaf.try_to().ok()).collect())).is_some()
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        area::hide_managed(property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        editor_state::warnings_of(self.base().instance_id())
    }
}

#[godot_api]
impl AudioPortal3D {
    /// The progress that `door_source` reports, from 0 (shut) to 1 (open). With no door source, it is the gap that
    /// `leaves` leave, which is 1 if there are none.
    #[func(gd_self)]
    pub(crate) fn get_open_progress(this: Gd<Self>) -> f64 {
        if let Some(progress) = editor_state::door_override(this.instance_id()) {
            return progress;
        }
        // In the editor, a script without `@tool` does not run.
        let can_answer = |door: &Gd<Node>| {
            !in_editor()
                || door.is_class("PortalDoorSource")
                || door.is_class("PortalDoorFollower3D")
                || door.get_script().is_some_and(|script| script.is_tool() && door.has_method(DOOR_METHOD))
        };
        let Some(mut door) = this.bind().get_door_source().filter(can_answer) else { return Self::gap(&this) };
        if this.bind().is_calling_door.replace(true) {
            return 1.0;
        }
        let answer = door.has_method(DOOR_METHOD).then(|| door.try_call(DOOR_METHOD, &[]).ok()).flatten();
        if !this.is_instance_valid() {
            return 1.0;
        }
        this.bind().is_calling_door.set(false);
        match answer.and_then(|answer| answer.try_to_relaxed::<f64>().ok()).filter(|progress| !progress.is_nan()) {
            Some(progress) => progress.clamp(0.0, 1.0),
            None => {
                Subject::of(&this).warn_once("door_source", || {
                    format!("Its door source gave no number, so it counts as open. Have {DOOR_METHOD}() return 0 to 1.")
                });
                1.0
            }
        }
    }

    /// The linear gain through the portal, with its door as it is now.
    #[func(gd_self)]
    fn get_transmission(this: Gd<Self>) -> f32 {
        Self::door_now(&this).transmission()
    }

    /// The low-pass cutoff through the portal, with its door as it is now.
    #[func(gd_self)]
    fn get_low_pass_hz(this: Gd<Self>) -> f32 {
        Self::door_now(&this).cutoff().0
    }

    /// How far through the portal a global point is: 0 on the box's -Z side, 1 on its +Z side. The change spans the
    /// box's depth while the door is at least half open, and narrows to a step as its transmission falls to 0.1.
    #[func(gd_self)]
    fn get_blend_factor(this: Gd<Self>, point: Vector3) -> f32 {
        let opening = Self::box_transform(&this).and_then(Opening::of).filter(|_| point.is_finite());
        opening.map_or(0.0, |opening| Self::door_now(&this).blend(&opening, to_vec3(point)))
    }

    #[func]
    fn get_zone_a(&self) -> Option<Gd<AudioZone3D>> {
        alive(self.zones[0])
    }

    #[func]
    fn set_zone_a(&mut self, zone: Option<Gd<AudioZone3D>>) {
        self.zones[0] = zone.map(|zone| zone.instance_id());
        self.subject().changed();
    }

    #[func]
    fn get_zone_b(&self) -> Option<Gd<AudioZone3D>> {
        alive(self.zones[1])
    }

    #[func]
    fn set_zone_b(&mut self, zone: Option<Gd<AudioZone3D>>) {
        self.zones[1] = zone.map(|zone| zone.instance_id());
        self.subject().changed();
    }

    #[func]
    pub(crate) fn get_door_source(&self) -> Option<Gd<Node>> {
        alive(self.door)
    }

    #[func]
    fn set_door_source(&mut self, door: Option<Gd<Node>>) {
        self.door = door.map(|door| door.instance_id());
        self.subject().changed();
    }

    #[func]
    fn set_leaves(&mut self, leaves: Array<Option<Gd<Node3D>>>) {
        self.leaves = leaves;
        self.subject().changed();
    }

    #[func]
    fn set_base_transmission(&mut self, value: f64) {
        self.subject().set("base_transmission", &mut self.base_transmission, value, 0.0..=1.0);
    }

    #[func]
    fn set_closed_transmission(&mut self, value: f64) {
        self.subject().set("closed_transmission", &mut self.closed_transmission, value, 0.0..=1.0);
    }

    #[func]
    fn set_open_low_pass_hz(&mut self, value: f64) {
        self.subject().set("open_low_pass_hz", &mut self.open_low_pass_hz, value, CUTOFFS);
    }

    #[func]
    fn set_closed_low_pass_hz(&mut self, value: f64) {
        self.subject().set("closed_low_pass_hz", &mut self.closed_low_pass_hz, value, CUTOFFS);
    }

    #[func]
    fn set_open_curve(&mut self, curve: Option<Gd<Curve>>) {
        self.open_curve = curve;
        self.subject().changed();
    }

    #[func]
    fn set_activation_radius(&mut self, value: f64) {
        self.subject().set_radius(&mut self.activation_radius, value);
    }
}

impl AudioPortal3D {
    fn subject(&self) -> Subject {
        Subject::of(&self.to_gd())
    }

    /// The portal as the core sees it, or `None` without a usable box. It may run the door source's script.
    pub fn declare(this: &Gd<Self>) -> Option<Portal> {
        let transform = Self::box_transform(this).filter(|&transform| Opening::of(transform).is_some())?;
        let door = Self::door_now(this);
        let portal = this.is_instance_valid().then(|| this.bind())?;
        Some(Portal {
            name: this.get_name().to_string(),
            transform,
            zones: portal.zones.map(|zone| zone.map(|id| ZoneId(to_core_id(id)))),
            door,
            activation_radius: to_radius(portal.activation_radius),
        })
    }

    /// The global transform that maps a unit cube onto the portal's box.
    pub fn box_transform(this: &Gd<Self>) -> Option<Affine3A> {
        Self::own_box(this).map(|own| placement(this) * own)
    }

    /// Like [`Self::box_transform`], but relative to the portal.
    pub fn own_box(this: &Gd<Self>) -> Option<Affine3A> {
        shapes::shapes_of(this).into_iter().find_map(|(shape, place)| match shape? {
            Shape::Box { size } => Some(place * Affine3A::from_scale(size)),
            _ => None,
        })
    }

    /// The leaves that have not been freed.
    pub fn living_leaves(&self) -> Vec<Gd<Node3D>> {
        self.leaves.clone().upcast_any_array().iter_shared().filter_map(|leaf| leaf.try_to().ok()).collect()
    }

    fn gap(this: &Gd<Self>) -> f64 {
        let (portal, leaves) = (this.bind(), this.bind().living_leaves());
        let own_box = (!leaves.is_empty() && this.is_inside_tree()).then(|| Self::own_box(this)).flatten();
        own_box.map_or(1.0, |own_box| portal.gap.borrow_mut().measure(&leaves, placement(this), own_box).into())
    }

    pub fn door_now(this: &Gd<Self>) -> Door {
        let progress = Self::get_open_progress(this.clone());
        // The door's script may have freed the portal.
        if this.is_instance_valid() { this.bind().door_at(progress as f32) } else { Door::default() }
    }

    pub fn door_at(&self, progress: f32) -> Door {
        let curve = self.open_curve.as_ref().filter(|curve| curve.get_point_count() > 0);
        let shaped = curve.map(|curve| curve.sample(progress)).filter(|openness| !openness.is_nan());
        Door {
            openness: shaped.unwrap_or(progress).clamp(0.0, 1.0),
            open_transmission: self.base_transmission as f32,
            closed_transmission: self.closed_transmission as f32,
            open_cutoff: Hertz(self.open_low_pass_hz as f32),
            closed_cutoff: Hertz(self.closed_low_pass_hz as f32),
        }
    }
}
