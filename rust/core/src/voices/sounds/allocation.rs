//! Decides which plays get the voices: by priority, then the loudest.

use std::cmp::Ordering;

use super::emitter::Emitters;
use super::play::PlayState;
use super::update::Listener;
use crate::geometry::by_position;
use crate::settings::Settings;
use crate::slots::Slot;
use crate::units::Decibels;
use crate::voices::beds::held;
use crate::voices::pool::{REST_SECONDS, VoicePool};
use crate::voices::reverb_pool::ReverbPool;

/// A start that has a voice coming waits this long for it, so as to keep its attack.
const PATIENCE_SECONDS: f32 = 0.1;

/// Sounds this far short of a voice are still followed, so that one is ready when a voice comes free.
const STANDBY: Decibels = Decibels(6.0);

/// A one-shot counts as this much quieter by its end. Most die away, and a new attack matters more than an old tail.
const DECAY: Decibels = Decibels(-12.0);

#[derive(Clone, Copy)]
struct Claim {
    emitter: Slot,
    play: usize,
    /// A paused or idle play has a voice only while no other needs it.
    is_sounding: bool,
    priority: i32,
    level: Decibels,
}

/// What a sound must reach to be worth following while every voice is taken.
#[derive(Clone, Copy)]
pub(super) struct VirtualisationThreshold {
    pub priority: i32,
    pub level: Decibels,
}

#[derive(Default)]
pub(super) struct Claims(Vec<Claim>);

impl Claims {
    /// `None` if the last tick had voices to spare.
    pub fn bar(&self, settings: &Settings) -> Option<VirtualisationThreshold> {
        let last = self.0.last().filter(|last| self.0.len() >= settings.max_sound_voices && last.is_sounding)?;
        Some(VirtualisationThreshold { priority: last.priority, level: last.level - STANDBY })
    }

    /// The level of the loudest sound that had a voice in the last tick.
    pub fn loudest(&self) -> Decibels {
        self.0.iter().filter(|claim| claim.is_sounding).map(|claim| claim.level).fold(Decibels::SILENT, Decibels::max)
    }

    /// Grants the voices, and starts those that are free.
    pub fn settle(
        &mut self,
        emitters: &mut Emitters,
        (voices, pool): (&mut VoicePool, &ReverbPool),
        ear: Option<&Listener>,
        settings: &Settings,
        dt: f32,
    ) {
        self.gather(emitters, ear, settings, dt);
        let limit = settings.max_sound_voices;
        if self.0.len() > limit {
            self.0.select_nth_unstable_by(limit, |a, b| precedence(emitters, a, b));
            self.0.truncate(limit);
        }
        self.0.sort_unstable_by(|a, b| precedence(emitters, a, b));

        let mut starts_waiting = 0;
        for claim in &self.0 {
            let emitter = &mut emitters[claim.emitter];
            let (delay, heard) = (emitter.delay(settings), emitter.heard);
            let playing = &mut emitter.plays[claim.play];
            playing.granted = true;
            if let Some((heard, seconds)) = heard.zip(playing.clock.until_arrival(delay)) {
                starts_waiting +=
                    usize::from(seconds > dt / 2.0 || !playing.start(&pool.mix(heard.dry, &heard.wet), (voices, pool)));
            }
        }
        while voices.spare() < starts_waiting
            && let Some(quietest) = quietest_displaced(emitters)
        {
            quietest.release(voices);
        }
        // What resumes in the middle can wait for a fade to end.
        for claim in &self.0 {
            let emitter = &mut emitters[claim.emitter];
            let playing = &mut emitter.plays[claim.play];
            if let Some(heard) = emitter.heard
                && voices.spare() > starts_waiting
                && playing.voice.is_none()
                && playing.clock.until_arrival(0.0).is_none()
            {
                playing.start(&pool.mix(heard.dry, &heard.wet), (voices, pool));
            }
        }
    }

    fn gather(&mut self, emitters: &mut Emitters, ear: Option<&Listener>, settings: &Settings, dt: f32) {
        self.0.clear();
        self.0.reserve(emitters.iter().map(|(_, emitter)| emitter.plays.len()).sum());
        for (slot, emitter) in emitters.iter_mut() {
            let (delay, is_running, priority) =
                (emitter.delay(settings), !emitter.sound.paused, emitter.sound.priority);
            // It must not sound before it is known what hides it.
            let is_measured = emitter.occlusion.is_known() || ear.is_some_and(|ear| !emitter.can_be_occluded(ear));
            for (play, playing) in emitter.plays.iter_mut().enumerate() {
                playing.granted = false;
                // A start claims its voice a little early, so that the sound which it displaces can make way.
                let is_near =
                    playing.clock.until_arrival(delay).is_none_or(|seconds| seconds < REST_SECONDS + 1.5 * dt);
                let level = emitter.heard.as_ref().map_or(Decibels::SILENT, |heard| heard.level + playing.play.gain);
                if is_near && level.is_audible() && ((is_running && is_measured) || playing.voice.is_some()) {
                    let is_starting = playing.clock.until_arrival(0.0).is_some();
                    let level = held(level, is_starting || playing.voice.is_some())
                        + Decibels(DECAY.0 * playing.clock.share_heard());
                    self.0.push(Claim {
                        emitter: slot,
                        play,
                        is_sounding: is_running && !playing.idle,
                        priority,
                        level,
                    });
                }
            }
        }
    }
}

/// Whether a start that has no voice has arrived, and so runs on in silence.
pub(super) fn arrives_unvoiced(playing: &PlayState, delay: f32, dt: f32) -> bool {
    let latest = if playing.granted { -PATIENCE_SECONDS - dt } else { dt / 2.0 };
    playing.clock.until_arrival(delay).is_some_and(|seconds| seconds <= latest)
}

fn quietest_displaced(emitters: &mut Emitters) -> Option<&mut PlayState> {
    let weight = |playing: &PlayState| playing.voice.as_ref().map_or(0.0, |voice| voice.weight);
    let plays = emitters.iter_mut().flat_map(|(_, emitter)| &mut emitter.plays);
    plays.filter(|playing| !playing.granted && playing.voice.is_some()).min_by(|a, b| weight(a).total_cmp(&weight(b)))
}

fn precedence(emitters: &Emitters, a: &Claim, b: &Claim) -> Ordering {
    let id = |claim: &Claim| emitters[claim.emitter].plays[claim.play].play.id;
    ((b.is_sounding, b.priority).cmp(&(a.is_sounding, a.priority)))
        .then(b.level.0.total_cmp(&a.level.0))
        .then_with(|| by_position(emitters[a.emitter].sound.position, emitters[b.emitter].sound.position))
        .then_with(|| id(b).cmp(&id(a)))
}
