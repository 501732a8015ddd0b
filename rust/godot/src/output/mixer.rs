//! The main thread's side of the renderer, with the destinations and reverbs that its voices use.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::Mat3;
use godot::classes::{AudioServer, AudioStreamPlayer, AudioStreamPlayer3D, ProjectSettings};
use godot::init::GdextBuild;
use godot::prelude::*;
use propagation_core::voices::{ExtraArrival, ReverbParams, VoiceParams};
use propagation_core::{Decibels, MAX_LISTENERS, MAX_REVERBS};
use propagation_render::{
    Arrival, BLOCK, Control, Hearer, HighShelf, Hrtf, PanLaw, Placement, Reflection, VoiceMix, VoiceSettings,
};

use super::audio_thread::{EffectRole, PropagationReverbEffect, SharedRenderer};
use super::bus::OwnBus;
use super::destinations::{Destinations, Route};
use super::reverbs::Reverbs;
use crate::streams::player_viewport;

const CLOCK: &str = "PropagationClock";

/// The manager's settings for the mix.
pub struct MixSettings {
    /// The head to use, or `None` for speakers.
    pub head: Option<Arc<Hrtf>>,
    pub reverb_volume: Decibels,
}

/// Where a voice is mixed, and for whom.
pub(super) struct VoiceRouting<'a> {
    pub world: InstanceId,
    pub bus: &'a StringName,
    /// Each listener's axes, by its index.
    pub heads: &'a [Mat3],
    pub panning_strength: f32,
    /// See [`crate::nodes::SoundRouting`].
    pub pans_as_godot: bool,
}

pub(super) struct Mixer {
    pub control: Control,
    pub renderer: SharedRenderer,
    /// The parent of every player.
    pub viewport: Gd<Node>,
    pub is_binaural: bool,
    /// The project's `3d_panning_strength`.
    pub panning_strength: f32,
    pan_law: PanLaw,
    reverb_volume: Decibels,
    /// It is a bus and not a player, since Movie Maker reports a player that never stops as a leak. `None` in the
    /// editor.
    clock_bus: Option<OwnBus>,
    master: StringName,
    pub destinations: Destinations,
    reverbs: Reverbs,
}

impl Mixer {
    pub fn new(parent: &mut Node, route: Route) -> Self {
        let strength = ProjectSettings::singleton().get_setting_with_override("audio/general/3d_panning_strength");
        let panning_strength = strength.try_to_relaxed().unwrap_or(1.0);
        let pan_law = if GdextBuild::before_api("4.5") { PanLaw::Spcap } else { PanLaw::Sine };
        let (control, renderer) = Control::new(AudioServer::singleton().get_mix_rate(), panning_strength, pan_law);
        let (renderer, viewport) = (SharedRenderer::new(renderer), player_viewport(parent).upcast::<Node>());
        let clock = || PropagationReverbEffect::of(EffectRole::Clock(renderer.clone()));
        let clock_bus = (route == Route::HelperBus).then(|| OwnBus::new(CLOCK.into(), vec![clock()]));
        Self {
            control,
            clock_bus,
            master: "Master".into(),
            destinations: Destinations::new(route, viewport.clone(), renderer.clone()),
            renderer,
            viewport,
            is_binaural: false,
            panning_strength,
            pan_law,
            reverb_volume: Decibels::UNITY,
            reverbs: Reverbs::default(),
        }
    }

    /// Follows the settings, and the mix rate, which changes with the audio device.
    pub fn configure(&mut self, settings: &MixSettings) {
        self.control.set_rate(AudioServer::singleton().get_mix_rate());
        self.control.set_headphones(settings.head.as_ref());
        (self.is_binaural, self.reverb_volume) = (settings.head.is_some(), settings.reverb_volume);
    }

    /// Converts the core's parameters for a voice to the renderer's.
    pub fn settings_for(&mut self, params: &VoiceParams, routing: &VoiceRouting) -> VoiceSettings {
        let as_godot = routing.pans_as_godot && !self.is_binaural && self.pan_law == PanLaw::Sine;
        let project_strength = self.panning_strength;
        let head = routing.heads[params.listener];
        let arrival = |ExtraArrival { gain, cutoff, focus, delay }| {
            let placement = Placement { focus: head.transpose() * focus, strength: routing.panning_strength };
            let placement = if as_godot { as_godot_pans(placement, project_strength) } else { placement };
            Arrival { gain, cutoff: cutoff.0, placement, delay }
        };
        let main = ExtraArrival { gain: params.gain, cutoff: params.cutoff, focus: params.focus(), delay: 0.0 };
        let ([second, third], destination) = (params.extras, self.destinations.index_for(routing.bus));
        let reflection = |heard: Reflection| Reflection { gain: heard.gain * self.reverb_volume.amplitude(), ..heard };
        let mix = VoiceMix {
            reflections: params.reflections.map(|heard| heard.map(reflection)),
            hearer: Hearer { id: hearer_id(routing.world, params.listener), head, strength: routing.panning_strength },
            arrivals: [Some(main), second, third].map(|heard| heard.map(arrival)),
            sends: self.reverbs.sends(routing.world, destination, &params.sends),
            send_cutoff: params.send_cutoff.0,
            shelf: params.shelf.map(|shelf| HighShelf { cutoff: shelf.cutoff.0, gain: shelf.gain.amplitude() }),
        };
        VoiceSettings { pitch: params.pitch, paused: params.paused, delay: 0.0, destination, mix }
    }

    /// Sets a world's reverbs, and the echoes of its stopped voices. Call it after its voices have been set.
    pub fn play_reverbs(&mut self, world: InstanceId, rooms: &[Option<ReverbParams>; MAX_REVERBS], heads: &[Mat3]) {
        for (listener, &head) in heads.iter().enumerate() {
            self.control.turn_head(hearer_id(world, listener), head);
        }
        self.reverbs.play(world, rooms, heads, self.reverb_volume.amplitude(), &mut self.control);
    }

    /// Sends the tick to the audio thread. This may add players and buses, which runs the game's code.
    pub fn finish_tick(&mut self, dt: f32) {
        self.repair_clock();
        self.destinations.finish_tick(&self.control, dt);
        self.reverbs.release_asleep(&mut self.control, |destination| self.destinations.is_awake(destination));
        self.control.finish_tick(dt);
    }

    pub fn repair_buses(&self) {
        self.repair_clock();
        self.destinations.repair_buses();
    }

    /// This must come before any other of the addon's buses is made, so that Godot mixes the clock's bus after them.
    fn repair_clock(&self) {
        self.clock_bus.iter().for_each(|bus| bus.repair(&self.master));
    }
}

impl Drop for Mixer {
    fn drop(&mut self) {
        if self.viewport.is_instance_valid() {
            for child in self.viewport.get_children().iter_shared() {
                match_class! { child,
                    mut player @ AudioStreamPlayer => player.stop(),
                    mut player @ AudioStreamPlayer3D => player.stop(),
                    _ => {}
                }
            }
            wait_for_mix();
            self.viewport.queue_free();
        }
        self.renderer.close();
    }
}

fn hearer_id(world: InstanceId, listener: usize) -> u64 {
    world.to_i64().cast_unsigned().wrapping_mul(MAX_LISTENERS as u64) + listener as u64
}

/// Godot's sine law ignores a sound's height, and pans less again once the strength exceeds 1.
fn as_godot_pans(Placement { focus, strength }: Placement, project_strength: f32) -> Placement {
    /// Rounding gives a sound that is straight overhead a horizontal direction, which is shorter than this.
    const OVERHEAD: f32 = 1e-4;
    let level = Some(focus.with_y(0.0)).filter(|level| level.length() > OVERHEAD).unwrap_or_default();
    let strength = strength.min((2.0 / project_strength - strength).max(0.0));
    Placement { focus: level.normalize_or_zero() * focus.length(), strength }
}

/// Waits until Godot has mixed a whole block. Only then does it release a stopped stream, so a game that quit sooner
/// would report leaks.
fn wait_for_mix() {
    const LONGEST_WAIT: Duration = Duration::from_millis(300);
    let (mut server, start) = (AudioServer::singleton(), Instant::now());
    // A driver may request less than a block at a time, so it is not enough to see one request.
    let block = 2.0 * BLOCK as f64 / f64::from(server.get_mix_rate());
    while start.elapsed() < LONGEST_WAIT && start.elapsed().as_secs_f64() - server.get_time_since_last_mix() < block {
        std::thread::sleep(Duration::from_millis(2));
    }
    // Taking the lock waits for a mix that is in progress.
    server.lock();
    server.unlock();
}
