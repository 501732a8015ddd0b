//! Chooses the plays that get reflections, and keeps their emitters' reflections up to date.

use glam::Vec3;

use super::emitter::{Emitter, Emitters};
use crate::reflections::{Probe, Reflections, Reflectors, in_room};
use crate::scene::World;
use crate::settings::Settings;
use crate::slots::Slot;
use crate::solver::{Listener, Mirrors};
use crate::voices::allocator::{Allocator, Rank, with_hysteresis};

/// Reflections are found again once either end has moved by the first of these or the level has changed, but at most
/// once in `REFRESH_SECONDS`. After a move by the second they are found at once.
const MOVES_METERS: [f32; 2] = [0.01, 1.0];
const REFRESH_SECONDS: f32 = 0.09;
/// This many emitters that can wait are refreshed in one tick, or a quarter of those that reflect if that is more.
const REFRESHES_PER_TICK: usize = 2;
/// A reflection that would come later than this is left out.
pub(super) const LATEST_SECONDS: f32 = 1.5;

/// What an emitter's reflections were found for.
#[derive(Clone, Copy)]
struct ReflectionKey {
    mirrors: Mirrors,
    ends: [Vec3; 2],
    /// The revisions of the scene, the colliders and the reflectors.
    revisions: [u64; 3],
    /// The time on [`Reflecting::seconds`].
    seconds: f64,
}

/// The reflections of one emitter.
#[derive(Clone, Default)]
pub(super) struct FoundReflections {
    pub list: Reflections,
    key: Option<ReflectionKey>,
}

impl FoundReflections {
    /// The straight line from the source to the listener, when they were found.
    pub fn straight(&self) -> Vec3 {
        self.key.map_or(Vec3::ZERO, |key| key.ends[0] - key.ends[1])
    }
}

#[derive(Default)]
pub(super) struct Reflecting {
    /// Ranks plays, by their emitter and their index in it.
    allocator: Allocator<(Slot, usize)>,
    /// By the listener's index.
    reflectors: Vec<Reflectors>,
    seconds: f64,
}

impl Reflecting {
    /// Marks the loudest of the plays that have been granted a voice.
    pub fn tick(
        &mut self,
        emitters: &mut Emitters,
        granted: impl Iterator<Item = (Slot, usize)>,
        listeners: &[Option<&Listener>],
        settings: &Settings,
        dt: f32,
    ) {
        self.seconds += f64::from(dt);
        self.reflectors.resize_with(listeners.len(), Reflectors::default);
        self.reflectors.iter_mut().for_each(|reflectors| reflectors.age += dt);
        self.allocator.begin(settings.max_sound_voices);
        for (slot, play) in granted {
            let delay = emitters[slot].delay() + LATEST_SECONDS;
            let Emitter { mix, plays, sound, .. } = &mut emitters[slot];
            let state = &mut plays[play];
            let was_reflecting = std::mem::take(&mut state.reflects);
            if let Some(mix) = mix.as_ref().filter(|mix| mix.reflections.is_some()) {
                let level = with_hysteresis(mix.level + state.play.gain, was_reflecting);
                self.allocator.offer(Rank::new(0, level).needed(!sound.paused && !state.is_idle(delay)), (slot, play));
            }
        }
        self.allocator.grant(settings.max_reflecting_voices, Ord::cmp);
        let mut refreshes = REFRESHES_PER_TICK.max(self.allocator.granted().len().div_ceil(4));
        for index in 0..self.allocator.granted().len() {
            let (_, (slot, play)) = self.allocator.granted()[index];
            let Some(listener) = listeners[emitters[slot].listener] else { continue };
            emitters[slot].plays[play].reflects = true;
            refreshes =
                refreshes.saturating_sub(self.refresh(&mut emitters[slot], listener, refreshes > 0).map_or(0, |()| 1));
        }
    }

    /// Returns `None` if there was no need. Unless `has_time`, it acts only if the reflections cannot wait.
    fn refresh(&mut self, emitter: &mut Emitter, listener: &Listener, has_time: bool) -> Option<()> {
        let (World { scene, obstacles, .. }, sound) = (listener.world, &emitter.sound);
        let mirrors = emitter.mix.as_ref()?.reflections?.mirrors;
        let ends = [emitter.position()?, listener.endpoint.position];
        let reflectors = &mut self.reflectors[listener.index];
        if matches!(mirrors, Mirrors::Colliders(_)) {
            reflectors.update(&obstacles.colliders, ends[1], listener.carriers);
        }
        let revisions = [scene.revision, obstacles.colliders.revision(), reflectors.revision];
        let is_current = emitter.reflections.key.is_some_and(|key| {
            let moved = key.ends[0].distance(ends[0]).max(key.ends[1].distance(ends[1]));
            let has_changed = moved > MOVES_METERS[0] || key.revisions != revisions;
            let is_recent = self.seconds - key.seconds < REFRESH_SECONDS.into();
            key.mirrors == mirrors && moved <= MOVES_METERS[1] && (!has_changed || is_recent || !has_time)
        });
        if is_current {
            return None;
        }
        let probe =
            Probe::new(&obstacles.colliders, ends, [&sound.carriers, listener.carriers], listener.can_occlude(sound));
        let list = match mirrors {
            Mirrors::Room(id) => {
                scene.zones.slot(id).map(|zone| in_room(&listener.world, zone, &probe)).unwrap_or_default()
            }
            Mirrors::Colliders(_) => reflectors.reflections(&probe),
        };
        emitter.reflections =
            FoundReflections { list, key: Some(ReflectionKey { mirrors, ends, revisions, seconds: self.seconds }) };
        Some(())
    }
}
