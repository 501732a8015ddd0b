//! Offers the plays of point sounds to the voice allocator, and steals voices for the winners.

use std::cmp::Ordering;

use ordered_float::OrderedFloat;

use super::clock::is_in_this_tick;
use super::emitter::Emitters;
use super::play::{PlayState, SoundVoices};
use crate::geometry::by_position;
use crate::scene::Sound;
use crate::settings::Settings;
use crate::slots::Slot;
use crate::solver::Listener;
use crate::units::Decibels;
use crate::voices::allocator::{Allocator, Rank, with_hysteresis};
use crate::voices::reverb_pool::ReverbPool;

/// A start competes for a voice this long before it arrives, so that the sound which it displaces can fade out gently.
const LOOKAHEAD_SECONDS: f32 = 0.025;
/// Virtual sounds this far below the quietest voice are still solved, so that one is ready when a voice comes free.
const STANDBY: Decibels = Decibels(6.0);
/// A one-shot ranks this much lower by its end, because most die away and a new attack matters more than an old tail.
const DECAY: Decibels = Decibels(-12.0);

/// A captured play that is silent for now ranks this much lower, but still competes. The host may wake it between two
/// ticks, and whatever it played before it had a voice would be lost.
const STANDING_BY: Decibels = Decibels(-12.0);

/// One play of one emitter.
struct PlayCandidate {
    emitter: Slot,
    play: usize,
}

/// The priority and level below which a sound has no hope of a voice, and so is not worth solving in full.
#[derive(Clone, Copy)]
pub(super) struct VirtualisationThreshold {
    pub priority: i32,
    pub level: Decibels,
}

/// Which plays have been granted a voice.
#[derive(Default)]
pub(super) struct Allocation(Allocator<PlayCandidate>);

impl Allocation {
    /// `None` if the last tick had voices to spare.
    pub fn threshold(&self, settings: &Settings) -> Option<VirtualisationThreshold> {
        let granted = self.0.granted();
        let (last, _) =
            granted.last().filter(|(last, _)| granted.len() >= settings.max_sound_voices && last.is_needed)?;
        Some(VirtualisationThreshold { priority: last.priority, level: last.level() - STANDBY })
    }

    /// The level of the loudest play that had a voice in the last tick.
    pub fn loudest(&self) -> Decibels {
        let sounding = self.0.granted().iter().filter(|(rank, _)| rank.is_needed);
        sounding.map(|(rank, _)| rank.level()).fold(Decibels::SILENT, Decibels::max)
    }

    /// The emitter and the index of each play that has been granted a voice.
    pub fn granted(&self) -> impl Iterator<Item = (Slot, usize)> {
        self.0.granted().iter().map(|(_, winner)| (winner.emitter, winner.play))
    }

    /// Ranks the audible plays by priority and then by level, and marks the winners as granted.
    pub fn grant(&mut self, emitters: &mut Emitters, listeners: &[Option<&Listener>], settings: &Settings, dt: f32) {
        self.0.begin(emitters.iter().map(|(_, emitter)| emitter.plays.len()).sum());
        for (slot, emitter) in emitters.iter_mut() {
            let (delay, Sound { paused, priority, .. }) = (emitter.delay(), &emitter.sound);
            // A sound must not start before its occlusion is known, or its attack would come through the obstacle.
            let is_measured = emitter.occlusion.is_known()
                || listeners[emitter.listener].is_some_and(|listener| !listener.can_occlude(&emitter.sound));
            for (play, state) in emitter.plays.iter_mut().enumerate() {
                state.granted = false;
                let is_near = state.clock.until_arrival(delay).is_none_or(|seconds| is_imminent(seconds, dt));
                let level = emitter.mix.as_ref().map_or(Decibels::SILENT, |mix| mix.level + state.play.gain);
                if is_near && level.is_audible() && ((!paused && is_measured) || state.voice.is_some()) {
                    let level = with_hysteresis(level, state.is_live()) + Decibels(DECAY.0 * state.clock.share_heard());
                    let rank = match (*paused || state.is_idle(delay), state.play.is_captured) {
                        (true, true) => Rank::new(*priority, level + STANDING_BY),
                        (is_silent, _) => Rank::new(*priority, level).needed(!is_silent),
                    };
                    self.0.offer(rank, PlayCandidate { emitter: slot, play });
                }
            }
        }
        self.0.grant(settings.max_sound_voices, |a, b| tie_break(emitters, a, b));
        for (_, winner) in self.0.granted() {
            emitters[winner.emitter].plays[winner.play].granted = true;
        }
    }

    /// Starts the granted plays that have no voice yet. New plays come first, and may cut a loser's fade short.
    pub fn start_voices(
        &self,
        emitters: &mut Emitters,
        voices: &mut SoundVoices,
        reverbs: &ReverbPool,
        settings: &Settings,
        dt: f32,
    ) {
        let mut starts_waiting = 0;
        for (_, winner) in self.0.granted() {
            let emitter = &emitters[winner.emitter];
            let Some(seconds) = emitter.plays[winner.play].clock.until_arrival(emitter.delay()) else {
                continue;
            };
            if !is_in_this_tick(seconds, dt) {
                starts_waiting += 1;
                continue;
            }
            while voices.pool.spare() == 0
                && let Some(quietest) = quietest_loser(emitters)
            {
                quietest.release(&mut voices.pool);
            }
            emitters[winner.emitter].start(winner.play, seconds.max(0.0), voices, reverbs, settings);
        }
        // A virtual play that resumes in the middle has no attack to lose, so it can wait for a fade to end.
        for (_, winner) in self.0.granted() {
            let emitter = &mut emitters[winner.emitter];
            if voices.pool.spare() > starts_waiting && !emitter.plays[winner.play].is_live() {
                emitter.start(winner.play, 0.0, voices, reverbs, settings);
            }
        }
    }
}

/// Whether a start that arrives in `seconds` should compete for a voice now.
pub(super) fn is_imminent(seconds: f32, dt: f32) -> bool {
    seconds < LOOKAHEAD_SECONDS + 1.5 * dt
}

/// The quietest of the plays that have lost their voice and are still fading out on it.
fn quietest_loser(emitters: &mut Emitters) -> Option<&mut PlayState> {
    let plays = emitters.iter_mut().flat_map(|(_, emitter)| &mut emitter.plays);
    let losers = plays.filter(|state| !state.granted && state.voice.is_some());
    losers.min_by_key(|state| state.voice.as_ref().map(|voice| OrderedFloat(voice.weight)))
}

/// Makes the winner independent of the order in which the sounds were added. Of one sound's plays, the newer wins.
fn tie_break(emitters: &Emitters, a: &PlayCandidate, b: &PlayCandidate) -> Ordering {
    let id = |candidate: &PlayCandidate| emitters[candidate.emitter].plays[candidate.play].play.id;
    by_position(emitters[a.emitter].sound.position, emitters[b.emitter].sound.position).then_with(|| id(b).cmp(&id(a)))
}
