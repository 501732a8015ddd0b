//! `AudioListenerZoneTracker3D`.

use godot::classes::notify::Node3DNotification;
use godot::classes::{Area3D, Camera3D, IArea3D, SphereShape3D};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use ordered_float::OrderedFloat;

use super::{AreaRole, area, editor_state, report_changes};
use crate::autoload::in_editor;
use crate::changes;
use crate::convert::placement;

const RADIUS_METERS: f32 = 0.1;

/// Hears from a character instead of from the camera.
///
/// Put it at a third-person character's head. Rooms and distances are then judged from here, while left and right
/// still follow the camera. It needs no shape. A first-person game does not need one. In split screen, it
/// belongs to the nearest listener.
#[derive(GodotClass)]
#[class(tool, base = Area3D)]
pub struct AudioListenerZoneTracker3D {
    base: Base<Area3D>,
}

#[godot_api]
impl IArea3D for AudioListenerZoneTracker3D {
    fn init(base: Base<Area3D>) -> Self {
        area::init(base.to_init_gd(), AreaRole::Detector);
        Self { base }
    }

    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            // The notification is used, since an attached script's `_ready` would replace a `ready` method here.
            Node3DNotification::READY if !in_editor() => self.watch_areas(),
            // Moves are not reported, since a tracker's position is read in every tick.
            Node3DNotification::TRANSFORM_CHANGED | Node3DNotification::LOCAL_TRANSFORM_CHANGED => {}
            _ => report_changes(self, what),
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        area::hide_managed(property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        editor_state::warnings_of(self.base().instance_id())
    }
}

impl AudioListenerZoneTracker3D {
    fn watch_areas(&self) {
        let mut area = self.base().clone();
        if area.get_shape_owners().is_empty() {
            let mut sphere = SphereShape3D::new_gd();
            sphere.set_radius(RADIUS_METERS);
            let owner = area.create_shape_owner(&self.to_gd());
            area.shape_owner_add_shape(owner, &sphere);
        }
        for signal in ["area_entered", "area_exited"] {
            area.connect(signal, &Callable::from_sync_fn("request_solve", |_| changes::request_solve()));
        }
    }
}

impl AudioListenerZoneTracker3D {
    /// The camera that is nearest to a tracker, and so the player that it is for in split screen. Cameras that are not
    /// current count too, since none is in the editor.
    pub fn nearest_camera(this: &Gd<Self>) -> Option<Gd<Camera3D>> {
        let (tree, place) = (this.get_tree(), placement(this).translation);
        let root = tree.get_edited_scene_root().or_else(|| Some(tree.get_root()?.upcast()))?;
        let found = root.find_children_ex("*").type_("Camera3D").owned(false).done();
        let cameras = found.iter_shared().filter_map(|node| node.try_cast::<Camera3D>().ok());
        let here = cameras.filter(|camera| camera.get_world_3d() == this.get_world_3d());
        here.min_by_key(|camera| OrderedFloat(placement(camera).translation.distance(place)))
    }
}
