//! A game's output: the voice pools and the reverbs, which every world shares.

use std::cell::Cell;
use std::time::{Duration, Instant};

use godot::classes::{AudioServer, AudioStreamPlayer3D, ProjectSettings};
use godot::prelude::*;

use super::bus::Target;
use super::reverbs::Reverbs;
use super::voice_pool::VoicePool;
use crate::streams::player_viewport;
use crate::sync::{BedAudio, PlayAudio};

pub struct Output {
    viewport: Gd<Node>,
    pub beds: VoicePool<BedAudio>,
    pub sounds: VoicePool<PlayAudio>,
    /// `None` until the point sounds' voices are made.
    pub reverbs: Option<Reverbs>,
    /// The project's `3d_panning_strength`.
    strength: f32,
    /// Picks the one voice whose bus gets the thorough check in the next repair.
    next_to_inspect: Cell<usize>,
}

impl Output {
    pub fn new(manager: &mut Node) -> Self {
        let viewport = player_viewport(manager).upcast::<Node>();
        let strength = project_panning_strength();
        let (beds, sounds) = (VoicePool::new(viewport.clone(), strength), VoicePool::new(viewport.clone(), strength));
        Self { beds, sounds, reverbs: None, strength, viewport, next_to_inspect: Cell::new(0) }
    }

    pub fn grow_beds(&mut self, count: usize) {
        self.beds.grow_to(count, None);
    }

    /// The reverbs' bus is made before the voices' buses. Godot mixes from the last bus to the first, and the sends
    /// must run before the returns.
    pub fn grow_sounds(&mut self, count: usize) {
        let reverbs = self.reverbs.get_or_insert_with(|| Reverbs::new(&mut self.viewport, self.strength));
        self.sounds.grow_to(count, Some(&reverbs.mixer));
    }

    /// Makes sure that each playing voice's bus exists and sends to its source's bus, whatever the game has done to the
    /// layout.
    pub fn repair_buses(&self) {
        self.reverbs.iter().for_each(Reverbs::repair_bus);
        let beds = || self.beds.sounding().map(|(voice, bed)| (voice.bus(), &bed.bus));
        let all = || beds().chain(self.sounds.sounding().map(|(voice, play)| (voice.bus(), &play.bus)));
        let inspected = self.next_to_inspect.replace(self.next_to_inspect.get() + 1) % all().count().max(1);
        let is_layout_intact = all().nth(inspected).is_none_or(|(bus, _)| bus.is_intact());
        let mut last: Option<Target> = None;
        for (bus, name) in all() {
            last.take_if(|last| last.name != *name);
            let target = last.get_or_insert_with(|| Target::find(name));
            if !is_layout_intact || !bus.seems_routed_to(target) {
                bus.route_to(target);
                last = None;
            }
        }
    }
}

pub(super) fn project_panning_strength() -> f32 {
    let strength = ProjectSettings::singleton().get_setting_with_override("audio/general/3d_panning_strength");
    strength.try_to_relaxed().unwrap_or(1.0)
}

impl Drop for Output {
    fn drop(&mut self) {
        for mut player in
            self.viewport.get_children().iter_shared().filter_map(|node| node.try_cast::<AudioStreamPlayer3D>().ok())
        {
            player.stop();
        }
        self.reverbs.iter_mut().for_each(Reverbs::stop);
        wait_for_mix();
        self.viewport.queue_free();
    }
}

/// Waits until Godot has mixed a whole block. Only then does it release a stopped stream, so a game that quit sooner
/// would report leaks.
pub(super) fn wait_for_mix() {
    /// A driver may request less than a block at a time, so it is not enough to see one request.
    const BLOCK_FRAMES: f64 = 512.0;
    const LONGEST_WAIT: Duration = Duration::from_millis(300);
    let (mut server, start) = (AudioServer::singleton(), Instant::now());
    let block = 2.0 * BLOCK_FRAMES / f64::from(server.get_mix_rate());
    while start.elapsed() < LONGEST_WAIT && start.elapsed().as_secs_f64() - server.get_time_since_last_mix() < block {
        std::thread::sleep(Duration::from_millis(2));
    }
    // Taking the lock waits for a mix that is in progress.
    server.lock();
    server.unlock();
}
