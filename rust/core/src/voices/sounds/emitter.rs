//! An emitter: one point sound, its plays and its last solution.

use std::ops::RangeInclusive;

use glam::Vec3;
use smallvec::SmallVec;

use super::allocation::is_imminent;
use super::attempt::Parts;
use super::play::{Branches, PlayState, SoundVoices};
use super::ray_budget::OcclusionState;
use super::reflecting::FoundReflections;
use super::reflections::{self, MixedReflections};
use super::update::SolveKey;
use crate::geometry::{Motion, is_usable_point};
use crate::paths::MidAir;
use crate::scene::{Extent, Location, Play, PlayId, Sound, SoundId};
use crate::settings::{MAX_LISTENERS, Settings};
use crate::slots::Table;
use crate::solver::SoundMix;
use crate::units::Decibels;
use crate::voices::reverb_pool::{ReverbPool, VoiceMix};
use crate::voices::smoothing::InstantChange;

/// The cap on the propagation delay, so that plays cannot pile up without limit.
const LONGEST_DELAY_SECONDS: f32 = 30.0;
/// The furthest that Doppler shifts a pitch, up or down.
const MAX_DOPPLER: f32 = 8.0;

/// This is longer than a segment stays in the cache, so that a copy which is still wrong is found out again in time.
const REAL_RAY_SECONDS: f32 = 2.0;

/// A sound's id. With a play's id too, it names a detached emitter, which holds plays that have stopped at the source
/// but are still travelling to the listener.
pub(super) type EmitterKey = (SoundId, Option<PlayId>);
pub(super) type Emitters = Table<EmitterKey, Emitter>;

/// The keys of a sound's emitter and of all its detached ones.
pub(super) fn keys_of(id: SoundId) -> RangeInclusive<EmitterKey> {
    (id, None)..=(id, Some(PlayId(u64::MAX)))
}

/// Every tick makes several passes over all the emitters, so the fields that those read are kept together at the start.
#[repr(C)]
pub(super) struct Emitter {
    /// Whether the sound has changed since `mix` was solved.
    pub stale: bool,
    /// Whether that change cannot wait for the emitter's turn.
    pub urgent: bool,
    /// Whether its last solve ran out of search steps, and so must be tried again in the next tick.
    pub is_waiting: bool,
    pub is_detached: bool,
    /// Whether it must be offered to the other listeners in this tick, rather than in its turn.
    pub is_contested: bool,
    /// Whether a worker has left its solve, and its rays, to the next tick.
    pub owes_solve: bool,
    pub owes_rays: bool,
    /// Whether this tick has solved it out of turn.
    pub has_had_turn: bool,
    /// How many turns in a row it has given up to louder sounds.
    pub turns_missed: u8,
    /// By the listener's index, whether a trial for that listener must be repeated.
    pub postponed: [bool; MAX_LISTENERS],
    /// Whether it is its listener's own sound, such as a gun.
    pub is_carried: bool,
    /// The index of the listener that it is solved and rendered for.
    pub listener: usize,
    /// What its solves have changed since its voices were last steered.
    pub instant_change: Option<InstantChange>,
    /// For how much longer no worker solves it, because the copy of the colliders has been wrong on its paths.
    pub real_ray_seconds: f32,
    /// For how much longer it is smoothed quickly, because it has crossed the water's surface.
    pub splash_seconds: f32,
    /// The seconds since it was solved. It is infinite after a change that even a faint sound must not rest through.
    pub seconds_rested: f32,
    pub motion: Motion,
    pub plays: SmallVec<[PlayState; 1]>,
    pub sound: Sound,
    pub mix: Option<SoundMix>,
    pub occlusion: OcclusionState,
    pub solved: SolveKey,
    pub location: Option<Location>,
    pub mid_air: MidAir,
    pub reflections: FoundReflections,
    /// `None` for a point.
    pub parts: Option<Box<Parts>>,
}

impl Emitter {
    pub fn new() -> Self {
        Self {
            sound: Sound::default(),
            plays: SmallVec::new(),
            mix: None,
            motion: Motion::default(),
            instant_change: None,
            splash_seconds: 0.0,
            seconds_rested: f32::INFINITY,
            stale: true,
            urgent: true,
            solved: SolveKey::NEVER,
            is_waiting: false,
            location: None,
            mid_air: MidAir::default(),
            is_detached: false,
            is_contested: true,
            owes_solve: false,
            owes_rays: false,
            real_ray_seconds: 0.0,
            has_had_turn: false,
            turns_missed: 0,
            postponed: [false; MAX_LISTENERS],
            is_carried: false,
            listener: 0,
            occlusion: OcclusionState::default(),
            reflections: FoundReflections::default(),
            parts: None,
        }
    }

    /// Takes the sound's new state, and starts the plays that are new.
    pub fn set(&mut self, sound: Sound) {
        let started = sound.plays.iter().filter(|play| !self.sound.plays.contains(play));
        self.is_contested |= started.clone().next().is_some();
        self.plays.extend(started.map(PlayState::new));
        if self.sound != sound {
            (self.stale, self.seconds_rested) = (true, f32::INFINITY);
            self.mid_air = MidAir::default();
        }
        self.urgent |= self.sound.volume != sound.volume;
        self.parts = sound.shape.is_some().then(|| self.parts.take().unwrap_or_default());
        self.sound = sound;
    }

    pub fn place(&mut self, position: Vec3, forward: Vec3) {
        self.stale = true;
        self.sound.position = position;
        self.sound.cone.iter_mut().for_each(|cone| cone.forward = forward);
    }

    /// Stops the plays that are not in `kept`, and moves them to a detached copy of the emitter. So moving a node,
    /// turning it up or reusing it does not change the sound that it has already emitted.
    pub fn detach_stopped(&mut self, kept: &[Play]) -> Option<Self> {
        self.sound.plays.retain(|play| kept.contains(play));
        let mut plays: SmallVec<[PlayState; 1]> =
            self.plays.drain_filter(|playing| !kept.contains(&playing.play)).collect();
        for playing in &mut plays {
            // A paused play has no audio travelling to the listener.
            if self.sound.paused { playing.clock.cut() } else { playing.clock.stop() }
        }
        if plays.is_empty() {
            return None;
        }
        let sound = Sound { plays: Vec::new(), ..self.sound.clone() };
        let (occlusion, reflections) = (self.occlusion.clone(), self.reflections.clone());
        let (mid_air, parts) = (self.mid_air.clone(), self.parts.clone());
        Some(Self { sound, plays, is_detached: true, occlusion, mid_air, reflections, parts, ..*self })
    }

    pub fn cut(&mut self) {
        self.sound.plays.clear();
        self.plays.iter_mut().for_each(|playing| playing.clock.cut());
    }

    pub fn begin_tick(&mut self, dt: f32) {
        self.has_had_turn = false;
        self.real_ray_seconds -= dt;
        self.occlusion.age += dt;
        self.seconds_rested += dt;
        self.splash_seconds -= dt;
        // A detached emitter keeps the velocity that its sound was emitted at.
        if !self.is_detached {
            self.motion.follow(self.position(), dt);
        }
    }

    pub fn needs_real_rays(&self) -> bool {
        self.real_ray_seconds > 0.0
    }

    /// Keeps it from the worker until the copy of the colliders has been right for a while.
    pub fn distrust_copy(&mut self) {
        self.real_ray_seconds = REAL_RAY_SECONDS;
    }

    pub fn position(&self) -> Option<Vec3> {
        Some(self.sound.position).filter(|&position| is_usable_point(position))
    }

    /// Its position, or that of its loudest part if it has extent.
    pub fn heard_from(&self) -> Option<Vec3> {
        self.parts.as_ref().and_then(|parts| parts.loudest).or_else(|| self.position())
    }

    /// Whether it has a voice or a start on its way. Live emitters are solved more often than virtual ones.
    pub fn is_live(&self) -> bool {
        self.plays.iter().any(PlayState::is_live)
    }

    /// Whether it has no solution only because that has had to wait.
    pub fn is_unsolved(&self) -> bool {
        self.is_waiting && self.mix.is_none()
    }

    /// Whether a one-shot's start is on its way. A loop that is late can fade in, but this would lose its attack.
    pub fn has_attack_coming(&self) -> bool {
        let is_coming = |playing: &PlayState| playing.clock.until_arrival(0.0).is_some();
        self.plays.iter().any(|playing| is_coming(playing) && !matches!(playing.play.extent, Extent::Loop { .. }))
    }

    /// The highest gain among its plays.
    pub fn loudest_play(&self) -> Option<Decibels> {
        self.plays.iter().map(|playing| playing.play.gain).reduce(Decibels::max)
    }

    pub fn has_voice(&self) -> bool {
        self.plays.iter().any(|playing| playing.voice.is_some())
    }

    /// Whether a start is about to compete for a voice.
    pub fn is_about_to_start(&self, dt: f32) -> bool {
        let mut waits = self.plays.iter().filter_map(|playing| playing.clock.until_arrival(self.delay()));
        waits.any(|seconds| is_imminent(seconds, dt))
    }

    /// How one of its plays is split between its voice, the reverbs and its reflections.
    pub fn voice_mix(
        &self,
        play: usize,
        reverbs: &ReverbPool,
        settings: &Settings,
    ) -> Option<(VoiceMix, MixedReflections)> {
        let (mix, state) = (self.mix.as_ref()?, &self.plays[play]);
        if !(state.granted && state.reflects && state.has_risen()) {
            return Some((reverbs.mix(mix.openings.main, &mix.wet, self.listener), MixedReflections::new()));
        }
        let (reflections, wet) = reflections::mix(&self.sound, mix, &self.reflections, settings);
        Some((reverbs.mix(mix.openings.main, &wet, self.listener), reflections))
    }

    /// Gives one of its plays a free voice, if there is one.
    pub fn start(
        &mut self,
        play: usize,
        wait: f32,
        voices: &mut SoundVoices,
        reverbs: &ReverbPool,
        settings: &Settings,
    ) {
        if let Some(((mix, reflections), sound)) = self.voice_mix(play, reverbs, settings).zip(self.mix.as_ref()) {
            let branches = Branches::in_place(sound, &mix, &reflections, self.plays[play].play.gain, reverbs);
            self.plays[play].start(mix.arrival, self.listener, branches, wait, voices);
        }
    }

    /// Seconds that its starts and stops take to arrive.
    pub fn delay(&self) -> f32 {
        let mix = self.mix.as_ref().filter(|mix| self.sound.delayed && mix.level.is_audible());
        mix.map_or(0.0, |mix| (mix.best.distance() / mix.speed).min(LONGEST_DELAY_SECONDS))
    }

    /// The Doppler factor along the best path. As in Godot, only the relative speed counts, so the air in a cabin moves
    /// with it.
    pub fn doppler(&self, listener_velocity: Option<Vec3>) -> f32 {
        let Some(SoundMix { best, speed, .. }) = self.mix.as_ref().filter(|_| self.sound.doppler) else { return 1.0 };
        let Some((source, listener)) = self.motion.velocity.zip(listener_velocity) else { return 1.0 };
        // The path's corners may be moving too, so the closing speed is limited to the relative speed of source and
        // listener.
        let most = source.distance(listener);
        let closing = (listener.dot(best.arrival.direction) + source.dot(best.departure)).max(-most).min(most);
        (speed / (speed - closing).max(f32::EPSILON)).clamp(MAX_DOPPLER.recip(), MAX_DOPPLER)
    }
}
