//! `PropagationManagerNode`: its properties, and its life in the tree.

use std::rc::Rc;

use godot::classes::node::ProcessMode;
use godot::prelude::*;
use propagation_core::settings_table;

use super::debug;
use super::runtime::{Runtime, zone_node};
use super::settings::{ManagerSettings, Number, OUTPUT_MODE_HEADPHONES, hrtf_path_from_project};
use super::tick::ZoneChange;
use crate::autoload::{TICK_PRIORITY, running_manager, set_running_manager};
use crate::input::Subject;
use crate::nodes::AudioZone3D;
use crate::relay::Connection;
use crate::resources::PropagationReverbFormula;
use crate::{changes, nodes};

/// Declares the class, with a property for each row of the settings table. The constants and the signal are here too,
/// since gdext needs them in one block with the accessors.
macro_rules! declare_manager_class {
    ($(
        $(#[doc = $doc:tt])+
        $name:ident: $script_type:ident {
            $owner:ident $field:ident: $type:ty = $default:expr $(, range $range:expr)?;
            $(hint $hint:ident $hint_string:literal;)?
            $(then $then:ident;)?
        }
        $(property { $($property:tt)+ })?
    )+) => { pastey::paste! {
        /// Runs sound propagation. Reach it as the autoload `PropagationManager`.
        ///
        /// Enabling the plugin adds it. Its properties start from the project settings under `audio_propagation/` and
        /// can be changed while the game runs. The listener is the current `AudioListener3D`, or else the current
        /// camera. Call it from the main thread only.
        #[derive(GodotClass)]
        #[class(init, base = Node)]
        pub struct PropagationManagerNode {
            $(
                $(#[doc = $doc])+
                #[var(get, set, usage_flags = [EDITOR])]
                $name: PhantomVar<$script_type>,
                $($($property)+)?
            )+
            /// Draws the layers in `debug_layers` over the game, visible through walls. It has no project setting.
            #[var(get, set, usage_flags = [EDITOR])]
            debug_draw: PhantomVar<bool>,
            /// What `debug_draw` draws, as a sum of the `DEBUG_LAYER_` constants. All are on by default. It has no
            /// project setting.
            #[var(get, set, usage_flags = [EDITOR], hint = FLAGS, hint_string = "Zones,Routes,Voices,Rays")]
            debug_layers: PhantomVar<i64>,
            is_debug_drawn: bool,
            #[init(val = debug::EVERYTHING)]
            chosen_debug_layers: i64,
            #[init(val = ManagerSettings::from_project())]
            settings: ManagerSettings,
            /// Shared, so that a tick holds no borrow of this node while the game's code runs.
            runtime: Option<Rc<Runtime>>,
            physics_frame: Option<Connection>,
            base: Base<Node>,
        }

        #[godot_api]
        impl PropagationManagerNode {
            /// For `occlusion_model`: occlusion grows with how much longer the detour round an obstacle is than the
            /// straight line. It is full at `full_occlusion_detour_meters`.
            #[constant]
            const OCCLUSION_MODEL_DETOUR: i64 = 0;
            /// For `occlusion_model`: occlusion grows with the whole length of the detour. It is full at the sound's
            /// `max_distance`, or at 25 m while that is 0.
            #[constant]
            const OCCLUSION_MODEL_PATH_LENGTH: i64 = 1;
            /// For `output_mode`: sounds are panned over the speakers, in stereo or surround.
            #[constant]
            const OUTPUT_MODE_SPEAKERS: i64 = 0;
            /// For `output_mode`: sounds are binaural, so that front, back and overhead can be told apart on
            /// headphones.
            #[constant]
            const OUTPUT_MODE_HEADPHONES: i64 = OUTPUT_MODE_HEADPHONES;
            /// For `debug_layers`: each zone in its own colour, and each portal's opening in white.
            #[constant]
            const DEBUG_LAYER_ZONES: i64 = debug::ZONES;
            /// For `debug_layers`: the paths of every source that has a voice, in green.
            #[constant]
            const DEBUG_LAYER_ROUTES: i64 = debug::PATHS;
            /// For `debug_layers`: a pink diamond at each voice, and a grey cross at each sound that has none. One of
            /// Godot's players that an `Area3D` has taken off its bus is labelled.
            #[constant]
            const DEBUG_LAYER_VOICES: i64 = debug::VOICES;
            /// For `debug_layers`: the rays of each sound that has a voice, blue if clear and orange if blocked; its
            /// detour and diffraction point, in yellow; and the listener's bounced rays, in faint white.
            #[constant]
            const DEBUG_LAYER_RAYS: i64 = debug::RAYS;

            /// Emitted when the listener's zone changes. Either zone is null if there is none, or it has been freed.
            #[signal]
            fn listener_zone_changed(from: Option<Gd<AudioZone3D>>, to: Option<Gd<AudioZone3D>>);

            #[func]
            fn get_debug_draw(&self) -> bool {
                self.is_debug_drawn
            }

            #[func]
            fn set_debug_draw(&mut self, value: bool) {
                self.is_debug_drawn = value;
            }

            #[func]
            fn get_debug_layers(&self) -> i64 {
                self.chosen_debug_layers
            }

            #[func]
            fn set_debug_layers(&mut self, value: i64) {
                self.chosen_debug_layers = value & debug::EVERYTHING;
            }

            $(
                #[func]
                fn [<get_ $name>](&self) -> $script_type {
                    self.settings.[<get_ $name>]()
                }

                #[func]
                fn [<set_ $name>](&mut self, value: $script_type) {
                    self.settings.[<set_ $name>](value.to_f64());
                    $(self.$then();)?
                }
            )+
        }
    }};
}

settings_table!(declare_manager_class);

#[godot_api]
impl INode for PropagationManagerNode {
    fn enter_tree(&mut self) {
        self.start();
    }

    fn exit_tree(&mut self) {
        self.shut_down();
    }

    #[func(gd_self)]
    fn physics_process(mut this: Gd<Self>, _: f64) {
        let Some(runtime) = Self::runtime(&this) else { return };
        let hrtf_path = this.bind().hrtf_path.clone();
        if let Some(ZoneChange { from, to }) = runtime.tick(&hrtf_path)
            && this.is_instance_valid()
        {
            this.emit_signal("listener_zone_changed", vslice![zone_node(from), zone_node(to)]);
        }
        runtime.solve_ahead();
    }

    #[func(gd_self)]
    fn process(this: Gd<Self>, _: f64) {
        let runtime = this.bind().runtime.clone();
        if let Some(runtime) = runtime {
            runtime.repair_buses_if_changed();
            runtime.solve_ahead();
        }
    }
}

impl PropagationManagerNode {
    /// The runtime, updated with this node's properties. `None` if this manager is not running, or off the main thread.
    pub(super) fn runtime(this: &Gd<Self>) -> Option<Rc<Runtime>> {
        let this = Self::check_main_thread().then(|| this.bind())?;
        this.runtime.clone().inspect(|runtime| {
            runtime.settings.set(this.settings);
            runtime.debug_layers.set(this.is_debug_drawn.then_some(this.chosen_debug_layers));
            runtime.formula.replace(this.reverb_formula.as_ref().map(PropagationReverbFormula::declare));
        })
    }

    pub(super) fn check_main_thread() -> bool {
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
        if running_manager().is_some() {
            return Subject::of(&self.to_gd()).warn_once("second manager", || {
                "Another manager is running, so this one does nothing. Remove it and use the autoload.".to_owned()
            });
        }
        set_running_manager(Some(self.base().instance_id()));
        nodes::register_manager_queries(|| Some(running_runtime()?));
        changes::set_listening(true);
        let settings = self.settings;
        let runtime = {
            let mut node = self.base_mut();
            // Sources follow their own process modes, so the manager must go on through a pause.
            node.set_process_mode(ProcessMode::ALWAYS);
            node.set_process_priority(TICK_PRIORITY);
            node.set_physics_process_priority(TICK_PRIORITY);
            Runtime::new(node.clone(), settings)
        };
        self.runtime = Some(Rc::new(runtime));
        let begin_step = || running_runtime().into_iter().for_each(|runtime| runtime.begin_physics_step());
        self.physics_frame = Some(Connection::bare(&mut self.base().get_tree(), "physics_frame", begin_step));
        self.reread_all_nodes();
    }

    /// Queues every node of the addon to be read, which also moves zones, portals and trackers to the physics layer.
    fn reread_all_nodes(&self) {
        if self.runtime.is_none() {
            return;
        }
        nodes::set_physics_layer(self.settings.physics_layer);
        for node in nodes::all_in(&self.base().get_tree()) {
            changes::mark_id(node.instance_id());
        }
    }

    fn shut_down(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            self.physics_frame = None;
            set_running_manager(None);
            changes::set_listening(false);
            // Removing buses sends signals to the game, which may call this node, so the node is unbound meanwhile.
            let _unbound = self.base_mut();
            drop(runtime);
        }
    }
}

/// The runtime of whichever manager is running.
pub(super) fn running_runtime() -> Option<Rc<Runtime>> {
    PropagationManagerNode::runtime(&running_manager()?.try_cast().ok()?)
}
