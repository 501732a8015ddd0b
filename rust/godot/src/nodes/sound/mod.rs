//! `PropagatedSound3D`: what scripts and the inspector see of it.

mod methods;
mod parameters;
mod playing;
mod plays;

use godot::classes::notify::Node3DNotification;
use godot::classes::{AudioStream, Curve};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use propagation_core::scene::{Carriers, Holders};

pub use playing::Declaration;
pub use plays::Started;

use super::{holders_of, in_editor, list_buses, track};
use crate::colliders::carriers_of;
use crate::input::Subject;
use crate::voices::Parameters;
use crate::{changes, editor, manager};
use plays::Plays;

/// `max_db` keeps even this from being deafening.
const LOUDEST_VOLUME_DB: f64 = 120.0;
const MOST_POLYPHONY: i64 = 1024;
const PLAYBACK_TYPE_STREAM: i64 = 1;

/// A sound at a point that is heard round corners and through doorways. It stands in for an `AudioStreamPlayer3D`.
///
/// Use **Change Type** on an `AudioStreamPlayer3D`: its properties, methods and `finished` signal keep their names
/// and defaults, and in the open it is as loud. Between zones the sound follows the shortest line through the
/// portals. It is as quiet and as late as that line is long, loses level and treble at each bend and door, and comes
/// from the last bend. Colliders in its way muffle it by how far round them it must go. Any number can play, and the manager gives its voices to the loudest.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct PropagatedSound3D {
    /// The sound. Setting it stops what is playing.
    #[export]
    #[var(set)]
    pub(crate) stream: Option<Gd<AudioStream>>,
    /// How the level falls with the length of the route: one of the `ATTENUATION_` constants.
    #[export(enum = (Inverse, InverseSquare, Logarithmic, Disabled))]
    #[var(set)]
    attenuation_model: i64,
    /// Replaces `attenuation_model` and `unit_size`. Its height is a linear gain, and its width spans `max_distance`,
    /// or 25 m while that is 0.
    #[export]
    #[var(set)]
    attenuation_curve: Option<Gd<Curve>>,
    /// The level before distance and losses. A `HearingSensor3D` takes it as the sound's loudness.
    #[export(range = (-80.0, 80.0, 0.001, suffix = "dB"))]
    #[var(set)]
    volume_db: f64,
    /// `volume_db` as a linear gain.
    #[var(get, set)]
    volume_linear: PhantomVar<f64>,
    /// The length of route at which the level is `volume_db`. A larger one carries further.
    #[export(range = (0.1, 100.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 10.0)]
    unit_size: f64,
    /// Caps `volume_db` and the gain from being close, together. Doors, bends and walls take their share after it.
    #[export(range = (-24.0, 6.0, 0.001, suffix = "dB"))]
    #[var(set)]
    #[init(val = 3.0)]
    max_db: f64,
    /// Playback speed, which changes the pitch with it.
    #[export(range = (0.01, 4.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    pitch_scale: f64,
    /// Whether it is playing and not paused, heard or not. Setting it calls `play` or `stop`. It is not saved.
    #[var(get = is_playing, set, usage_flags = [EDITOR])]
    playing: PhantomVar<bool>,
    /// Calls `play` whenever it enters the tree.
    #[export]
    #[var(get = is_autoplay_enabled)]
    pub(crate) autoplay: bool,
    /// Holds it where it is. `play` and `stop` clear this. It also reads true while the tree pauses the sound.
    #[var(get, set, usage_flags = [EDITOR])]
    stream_paused: bool,
    /// The level also falls in a straight line to silence at this length of route. 0 is no limit.
    #[export(range = (0.0, 4096.0, 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    max_distance: f64,
    /// How many calls of `play` can sound together, each on a voice of its own. One more cuts off the oldest.
    #[export]
    #[var(set)]
    #[init(val = 1)]
    max_polyphony: i64,
    /// Scales how far it is panned, together with the project setting `audio/general/3d_panning_strength`.
    #[export(range = (0.0, 3.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    panning_strength: f64,
    /// The audio bus that it plays on.
    #[export]
    #[var(set)]
    #[init(val = "Master".into())]
    bus: StringName,

    /// When false, it ignores zones, portals and colliders, and is heard as in the open.
    #[export_group(name = "Propagation")]
    #[export]
    #[var(set)]
    #[init(val = true)]
    pub(crate) use_propagation: bool,
    /// Whether colliders between it and the listener, or a sensor, muffle it. The physics bodies that it is a
    /// descendant of never do, and nothing hides it from a listener who carries it.
    #[export]
    #[var(set)]
    #[init(val = true)]
    use_occlusion: bool,
    /// Whether it makes its room ring. When false, only its dry sound is heard, also by sensors.
    #[export]
    #[var(set)]
    #[init(val = true)]
    allow_reverb_send: bool,
    /// Added to its reverb, after the manager's `max_room_gain_db` has limited that. Sensors ignore it.
    #[export(range = (-60.0, 12.0, 0.1, or_less, or_greater, suffix = "dB"))]
    #[var(set)]
    reverb_send_db: f64,
    /// Whether `play` and `stop` are heard only when they have travelled the route at the speed of sound. `playing`,
    /// `finished` and `get_playback_position` never wait.
    #[export]
    #[var(set)]
    #[init(val = true)]
    use_delay: bool,
    /// When there are more sounds than voices, those with a higher priority are kept, however quiet.
    #[export]
    #[var(set)]
    priority: i32,
    /// What a `SoundVisualizer3D` shows it as: `gunfire`, `impacts`, `footsteps`, `building`, or a name of your own.
    #[export]
    #[var(set, hint = ENUM_SUGGESTION, hint_string = "gunfire,impacts,footsteps,building")]
    category: StringName,

    /// Makes it duller when its route leaves outside a cone round its -Z axis.
    #[export_group(name = "Emission Angle", prefix = "emission_angle")]
    #[export]
    #[var(get = is_emission_angle_enabled, set)]
    emission_angle_enabled: bool,
    /// From the middle of the cone to its edge.
    #[export(range = (0.1, 90.0, 0.1, degrees))]
    #[var(get = get_emission_angle, set = set_emission_angle)]
    #[init(val = 45.0)]
    emission_angle_degrees: f64,
    /// How much treble is lost outside the cone.
    #[export(range = (-80.0, 0.0, 0.1, suffix = "dB"))]
    #[var(set)]
    #[init(val = -12.0)]
    emission_angle_filter_attenuation_db: f64,

    /// Either kind of tracking makes motion along the route shift its pitch. The listener's own motion counts if the
    /// camera has Doppler tracking on.
    #[export_group(name = "Doppler", prefix = "doppler_")]
    #[export(enum = (Disabled, Idle, Physics))]
    #[var(set)]
    doppler_tracking: i64,

    /// Accepted for scripts written for `AudioStreamPlayer3D`. Air absorption, bends and doors replace it.
    #[var]
    #[init(val = 5000.0)]
    attenuation_filter_cutoff_hz: f64,
    /// Accepted for scripts written for `AudioStreamPlayer3D`. Air absorption, bends and doors replace it.
    #[var]
    #[init(val = -24.0)]
    attenuation_filter_db: f64,
    /// Accepted for scripts written for `AudioStreamPlayer3D`. Zones replace the areas that it would choose.
    #[var]
    #[init(val = 1)]
    area_mask: i64,
    /// Accepted for scripts written for `AudioStreamPlayer3D`. The sound is always streamed, since samples cannot be
    /// filtered.
    #[var(get = _get_chosen_playback_type)]
    playback_type: i64,

    plays: Plays,
    parameters: Parameters,
    /// Samples of `attenuation_curve`.
    curve_gains: Vec<f32>,
    carriers: Carriers,
    holders: Holders,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for PropagatedSound3D {
    fn on_notification(&mut self, what: Node3DNotification) {
        if what == Node3DNotification::ENTER_TREE {
            // As on Godot's player, so that a scaled parent neither skews the emission cone nor scales the children.
            self.base_mut().set_disable_scale(true);
        }
        if what == Node3DNotification::ENTER_TREE && !in_editor() {
            manager::warn_if_missing(self.base().clone().upcast());
            self.carriers = carriers_of(self.base().clone().upcast());
            self.holders = holders_of(self.base().clone().upcast());
            if self.autoplay {
                self.start(0.0);
            }
        }
        if !matches!(what, Node3DNotification::TRANSFORM_CHANGED | Node3DNotification::LOCAL_TRANSFORM_CHANGED) {
            track(self, what);
        } else if !self.plays.0.is_empty() {
            changes::mark_moved(self.base().instance_id());
        } else if self.base().get_script().is_none() {
            // A script may want these notifications for itself.
            self.report_moves(false);
        }
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        let is_parameter = parameters::is_parameter(&property);
        if is_parameter {
            self.plays.0.iter().for_each(|started| started.track.set_parameter(&property, &value));
            self.parameters.retain(|(name, _)| *name != property);
            self.parameters.push((property, value));
        }
        is_parameter
    }

    fn on_get(&self, property: StringName) -> Option<Variant> {
        let stream = self.stream.as_ref().filter(|_| parameters::is_parameter(&property))?;
        Some(parameters::get(stream, &self.parameters, &property))
    }

    fn on_get_property_list(&mut self) -> Vec<PropertyInfo> {
        self.stream.as_ref().map_or_else(Vec::new, |stream| parameters::list(stream, &self.parameters))
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        list_buses(property, None);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        editor::warnings_of(self.base().instance_id())
    }
}

#[godot_api]
impl PropagatedSound3D {
    /// For `attenuation_model`: 6 dB less for each doubling of the route, as in nature.
    #[constant]
    const ATTENUATION_INVERSE_DISTANCE: i64 = 0;
    /// For `attenuation_model`: 12 dB less for each doubling.
    #[constant]
    const ATTENUATION_INVERSE_SQUARE_DISTANCE: i64 = 1;
    /// For `attenuation_model`: 13.9 dB less for each doubling.
    #[constant]
    const ATTENUATION_LOGARITHMIC: i64 = 2;
    /// For `attenuation_model`: only `max_distance` makes it fall with distance.
    #[constant]
    const ATTENUATION_DISABLED: i64 = 3;
    /// For `doppler_tracking`: motion leaves the pitch alone.
    #[constant]
    const DOPPLER_TRACKING_DISABLED: i64 = 0;
    /// For `doppler_tracking`: on, for a node that is moved in `_process`.
    #[constant]
    const DOPPLER_TRACKING_IDLE_STEP: i64 = 1;
    /// For `doppler_tracking`: on, for a node that is moved in `_physics_process`.
    #[constant]
    const DOPPLER_TRACKING_PHYSICS_STEP: i64 = 2;

    /// Emitted when a play reaches the end of the stream, heard or not. What is still on its way to the listener is
    /// heard out, even if the node is freed now.
    #[signal]
    fn finished();

    /// Always `AudioServer.PLAYBACK_TYPE_STREAM`, whatever `playback_type` has been set to.
    #[func]
    fn get_playback_type(&self) -> i64 {
        PLAYBACK_TYPE_STREAM
    }

    #[func]
    fn _get_chosen_playback_type(&self) -> i64 {
        self.playback_type
    }

    #[func]
    fn is_playing(&self) -> bool {
        !self.plays.0.is_empty() && !self.is_paused()
    }

    #[func]
    fn set_playing(&mut self, playing: bool) {
        if playing { self.start(0.0) } else { self.stop() }
    }

    #[func]
    fn get_stream_paused(&self) -> bool {
        self.stream_paused || (!self.plays.0.is_empty() && self.is_paused())
    }

    #[func]
    fn set_stream_paused(&mut self, paused: bool) {
        if std::mem::replace(&mut self.stream_paused, paused) != paused {
            changes::announce_pace();
        }
        self.subject().changed();
    }

    #[func]
    fn set_stream(&mut self, stream: Option<Gd<AudioStream>>) {
        self.stop();
        self.stream = stream;
        if in_editor() {
            self.base_mut().notify_property_list_changed();
        }
    }

    #[func]
    fn set_attenuation_model(&mut self, value: i64) {
        self.subject().set_count(
            "attenuation_model",
            &mut self.attenuation_model,
            value,
            0..=Self::ATTENUATION_DISABLED,
        );
    }

    #[func]
    fn set_attenuation_curve(&mut self, curve: Option<Gd<Curve>>) {
        let resample = self.base().callable("_resample_curve");
        if let Some(mut old) = self.attenuation_curve.take().filter(|old| old.is_connected("changed", &resample)) {
            old.disconnect("changed", &resample);
        }
        self.attenuation_curve = curve;
        // Reloading the library sets the curve again, and keeps its connections.
        if let Some(curve) = self.attenuation_curve.as_mut().filter(|curve| !curve.is_connected("changed", &resample)) {
            curve.connect("changed", &resample);
        }
        self._resample_curve();
    }

    #[func]
    fn _resample_curve(&mut self) {
        self.curve_gains = self.attenuation_curve.as_ref().map_or_else(Vec::new, playing::gains_of);
        self.subject().changed();
    }

    #[func]
    fn set_volume_db(&mut self, value: f64) {
        self.subject().set_level_up_to("volume_db", &mut self.volume_db, value, LOUDEST_VOLUME_DB);
    }

    #[func]
    fn get_volume_linear(&self) -> f64 {
        10f64.powf(self.volume_db / 20.0)
    }

    #[func]
    fn set_volume_linear(&mut self, value: f64) {
        let mut linear = self.get_volume_linear();
        self.subject().set("volume_linear", &mut linear, value, 0.0..=10f64.powf(LOUDEST_VOLUME_DB / 20.0));
        self.volume_db = 20.0 * linear.log10();
    }

    #[func]
    fn set_unit_size(&mut self, value: f64) {
        self.subject().set("unit_size", &mut self.unit_size, value, 0.001..=1e6);
    }

    #[func]
    fn set_max_db(&mut self, value: f64) {
        self.subject().set_level("max_db", &mut self.max_db, value);
    }

    #[func]
    fn set_pitch_scale(&mut self, value: f64) {
        self.subject().set_pitch(&mut self.pitch_scale, value);
    }

    #[func]
    fn is_autoplay_enabled(&self) -> bool {
        self.autoplay
    }

    #[func]
    fn set_max_distance(&mut self, value: f64) {
        self.subject().set("max_distance", &mut self.max_distance, value, 0.0..=1e7);
    }

    #[func]
    fn set_max_polyphony(&mut self, value: i64) {
        self.subject().set_count("max_polyphony", &mut self.max_polyphony, value, 1..=MOST_POLYPHONY);
        self.plays.limit_to(self.max_polyphony as usize);
    }

    #[func]
    fn set_panning_strength(&mut self, value: f64) {
        self.subject().set("panning_strength", &mut self.panning_strength, value, 0.0..=1000.0);
    }

    #[func]
    fn set_bus(&mut self, bus: StringName) {
        self.bus = bus;
        self.subject().changed();
    }

    #[func]
    fn set_use_propagation(&mut self, value: bool) {
        self.use_propagation = value;
        self.subject().changed();
    }

    #[func]
    fn set_use_occlusion(&mut self, value: bool) {
        self.use_occlusion = value;
        self.subject().changed();
    }

    #[func]
    fn set_allow_reverb_send(&mut self, value: bool) {
        self.allow_reverb_send = value;
        self.subject().changed();
    }

    #[func]
    fn set_reverb_send_db(&mut self, value: f64) {
        self.subject().set_level("reverb_send_db", &mut self.reverb_send_db, value);
    }

    #[func]
    fn set_use_delay(&mut self, value: bool) {
        self.use_delay = value;
        self.subject().changed();
    }

    #[func]
    fn set_priority(&mut self, value: i32) {
        self.priority = value;
        self.subject().changed();
    }

    #[func]
    fn set_category(&mut self, category: StringName) {
        self.category = category;
        self.subject().changed();
    }

    #[func]
    fn is_emission_angle_enabled(&self) -> bool {
        self.emission_angle_enabled
    }

    #[func]
    fn set_emission_angle_enabled(&mut self, value: bool) {
        self.emission_angle_enabled = value;
        self.subject().changed();
    }

    #[func]
    fn get_emission_angle(&self) -> f64 {
        self.emission_angle_degrees
    }

    #[func]
    fn set_emission_angle(&mut self, degrees: f64) {
        self.subject().set("emission_angle_degrees", &mut self.emission_angle_degrees, degrees, 0.0..=90.0);
    }

    #[func]
    fn set_emission_angle_filter_attenuation_db(&mut self, value: f64) {
        let property = "emission_angle_filter_attenuation_db";
        self.subject().set(property, &mut self.emission_angle_filter_attenuation_db, value, -80.0..=0.0);
    }

    #[func]
    fn set_doppler_tracking(&mut self, value: i64) {
        let range = 0..=Self::DOPPLER_TRACKING_PHYSICS_STEP;
        self.subject().set_count("doppler_tracking", &mut self.doppler_tracking, value, range);
    }
}

impl PropagatedSound3D {
    fn subject(&self) -> Subject {
        Subject::of(&self.to_gd())
    }
}
