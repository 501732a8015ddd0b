//! `AmbientSource3D`.

use godot::classes::AudioStream;
use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use propagation_core::MAX_PATHS;
use propagation_core::scene::{Bed, Playback, ZoneId};

use super::bus::{AMBIENCE_BUS, list_buses};
use super::{AudioZone3D, editor_state, queries, report_changes};
use crate::autoload::{self, in_editor};
use crate::convert::{alive, placement, to_core_id, to_level};
use crate::input::Subject;

/// A looping sound that fills a zone, such as rain, wind or machinery.
///
/// In its own zone it plays at `volume_db`, from all round. Elsewhere it comes from the portals that lead to it,
/// quieter and darker for every room and door on the way. Its position only chooses its zone.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct AmbientSource3D {
    /// The audio to loop. WAV, Ogg Vorbis and MP3 streams are looped whatever their import settings say.
    #[export]
    #[var(set)]
    pub(crate) stream: Option<Gd<AudioStream>>,
    /// The level in the source's own zone, where it is as loud as an `AudioStreamPlayer` with the same value.
    #[export(range = (-80.0, 24.0, 0.1, suffix = "dB"))]
    #[var(set)]
    volume_db: f64,
    /// Playback speed, which changes the pitch with it.
    #[export(range = (0.01, 4.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    pitch_scale: f64,
    /// Starts playing on first entering the tree, unless a script has already set `playing`.
    #[export]
    #[init(val = true)]
    pub(crate) autoplay: bool,
    /// Whether the source is playing, even if it is inaudible. Setting it calls `play` or `stop`. It is not saved.
    #[var(get = is_playing, set, usage_flags = [EDITOR])]
    playing: PhantomVar<bool>,
    /// The audio bus that the source plays on. `Ambience` is created if the project lacks it.
    #[export]
    #[var(set)]
    #[init(val = AMBIENCE_BUS.into())]
    pub(crate) bus: StringName,
    /// The zone to fill. If empty, the zone that the node is in is used.
    #[export_group(name = "Propagation")]
    #[export]
    #[var(get, set)]
    zone: PhantomVar<Option<Gd<AudioZone3D>>>,
    /// Scales the loss, in dB, as the sound spreads from each opening. At 0, only doors and muffling make it quieter.
    #[export(range = (0.0, 4.0, 0.01))]
    #[var(set)]
    #[init(val = 1.0)]
    falloff: f64,
    /// The most openings that the source is heard from at once, each on its own voice. 0 follows the manager's
    /// `max_paths_per_source`. This affects its direction and not its loudness. Use 1 for anything with a rhythm or
    /// words.
    #[export(range = (0.0, 6.0))]
    #[var(set)]
    max_paths: i64,
    /// When there are more sources than voices, those with a higher priority keep their voices, however quiet they are.
    #[export]
    #[var(set)]
    priority: i32,
    named_zone: Option<InstanceId>,
    /// Whether it is playing. `None` until `play`, `stop` or `autoplay` has set that.
    started: Option<bool>,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for AmbientSource3D {
    fn on_notification(&mut self, what: Node3DNotification) {
        if what == Node3DNotification::ENTER_TREE && !in_editor() {
            self.started.get_or_insert(self.autoplay);
            autoload::warn_if_missing(self.base().clone().upcast());
        }
        report_changes(self, what);
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        list_buses(property, Some(AMBIENCE_BUS));
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        editor_state::warnings_of(self.base().instance_id())
    }
}

#[godot_api]
impl AmbientSource3D {
    /// Fades the loop in. If it is already playing, nothing changes.
    #[func]
    fn play(&mut self) {
        self.set_playing(true);
    }

    /// Fades the loop out.
    #[func]
    fn stop(&mut self) {
        self.set_playing(false);
    }

    /// How the source reached the listener in the last physics tick, before smoothing: one dictionary for each voice,
    /// and none if it is not heard. The keys are `volume_db`, `cutoff_hz`, `direction` (a global unit vector from the
    /// listener), `spread` (0 for a point, 1 for all round), `distance` (metres from its zone) and `portals` (the best
    /// path's `AudioPortal3D` nodes, in order from the source).
    #[func(gd_self)]
    fn get_arrivals(this: Gd<Self>) -> Array<VarDictionary> {
        queries::arrivals_of(this.instance_id())
    }

    #[func]
    pub(crate) fn is_playing(&self) -> bool {
        self.started == Some(true)
    }

    #[func]
    fn set_playing(&mut self, playing: bool) {
        self.started = Some(playing);
        self.subject().changed();
    }

    #[func]
    fn set_stream(&mut self, stream: Option<Gd<AudioStream>>) {
        self.stream = stream;
        self.subject().changed();
    }

    #[func]
    fn set_volume_db(&mut self, value: f64) {
        self.subject().set_level("volume_db", &mut self.volume_db, value);
    }

    #[func]
    fn set_pitch_scale(&mut self, value: f64) {
        self.subject().set_pitch(&mut self.pitch_scale, value);
    }

    #[func]
    fn set_bus(&mut self, bus: StringName) {
        self.bus = bus;
        self.subject().changed();
    }

    #[func]
    pub(crate) fn get_zone(&self) -> Option<Gd<AudioZone3D>> {
        alive(self.named_zone)
    }

    #[func]
    fn set_zone(&mut self, zone: Option<Gd<AudioZone3D>>) {
        self.named_zone = zone.map(|zone| zone.instance_id());
        self.subject().changed();
    }

    #[func]
    fn set_falloff(&mut self, value: f64) {
        self.subject().set("falloff", &mut self.falloff, value, 0.0..=10.0);
    }

    #[func]
    fn set_max_paths(&mut self, value: i64) {
        self.subject().set_count("max_paths", &mut self.max_paths, value, 0..=MAX_PATHS as i64);
    }

    #[func]
    fn set_priority(&mut self, value: i32) {
        self.priority = value;
        self.subject().changed();
    }
}

impl AmbientSource3D {
    fn subject(&self) -> Subject {
        Subject::of(&self.to_gd())
    }

    /// The source as the core sees it. It must be in the tree.
    pub fn declare(&self) -> Bed {
        let node = self.base();
        Bed {
            name: node.get_name().to_string(),
            sound: self.stream.as_ref().map_or(0, |stream| to_core_id(stream.instance_id())),
            position: placement(&node).translation.into(),
            zone: self.named_zone.map(|id| ZoneId(to_core_id(id))),
            volume: to_level(self.volume_db),
            pitch: self.pitch_scale as f32,
            falloff: self.falloff as f32,
            max_paths: (self.max_paths > 0).then_some(self.max_paths as usize),
            priority: self.priority,
            playback: match (self.is_playing(), node.can_process()) {
                (false, _) => Playback::Stopped,
                (true, false) => Playback::Paused,
                (true, true) => Playback::Playing,
            },
        }
    }
}
