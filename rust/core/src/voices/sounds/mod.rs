//! Plays any number of point sounds on a few voices. A sound without one is virtual: it is silent, but its playhead
//! keeps moving.

mod allocation;
mod attempt;
mod clock;
mod emitter;
mod extras;
mod handover;
mod play;
mod ray_budget;
mod reflecting;
mod reflections;
mod rest;
mod scheduler;
mod sends;
mod solving;
mod update;
mod views;

use arrayvec::ArrayVec;
use glam::Vec3;

use super::reverb_pool::{ReverbParams, ReverbPool};
use super::{SPLASH_SPEED, Tick, VoiceCommand, VoiceId};
use crate::occlusion::OcclusionTracer;
use crate::paths::PathFinder;
use crate::scene::{Play, PlayId, Sound, SoundId};
use crate::settings::{MAX_LISTENERS, MAX_REVERBS, Settings};
use crate::solver::Listener;
use allocation::Allocation;
use clock::is_in_this_tick;
use emitter::{Emitter, Emitters, keys_of};
use play::{PlayState, SoundVoices, VoiceTarget};
use ray_budget::RayBudget;
use reflecting::Reflecting;
use scheduler::Scheduler;
pub use views::{ArrivedSound, SoundArrival};

/// A start waits this long for its sound's first solution, so that it keeps its attack.
const LONGEST_HOLD_SECONDS: f32 = 1.0;

/// What has happened to a play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlayEvent {
    /// Its source has reached the end of the audio.
    Finished,
    /// The last of it has been heard, and its audio is no longer needed.
    Over,
}

/// One listener, as the point sounds need it in one tick.
pub(crate) struct ListenerTick<'a> {
    /// `None` while it has no usable position.
    pub listener: Option<Listener<'a>>,
    pub tracer: &'a mut OcclusionTracer,
}

/// What solves the sounds of one listener.
#[derive(Default)]
struct ListenerSolver {
    /// The portal search from the listener, which all its sounds share. The scheduler decides when it is stale.
    finder: PathFinder,
    scheduler: Scheduler,
    ray_budget: RayBudget,
    /// Whether a worker has taken the next tick's turns and spent its rays.
    is_solved_ahead: bool,
}

/// One world's point sounds. A sound is kept for as long as anything of it is playing or on its way.
#[derive(Default)]
pub struct Sounds {
    emitters: Emitters,
    /// By the listener's index.
    solvers: Vec<ListenerSolver>,
    ticks: usize,
    allocation: Allocation,
    reflecting: Reflecting,
    voices: SoundVoices,
    reverbs: ReverbPool,
    events: Vec<(SoundId, PlayId, PlayEvent)>,
    /// The seconds until the latest reflection of any voice has arrived.
    echo_seconds: f32,
}

impl Sounds {
    /// Adds or updates a sound. Plays that have stopped or finished are heard to their end with the sound's previous
    /// position and volume.
    pub fn set(&mut self, id: SoundId, sound: Sound) {
        self.detach_stopped(id, &sound.plays);
        self.set_paused(id, sound.paused);
        match self.emitters.slot((id, None)) {
            None if sound.plays.is_empty() => {}
            slot => {
                let slot = slot.unwrap_or_else(|| self.emitters.insert((id, None), Emitter::new()));
                self.emitters[slot].set(sound);
            }
        }
    }

    /// Moves a playing sound, and turns its cone to a unit vector. It is far quicker than [`Self::set`].
    pub fn place(&mut self, id: SoundId, position: Vec3, forward: Vec3) {
        if let Some(slot) = self.emitters.slot((id, None)) {
            self.emitters[slot].place(position, forward);
        }
    }

    /// Stops a sound for good. Audio that is still travelling to the listener is heard, unless the sound is paused.
    pub fn release(&mut self, id: SoundId) {
        self.detach_stopped(id, &[]);
        self.for_each_of(id, |emitter| {
            if emitter.sound.paused {
                emitter.cut();
            }
        });
    }

    /// Stops a sound, and drops any of its audio that is still travelling to the listener.
    pub fn cut(&mut self, id: SoundId) {
        self.for_each_of(id, Emitter::cut);
    }

    /// Pauses or resumes a sound, with any of its audio that is still travelling to the listener.
    pub fn set_paused(&mut self, id: SoundId, paused: bool) {
        self.for_each_of(id, |emitter| {
            emitter.urgent |= std::mem::replace(&mut emitter.sound.paused, paused) != paused
        });
    }

    fn detach_stopped(&mut self, id: SoundId, kept: &[Play]) {
        if let Some(detached) = self.emitters.slot((id, None)).and_then(|slot| self.emitters[slot].detach_stopped(kept))
        {
            self.emitters.insert((id, Some(detached.plays[0].play.id)), detached);
        }
    }

    fn for_each_of(&mut self, id: SoundId, act: impl FnMut(&mut Emitter)) {
        self.emitters.for_each_in(keys_of(id), act);
    }

    /// Whether anything of a sound is playing or on its way.
    pub fn contains(&self, id: SoundId) -> bool {
        self.emitters.values_in(keys_of(id)).next().is_some()
    }

    /// The sounds that are playing or paused, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (SoundId, &Sound)> {
        let playing = self.emitters.iter().filter(|(_, emitter)| !emitter.sound.plays.is_empty());
        playing.map(|(slot, emitter)| (self.emitters.id(slot).0, &emitter.sound))
    }

    /// The sound as it was last set, while it plays.
    pub fn get(&self, id: SoundId) -> Option<&Sound> {
        self.emitters.get((id, None)).map(|emitter| &emitter.sound)
    }

    /// Where a play's source is in its audio, in seconds.
    pub fn position(&self, sound: SoundId, play: PlayId) -> Option<f64> {
        let playing = self.emitters.get((sound, None))?.plays.iter().find(|playing| playing.play.id == play)?;
        Some(playing.clock.position())
    }

    /// Keeps a play in step with its voice, which is at `position` in the audio or else has reached the end.
    pub fn follow(&mut self, sound: SoundId, play: PlayId, position: Option<f64>, dt: f32) {
        self.with_play(sound, play, |playing| playing.clock.follow(position, dt));
    }

    /// Moves every running play on by this much audio at a pitch of 1.
    pub(crate) fn skip(&mut self, seconds: f32) {
        for (_, Emitter { sound, plays, .. }) in self.emitters.iter_mut().filter(|(_, emitter)| !emitter.sound.paused) {
            plays.iter_mut().for_each(|playing| playing.clock.skip(seconds * sound.pitch * playing.play.pitch));
        }
    }

    /// Marks a play as running but silent, such as an empty polyphonic stream, so that it gives up its voice to any
    /// that needs it.
    pub fn set_idle(&mut self, sound: SoundId, play: PlayId, idle: bool) {
        self.with_play(sound, play, |playing| playing.set_idle(idle));
    }

    /// Finishes a play whose end only the host can tell. What it has emitted still travels to the listener.
    pub fn finish(&mut self, sound: SoundId, play: PlayId) {
        self.with_play(sound, play, |playing| playing.clock.finish());
    }

    /// The seconds that a play takes to reach the listener.
    pub fn delay(&self, sound: SoundId, play: PlayId) -> f32 {
        let has_play = |emitter: &&Emitter| emitter.plays.iter().any(|playing| playing.play.id == play);
        let found = self.emitters.values_in(keys_of(sound)).find(has_play);
        found.map_or(0.0, |emitter| emitter.delay())
    }

    fn with_play(&mut self, sound: SoundId, play: PlayId, mut act: impl FnMut(&mut PlayState)) {
        self.for_each_of(sound, |emitter| {
            emitter.plays.iter_mut().filter(|playing| playing.play.id == play).for_each(&mut act);
        });
    }

    /// What the last tick asks of the voices.
    pub fn commands(&self) -> &[(VoiceId, VoiceCommand<PlayId>)] {
        &self.voices.pool.commands
    }

    /// What the last tick asks of each reverb that is in use.
    pub fn reverbs(&self) -> &[Option<ReverbParams>; MAX_REVERBS] {
        &self.reverbs.params
    }

    /// Whether a reflection may still be on its way, though its sound has ended.
    pub fn are_echoing(&self) -> bool {
        self.echo_seconds > 0.0
    }

    pub(crate) fn reverb_count(&self) -> usize {
        self.reverbs.len()
    }

    /// What happened in the last tick.
    pub fn events(&self) -> &[(SoundId, PlayId, PlayEvent)] {
        &self.events
    }

    pub(crate) fn len(&self) -> usize {
        self.emitters.len()
    }

    pub(crate) fn voice_count(&self) -> usize {
        self.voices.pool.sounding()
    }

    /// `listening` and `ticks` are by the listener's index.
    pub(crate) fn tick(&mut self, listening: &mut [ListenerTick], ticks: &[Tick], settings: &Settings) {
        let dt = ticks[0].dt;
        self.voices.begin_tick(settings.max_sound_voices);
        self.solve(listening, ticks);
        self.retire(dt);
        let listeners: ArrayVec<_, MAX_LISTENERS> = listening.iter().map(|it| it.listener.as_ref()).collect();
        let live = self.emitters.iter().filter(|(_, emitter)| emitter.is_live() && !emitter.sound.paused);
        let wets = live.filter_map(|(_, emitter)| Some((emitter.listener, &emitter.mix.as_ref()?.wet)));
        self.reverbs.assign(wets, &listeners, ticks, settings);
        self.allocation.grant(&mut self.emitters, &listeners, settings, dt);
        self.reflecting.tick(&mut self.emitters, self.allocation.granted(), &listeners, settings, dt);
        self.allocation.start_voices(&mut self.emitters, &mut self.voices, &self.reverbs, settings, dt);
        self.advance(&listeners, ticks, settings);
        self.reverbs.advance(settings, ticks);
    }

    fn solver_mut(&mut self, listener: usize) -> &mut ListenerSolver {
        self.solvers.resize_with(self.solvers.len().max(listener + 1), ListenerSolver::default);
        &mut self.solvers[listener]
    }

    /// Removes the plays that have been heard to their end, and records the events for the host.
    fn retire(&mut self, dt: f32) {
        self.events.clear();
        self.events.reserve(2 * self.emitters.len());
        for slot in 0..self.emitters.slot_count() {
            if !self.emitters.contains_slot(slot) {
                continue;
            }
            let (key @ (id, _), emitter) = (self.emitters.id(slot), &mut self.emitters[slot]);
            let delay = emitter.delay();
            emitter.plays.retain(|playing| {
                if playing.clock.take_finish() {
                    self.events.push((id, playing.play.id, PlayEvent::Finished));
                }
                let is_over = playing.clock.is_over(delay, dt);
                if is_over {
                    playing.release(&mut self.voices.pool);
                    self.events.push((id, playing.play.id, PlayEvent::Over));
                }
                !is_over
            });
            if emitter.plays.is_empty() {
                self.emitters.remove(key);
            }
        }
    }

    fn advance(&mut self, listeners: &[Option<&Listener>], ticks: &[Tick], settings: &Settings) {
        self.echo_seconds = (self.echo_seconds - ticks[0].dt).max(0.0);
        for (_, emitter) in self.emitters.iter_mut() {
            let tick = &ticks[emitter.listener];
            let doppler = emitter.doppler(listeners[emitter.listener].and_then(|listener| listener.velocity));
            let (&Sound { pitch, paused, .. }, instant_change) = (&emitter.sound, emitter.instant_change.take());
            for play in 0..emitter.plays.len() {
                if emitter.plays[play].voice.is_none() {
                    continue;
                }
                let (voice_mix, reflections) = emitter.voice_mix(play, &self.reverbs, settings).unzip();
                let latest = reflections.iter().flatten().map(|it| it.heard.delay).fold(0.0, f32::max);
                self.echo_seconds = self.echo_seconds.max(latest);
                let mix = emitter.mix.as_ref();
                let target = VoiceTarget {
                    listener: emitter.listener,
                    ticks,
                    mix: voice_mix,
                    reflections: reflections.unwrap_or_default(),
                    extras: mix.map_or_else(Default::default, |mix| mix.openings.extras),
                    shelf: mix.map(|mix| mix.shelf),
                    is_audible: mix.is_some_and(|mix| mix.level.is_audible()),
                    instant_change,
                    pitch: pitch * doppler,
                    paused,
                    teleported: tick.teleported || emitter.motion.teleported,
                    smooth_speed: tick.smooth_speed.max(if emitter.splash_seconds > 0.0 { SPLASH_SPEED } else { 0.0 }),
                    dt: tick.dt,
                };
                emitter.plays[play].steer(&target, &mut self.voices, &mut self.reverbs);
            }
            let (delay, is_unsolved) = (emitter.delay(), emitter.is_unsolved());
            for playing in &mut emitter.plays {
                if !paused {
                    // A start that arrives in this tick and has got no voice goes on as a virtual one.
                    let delay = if is_unsolved { LONGEST_HOLD_SECONDS } else { delay };
                    if playing.clock.until_arrival(delay).is_some_and(|seconds| is_in_this_tick(seconds, tick.dt)) {
                        playing.clock.arrive();
                    }
                    playing.idle_seconds = playing.idle_seconds.map(|seconds| seconds + tick.dt);
                    playing.clock.advance(tick.dt, tick.audio_seconds * pitch * playing.play.pitch, doppler);
                }
            }
        }
    }
}
