//! The players, shared by every world.
//!
//! They live in a viewport and world of their own, round a camera that never moves. So the game's
//! areas cannot capture them, a change of scene cannot cut them off, and split screen cannot make
//! Godot pan them for another listener than the one they were solved for.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use glam::Quat;
use godot::classes::node::InternalMode;
use godot::classes::sub_viewport::UpdateMode;
use godot::classes::{AudioServer, Camera3D, ProjectSettings, SubViewport};
use godot::prelude::*;
use propagation_core::voice::{VoiceCommand, VoiceId, start_apart};

use super::Loop;
use super::voice::Voice;
use crate::convert::from_core_id;

/// What a source plays, and where to.
#[derive(Clone)]
pub struct Sound {
    pub source: InstanceId,
    pub looped: Rc<Loop>,
    pub bus: StringName,
}

pub struct Pool {
    stage: Gd<SubViewport>,
    voices: Vec<Voice>,
    free: Vec<usize>,
    /// Which of `voices` each world's voice is.
    taken: BTreeMap<(InstanceId, VoiceId), usize>,
    /// Godot's panning folds back once this times the project's own strength passes 1.
    highest_strength: f32,
}

impl Pool {
    pub fn new(manager: &mut Node) -> Self {
        let mut stage = SubViewport::new_alloc();
        stage.set_name("PropagationVoices");
        stage.set_size(Vector2i::splat(2));
        stage.set_update_mode(UpdateMode::DISABLED);
        stage.set_use_own_world_3d(true);
        stage.set_as_audio_listener_3d(true);
        stage.add_child(&Camera3D::new_alloc());
        manager.add_child_ex(&stage).internal(InternalMode::BACK).done();
        let strength = ProjectSettings::singleton().get_setting_with_override("audio/general/3d_panning_strength");
        let highest_strength = strength.try_to_relaxed::<f32>().map_or(1.0, |strength| strength.max(1.0).recip());
        Self { stage, voices: Vec::new(), free: Vec::new(), taken: BTreeMap::new(), highest_strength }
    }

    /// Makes voices ahead of need, so that the game's list of buses changes only once.
    pub fn grow_to(&mut self, count: usize) {
        for number in self.voices.len()..count {
            self.voices.push(Voice::new(number, &mut self.stage));
            self.free.insert(0, number);
        }
    }

    /// Carries out one world's commands.
    pub fn apply(
        &mut self,
        world: InstanceId,
        commands: &[(VoiceId, VoiceCommand)],
        sounds: &BTreeMap<InstanceId, Sound>,
    ) {
        for &(id, command) in commands {
            match command {
                VoiceCommand::Start { bed, playhead } => {
                    if let Some(sound) = from_core_id(bed.0).and_then(|source| sounds.get(&source)) {
                        let number = self.start(sound.clone(), playhead);
                        self.taken.insert((world, id), number);
                    }
                }
                VoiceCommand::Set(params) => {
                    if let Some(&number) = self.taken.get(&(world, id)) {
                        self.voices[number].set(params);
                    }
                }
                VoiceCommand::Stop => {
                    if let Some(number) = self.taken.remove(&(world, id)) {
                        self.voices[number].stop();
                        self.free.insert(0, number);
                    }
                }
            }
        }
    }

    fn start(&mut self, sound: Sound, playhead: f64) -> usize {
        self.grow_to(self.taken.len() + 1);
        let mut playing: Vec<_> = self.voices.iter().filter_map(|voice| voice.position_in(&sound.looped)).collect();
        let seconds = sound.looped.length.map_or(0.0, |length| start_apart(playhead, &mut playing, length));
        let number = self.free.pop().expect("the pool has just grown to hold a free voice");
        self.voices[number].start(sound, seconds);
        number
    }

    /// Keeps one world's voices on their sources' buses, and pans them for its listener's head.
    pub fn update(&mut self, world: InstanceId, head: Quat, sounds: &BTreeMap<InstanceId, Sound>) {
        for (_, &number) in self.taken.range((world, 0)..=(world, VoiceId::MAX)) {
            self.voices[number].follow_bus(sounds);
            self.voices[number].update(head, self.highest_strength);
        }
    }

    /// Restores any sounding voice's bus that the game has removed or moved.
    pub fn repair_buses(&self) {
        self.voices.iter().for_each(Voice::repair_bus);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.voices.iter_mut().for_each(Voice::stop);
        wait_for_mix();
        self.voices.iter().for_each(Voice::remove_bus);
        self.stage.queue_free();
    }
}

/// Godot lets go of a stopped stream only when it next mixes. A game that quit sooner would report leaks.
fn wait_for_mix() {
    /// A driver may ask for less than a block at a time, so one request is not enough.
    const BLOCK_FRAMES: f64 = 512.0;
    const LONGEST_WAIT: Duration = Duration::from_millis(300);
    let (mut server, start) = (AudioServer::singleton(), Instant::now());
    let block = 2.0 * BLOCK_FRAMES / f64::from(server.get_mix_rate());
    while start.elapsed() < LONGEST_WAIT && start.elapsed().as_secs_f64() - server.get_time_since_last_mix() < block {
        std::thread::sleep(Duration::from_millis(2));
    }
    // The mix that has begun holds the lock until it is done.
    server.lock();
    server.unlock();
}
