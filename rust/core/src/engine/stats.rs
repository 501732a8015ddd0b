//! Counts for debugging and profiling.

use super::Propagator;

/// Counts for debugging and profiling. Those of culling and of solves are the main listener's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Zones in the scene.
    pub zones: usize,
    /// Portals in the scene.
    pub portals: usize,
    /// Beds in the scene.
    pub sources: usize,
    /// Point sounds that are playing, or whose audio is still travelling to the listener.
    pub sounds: usize,
    /// Zones that culling kept.
    pub active_zones: usize,
    /// Portals that culling kept.
    pub active_portals: usize,
    /// Voices in use, fading ones included.
    pub voices: usize,
    /// How many of those voices belong to point sounds.
    pub sound_voices: usize,
    /// Reverbs in use, those that are ringing out included.
    pub reverbs: usize,
    /// Solves so far, scheduled or forced.
    pub solves: usize,
    /// How many of those solves had to search the beds' paths again.
    pub searches: usize,
    /// Searches so far that answered [`Propagator::query`].
    pub hearing_searches: usize,
    /// Occlusion rays that playback has cast so far.
    pub rays: usize,
    /// Rays that have been bounced from the listener so far, with those that checked the detours they found.
    pub bounced_rays: usize,
}

impl Propagator {
    /// The counts as of now.
    pub fn stats(&self) -> Stats {
        let main = &self.listeners[0];
        Stats {
            zones: self.scene.zones.len(),
            portals: self.scene.portals.len(),
            sources: self.scene.beds.len(),
            sounds: self.sounds.len(),
            active_zones: main.active.zones.len(),
            active_portals: main.active.portals.len(),
            voices: self.bed_voices.voice_count() + self.sounds.voice_count(),
            sound_voices: self.sounds.voice_count(),
            reverbs: self.sounds.reverb_count(),
            solves: main.timer.solves,
            searches: main.bed_paths.searches,
            hearing_searches: self.queries.borrow().finder.searches,
            rays: self.listeners.iter().map(|listening| listening.tracer.casts()).sum(),
            bounced_rays: self.listeners.iter().map(|listening| listening.tracer.bounces.casts()).sum(),
        }
    }
}
