//! `PortalDoorSource`, and the method and signal that make any node a door source.

use godot::prelude::*;

use crate::input::Subject;

/// Any node with this method can be a portal's door source.
pub const DOOR_METHOD: &str = "get_open_progress";
/// A door source with this signal does not need to be polled.
pub const DOOR_SIGNAL: &str = "open_progress_changed";

/// Tells an `AudioPortal3D` how far open its door is, from a property that a tween or an animation can drive.
///
/// Any node can do the same job, in any language. It needs the method `get_open_progress() -> float`, and may have
/// the signal `open_progress_changed`. With the signal a change is heard at once; without it, at the next solve.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct PortalDoorSource {
    /// How far open the door is, from 0 (shut) to 1 (open). Values outside that range are clamped.
    #[export(range = (0.0, 1.0, 0.001))]
    #[var(set)]
    open_progress: f64,
    base: Base<Node>,
}

#[godot_api]
impl PortalDoorSource {
    /// Emitted when `open_progress` changes.
    #[signal]
    fn open_progress_changed();

    #[func]
    fn set_open_progress(&mut self, value: f64) {
        if self.store(value) {
            self.base_mut().call_deferred("emit_signal", vslice![DOOR_SIGNAL]);
        }
    }
}

#[godot_api]
impl INode for PortalDoorSource {
    // A signal handler that freed this node while it is bound would abort the game. A setter always runs bound, and so
    // has to defer the signal. Assignments are intercepted here instead, where the signal can be emitted at once.
    #[func(gd_self)]
    fn on_set(mut this: Gd<Self>, property: StringName, value: Variant) -> bool {
        let Some(value) = value.try_to_relaxed().ok().filter(|_| property == "open_progress") else { return false };
        if this.bind_mut().store(value) {
            this.emit_signal(DOOR_SIGNAL, &[]);
        }
        true
    }
}

impl PortalDoorSource {
    /// Returns whether the progress changed.
    fn store(&mut self, value: f64) -> bool {
        let before = self.open_progress;
        // The value is clamped first so that it is not warned about, since an elastic tween overshoots on purpose.
        Subject::of(&self.to_gd()).set("open_progress", &mut self.open_progress, value.clamp(0.0, 1.0), 0.0..=1.0);
        self.open_progress != before
    }
}
