//! The editor's output, for Listen. The editor must add no buses, so its beds go through the renderer too.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Mat3, Vec3};
use godot::classes::{AudioServer, AudioStreamPlayback};
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::scene::BedId;
use propagation_core::voices::{VoiceCommand, VoiceId, VoiceParams, start_apart};
use propagation_render::{BLOCK, VoiceHandle, VoiceStatus};

use super::audio_thread::PlaybackInput;
use super::bed_voice::CENTER_LOSS;
use super::destinations::Route;
use super::mixer::{MixSettings, Mixer, VoiceRouting};
use super::sounds::SoundVoices;
use crate::streams::{LOOPING, ParameterPlayer};
use crate::sync::{BedAudio, PointSounds};

/// How far ahead to mix. An editor that has lost the focus sleeps for 0.1 s at a time, and this must outlast that.
const LEAD_SECONDS: f32 = 0.16;

/// One run through a bed's stream.
struct BedPass {
    /// Makes the playback loop, if the stream does not.
    _player: Option<ParameterPlayer>,
    handle: VoiceHandle,
    playback: Gd<AudioStreamPlayback>,
    status: Arc<VoiceStatus>,
}

impl BedPass {
    fn start(bed: &BedAudio, seconds: f64, mixer: &mut Mixer) -> Option<Self> {
        let (mut stream, status) = (bed.looped.stream.clone(), Arc::<VoiceStatus>::default());
        let looping = vec![(LOOPING.into(), true.to_variant())];
        let player = bed.looped.needs_parameter.then(|| ParameterPlayer::new(&stream, &looping)).flatten();
        let mut playback =
            player.as_ref().map_or_else(|| stream.instantiate_playback(), ParameterPlayer::new_playback)?;
        playback.start_ex().from_pos(seconds).done();
        let handle = mixer.control.start(PlaybackInput::new(playback.clone(), stream), status.clone(), 0.0);
        Some(Self { handle, playback, status, _player: player })
    }
}

struct PreviewBed {
    audio: BedAudio,
    pass: BedPass,
    params: Option<VoiceParams>,
}

pub struct Preview {
    mixer: Mixer,
    /// Stands for the world, of which the editor has only one.
    world: InstanceId,
    beds: BTreeMap<VoiceId, PreviewBed>,
    sounds: SoundVoices,
}

impl Preview {
    pub fn new(parent: &mut Node) -> Self {
        let (mut mixer, (beds, sounds)) = (Mixer::new(parent, Route::Generator), Default::default());
        // The first destination's generator sets the pace, so it must exist even while nothing plays.
        mixer.destinations.index_for(&"Master".into());
        mixer.destinations.finish_tick(&mixer.control, 0.0);
        Self { world: mixer.viewport.instance_id(), mixer, beds, sounds }
    }

    pub fn configure(&mut self, settings: &MixSettings) {
        self.mixer.configure(settings);
    }

    /// How many blocks are needed to keep ahead of the audio.
    pub fn blocks_wanted(&self) -> usize {
        let lead = (LEAD_SECONDS * AudioServer::singleton().get_mix_rate()) as usize;
        self.mixer.destinations.queued().map_or(0, |queued| lead.saturating_sub(queued).div_ceil(BLOCK))
    }

    /// Ticks the core for one block, and mixes that block.
    pub fn tick(
        &mut self,
        core: &mut Propagator,
        beds: &BTreeMap<BedId, BedAudio>,
        sounds: &mut PointSounds,
        listener: Vec3,
        head: Mat3,
    ) {
        let dt = BLOCK as f32 / AudioServer::singleton().get_mix_rate();
        sounds.before_tick(&mut core.sounds, false);
        self.sounds.report_positions(self.world, &mut core.sounds, dt);
        for &(id, command) in core.tick(Some(listener), dt) {
            self.command_bed(id, command, beds);
        }
        self.place_beds(head);
        self.sounds.play(self.world, core, sounds, &[head], &mut self.mixer);
        self.sounds.finish_tick(&mut self.mixer);
        self.mixer.finish_tick(dt);
        self.mixer.destinations.mix_ahead();
    }

    fn command_bed(&mut self, id: VoiceId, command: VoiceCommand<BedId>, beds: &BTreeMap<BedId, BedAudio>) {
        match command {
            VoiceCommand::Start { audio, playhead, .. } => {
                let Some(audio) = beds.get(&audio).cloned() else { return };
                let copies = self.beds.values().filter(|bed| Rc::ptr_eq(&bed.audio.looped, &audio.looped));
                let mut playing: Vec<_> = copies.map(|bed| bed.pass.playback.get_playback_position()).collect();
                let seconds = audio.looped.length.map_or(0.0, |length| start_apart(playhead, &mut playing, length));
                let pass = BedPass::start(&audio, seconds, &mut self.mixer);
                self.beds.extend(pass.map(|pass| (id, PreviewBed { audio, pass, params: None })));
            }
            VoiceCommand::Set(params) => self.beds.get_mut(&id).map_or((), |bed| bed.params = Some(params)),
            VoiceCommand::Stop => self.beds.remove(&id).map_or((), |bed| self.mixer.control.stop(bed.pass.handle, 0.0)),
        }
    }

    fn place_beds(&mut self, head: Mat3) {
        for PreviewBed { audio, pass, params } in self.beds.values_mut() {
            // A stream that does not loop by itself is started again.
            if let Some(next) = pass.status.has_ended().then(|| BedPass::start(audio, 0.0, &mut self.mixer)).flatten() {
                self.mixer.control.stop(std::mem::replace(pass, next).handle, 0.0);
            }
            let Some(params) = params.map(|it| VoiceParams { gain: it.gain * CENTER_LOSS.amplitude(), ..it }) else {
                continue;
            };
            let routing = VoiceRouting {
                world: self.world,
                bus: &audio.bus,
                heads: &[head],
                panning_strength: 1.0,
                pans_as_godot: false,
            };
            let settings = self.mixer.settings_for(&params, &routing);
            self.mixer.control.set(&pass.handle, settings);
        }
    }
}
