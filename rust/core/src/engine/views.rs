//! Read-only views of what the listener hears, for scripts and for debug drawing.

use super::Propagator;
use crate::occlusion::DebugLine;
use crate::paths::{Arrival, Endpoint, PathFinder};
use crate::reverb::Acoustics;
use crate::scene::{BedId, PortalId, SoundId};
use crate::solver::Listener;
use crate::voices::SoundArrival;

/// The portal search that the views share. It is apart from playback's, which looking would otherwise advance.
/// Keeping it between calls halves the cost of a scene with its paths drawn.
#[derive(Default)]
pub(super) struct ViewSearch {
    finder: PathFinder,
    /// The search is stale when this changes.
    key: Option<ViewKey>,
}

#[derive(Clone, Copy, PartialEq)]
struct ViewKey {
    listener: Endpoint,
    scene_revision: u64,
    culling_revision: u64,
}

impl Propagator {
    /// A bed's voiced arrivals in the last tick, before smoothing. Each comes with the portals of its best path.
    pub fn arrivals(&self, bed: BedId) -> impl Iterator<Item = (&Arrival, &[PortalId])> {
        self.bed_plan.granted_to(bed).iter().map(|arrival| (arrival, self.bed_paths.portals(arrival)))
    }

    /// How a point sound reaches the listener, before smoothing: by its best path, and then by the loudest through
    /// each other opening.
    pub fn sound_arrivals(&self, sound: SoundId) -> Vec<SoundArrival> {
        self.view(|listener, finder| self.sounds.arrivals(sound, listener, finder)).flatten().unwrap_or_default()
    }

    /// The occlusion rays and detours of the point sounds that have a voice, and the listener's bounced rays.
    pub fn debug_rays(&self) -> Vec<DebugLine> {
        self.view(|listener, finder| {
            self.tracer.record_lines(|tracer| self.sounds.repeat_rays(listener, finder, tracer))
        })
        .unwrap_or_default()
    }

    /// The scene may have changed since the tick, so the listener is located again.
    fn view<T>(&self, look: impl FnOnce(&Listener, &mut PathFinder) -> T) -> Option<T> {
        let endpoint = Endpoint::of(&self.find_listener(self.listener_position()?), &self.scene);
        let key = ViewKey {
            listener: endpoint,
            scene_revision: self.scene.revision,
            culling_revision: self.rules.active.revision,
        };
        let mut search = self.view_search.borrow_mut();
        if search.key.replace(key) != Some(key) {
            search.finder.invalidate();
        }
        // The last tick's energy balance may name zones and portals that have been removed since.
        let no_reverb = (!self.reverb.is_solved_for(&self.scene)).then(Acoustics::default);
        let listener = Listener {
            world: self.rules.world(&self.scene, &self.obstacles),
            endpoint,
            velocity: None,
            carriers: &self.listener_carriers,
            holders: &self.listener_holders,
            acoustics: no_reverb.as_ref().unwrap_or(&self.reverb.acoustics),
        };
        Some(look(&listener, &mut search.finder))
    }
}
