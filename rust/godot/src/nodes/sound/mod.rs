//! `PropagatedSound3D`: its properties, and its life in the tree.

mod emitter;
mod methods;
mod parameters;
mod playing;
mod plays;

use godot::classes::notify::Node3DNotification;
use godot::classes::{AudioStream, Curve, Path3D, Shape3D};
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use propagation_core::scene::{Carriers, Holders};

pub use parameters::parameters_of;

use super::bus::list_buses;
use super::declaration::ActivePlay;
use super::{carriers_of, editor_state, holders_of, report_changes};
use crate::autoload::{self, in_editor};
use crate::changes;
use crate::input::Subject;
use crate::streams::Parameters;
use emitter::OutlineCache;
use plays::Plays;

/// A sound at a point that is heard round corners and through doorways. It replaces an `AudioStreamPlayer3D`.
///
/// Use **Change Type** on an `AudioStreamPlayer3D`: its properties, methods and `finished` signal keep their names and
/// defaults, and in the open it is just as loud. Between zones the sound takes the shortest path through the portals.
/// The length of that path sets its level and delay. It loses level and treble at each bend and door, and is heard from
/// the last bend. Colliders in the way muffle it, the more so the longer the detour round them. Any number of these can
/// play, and the manager gives its voices to the loudest.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct PropagatedSound3D {
    /// The audio to play. Setting it stops what is playing.
    #[export]
    #[var(set)]
    pub(crate) stream: Option<Gd<AudioStream>>,
    /// How the level falls with the length of the path: one of the `ATTENUATION_` constants.
    #[export(enum = (Inverse, InverseSquare, Logarithmic, Disabled))]
    #[var(set)]
    attenuation_model: i64,
    /// A custom attenuation curve, which replaces `attenuation_model` and `unit_size`. Its height is a linear gain, and
    /// its width spans `max_distance`, or 25 m while that is 0.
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
    /// The path length at which the level is `volume_db`. A larger value makes the sound carry further.
    #[export(range = (0.1, 100.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 10.0)]
    unit_size: f64,
    /// The highest level that `volume_db` and the gain from being close can reach together. The losses at doors, bends
    /// and walls apply after this cap.
    #[export(range = (-24.0, 6.0, 0.001, suffix = "dB"))]
    #[var(set)]
    #[init(val = 3.0)]
    max_db: f64,
    /// Playback speed, which changes the pitch with it.
    #[export(range = (0.01, 4.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    pitch_scale: f64,
    /// Whether the sound is playing and not paused, even if it is inaudible. Setting it calls `play` or `stop`. It is
    /// not saved.
    #[var(get = is_playing, set, usage_flags = [EDITOR])]
    playing: PhantomVar<bool>,
    /// Calls `play` whenever the node enters the tree.
    #[export]
    #[var(get = is_autoplay_enabled)]
    pub(crate) autoplay: bool,
    /// Pauses the sound. `play` and `stop` clear this. It also reads true while the scene tree pauses the sound.
    #[var(get, set, usage_flags = [EDITOR])]
    stream_paused: bool,
    /// The path length at which the sound is silent. The level fades linearly towards it, on top of the attenuation
    /// model. 0 is no limit.
    #[export(range = (0.0, 4096.0, 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    max_distance: f64,
    /// How many calls of `play` can sound together, each on a voice of its own. One more cuts off the oldest.
    #[export]
    #[var(set)]
    #[init(val = 1)]
    max_polyphony: i64,
    /// Scales how far the sound is panned, together with the project setting `audio/general/3d_panning_strength`.
    #[export(range = (0.0, 3.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    panning_strength: f64,
    /// The audio bus that the sound plays on.
    #[export]
    #[var(set)]
    #[init(val = "Master".into())]
    bus: StringName,

    /// When false, the sound ignores zones, portals and colliders, and is heard as in the open.
    #[export_group(name = "Propagation")]
    #[export]
    #[var(set)]
    #[init(val = true)]
    pub(crate) use_propagation: bool,
    /// Whether colliders muffle the sound when they are between it and the listener or a sensor. Physics bodies that
    /// are its ancestors never do, and nothing occludes it for a listener who carries it.
    #[export]
    #[var(set)]
    #[init(val = true)]
    use_occlusion: bool,
    /// Whether the sound has reverb and reflections. When false, the listener and sensors hear only the dry sound.
    #[export]
    #[var(set)]
    #[init(val = true)]
    allow_reverb_send: bool,
    /// Added to the sound's reverb and reflections, after the manager's `max_room_gain_db` has limited those. Sensors
    /// ignore it.
    #[export(range = (-60.0, 12.0, 0.1, or_less, or_greater, suffix = "dB"))]
    #[var(set)]
    reverb_send_db: f64,
    /// Whether `play` and `stop` are heard only after the sound has travelled its path at the speed of sound.
    /// `playing`, `finished` and `get_playback_position` are never delayed.
    #[export]
    #[var(set)]
    #[init(val = true)]
    use_delay: bool,
    /// When there are more sounds than voices, those with a higher priority keep their voices, however quiet they are.
    #[export]
    #[var(set)]
    priority: i32,
    /// The category that a `SoundVisualizer3D` shows the sound as: `gunfire`, `impacts`, `footsteps`, `building`, or a
    /// name of your own.
    #[export]
    #[var(set, hint = ENUM_SUGGESTION, hint_string = "gunfire,impacts,footsteps,building")]
    category: StringName,

    /// The sound fills this shape, in the node's space, as a crowd or a waterfall does. It can be a box, a sphere, a
    /// capsule, a cylinder or a convex shape. Distance is measured to the nearest part that can be heard. The sound is
    /// wide when near, all round from inside, and a point from afar.
    #[export_group(name = "Extent", prefix = "emitter_")]
    #[export]
    #[var(set)]
    pub(crate) emitter_shape: Option<Gd<Shape3D>>,
    /// The sound runs along this curve, as a river or a road does. It takes the place of `emitter_shape` and of the
    /// node's own position. Keep the curve a little above the ground, or the ground will muffle it.
    #[export]
    #[var(get, set)]
    emitter_path: PhantomVar<Option<Gd<Path3D>>>,

    /// Makes the sound duller when its path leaves the node outside a cone round the -Z axis.
    #[export_group(name = "Emission Angle", prefix = "emission_angle")]
    #[export]
    #[var(get = is_emission_angle_enabled, set)]
    emission_angle_enabled: bool,
    /// The angle from the cone's axis to its edge.
    #[export(range = (0.1, 90.0, 0.1, degrees))]
    #[var(get = get_emission_angle, set = set_emission_angle)]
    #[init(val = 45.0)]
    emission_angle_degrees: f64,
    /// How much treble is lost outside the cone.
    #[export(range = (-80.0, 0.0, 0.1, suffix = "dB"))]
    #[var(set)]
    #[init(val = -12.0)]
    emission_angle_filter_attenuation_db: f64,

    /// Takes treble from the sound as it gets quieter, as an `AudioStreamPlayer3D` does, in place of air absorption.
    /// Converting a player turns it on, so that the sound keeps its tone.
    #[export_group(name = "Distance Filter")]
    #[export]
    #[var(set)]
    use_distance_filter: bool,
    /// The frequency above which the distance filter takes treble. It applies only with `use_distance_filter`.
    #[export(range = (1.0, 20500.0, 1.0, suffix = "Hz"))]
    #[var(set)]
    #[init(val = 5000.0)]
    attenuation_filter_cutoff_hz: f64,
    /// What the distance filter takes at its cutoff, once the sound has faded to nothing. It applies only with
    /// `use_distance_filter`.
    #[export(range = (-80.0, 0.0, 0.1, suffix = "dB"))]
    #[var(set)]
    #[init(val = -24.0)]
    attenuation_filter_db: f64,

    /// Whether motion along the path shifts the pitch: one of the `DOPPLER_TRACKING_` constants. Both kinds of tracking
    /// work alike. The listener's own motion counts if the camera has Doppler tracking on.
    #[export_group(name = "Doppler", prefix = "doppler_")]
    #[export(enum = (Disabled, Idle, Physics))]
    #[var(set)]
    doppler_tracking: i64,

    /// Has no effect, and exists so that scripts written for `AudioStreamPlayer3D` still run. Zones replace the areas
    /// that it would choose.
    #[var]
    #[init(val = 1)]
    area_mask: i64,
    /// Has no effect, and exists so that scripts written for `AudioStreamPlayer3D` still run. The sound is always
    /// streamed, since samples cannot be filtered.
    #[var(get = _get_chosen_playback_type)]
    playback_type: i64,

    plays: Plays,
    parameters: Parameters,
    /// Samples of `attenuation_curve`, which spare 129 engine calls each time that the node is read. They are taken
    /// again when the curve emits `changed`.
    curve_gains: Vec<f32>,
    /// `emitter_path`, which may have been freed.
    path: Option<InstanceId>,
    outline: OutlineCache,
    carriers: Carriers,
    holders: Holders,
    base: Base<Node3D>,
}

// This must come after the struct, since it uses a macro that `derive(GodotClass)` defines.
mod accessors;

#[godot_api]
impl INode3D for PropagatedSound3D {
    fn on_notification(&mut self, what: Node3DNotification) {
        if what == Node3DNotification::ENTER_TREE {
            // Godot's own player does this too, so that a scaled parent neither skews the emission cone nor scales the
            // children.
            self.base_mut().set_disable_scale(true);
        }
        if what == Node3DNotification::ENTER_TREE && !in_editor() {
            autoload::warn_if_missing(self.base().clone().upcast());
            self.carriers = carriers_of(self.base().clone().upcast());
            self.holders = holders_of(self.base().clone().upcast());
            if self.autoplay {
                self.start(0.0);
            }
        }
        if !matches!(what, Node3DNotification::TRANSFORM_CHANGED | Node3DNotification::LOCAL_TRANSFORM_CHANGED) {
            report_changes(self, what);
        } else if !self.plays.is_empty() && self.emitter_shape.is_some() {
            self.subject().changed();
        } else if !self.plays.is_empty() {
            changes::mark_moved(self.base().instance_id());
        } else if self.base().get_script().is_none() {
            // A stopped sound turns these notifications off, unless it has a script that may want them.
            self.report_moves(false);
        }
    }

    // Godot calls this and the next for every property, such as `position`, and binding the node costs a system call.
    #[func(gd_self)]
    fn on_set(mut this: Gd<Self>, property: StringName, value: Variant) -> bool {
        let is_parameter = parameters::is_parameter(&property);
        if is_parameter {
            let mut this = this.bind_mut();
            this.plays.all().iter().for_each(|active| active.prepared.set_parameter(&property, &value));
            this.parameters.retain(|(name, _)| *name != property);
            this.parameters.push((property, value));
        }
        is_parameter
    }

    #[func(gd_self)]
    fn on_get(this: Gd<Self>, property: StringName) -> Option<Variant> {
        let this = parameters::is_parameter(&property).then(|| this.bind())?;
        Some(parameters::get(this.stream.as_ref()?, &this.parameters, &property))
    }

    fn on_get_property_list(&mut self) -> Vec<PropertyInfo> {
        self.stream.as_ref().map_or_else(Vec::new, |stream| parameters::list(stream, &self.parameters))
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        list_buses(property, None);
        if !self.use_distance_filter && property.property_name.begins_with("attenuation_filter_") {
            property.usage = PropertyUsageFlags::STORAGE;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        editor_state::warnings_of(self.base().instance_id())
    }
}

impl PropagatedSound3D {
    fn subject(&self) -> Subject {
        Subject::of(&self.to_gd())
    }
}
