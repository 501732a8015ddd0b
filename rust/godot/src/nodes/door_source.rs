//! `PortalDoorSource`, and the interface that it is named for.

use godot::prelude::*;

use crate::input::Subject;

/// What makes any node a door source.
pub const DOOR_METHOD: &str = "get_open_progress";
/// What saves a door source from being polled.
pub const DOOR_SIGNAL: &str = "open_progress_changed";

/// Tells an `AudioPortal3D` how far open its door is, from a property that a tween or an animation can drive.
///
/// Any node can do the same job, in any language. It needs the method `get_open_progress() -> float`, and may have
/// the signal `open_progress_changed`. With the signal a change is heard at once; without it, at the next solve.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct PortalDoorSource {
    /// From 0 (shut) to 1 (open). Values past either end are clamped.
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
        let before = self.open_progress;
        // A springy tween overshoots, which is no mistake.
        Subject::of(&self.to_gd()).set("open_progress", &mut self.open_progress, value.clamp(0.0, 1.0), 0.0..=1.0);
        if self.open_progress != before {
            self.signals().open_progress_changed().emit();
        }
    }
}
