//! Read-only views of what the listener hears, for scripts and for debug drawing.

use super::Propagator;
use super::listening::{ListenerPose, Listening};
use crate::occlusion::DebugLine;
use crate::paths::{Arrival, Endpoint, PathFinder, find_listener};
use crate::reverb::Acoustics;
use crate::scene::{BedId, PortalId, SoundId, World};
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
    /// With the index of the listener that it belongs to.
    culling_revision: (usize, u64),
}

impl Propagator {
    /// A bed's voiced arrivals in the last tick, before smoothing. Each comes with the portals of its best path.
    pub fn arrivals(&self, bed: BedId) -> impl Iterator<Item = (&Arrival, &[PortalId])> {
        let (listener, arrivals) = self.bed_plan.granted_to(bed);
        arrivals.iter().map(move |arrival| (arrival, self.listeners[listener].bed_paths.portals(arrival)))
    }

    /// The listener that a bed is rendered for.
    pub(crate) fn listener_of_bed(&self, bed: BedId) -> &ListenerPose {
        self.pose(self.bed_plan.granted_to(bed).0)
    }

    pub(crate) fn pose(&self, listener: usize) -> &ListenerPose {
        &self.listeners[listener].pose
    }

    /// How a point sound reaches its listener, before smoothing: by its best path, and then by the loudest through
    /// each other opening.
    pub fn sound_arrivals(&self, sound: SoundId) -> Vec<SoundArrival> {
        let arrivals = |index| self.view(index, |listener, finder| self.sounds.arrivals(sound, listener, finder))?;
        self.sounds.listener_of(sound).and_then(arrivals).unwrap_or_default()
    }

    /// The occlusion rays and detours of the point sounds that have a voice, and the listeners' bounced rays.
    pub fn debug_rays(&self) -> Vec<DebugLine> {
        let rays = |listener: &Listener, finder: &mut PathFinder| {
            self.listeners[listener.index]
                .tracer
                .record_lines(|tracer| self.sounds.repeat_rays(listener, finder, tracer))
        };
        (0..self.listeners.len()).filter_map(|index| self.view(index, rays)).flatten().collect()
    }

    /// The scene may have changed since the tick, so the listener is located again.
    fn view<T>(&self, index: usize, look: impl FnOnce(&Listener, &mut PathFinder) -> T) -> Option<T> {
        let Listening { pose, location, active, reverb, .. } = &self.listeners[index];
        let endpoint =
            Endpoint::of(&find_listener(location.as_ref()?.position, &self.scene, &self.obstacles), &self.scene);
        let key = ViewKey {
            listener: endpoint,
            scene_revision: self.scene.revision,
            culling_revision: (index, active.revision),
        };
        let mut search = self.view_search.borrow_mut();
        if search.key.replace(key) != Some(key) {
            search.finder.invalidate();
        }
        // The last tick's energy balance may name zones and portals that have been removed since.
        let no_reverb = (!reverb.is_solved_for(&self.scene)).then(Acoustics::default);
        let listener = Listener {
            index,
            world: World { active: Some(active), ..self.rules.world(&self.scene, &self.obstacles) },
            endpoint,
            velocity: None,
            carriers: &pose.carriers,
            holders: &pose.holders,
            acoustics: no_reverb.as_ref().unwrap_or(&reverb.acoustics),
        };
        Some(look(&listener, &mut search.finder))
    }
}
