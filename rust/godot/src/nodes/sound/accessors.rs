//! The constants, the signal and the property accessors of `PropagatedSound3D`, which gdext needs in one block.

use super::*;
use crate::convert::alive;

/// The highest `volume_db`. It can be this high because `max_db` still caps what is heard.
const LOUDEST_VOLUME_DB: f64 = 120.0;
const MOST_POLYPHONY: i64 = 1024;
const PLAYBACK_TYPE_STREAM: i64 = 1;

#[godot_api]
impl PropagatedSound3D {
    /// For `attenuation_model`: 6 dB less for each doubling of the path's length, as in nature.
    #[constant]
    pub(super) const ATTENUATION_INVERSE_DISTANCE: i64 = 0;
    /// For `attenuation_model`: 12 dB less for each doubling.
    #[constant]
    pub(super) const ATTENUATION_INVERSE_SQUARE_DISTANCE: i64 = 1;
    /// For `attenuation_model`: 13.9 dB less for each doubling.
    #[constant]
    pub(super) const ATTENUATION_LOGARITHMIC: i64 = 2;
    /// For `attenuation_model`: only `max_distance` makes the level fall with distance.
    #[constant]
    pub(super) const ATTENUATION_DISABLED: i64 = 3;
    /// For `doppler_tracking`: motion leaves the pitch alone.
    #[constant]
    pub(super) const DOPPLER_TRACKING_DISABLED: i64 = 0;
    /// For `doppler_tracking`: on, for a node that is moved in `_process`.
    #[constant]
    pub(super) const DOPPLER_TRACKING_IDLE_STEP: i64 = 1;
    /// For `doppler_tracking`: on, for a node that is moved in `_physics_process`.
    #[constant]
    pub(super) const DOPPLER_TRACKING_PHYSICS_STEP: i64 = 2;

    /// Emitted when a play reaches the end of the stream, whether or not it was audible. Sound that is still travelling
    /// to the listener plays out, even if the node is freed now.
    #[signal]
    fn finished();

    /// Always `AudioServer.PLAYBACK_TYPE_STREAM`, whatever `playback_type` has been set to.
    #[func]
    pub(super) fn get_playback_type(&self) -> i64 {
        PLAYBACK_TYPE_STREAM
    }

    #[func]
    pub(super) fn _get_chosen_playback_type(&self) -> i64 {
        self.playback_type
    }

    #[func]
    pub(super) fn is_playing(&self) -> bool {
        !self.plays.is_empty() && !self.is_paused()
    }

    #[func]
    pub(super) fn set_playing(&mut self, playing: bool) {
        if playing { self.start(0.0) } else { self.stop() }
    }

    #[func]
    pub(super) fn get_stream_paused(&self) -> bool {
        self.stream_paused || (!self.plays.is_empty() && self.is_paused())
    }

    #[func]
    pub(super) fn set_stream_paused(&mut self, paused: bool) {
        if std::mem::replace(&mut self.stream_paused, paused) != paused {
            changes::announce_speed_change();
        }
        self.subject().changed();
    }

    #[func]
    pub(super) fn set_stream(&mut self, stream: Option<Gd<AudioStream>>) {
        self.stop();
        self.stream = stream;
        if in_editor() {
            self.base_mut().notify_property_list_changed();
        }
    }

    #[func]
    pub(super) fn set_attenuation_model(&mut self, value: i64) {
        self.subject().set_count(
            "attenuation_model",
            &mut self.attenuation_model,
            value,
            0..=Self::ATTENUATION_DISABLED,
        );
    }

    #[func]
    pub(super) fn set_attenuation_curve(&mut self, curve: Option<Gd<Curve>>) {
        let resample = self.base().callable("_resample_curve");
        if let Some(mut old) = self.attenuation_curve.take().filter(|old| old.is_connected("changed", &resample)) {
            old.disconnect("changed", &resample);
        }
        self.attenuation_curve = curve;
        // It may be connected already, since a hot reload sets the curve again and keeps its connections.
        if let Some(curve) = self.attenuation_curve.as_mut().filter(|curve| !curve.is_connected("changed", &resample)) {
            curve.connect("changed", &resample);
        }
        self._resample_curve();
    }

    #[func]
    pub(super) fn _resample_curve(&mut self) {
        self.curve_gains = self.attenuation_curve.as_ref().map_or_else(Vec::new, playing::gains_of);
        self.subject().changed();
    }

    #[func]
    pub(super) fn set_emitter_shape(&mut self, shape: Option<Gd<Shape3D>>) {
        self.replace_emitter_shape(shape);
    }

    #[func]
    pub(super) fn get_emitter_path(&self) -> Option<Gd<Path3D>> {
        alive(self.path)
    }

    #[func]
    pub(super) fn set_emitter_path(&mut self, path: Option<Gd<Path3D>>) {
        self.replace_emitter_path(path);
    }

    #[func]
    pub(super) fn _reread_emitter(&self) {
        self.outline.clear();
        self.subject().changed();
    }

    #[func]
    pub(super) fn set_volume_db(&mut self, value: f64) {
        self.subject().set_level_up_to("volume_db", &mut self.volume_db, value, LOUDEST_VOLUME_DB);
    }

    #[func]
    pub(super) fn get_volume_linear(&self) -> f64 {
        10f64.powf(self.volume_db / 20.0)
    }

    #[func]
    pub(super) fn set_volume_linear(&mut self, value: f64) {
        let mut linear = self.get_volume_linear();
        self.subject().set("volume_linear", &mut linear, value, 0.0..=10f64.powf(LOUDEST_VOLUME_DB / 20.0));
        self.volume_db = 20.0 * linear.log10();
    }

    #[func]
    pub(super) fn set_unit_size(&mut self, value: f64) {
        self.subject().set("unit_size", &mut self.unit_size, value, 0.001..=1e6);
    }

    #[func]
    pub(super) fn set_max_db(&mut self, value: f64) {
        self.subject().set_level("max_db", &mut self.max_db, value);
    }

    #[func]
    pub(super) fn set_pitch_scale(&mut self, value: f64) {
        self.subject().set_pitch(&mut self.pitch_scale, value);
    }

    #[func]
    pub(super) fn is_autoplay_enabled(&self) -> bool {
        self.autoplay
    }

    #[func]
    pub(super) fn set_max_distance(&mut self, value: f64) {
        self.subject().set("max_distance", &mut self.max_distance, value, 0.0..=1e7);
    }

    #[func]
    pub(super) fn set_max_polyphony(&mut self, value: i64) {
        self.subject().set_count("max_polyphony", &mut self.max_polyphony, value, 1..=MOST_POLYPHONY);
        self.plays.limit_to(self.max_polyphony as usize);
    }

    #[func]
    pub(super) fn set_panning_strength(&mut self, value: f64) {
        self.subject().set("panning_strength", &mut self.panning_strength, value, 0.0..=1000.0);
    }

    #[func]
    pub(super) fn set_bus(&mut self, bus: StringName) {
        self.bus = bus;
        self.subject().changed();
    }

    #[func]
    pub(super) fn set_use_propagation(&mut self, value: bool) {
        self.use_propagation = value;
        self.subject().changed();
    }

    #[func]
    pub(super) fn set_use_occlusion(&mut self, value: bool) {
        self.use_occlusion = value;
        self.subject().changed();
    }

    #[func]
    pub(super) fn set_allow_reverb_send(&mut self, value: bool) {
        self.allow_reverb_send = value;
        self.subject().changed();
    }

    #[func]
    pub(super) fn set_reverb_send_db(&mut self, value: f64) {
        self.subject().set_level("reverb_send_db", &mut self.reverb_send_db, value);
    }

    #[func]
    pub(super) fn set_use_distance_filter(&mut self, value: bool) {
        self.use_distance_filter = value;
        self.subject().changed();
        if in_editor() {
            self.base_mut().notify_property_list_changed();
        }
    }

    #[func]
    pub(super) fn set_attenuation_filter_cutoff_hz(&mut self, attenuation_filter_cutoff_hz: f64) {
        let (subject, field) = (self.subject(), &mut self.attenuation_filter_cutoff_hz);
        subject.set("attenuation_filter_cutoff_hz", field, attenuation_filter_cutoff_hz, 0.0..=96_000.0);
    }

    #[func]
    pub(super) fn set_attenuation_filter_db(&mut self, attenuation_filter_db: f64) {
        let (subject, field) = (self.subject(), &mut self.attenuation_filter_db);
        subject.set("attenuation_filter_db", field, attenuation_filter_db, -1000.0..=20.0);
    }

    #[func]
    pub(super) fn set_use_delay(&mut self, value: bool) {
        self.use_delay = value;
        self.subject().changed();
    }

    #[func]
    pub(super) fn set_priority(&mut self, value: i32) {
        self.priority = value;
        self.subject().changed();
    }

    #[func]
    pub(super) fn set_category(&mut self, category: StringName) {
        self.category = category;
        self.subject().changed();
    }

    #[func]
    pub(super) fn is_emission_angle_enabled(&self) -> bool {
        self.emission_angle_enabled
    }

    #[func]
    pub(super) fn set_emission_angle_enabled(&mut self, value: bool) {
        self.emission_angle_enabled = value;
        self.subject().changed();
    }

    #[func]
    pub(super) fn get_emission_angle(&self) -> f64 {
        self.emission_angle_degrees
    }

    #[func]
    pub(super) fn set_emission_angle(&mut self, degrees: f64) {
        self.subject().set("emission_angle_degrees", &mut self.emission_angle_degrees, degrees, 0.0..=90.0);
    }

    #[func]
    pub(super) fn set_emission_angle_filter_attenuation_db(&mut self, value: f64) {
        let property = "emission_angle_filter_attenuation_db";
        self.subject().set(property, &mut self.emission_angle_filter_attenuation_db, value, -80.0..=0.0);
    }

    #[func]
    pub(super) fn set_doppler_tracking(&mut self, value: i64) {
        let range = 0..=Self::DOPPLER_TRACKING_PHYSICS_STEP;
        self.subject().set_count("doppler_tracking", &mut self.doppler_tracking, value, range);
    }
}
