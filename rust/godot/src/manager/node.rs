//! `PropagationManagerNode`: its properties, and its life in the tree.

use std::rc::Rc;
use std::sync::atomic::Ordering;

use godot::classes::node::ProcessMode;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::runtime::Runtime;
use super::settings::{Number, Values};
use super::{RUNNING, TICK_PRIORITY, debug, running};
use crate::input::Subject;
use crate::nodes::AudioZone3D;
use crate::resources::PropagationReverbFormula;
use crate::{changes, nodes};

/// Runs sound propagation. Reach it as the autoload `PropagationManager`.
///
/// Enabling the plugin adds it. Its properties start from the project settings under `audio_propagation/` and can be
/// changed while the game runs. The listener is the current `AudioListener3D`, or else the current camera. Call it
/// from the main thread only.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct PropagationManagerNode {
    /// When false, zones and portals are ignored, so every `AmbientSource3D` is heard as in its own zone, and every
    /// point sound, query and noise as in the open.
    #[var(get, set, usage_flags = [EDITOR])]
    enabled: PhantomVar<bool>,
    /// How often routes are solved. Doors that signal, and nodes that come or go, do not wait for it.
    #[var(get, set, usage_flags = [EDITOR])]
    solve_rate_hz: PhantomVar<f64>,
    /// How fast level, cutoff and direction follow a change. At 8, about 86% of it is heard within 0.25 s.
    #[var(get, set, usage_flags = [EDITOR])]
    smooth_speed: PhantomVar<f64>,
    /// The most openings, from 1 to 6, that one source is heard from, unless it sets its own `max_paths`.
    #[var(get, set, usage_flags = [EDITOR])]
    max_paths_per_source: PhantomVar<i64>,
    /// The most voices, up to 128, that a world's ambient sources share. Extra paths are dropped first, then sources of
    /// low priority, then the quietest.
    #[var(get, set, usage_flags = [EDITOR])]
    max_ambient_emitters: PhantomVar<i64>,
    /// The most voices, up to 96, that a world's point sounds share. Those of low priority go without first, and then
    /// the quietest. A sound without a voice keeps time.
    #[var(get, set, usage_flags = [EDITOR])]
    max_sound_voices: PhantomVar<i64>,
    /// The most reverbs, up to 16, that a world's point sounds share: the listener's room, the outdoors, and then the
    /// rooms that are heard loudest. A sound whose room has none is as loud, but has no tail of that room's.
    #[var(get, set, usage_flags = [EDITOR])]
    max_reverbs: PhantomVar<i64>,
    /// The most that a room makes a point sound louder than its own falloff curve, dry sound and reverb together.
    /// `INF` gives the physical level, which is often 10 to 20 dB above it. Queries and sensors always get that.
    #[var(get, set, usage_flags = [EDITOR])]
    max_room_gain_db: PhantomVar<f64>,
    /// Turns what rays find into reverb, for a listener in no zone and for each measured zone that has no formula of
    /// its own. When null, the usual formula does. It has no project setting.
    #[var]
    reverb_formula: Option<Gd<PropagationReverbFormula>>,
    /// Metres per second, for delay, Doppler and reverb.
    #[var(get, set, usage_flags = [EDITOR])]
    speed_of_sound: PhantomVar<f64>,
    /// Scales the treble that point sounds lose to air. At 1, 100 m takes 3 dB at 4.2 kHz. 0 turns it off.
    #[var(get, set, usage_flags = [EDITOR])]
    air_absorption: PhantomVar<f64>,
    /// Scales what point sounds lose at bends, in dB. At 1, a right angle takes about 16 dB of the dry sound, and
    /// any number of them at most 43 dB. 0 turns it off.
    #[var(get, set, usage_flags = [EDITOR])]
    diffraction_strength: PhantomVar<f64>,
    /// Silences a point sound, query or noise while either end is in no zone. When false, it is heard as in the open.
    #[var(get, set, usage_flags = [EDITOR])]
    silence_outside_graph: PhantomVar<bool>,
    /// Whether rays test each point sound's line of sight. When false, no collider hides a sound.
    #[var(get, set, usage_flags = [EDITOR])]
    direct_line_of_sight: PhantomVar<bool>,
    /// What scales the share of a sound's rays that are blocked: one of the `OCCLUSION_MODEL_` constants.
    #[var(get, set, usage_flags = [EDITOR])]
    occlusion_model: PhantomVar<i64>,
    /// The physics layers whose bodies hide sounds and bounce rays.
    #[var(get, set, usage_flags = [EDITOR])]
    occlusion_mask: PhantomVar<i64>,
    /// Under `OCCLUSION_MODEL_DETOUR`, the extra path at which a sound is heard as through its obstacle. At 0, any
    /// detour is that bad.
    #[var(get, set, usage_flags = [EDITOR])]
    full_occlusion_detour_meters: PhantomVar<f64>,
    /// Judges the way round from up to 1.5 m back from the obstacle, so that two points which hug a short wall are not
    /// over-muffled, and aims bounced rays at the middle of a sound's room.
    #[var(get, set, usage_flags = [EDITOR])]
    use_room_centers: PhantomVar<bool>,
    /// How many rays, up to 4096, are bounced from the listener to find openings. At 0, only portals and the
    /// navigation mesh give a way round, and an ambient source in a level with no zones is heard in full.
    #[var(get, set, usage_flags = [EDITOR])]
    ray_count: PhantomVar<i64>,
    /// How many flights, from 1 to 16, each of those rays makes.
    #[var(get, set, usage_flags = [EDITOR])]
    ray_bounces: PhantomVar<i64>,
    /// How many rays a world's sounds may cast in a physics tick, on average. The loudest get theirs first. A sound is
    /// always measured before it starts, and that is paid for in the ticks after.
    #[var(get, set, usage_flags = [EDITOR])]
    rays_per_tick: PhantomVar<i64>,
    /// Makes a short route win over a longer one that is up to this much louder per metre. It costs no level.
    #[var(get, set, usage_flags = [EDITOR])]
    distance_penalty_db_per_meter: PhantomVar<f64>,
    /// Physics ticks between checks of activation radii and of the two caps. 0 turns all three off.
    #[var(get, set, usage_flags = [EDITOR])]
    cull_check_frame_interval: PhantomVar<i64>,
    /// Only this many of the nearest zones carry sound. The listener's always does. 0 is no limit.
    #[var(get, set, usage_flags = [EDITOR])]
    max_active_zones: PhantomVar<i64>,
    /// Only this many of the nearest portals carry sound. 0 is no limit.
    #[var(get, set, usage_flags = [EDITOR])]
    max_active_portals: PhantomVar<i64>,
    /// The physics layer, from 1 to 32, that zones and portals are on. Mask it out of rays that collide with areas.
    #[var(get, set, usage_flags = [EDITOR])]
    physics_layer: PhantomVar<i64>,
    /// Draws what `debug_layers` chooses, through walls. It has no project setting.
    #[var(get, set, usage_flags = [EDITOR])]
    debug_draw: PhantomVar<bool>,
    /// What `debug_draw` draws: a sum of the `DEBUG_LAYER_` constants, and at first all of them. It has no project
    /// setting.
    #[var(get, set, usage_flags = [EDITOR], hint = FLAGS, hint_string = "Zones,Routes,Voices,Rays")]
    debug_layers: PhantomVar<i64>,
    #[init(val = Values::from_project())]
    values: Values,
    /// Shared, so that a tick holds no borrow of this node while the game's code runs.
    runtime: Option<Rc<Runtime>>,
    base: Base<Node>,
}

#[godot_api]
impl INode for PropagationManagerNode {
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::ENTER_TREE => self.start(),
            NodeNotification::EXIT_TREE => self.shut_down(),
            _ => {}
        }
    }

    #[func(gd_self)]
    fn physics_process(mut this: Gd<Self>, _: f64) {
        let Some(runtime) = Self::runtime(&this) else { return };
        if let Some([from, to]) = runtime.tick()
            && this.is_instance_valid()
        {
            this.emit_signal("listener_zone_changed", vslice![from, to]);
        }
    }

    #[func(gd_self)]
    fn process(this: Gd<Self>, _: f64) {
        if let Some(runtime) = Self::runtime(&this) {
            runtime.repair_buses();
        }
    }
}

/// gdext wants the getters and setters in one block with the signals and constants.
macro_rules! accessors {
    ($($name:ident: $type:ident, $get:ident, $set:ident;)+) => {
        #[godot_api]
        impl PropagationManagerNode {
            /// For `occlusion_model`: a sound is as occluded as the way round is longer than the straight line, over
            /// `full_occlusion_detour_meters`.
            #[constant]
            const OCCLUSION_MODEL_DETOUR: i64 = 0;
            /// For `occlusion_model`: a sound is as occluded as the way round is long, over its `max_distance`, or
            /// 25 m while that is 0.
            #[constant]
            const OCCLUSION_MODEL_PATH_LENGTH: i64 = 1;
            /// For `debug_layers`: each zone in its own colour, and each portal's opening in white.
            #[constant]
            const DEBUG_LAYER_ZONES: i64 = debug::ZONES;
            /// For `debug_layers`: the routes of whatever has a voice, in green.
            #[constant]
            const DEBUG_LAYER_ROUTES: i64 = debug::ROUTES;
            /// For `debug_layers`: a pink diamond at each voice, and a grey cross at each sound that has none.
            #[constant]
            const DEBUG_LAYER_VOICES: i64 = debug::VOICES;
            /// For `debug_layers`: the rays of each voiced sound, blue if clear and orange if blocked, its way round and
            /// gate in yellow, and the listener's bounced rays in faint white.
            #[constant]
            const DEBUG_LAYER_RAYS: i64 = debug::RAYS;

            /// Emitted when the listener's zone changes. Either zone is null if there is none, or it has been freed.
            #[signal]
            fn listener_zone_changed(from: Option<Gd<AudioZone3D>>, to: Option<Gd<AudioZone3D>>);

            #[func]
            fn get_physics_layer(&self) -> i64 {
                self.values.physics_layer
            }

            #[func]
            fn set_physics_layer(&mut self, value: i64) {
                self.values.set("physics_layer", value.to_f64());
                self.claim_nodes();
            }

            #[func]
            fn get_debug_draw(&self) -> bool {
                self.values.debug_draw
            }

            #[func]
            fn set_debug_draw(&mut self, value: bool) {
                self.values.debug_draw = value;
            }

            #[func]
            fn get_debug_layers(&self) -> i64 {
                self.values.debug_layers
            }

            #[func]
            fn set_debug_layers(&mut self, value: i64) {
                self.values.debug_layers = value & debug::EVERYTHING;
            }

            $(
                #[func]
                fn $get(&self) -> $type {
                    Number::from_f64(self.values.get(stringify!($name)))
                }

                #[func]
                fn $set(&mut self, value: $type) {
                    self.values.set(stringify!($name), value.to_f64());
                }
            )+
        }
    };
}

accessors! {
    enabled: bool, get_enabled, set_enabled;
    silence_outside_graph: bool, get_silence_outside_graph, set_silence_outside_graph;
    direct_line_of_sight: bool, get_direct_line_of_sight, set_direct_line_of_sight;
    use_room_centers: bool, get_use_room_centers, set_use_room_centers;
    solve_rate_hz: f64, get_solve_rate_hz, set_solve_rate_hz;
    smooth_speed: f64, get_smooth_speed, set_smooth_speed;
    speed_of_sound: f64, get_speed_of_sound, set_speed_of_sound;
    max_room_gain_db: f64, get_max_room_gain_db, set_max_room_gain_db;
    air_absorption: f64, get_air_absorption, set_air_absorption;
    diffraction_strength: f64, get_diffraction_strength, set_diffraction_strength;
    distance_penalty_db_per_meter: f64, get_distance_penalty_db_per_meter, set_distance_penalty_db_per_meter;
    full_occlusion_detour_meters: f64, get_full_occlusion_detour_meters, set_full_occlusion_detour_meters;
    max_paths_per_source: i64, get_max_paths_per_source, set_max_paths_per_source;
    max_ambient_emitters: i64, get_max_ambient_emitters, set_max_ambient_emitters;
    max_reverbs: i64, get_max_reverbs, set_max_reverbs;
    max_sound_voices: i64, get_max_sound_voices, set_max_sound_voices;
    cull_check_frame_interval: i64, get_cull_check_frame_interval, set_cull_check_frame_interval;
    max_active_zones: i64, get_max_active_zones, set_max_active_zones;
    max_active_portals: i64, get_max_active_portals, set_max_active_portals;
    occlusion_model: i64, get_occlusion_model, set_occlusion_model;
    occlusion_mask: i64, get_occlusion_mask, set_occlusion_mask;
    ray_count: i64, get_ray_count, set_ray_count;
    ray_bounces: i64, get_ray_bounces, set_ray_bounces;
    rays_per_tick: i64, get_rays_per_tick, set_rays_per_tick;
}

impl PropagationManagerNode {
    /// The runtime, with the settings as they are now.
    pub(super) fn runtime(this: &Gd<Self>) -> Option<Rc<Runtime>> {
        let this = Self::may_answer().then(|| this.bind())?;
        this.runtime.clone().inspect(|runtime| {
            runtime.values.set(this.values);
            runtime.formula.replace(this.reverb_formula.as_ref().map(PropagationReverbFormula::declare));
        })
    }

    pub(super) fn may_answer() -> bool {
        if !godot::init::is_main_thread() {
            Subject::Manager.warn_once("thread", || {
                "It answers only on the main thread. Use call_deferred(), or keep the node that asks out of sub-thread \
                groups."
                    .to_owned()
            });
        }
        godot::init::is_main_thread()
    }

    fn start(&mut self) {
        if running().is_some() {
            return Subject::of(&self.to_gd()).warn_once("second manager", || {
                "Another manager is running, so this one does nothing. Remove it and use the autoload.".to_owned()
            });
        }
        RUNNING.store(self.base().instance_id().to_i64(), Ordering::Relaxed);
        changes::set_listening(true);
        let values = self.values;
        let runtime = {
            let mut node = self.base_mut();
            // Sources follow their own process modes, so the manager must go on through a pause.
            node.set_process_mode(ProcessMode::ALWAYS);
            node.set_process_priority(TICK_PRIORITY);
            node.set_physics_process_priority(TICK_PRIORITY);
            Runtime::new(node.clone(), values)
        };
        self.runtime = Some(Rc::new(runtime));
        self.claim_nodes();
    }

    /// Has every node in the tree read, which also puts it on the physics layer.
    fn claim_nodes(&self) {
        if self.runtime.is_none() {
            return;
        }
        nodes::set_physics_layer(self.values.physics_layer);
        for node in nodes::all_in(&self.base().get_tree()) {
            changes::mark_id(node.instance_id());
        }
    }

    fn shut_down(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            RUNNING.store(0, Ordering::Relaxed);
            changes::set_listening(false);
            // Removing buses signals the game, which may call back in.
            let _unbound = self.base_mut();
            drop(runtime);
        }
    }
}
