//! One pooled player, with its bus.

use glam::Mat3;
use godot::classes::{AudioStream, AudioStreamPlayer3D};
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::voices::{Panning, VoiceParams};
use propagation_reverb::{MOST_SLOTS, Mixer, SendControl, Sends};

use super::bus::OwnBus;
use super::effects::{PropagationReverbEffect, Role};
use super::low_pass::LowPass;
use crate::convert::{alive, to_vector3};
use crate::streams::{LOOPING, new_player, playable_pitch, silence, unsilence};

const BUS_PREFIX: &str = "PropagationVoice";
/// How far above the horizontal plane a player is placed. In surround, Godot raises `1 + cos(angle to a speaker)` to a
/// fractional power. Exactly opposite a speaker, rounding makes the base negative, and the resulting NaN silences the
/// whole game.
const ELEVATION_METERS: f32 = 0.01;
/// The fixed volume of a player whose voice has sends. The send effect applies every gain itself, since its ramp and
/// the player's would multiply. The volume is low, so that a voice whose bus has been deleted is not heard before the
/// bus is repaired.
const VOLUME_WITH_SENDS: Decibels = Decibels(-60.0);

/// Keeps an idle player processing. Godot lists the nodes to process before each tick, so it would otherwise start a
/// tick late.
fn stand_by(player: &mut AudioStreamPlayer3D) {
    player.set_physics_process_internal(true);
}

pub(super) struct Voice {
    own_player: Gd<AudioStreamPlayer3D>,
    /// A live stream's player, which plays through this voice's bus in place of `own_player`.
    live_player: Option<InstanceId>,
    bus: OwnBus,
    filter: LowPass,
    /// Controls the reverb sends, which come before the filter. Only a point sound's voice has them.
    sends: Option<SendControl>,
    /// Counts the sounds that it has played, so that the audio thread does not ramp from one to the next.
    generation: u64,
    /// What the core last asked for. Comparing with it spares the engine calls for values that have not changed.
    pub params: Option<VoiceParams>,
    /// What the player was last given, which spares two engine calls per voice in a tick where nothing has turned.
    panning: Option<Panning>,
}

impl Voice {
    pub fn new(number: usize, viewport: &mut Node, mixer: Option<&Mixer>) -> Self {
        let (filter, sends) = (LowPass::new(), mixer.map(SendControl::new));
        let role = Role::Voice { filter: filter.clone(), sends: sends.as_ref().map(SendControl::factory) };
        let effects = vec![PropagationReverbEffect::of(role), filter.effect()];
        let bus = OwnBus::new(format!("{BUS_PREFIX}{number}").as_str().into(), effects);
        let mut own_player = new_player();
        own_player.set_name(&GString::from(&bus.name));
        own_player.set_bus(&bus.name);
        viewport.add_child(&own_player);
        stand_by(&mut own_player);
        Self { own_player, live_player: None, bus, filter, sends, generation: 0, params: None, panning: None }
    }

    pub fn player(&self) -> Gd<AudioStreamPlayer3D> {
        alive(self.live_player).unwrap_or_else(|| self.own_player.clone())
    }

    /// Starts a file. The player begins later in this tick, with the parameters that it has by then.
    pub fn start(&mut self, stream: &Gd<AudioStream>, looping: Option<bool>, seconds: f64) {
        self.own_player.set_stream(stream);
        if let Some(looping) = looping {
            self.own_player.set(LOOPING, &looping.to_variant());
        }
        self.own_player.play_ex().from_position(seconds as f32).done();
    }

    pub fn adopt_live_player(&mut self, mut live_player: Gd<AudioStreamPlayer3D>) {
        live_player.set_bus(&self.bus.name);
        unsilence(&mut live_player);
        self.live_player = Some(live_player.instance_id());
    }

    pub fn stop(&mut self) {
        if let Some(mut live_player) = alive::<AudioStreamPlayer3D>(self.live_player.take()) {
            silence(&mut live_player);
        }
        self.bus.end_solo();
        self.own_player.stop();
        self.own_player.set_stream(Gd::<AudioStream>::null_arg());
        stand_by(&mut self.own_player);
        (self.params, self.panning) = (None, None);
        // The sends keep their gains for this sound's last block. The new generation makes them jump to the next
        // sound's.
        self.generation += 1;
    }

    pub fn bus(&self) -> &OwnBus {
        &self.bus
    }

    /// Sets the dry gain, and these gains for the sends to the mixer's slots.
    pub fn send(&mut self, wet: [f32; MOST_SLOTS]) {
        let Some((control, params)) = self.sends.as_mut().zip(self.params.as_ref()) else { return };
        let scale = VOLUME_WITH_SENDS.amplitude().recip();
        let (dry, wet) = (params.gain * scale, wet.map(|gain| gain * scale));
        control.set(Sends { dry, wet, cutoff: params.send_cutoff.0, generation: self.generation });
    }

    pub fn set(&mut self, params: VoiceParams, trim: Decibels) {
        let before = self.params.replace(params);
        if before.is_none_or(|before| self.sends.is_none() && before.gain != params.gain) {
            let volume = if self.sends.is_some() { VOLUME_WITH_SENDS } else { Decibels::from_amplitude(params.gain) };
            self.player().set_volume_db((volume + trim).max(Decibels::SILENT).0);
        }
        // A live player's pitch is set every time, since its `PreparedStream` sets it too.
        if before.is_none_or(|before| before.pitch != params.pitch) || self.live_player.is_some() {
            self.player().set_pitch_scale(playable_pitch(params.pitch));
        }
        self.filter.set_cutoff(params.cutoff);
        if before.is_some_and(|before| before.paused) && !params.paused {
            self.player().set_stream_paused(false);
        }
    }

    pub fn is_paused(&self) -> bool {
        self.params.is_some_and(|params| params.paused)
    }

    /// Pans the voice for the listener's orientation. `strength` is Godot's `panning_strength` for a point source.
    pub fn update(&mut self, head: Mat3, strength: f32) {
        // This is repeated in every tick, since Godot forgets a pause that comes before the player has begun.
        if self.is_paused() {
            self.player().set_stream_paused(true);
        }
        let Some(panning) = self.params.map(|params| Panning::of(&params, head)) else { return };
        let panning = Panning { strength: panning.strength * strength, ..panning };
        if self.panning.replace(panning) != Some(panning) {
            let mut player = self.player();
            player.set_position(to_vector3(panning.azimuth.with_y(ELEVATION_METERS)));
            player.set_panning_strength(panning.strength);
        }
    }
}
