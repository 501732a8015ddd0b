//! Finds each world's listeners.

use glam::{Mat3, Vec3};
use godot::classes::camera_3d::DopplerTracking;
use godot::classes::sub_viewport::UpdateMode;
use godot::classes::{SceneTree, SubViewport, SubViewportContainer, Viewport, Window};
use godot::prelude::*;
use propagation_core::geometry::is_usable_point;

use crate::convert::head_of;

/// The group that Godot keeps every viewport in.
const VIEWPORTS: &str = "_viewports";

pub struct Listener {
    pub world: InstanceId,
    pub viewport: Gd<Viewport>,
    pub node: Gd<Node3D>,
    pub position: Vec3,
    pub head: Mat3,
    /// Whether the listener's own motion causes a Doppler shift.
    pub doppler: bool,
    pub is_camera: bool,
}

/// The usable listeners of the worlds in use, in order of precedence: an `AudioListener3D` before a camera, then by the
/// viewport's path. That puts the main window first, whatever the order of the nodes.
pub fn find_listeners(tree: &Gd<SceneTree>, is_used: impl Fn(InstanceId) -> bool) -> Vec<Listener> {
    let viewports = tree.get_nodes_in_group(VIEWPORTS);
    let mut listeners: Vec<_> =
        (viewports.iter_shared()).filter_map(|viewport| Listener::of(viewport.try_cast().ok()?, &is_used)).collect();
    if listeners.len() > 1 {
        listeners.sort_by_cached_key(|listener| (listener.is_camera, listener.viewport.get_path().to_string()));
    }
    listeners
}

impl Listener {
    fn of(viewport: Gd<Viewport>, is_used: impl Fn(InstanceId) -> bool) -> Option<Self> {
        let world = viewport.is_audio_listener_3d().then(|| viewport.find_world_3d())??.instance_id();
        if !is_used(world) {
            return None;
        }
        let explicit = viewport.get_audio_listener_3d();
        let is_camera = explicit.is_none();
        let (doppler, node): (_, Gd<Node3D>) = match explicit {
            // The property is read by name, since `AudioListener3D` lacks it in Godot 4.4.
            Some(listener) => (listener.get("doppler_tracking").booleanize(), listener.upcast()),
            None => viewport
                .get_camera_3d()
                .map(|it| (it.get_doppler_tracking() != DopplerTracking::DISABLED, it.upcast()))?,
        };
        let (head, position) = head_of(&node);
        is_usable_point(position).then_some(Self { world, viewport, node, position, head, doppler, is_camera })
    }

    /// Whether its viewport is drawn and may be on screen, as that of a player who has joined is.
    pub fn is_shown(&self) -> bool {
        let container = self.viewport.get_parent().and_then(|parent| parent.try_cast::<SubViewportContainer>().ok());
        match_class! { self.viewport.clone(),
            view @ SubViewport => {
                view.get_update_mode() != UpdateMode::DISABLED && container.is_none_or(|it| it.is_visible_in_tree())
            },
            window @ Window => window.is_visible(),
            _ => true,
        }
    }
}

/// The warning for a node whose viewport has no usable listener, with the remedy.
pub fn why_no_listener(node: &Gd<Node>) -> String {
    let Some(viewport) = node.get_viewport() else { return String::new() };
    let remedy = if viewport.get_camera_3d().is_none() && viewport.get_audio_listener_3d().is_none() {
        "has no current Camera3D or AudioListener3D. Add one"
    } else if viewport.is_audio_listener_3d() {
        "has a listener whose position is not a finite number. Correct its transform"
    } else {
        "does not listen. Turn on its audio_listener_enable_3d"
    };
    format!("It cannot be heard, because the viewport \"{}\" {remedy}.", viewport.get_path())
}
