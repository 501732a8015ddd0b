//! The methods that scripts call on the manager.

use godot::classes::file_access::ModeFlags;
use godot::classes::{AudioStream, FileAccess, ProjectSettings};
use godot::global::Error;
use godot::prelude::*;

use super::arguments;
use super::node::PropagationManagerNode;
use crate::input::Subject;
use crate::nodes::{AudioZone3D, Heard, ManagerQueries, PropagationResult};
use crate::{changes, checks, nodes};

#[godot_api(secondary)]
impl PropagationManagerNode {
    /// The zone that the listener was in at the last physics tick, or null.
    #[func(gd_self)]
    fn get_listener_zone(this: Gd<Self>) -> Option<Gd<AudioZone3D>> {
        Self::runtime(&this)?.listener_zone()
    }

    /// The zone at a global point of the listener's world, or null.
    #[func(gd_self)]
    fn get_zone_at(this: Gd<Self>, point: Vector3) -> Option<Gd<AudioZone3D>> {
        Self::runtime(&this)?.zone_at(None, point)
    }

    /// Returns how a sound made at one global point arrives at another, in the listener's world as it is now. It needs
    /// no listener or audio device, and ignores culling. A convex collider that contains either point does not occlude
    /// the sound. Consecutive queries from the same `source` are cheaper, since they share one search.
    #[func(gd_self)]
    fn query(this: Gd<Self>, source: Vector3, listener: Vector3) -> Gd<PropagationResult> {
        let [source, listener] = [source, listener].map(|point| arguments::point("query", point, &Subject::Manager));
        let endpoints = source.zip(listener);
        let result = endpoints.and_then(|(source, listener)| Self::runtime(&this)?.query(source, listener));
        PropagationResult::of(Heard { result, position: source.unwrap_or_default(), ..Heard::default() })
    }

    /// Plays a stream once at a global point, as a `PropagatedSound3D` with default settings would. It pauses with the
    /// tree and ends with the current scene. `category` is for a `SoundVisualizer3D`.
    #[func(gd_self)]
    fn play_at(
        this: Gd<Self>,
        stream: Option<Gd<AudioStream>>,
        position: Vector3,
        #[opt(default = 0.0)] volume_db: f64,
        #[opt(default = "Master")] bus: StringName,
        #[opt(default = "")] category: StringName,
    ) {
        if let Some(runtime) = Self::runtime(&this)
            && let Some(one_shot) = arguments::one_shot(stream, position, volume_db, bus, category)
        {
            runtime.play_at(one_shot);
        }
    }

    /// Makes a noise that only `HearingSensor3D` nodes hear. `loudness_db` is its level at 1 m, on the same scale as
    /// their `threshold_db`. `source` is passed on to the sensors, and may be null. The noise is made in the world of
    /// `source`, or else in the listener's. It reaches the sensors at the end of the physics tick, or sooner if one is
    /// polled.
    #[func(gd_self)]
    fn emit_noise(this: Gd<Self>, position: Vector3, loudness_db: f64, source: Option<Gd<Node3D>>) {
        if let Some(runtime) = Self::runtime(&this)
            && let Some(noise) = arguments::noise(position, loudness_db, source.as_ref())
        {
            runtime.emit_noise(noise, source);
        }
    }

    #[func(gd_self)]
    fn _repair_buses(this: Gd<Self>) {
        Self::runtime(&this).inspect(|runtime| runtime.repair_buses());
    }

    /// Makes the next physics tick poll the doors and solve the paths, without waiting for `solve_rate_hz`.
    #[func]
    fn request_solve(&self) {
        changes::request_solve();
    }

    /// Checks every node of the addon that is in the tree, and returns a dictionary with `node` and `message` for each
    /// mistake. These are the inspector's warnings, and also rooms with no opening, gaps between joined zones,
    /// duplicate portals, and doorways where the level jumps. It takes too long to call in every frame.
    #[func(gd_self)]
    fn check_level(this: Gd<Self>) -> Array<VarDictionary> {
        let tree = Self::check_main_thread().then(|| this.get_tree_or_null()).flatten();
        let findings = tree.map(|tree| checks::findings(&nodes::all_in(&tree))).unwrap_or_default();
        findings.into_iter().map(|(node, message)| vdict! { "node" => &node, "message" => message }).collect()
    }

    /// Returns counts summed over all worlds. These describe the present: `zones`, `portals`, `sources` (ambient),
    /// `sounds` (point sounds that are playing or still travelling), `adopted` (Godot's players that are being
    /// propagated), `active_zones`, `active_portals`, `voices`, `sound_voices` (those of point sounds) and `reverbs`.
    /// These are running totals: `solves`, `searches` (the solves that could not reuse the last result),
    /// `hearing_searches`, `rays` (those that count against `rays_per_tick`) and `bounced_rays`.
    #[func(gd_self)]
    fn get_stats(this: Gd<Self>) -> VarDictionary {
        Self::runtime(&this).and_then(|runtime| runtime.stats()).unwrap_or_default()
    }

    /// Saves the listener's world as JSON, for a bug report: its zones, portals, sources and settings, with no audio.
    #[func(gd_self)]
    fn save_snapshot(this: Gd<Self>, path: GString) -> Error {
        let Some(text) = Self::runtime(&this).and_then(|runtime| runtime.snapshot()) else {
            return Error::ERR_UNAVAILABLE;
        };
        match FileAccess::open(&path, ModeFlags::WRITE).map(|mut file| file.store_string(&text)) {
            Some(true) => Error::OK,
            Some(false) => Error::ERR_FILE_CANT_WRITE,
            None => {
                let path = ProjectSettings::singleton().globalize_path(&path);
                godot_warn!(
                    "PropagationManager: Cannot write \"{path}\". Choose a folder that exists, such as user://."
                );
                Error::ERR_FILE_CANT_OPEN
            }
        }
    }
}
