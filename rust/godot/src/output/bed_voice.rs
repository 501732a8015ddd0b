//! One pooled player for a bed, with its bus.

use glam::Mat3;
use godot::classes::{AudioStream, AudioStreamPlayer3D};
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::voices::{Panning, VoiceParams};
use propagation_render::Placement;

use super::audio_thread::{EffectRole, LowPass, PropagationReverbEffect};
use super::bus::OwnBus;
use super::mixer::Mixer;
use crate::convert::to_vector3;
use crate::streams::{LOOPING, Loop, new_player};

const BUS_PREFIX: &str = "PropagationVoice";
/// A centred 3D player is this much quieter in each ear than an `AudioStreamPlayer`. Beds are raised by it, to match
/// the latter.
pub(super) const CENTER_LOSS: Decibels = Decibels(3.0103);
/// How far above the horizontal plane a player is placed. In surround, Godot raises `1 + cos(angle to a speaker)` to a
/// fractional power. Exactly opposite a speaker, rounding makes the base negative, and the resulting NaN silences the
/// whole game.
const ELEVATION_METERS: f32 = 0.01;

/// Keeps an idle player processing. Godot lists the nodes to process before each tick, so it would otherwise start a
/// tick late.
fn stand_by(player: &mut AudioStreamPlayer3D) {
    player.set_physics_process_internal(true);
}

pub(super) struct BedVoice {
    /// Names its bus, and its insert in the renderer.
    number: usize,
    pub player: Gd<AudioStreamPlayer3D>,
    pub bus: OwnBus,
    filter: LowPass,
    /// What the core last asked for. Comparing with it spares the engine calls for values that have not changed.
    params: Option<VoiceParams>,
    /// What the player was last given, which spares two engine calls per voice in a tick where nothing has turned.
    panning: Option<Panning>,
}

impl BedVoice {
    /// Its bus is not added until it is first routed.
    pub fn new(number: usize, mixer: &mut Mixer) -> Self {
        let filter = LowPass::new();
        let role = EffectRole::Bed { filter: filter.clone(), renderer: mixer.renderer.clone(), insert: number };
        let effects = vec![PropagationReverbEffect::of(role), filter.effect()];
        let bus = OwnBus::new(format!("{BUS_PREFIX}{number}").as_str().into(), effects);
        let mut player = new_player();
        player.set_name(&GString::from(&bus.name));
        player.set_bus(&bus.name);
        mixer.viewport.add_child(&player);
        stand_by(&mut player);
        Self { number, player, bus, filter, params: None, panning: None }
    }

    /// The player begins later in this tick, with the parameters that it has by then.
    pub fn start(&mut self, looped: &Loop, seconds: f64) {
        self.player.set_stream(&looped.stream);
        if looped.needs_parameter {
            self.player.set(LOOPING, &true.to_variant());
        }
        self.player.play_ex().from_position(seconds as f32).done();
    }

    pub fn stop(&mut self) {
        self.bus.end_solo();
        self.player.stop();
        self.player.set_stream(Gd::<AudioStream>::null_arg());
        stand_by(&mut self.player);
        (self.params, self.panning) = (None, None);
    }

    pub fn set(&mut self, params: VoiceParams) {
        let before = self.params.replace(params);
        if before.is_none_or(|before| before.gain != params.gain) {
            self.player.set_volume_db((Decibels::from_amplitude(params.gain) + CENTER_LOSS).max(Decibels::SILENT).0);
        }
        if before.is_none_or(|before| before.pitch != params.pitch) {
            self.player.set_pitch_scale(params.pitch);
        }
        self.filter.set_cutoff(params.cutoff);
        if before.is_some_and(|before| before.paused) && !params.paused {
            self.player.set_stream_paused(false);
        }
    }

    pub fn is_paused(&self) -> bool {
        self.params.is_some_and(|params| params.paused)
    }

    /// Places the voice for the listener's orientation. On headphones the player is centred, and the renderer places
    /// it.
    pub fn update(&mut self, heads: &[Mat3], mixer: &mut Mixer) {
        // This is repeated in every tick, since Godot forgets a pause that comes before the player has begun.
        if self.is_paused() {
            self.player.set_stream_paused(true);
        }
        let Some(params) = &self.params else { return };
        let head = heads[params.listener];
        mixer.control.place_insert(self.number, Placement { focus: head.transpose() * params.focus(), strength: 1.0 });
        // Godot multiplies a player's strength by the project's, and pans less again when the product exceeds 1.
        let strength = if mixer.is_binaural { 0.0 } else { mixer.panning_strength.max(1.0).recip() };
        let panning = Panning::of(params, head);
        let panning = Panning { strength: panning.strength * strength, ..panning };
        if self.panning.replace(panning) != Some(panning) {
            self.player.set_position(to_vector3(panning.azimuth.with_y(ELEVATION_METERS)));
            self.player.set_panning_strength(panning.strength);
        }
    }
}
