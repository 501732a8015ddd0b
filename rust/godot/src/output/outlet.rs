//! The two ways in which one of the renderer's mixes gets to a bus.

use godot::classes::audio_server::PlaybackType;
use godot::classes::audio_stream_player::MixTarget;
use godot::classes::audio_stream_wav::LoopMode;
use godot::classes::{
    AudioServer, AudioStreamGenerator, AudioStreamGeneratorPlayback, AudioStreamPlayer, AudioStreamWav,
};
use godot::prelude::*;
use propagation_render::{BLOCK, Frame};

use super::audio_thread::{EffectRole, PropagationReverbEffect, SharedRenderer};
use super::bus::OwnBus;

const NAME: &str = "PropagationMix";

fn new_player(index: usize, parent: &mut Node) -> Gd<AudioStreamPlayer> {
    let mut player = AudioStreamPlayer::new_alloc();
    player.set_name(&format!("{NAME}{index}"));
    player.set_playback_type(PlaybackType::STREAM);
    parent.add_child(&player);
    player
}

/// In a game, an effect on a helper bus writes the mix to every speaker.
pub(super) struct HelperBus {
    pub bus: OwnBus,
    /// Godot stops mixing a quiet bus two seconds after its last player stops, so this plays silence into it.
    keep_alive: Gd<AudioStreamPlayer>,
    is_kept_alive: bool,
}

impl HelperBus {
    pub fn new(index: usize, parent: &mut Node, renderer: SharedRenderer) -> Self {
        let (mut keep_alive, mut silence) = (new_player(index, parent), AudioStreamWav::new_gd());
        silence.set_data(&PackedByteArray::from([0; 256]));
        silence.set_loop_end(128);
        silence.set_loop_mode(LoopMode::FORWARD);
        keep_alive.set_stream(&silence);
        keep_alive.set_mix_target(MixTarget::SURROUND);
        let effect = PropagationReverbEffect::of(EffectRole::Destination { renderer, index });
        let bus = OwnBus::new(format!("{NAME}{index}").as_str().into(), vec![effect]);
        keep_alive.set_bus(&bus.name);
        Self { bus, keep_alive, is_kept_alive: false }
    }

    pub fn keep_alive(&mut self, is_needed: bool) {
        if std::mem::replace(&mut self.is_kept_alive, is_needed) != is_needed && self.keep_alive.is_instance_valid() {
            self.keep_alive.set_playing(is_needed);
        }
    }
}

/// In the editor, the main thread mixes ahead into a generator.
///
/// The editor saves every change to the buses, so it can have no helper bus. Nor may the library run on its audio
/// thread: Rust would leave a destructor there, which crashes at exit if the library has been reloaded meanwhile.
pub(super) struct Generator {
    player: Gd<AudioStreamPlayer>,
    stream: Gd<AudioStreamGenerator>,
    playback: Gd<AudioStreamGeneratorPlayback>,
    /// How many frames its buffer holds.
    capacity: i32,
}

impl Generator {
    /// It begins with this many frames of silence, so that it is in step with the others.
    pub fn new(index: usize, parent: &mut Node, queued: usize) -> Option<Self> {
        let (mut player, mut stream) = (new_player(index, parent), AudioStreamGenerator::new_gd());
        stream.set_mix_rate(AudioServer::singleton().get_mix_rate());
        player.set_stream(&stream);
        player.play();
        let mut playback = player.get_stream_playback()?.try_cast::<AudioStreamGeneratorPlayback>().ok()?;
        let capacity = playback.get_frames_available();
        playback.push_buffer(&vec![Vector2::ZERO; queued].into());
        Some(Self { player, stream, playback, capacity })
    }

    /// How many frames are waiting to be heard.
    pub fn queued(&self) -> usize {
        (self.capacity - self.playback.get_frames_available()).max(0) as usize
    }

    pub fn push(&mut self, block: &[Frame; BLOCK], bus: &StringName) {
        self.player.set_bus(bus);
        self.stream.set_mix_rate(AudioServer::singleton().get_mix_rate());
        self.playback.push_buffer(&block.iter().map(|&[left, right]| Vector2::new(left, right)).collect());
    }
}
