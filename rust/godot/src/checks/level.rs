//! The messages for mistakes that only show in the level as a whole.

use propagation_core::inspect::{LevelFault, level_faults};

use super::Level;

impl Level {
    /// Each fault's message, with the core's id of the node at fault.
    pub(super) fn faults(&mut self) -> Vec<(u64, String)> {
        let faults = if self.has_unreadable_shape { Vec::new() } else { level_faults(&mut self.scene) };
        faults.into_iter().map(|fault| self.explain(fault)).collect()
    }

    fn explain(&self, fault: LevelFault) -> (u64, String) {
        match fault {
            LevelFault::Sealed(zone) => (
                zone.0,
                "It has no opening, so no sound gets in or out. Add an AudioPortal3D, or set its Wall Transmission."
                    .to_owned(),
            ),
            LevelFault::Duplicate(portal, twin) => {
                let twin = self.scene.portal(twin).map_or("", |twin| &twin.name);
                let message =
                    format!("It is in the same opening as \"{twin}\", so twice the sound gets through. Delete one.");
                (portal.0, message)
            }
            LevelFault::Gap(portal, zone, meters) => (
                portal.0,
                format!(
                    "There is a gap of {meters:.1} m between its box and \"{}\", where the listener is in no room. \
                    Deepen the box along Z, or grow the zone. If it really leads outdoors, name that as Zone A or Zone B.",
                    self.name_of(zone)
                ),
            ),
            LevelFault::Jump(portal, change) => (
                portal.0,
                format!(
                    "The level jumps by {:.0} dB on a walk through it, since a zone begins or ends outside its box. End \
                    the zones at the wall, or deepen the box along Z.",
                    change.0
                ),
            ),
        }
    }
}
