//! Plays the point sounds' voices through the renderer.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use glam::Mat3;
use godot::classes::{AudioStreamPlayback, Engine};
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::scene::{PlayId, SoundId};
use propagation_core::voices::{PlayEvent, Sounds, VoiceCommand, VoiceId, VoiceParams};
use propagation_render::{VoiceHandle, VoiceMix, VoiceSettings, VoiceStatus};

use super::audio_thread::PlaybackInput;
use super::capture_buses::CaptureBuses;
use super::captured_voice::CapturedVoice;
use super::mixer::{Mixer, VoiceRouting};
use crate::input::Subject;
use crate::nodes::SoundRouting;
use crate::streams::PreparedStream;
use crate::sync::{PlayAudio, PlayInput, PointSounds, node_of};

/// A looping voice reports its position only this often, since it has no end to detect and only drift to correct.
const TICKS_PER_LOOP_REPORT: u64 = 8;

/// A file that the renderer pulls for as long as the play has a voice.
struct FileVoice {
    handle: VoiceHandle,
    playback: Gd<AudioStreamPlayback>,
    status: Arc<VoiceStatus>,
}

enum VoiceInput {
    File(FileVoice),
    /// A live stream has a [`LiveVoice`], which outlasts this.
    Live,
    Captured(CapturedVoice),
}

impl VoiceInput {
    fn start(input: &PlayInput, playhead: f64, wait: f32, mixer: &mut Mixer) -> Self {
        match input {
            PlayInput::Captured(link) => Self::Captured(CapturedVoice::new(link.clone())),
            PlayInput::Stream(prepared) => prepared.start_file(playhead).map_or(Self::Live, |playback| {
                let input = PlaybackInput::new(playback.clone(), prepared.stream.clone());
                let status = Arc::<VoiceStatus>::default();
                Self::File(FileVoice { handle: mixer.control.start(input, status.clone(), wait), playback, status })
            }),
        }
    }
}

/// One of the core's voices.
struct SoundVoice {
    audio: PlayAudio,
    /// `None` until the core has set them.
    params: Option<VoiceParams>,
    /// How long after its tick it started.
    wait: f32,
    input: VoiceInput,
}

/// A live stream, which the renderer pulls from its start to its end, whether or not it is heard.
struct LiveVoice {
    prepared: Weak<PreparedStream>,
    handle: VoiceHandle,
    /// How it is heard in this tick, if it has one of the core's voices.
    heard: Option<VoiceSettings>,
    delay: f32,
    wait: f32,
}

#[derive(Default)]
pub(super) struct SoundVoices {
    /// By world, since each numbers its voices from 0.
    voices: BTreeMap<(InstanceId, VoiceId), SoundVoice>,
    /// By the id of the playback. One outlasts its play if its node leaves the tree and comes back.
    live: BTreeMap<InstanceId, LiveVoice>,
    pub captures: CaptureBuses,
}

impl SoundVoices {
    /// Carries out one world's commands, and places its voices for their listeners' heads.
    pub fn play(
        &mut self,
        world: InstanceId,
        core: &Propagator,
        sounds: &PointSounds,
        heads: &[Mat3],
        mixer: &mut Mixer,
    ) {
        for &(id, command) in core.sounds.commands() {
            match command {
                VoiceCommand::Start { audio, playhead, wait } => {
                    let Some(audio) = sounds.plays.get(&audio).cloned() else { continue };
                    let input = VoiceInput::start(&audio.input, playhead, wait, mixer);
                    self.voices.insert((world, id), SoundVoice { audio, params: None, wait, input });
                }
                VoiceCommand::Set(params) => {
                    self.voices.get_mut(&(world, id)).map_or((), |it| it.params = Some(params))
                }
                VoiceCommand::Stop => {
                    let Some(SoundVoice { input, audio, wait, .. }) = self.voices.remove(&(world, id)) else {
                        continue;
                    };
                    // A play that ends keeps its length, but one that has lost its voice makes way at once.
                    let is_over = core.sounds.events().contains(&(audio.sound, audio.play, PlayEvent::Over));
                    match input {
                        VoiceInput::File(file) => mixer.control.stop(file.handle, if is_over { wait } else { 0.0 }),
                        VoiceInput::Captured(voice) => voice.stop(is_over, &mut self.captures, &mut mixer.control),
                        VoiceInput::Live => {}
                    }
                }
            }
        }
        sounds.live_plays().for_each(|audio| self.follow_live(audio, core, mixer));
        // There are never more capture buses than voices. Only several worlds can have more voices than the setting.
        let most_buses = core.settings().max_sound_voices.max(self.voices.len());
        for (_, SoundVoice { audio, params, wait, input }) in self.voices.range_mut((world, 0)..=(world, VoiceId::MAX))
        {
            if let Some(now) = sounds.plays.get(&audio.play).filter(|now| now.revision != audio.revision) {
                audio.clone_from(now);
            }
            let Some(params) = params else { continue };
            let SoundRouting { ref bus, panning_strength, pans_as_godot, .. } = audio.routing;
            let settings =
                mixer.settings_for(params, &VoiceRouting { world, bus, heads, panning_strength, pans_as_godot });
            match input {
                VoiceInput::File(file) => {
                    mixer.control.set(&file.handle, settings);
                    warn_if_failed(&file.status, audio.sound);
                }
                VoiceInput::Live => {
                    if let Some(live) = audio.stream().and_then(|stream| self.live.get_mut(&stream.live()?.id)) {
                        (live.heard, live.wait) = (Some(settings), *wait);
                    }
                }
                VoiceInput::Captured(voice) => {
                    let delay = core.sounds.delay(audio.sound, audio.play);
                    voice.follow_player(&mut self.captures, &mut mixer.control);
                    voice.connect(&mut self.captures, most_buses, &mut mixer.control);
                    voice.set(VoiceSettings { delay, ..settings }, &mut mixer.control);
                    warn_if_failed(&voice.status, audio.sound);
                }
            }
        }
        mixer.play_reverbs(world, core.sounds.reverbs(), heads);
    }

    /// Starts a live stream once it is running, and notes how long it takes to reach the listener.
    fn follow_live(&mut self, audio: &PlayAudio, core: &Propagator, mixer: &mut Mixer) {
        let Some((prepared, live)) = audio.stream().and_then(|it| Some((it, it.live()?))) else { return };
        let voice = match self.live.entry(live.id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(_) if live.speed().is_none() => return,
            Entry::Vacant(entry) => {
                let input = PlaybackInput::new(live.start(), prepared.stream.clone());
                let handle = mixer.control.start(input, live.status.clone(), 0.0);
                let prepared = Rc::downgrade(prepared);
                entry.insert(LiveVoice { prepared, handle, heard: None, delay: 0.0, wait: 0.0 })
            }
        };
        voice.delay = core.sounds.delay(audio.sound, audio.play);
        warn_if_failed(&live.status, audio.sound);
    }

    /// Sets the live streams of every world, and stops those that nothing holds any more.
    pub fn finish_tick(&mut self, mixer: &mut Mixer) {
        for (_, ended) in self.live.extract_if(.., |_, voice| voice.prepared.strong_count() == 0) {
            mixer.control.stop(ended.handle, ended.wait);
        }
        for voice in self.live.values_mut() {
            let speed = voice.prepared.upgrade().and_then(|prepared| prepared.live()?.speed());
            // A voice that has just been lost fades out on the destination that it had, and its echoes still arrive.
            let &VoiceSettings { destination, mix: VoiceMix { reflections, hearer, .. }, .. } =
                mixer.control.settings(&voice.handle);
            let mix = VoiceMix { reflections, hearer, ..VoiceMix::default() };
            let silent = || VoiceSettings { pitch: speed.unwrap_or(1.0), destination, mix, ..VoiceSettings::default() };
            let settings = voice.heard.take().unwrap_or_else(silent);
            mixer.control.set(&voice.handle, VoiceSettings { paused: speed.is_none(), delay: voice.delay, ..settings });
        }
    }

    /// Tells the core the playback position of each of a world's files.
    pub fn report_positions(&self, world: InstanceId, sounds: &mut Sounds, dt: f32) {
        let tick = Engine::singleton().get_physics_frames();
        for (_, SoundVoice { audio, params, wait, input }) in self.voices.range((world, 0)..=(world, VoiceId::MAX)) {
            let (VoiceInput::File(file), Some(stream)) = (input, audio.stream()) else { continue };
            let is_due = !stream.loops() || (tick + audio.play.0).is_multiple_of(TICKS_PER_LOOP_REPORT);
            if let (Some(params @ VoiceParams { paused: false, .. }), true) = (params, is_due) {
                // The core counts from the tick of the start, and not from the moment within it.
                let position = || file.playback.get_playback_position() + f64::from(wait * params.pitch);
                sounds.follow(audio.sound, audio.play, (!file.status.has_played_out()).then(position), dt);
            }
        }
    }

    pub fn playback_of(&self, play: PlayId) -> Option<Gd<AudioStreamPlayback>> {
        let voice = self.voices.values().find(|voice| voice.audio.play == play)?;
        if let VoiceInput::File(file) = &voice.input { Some(file.playback.clone()) } else { None }
    }
}

fn warn_if_failed(status: &VoiceStatus, sound: SoundId) {
    if status.take_failure() {
        node_of::<Node>(sound).map_or(Subject::Manager, |node| Subject::of(&node)).warn_once("samples", || {
            "Its stream gave samples that are not finite or are absurdly loud, and those parts are silent. Check the \
            code that makes them."
                .to_owned()
        });
    }
}
