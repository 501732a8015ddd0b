//! The methods of `PropagatedSound3D` other than property accessors.

use godot::classes::AudioStreamPlayback;
use godot::prelude::*;

use super::{ActivePlay, PropagatedSound3D};
use crate::nodes::queries;

#[godot_api(secondary)]
impl PropagatedSound3D {
    /// Plays the stream, from `from_position` seconds in. The sound starts in the next physics tick. If this is called
    /// several times before then, only the last call counts.
    #[func]
    fn play(&mut self, #[opt(default = 0.0)] from_position: f64) {
        self.start(from_position);
    }

    /// Continues from `to_position` seconds into the stream. It does nothing while the sound is stopped or paused.
    #[func]
    fn seek(&mut self, to_position: f64) {
        if self.is_playing() {
            self.stop();
            self.start(to_position);
        }
    }

    /// Stops every play, without emitting `finished`.
    #[func]
    pub(super) fn stop(&mut self) {
        self.plays.limit_to(0);
        self.set_stream_paused(false);
    }

    /// How many seconds into the stream the latest play is, ignoring the delay on the way to the listener. It is 0 when
    /// nothing plays.
    #[func]
    fn get_playback_position(&self) -> f64 {
        self.plays.latest().map_or(0.0, |ActivePlay { play, prepared, .. }| {
            let heard = || queries::manager()?.playback_position(self.base().instance_id(), play.id);
            prepared.live_position().or_else(heard).unwrap_or(play.from)
        })
    }

    /// Whether `get_stream_playback` has something to return.
    #[func]
    fn has_stream_playback(&self) -> bool {
        !self.plays.is_empty()
    }

    /// Returns the latest play's playback, or null. The playback of a generator, polyphonic or interactive stream lasts
    /// for the whole play. That of a WAV, Ogg Vorbis or MP3 file runs only while the play has a voice, so do not keep
    /// it.
    #[func]
    fn get_stream_playback(&self) -> Option<Gd<AudioStreamPlayback>> {
        let ActivePlay { play, prepared, .. } = self.plays.latest()?;
        prepared
            .live_playback()
            .or_else(|| queries::manager()?.playback_of(play.id))
            .or_else(|| prepared.new_file_playback())
    }

    /// Returns how the dry sound reaches the listener, before smoothing: one dictionary for the best path, and then one
    /// for the loudest path through each other opening. It is empty while nothing plays or arrives. The keys are
    /// `volume_db`, `cutoff_hz`, `direction` (a global unit vector from the listener), `spread`, `distance`, `portals`
    /// (in order from the source) and `occlusion`. While the sound takes a detour round an obstacle, there are also
    /// `gate` (the global position of the diffraction point nearest the listener), `dry_angle` and `wet_angle` (in
    /// degrees).
    #[func(gd_self)]
    fn get_arrivals(this: Gd<Self>) -> Array<VarDictionary> {
        queries::arrivals_of(this.instance_id())
    }
}
