//! One pooled player, with its bus.

use glam::Mat3;
use godot::classes::{AudioStream, AudioStreamPlayer3D};
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::voices::{Panning, VoiceParams};
use propagation_reverb::{Desk, MOST_SLOTS, SendControl, Sends};

use super::bus::OwnBus;
use super::effects::{PropagationReverbEffect, Role};
use super::live::{silence, unsilence};
use super::low_pass::LowPass;
use super::player::{new_player, playable_pitch};
use crate::convert::{alive, to_vector3};

const BUS_PREFIX: &str = "PropagationVoice";
/// A player stands this far above its level unit vector. In surround, Godot raises `1 + cos(angle to a speaker)` to a
/// fractional power. Exactly opposite a speaker, rounding makes that negative, and the NaN silences the whole game.
const ELEVATION_METERS: f32 = 0.01;
/// A player with a tap stays at this volume, and the tap applies every gain, since two ramps would multiply. It is low,
/// so that a voice whose bus has been deleted is not heard before that is put right.
const TAPPED_VOLUME: Decibels = Decibels(-60.0);

/// Godot lists the nodes to process before each tick, so an idle player would start a tick after it is told to.
fn stand_by(player: &mut AudioStreamPlayer3D) {
    player.set_physics_process_internal(true);
}

pub(super) struct Voice {
    own: Gd<AudioStreamPlayer3D>,
    /// A live stream's player, which plays through this voice's bus in place of its own.
    guest: Option<InstanceId>,
    bus: OwnBus,
    filter: LowPass,
    /// A point sound's voice has a tap before its filter. This is its control, and what that was last set to.
    tap: Option<(SendControl, Sends)>,
    stops: u64,
    pub params: Option<VoiceParams>,
    panning: Option<Panning>,
}

impl Voice {
    pub fn new(number: usize, stage: &mut Node, desk: Option<&Desk>) -> Self {
        let (filter, tap) = (LowPass::new(), desk.map(|desk| (SendControl::new(desk), Sends::default())));
        let role = Role::Voice(filter.clone(), tap.as_ref().map(|(control, _)| control.source()));
        let effects = vec![PropagationReverbEffect::of(role), filter.effect()];
        let bus = OwnBus::new(format!("{BUS_PREFIX}{number}").as_str().into(), effects);
        let mut own = new_player();
        own.set_name(&GString::from(&bus.name));
        own.set_bus(&bus.name);
        stage.add_child(&own);
        stand_by(&mut own);
        Self { own, guest: None, bus, filter, tap, stops: 0, params: None, panning: None }
    }

    pub fn player(&self) -> Gd<AudioStreamPlayer3D> {
        alive(self.guest).unwrap_or_else(|| self.own.clone())
    }

    /// The player begins later in this tick, with what it has been set to by then.
    pub fn start(&mut self, stream: &Gd<AudioStream>, parameter: Option<(&str, bool)>, seconds: f64) {
        self.own.set_stream(stream);
        if let Some((name, value)) = parameter {
            self.own.set(name, &value.to_variant());
        }
        self.own.play_ex().from_position(seconds as f32).done();
    }

    pub fn host(&mut self, mut guest: Gd<AudioStreamPlayer3D>) {
        guest.set_bus(&self.bus.name);
        unsilence(&mut guest);
        self.guest = Some(guest.instance_id());
    }

    pub fn stop(&mut self) {
        if let Some(mut guest) = alive::<AudioStreamPlayer3D>(self.guest.take()) {
            silence(&mut guest);
        }
        self.bus.end_solo();
        self.own.stop();
        self.own.set_stream(Gd::<AudioStream>::null_arg());
        stand_by(&mut self.own);
        (self.params, self.panning) = (None, None);
        // The tap keeps its gains for the last block, and takes the next sound's without a ramp.
        self.stops += 1;
    }

    pub fn bus(&self) -> &OwnBus {
        &self.bus
    }

    /// Shares what the player plays between the dry sound and the desk's reverbs, which are to get these gains.
    pub fn send(&mut self, wet: [f32; MOST_SLOTS]) {
        let Some(((control, sent), params)) = self.tap.as_mut().zip(self.params.as_ref()) else { return };
        let scale = TAPPED_VOLUME.amplitude().recip();
        let (dry, wet) = (params.gain * scale, wet.map(|gain| gain * scale));
        let sends = Sends { dry, wet, cutoff: params.send_cutoff.0, tenancy: self.stops };
        if std::mem::replace(sent, sends) != sends {
            control.set(sends);
        }
    }

    pub fn set(&mut self, params: VoiceParams, trim: Decibels) {
        let before = self.params.replace(params);
        if before.is_none_or(|before| self.tap.is_none() && before.gain != params.gain) {
            let volume = if self.tap.is_some() { TAPPED_VOLUME } else { Decibels::from_amplitude(params.gain) };
            self.player().set_volume_db((volume + trim).max(Decibels::SILENT).0);
        }
        // A guest's owner sets its pitch too.
        if before.is_none_or(|before| before.pitch != params.pitch) || self.guest.is_some() {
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

    /// Follows the head. `strength` is Godot's `panning_strength` for a point at the side.
    pub fn update(&mut self, head: Mat3, strength: f32) {
        // Every tick, since Godot forgets a pause that comes before the player has begun.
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
