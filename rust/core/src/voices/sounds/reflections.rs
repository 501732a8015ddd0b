//! Mixes one voice's reflections, and smooths them.

use arrayvec::ArrayVec;
use glam::{Mat3, Vec3};
use propagation_render::{MOST_REFLECTIONS, Reflection};

use super::reflecting::{FoundReflections, LATEST_SECONDS};
use crate::reverb::{ReverbSpace, Wet};
use crate::scene::Sound;
use crate::settings::Settings;
use crate::solver::{Mirrors, ReflectionMix, SoundMix};
use crate::units::Decibels;
use crate::voices::smoothing::approach;

/// Reflections take at most this share of the reverb's power.
const MOST_TAKEN: f32 = 0.75;
/// A copy of a sound comb-filters it if it comes soon and from the same direction. So a reflection fades out as its
/// delay and its angle to the dry sound both fall through these ranges, and its power stays in the reverb.
const SOON_SECONDS: [f32; 2] = [0.01, 0.02];
const SAME_DEGREES: [f32; 2] = [15.0, 30.0];
/// It fades out through this range of delay from any direction.
const AT_ONCE_SECONDS: [f32; 2] = [0.0005, 0.002];
/// The treble is judged at this frequency, where each metre of air takes this much.
const TREBLE_HERTZ: f32 = 4200.0;
const AIR_PER_METER: Decibels = Decibels(-0.03);
/// A reflection that is no longer wanted is dropped once it has faded to this linear gain.
const FADED: f32 = 1e-4;
/// A hurried fade loses this share of its gain in each tick.
const HURRIED: f32 = 0.5;
/// One that was found before is the same as one that is found now if their surfaces face the same way to within this
/// cosine, and their delays differ by less than this.
const SAME_FACING: f32 = 0.9;
const SAME_SECONDS: f32 = 0.015;

#[derive(Clone, Copy)]
pub(super) struct MixedReflection {
    normal: Vec3,
    is_echo: bool,
    pub heard: Reflection,
}

pub(super) type MixedReflections = ArrayVec<MixedReflection, MOST_REFLECTIONS>;

/// A sound's reflections, and what is left of its reverb once they have taken their power from it.
pub(super) fn mix(
    sound: &Sound,
    mix: &SoundMix,
    found: &FoundReflections,
    settings: &Settings,
) -> (MixedReflections, Wet) {
    let Some(ReflectionMix { mirrors, gain, headroom }) = mix.reflections else { return (ArrayVec::new(), mix.wet) };
    let (straight, gain) = (found.straight(), gain.power());
    let dry_meters = straight.length() + mix.best.distance() - mix.best.arrival.length;
    let air = AIR_PER_METER.0 * sound.playback_settings(settings).air_absorption;
    let (mut mixed, mut others, mut echoes) = (MixedReflections::new(), 0.0, 0.0);
    for reflection in &found.list {
        let delay = (reflection.length - dry_meters) / settings.speed_of_sound;
        let degrees = reflection.direction.dot(straight.normalize_or_zero()).clamp(-1.0, 1.0).acos().to_degrees();
        let is_apart = ramp(delay, SOON_SECONDS).max(ramp(degrees, SAME_DEGREES));
        // A reflection that gets round an obstacle may come before the dry sound's detour does.
        let distinctness = (is_apart * ramp(delay, AT_ONCE_SECONDS)).max(mix.best.occlusion.amount);
        let [bass, treble] = reflection.powers;
        let power = gain * bass * distinctness;
        if power > 0.0 && delay <= LATEST_SECONDS {
            let cone = sound.low_pass_cone().map(|cone| cone.cutoff(reflection.departure).0);
            let dulling = cone.map_or(1.0, |cutoff| (1.0 + (TREBLE_HERTZ / cutoff).powi(4)).recip());
            let treble = (treble / bass * dulling * Decibels(air * reflection.length).power()).sqrt();
            let delay = delay.max(AT_ONCE_SECONDS[1]);
            let heard = Reflection { gain: power.sqrt(), treble, direction: reflection.direction, delay };
            mixed.push(MixedReflection { normal: reflection.normal, is_echo: reflection.is_echo, heard });
            *(if reflection.is_echo { &mut echoes } else { &mut others }) += power;
        }
    }
    let (mut wet, is_home) = (mix.wet, |space: ReverbSpace| match mirrors {
        Mirrors::Room(zone) => space == ReverbSpace::Zone(zone),
        Mirrors::Colliders(zone) => {
            matches!(space, ReverbSpace::Surroundings(_)) || Some(space) == zone.map(ReverbSpace::Zone)
        }
    });
    // The others can have only what the reverb gives up, so they are paid first.
    let taken = wet.take(others + echoes, MOST_TAKEN, is_home);
    let shares = [taken / others, ((taken - others).max(0.0) + headroom) / echoes];
    mixed.iter_mut().for_each(|it| it.heard.gain *= shares[usize::from(it.is_echo)].min(1.0).sqrt());
    (mixed, wet)
}

/// Rises from 0 to 1 across a range.
fn ramp(value: f32, [low, high]: [f32; 2]) -> f32 {
    ((value - low) / (high - low)).clamp(0.0, 1.0)
}

/// Each reflection keeps its place for as long as it is heard, so that it never sweeps round to become another.
#[derive(Default)]
pub(super) struct SmoothedReflections([Option<MixedReflection>; MOST_REFLECTIONS]);

impl SmoothedReflections {
    pub fn in_place(targets: &MixedReflections, play_gain: Decibels) -> Self {
        Self(std::array::from_fn(|index| {
            let target @ MixedReflection { heard, .. } = *targets.get(index)?;
            Some(MixedReflection { heard: Reflection { gain: heard.gain * play_gain.amplitude(), ..heard }, ..target })
        }))
    }

    pub fn loudest(&self) -> f32 {
        self.0.iter().flatten().map(|it| it.heard.gain).fold(0.0, f32::max)
    }

    /// Turns every direction, when the voice passes to another listener.
    pub fn turn(&mut self, turn: Mat3) {
        self.0.iter_mut().flatten().for_each(|it| it.heard.direction = turn * it.heard.direction);
    }

    /// Jumps by a change of `volume`, and then moves `amount` of the way to the targets.
    pub fn advance(&mut self, targets: &MixedReflections, play_gain: Decibels, volume: Decibels, amount: f32) {
        let (mut goals, volume) = (Self::in_place(targets, play_gain).0, volume.amplitude());
        let is_full = self.0.iter().all(Option::is_some);
        for place in &mut self.0 {
            let Some(MixedReflection { normal, heard: now, .. }) = place else { continue };
            let is_same = |goal: &mut MixedReflection| {
                goal.normal.dot(*normal) > SAME_FACING && (goal.heard.delay - now.delay).abs() < SAME_SECONDS
            };
            let wanted = goals.iter_mut().find_map(|goal| goal.take_if(is_same));
            let goal = wanted.map_or(Reflection { gain: 0.0, ..*now }, |wanted| wanted.heard);
            // One that is fading hurries if a new one may be waiting for its place.
            let amount = if wanted.is_none() && is_full { amount.max(HURRIED) } else { amount };
            let gain = approach((now.gain * volume).min(now.gain.max(goal.gain)), goal.gain, amount);
            let direction = match now.direction.abs_diff_eq(goal.direction, 1e-3) {
                true => goal.direction,
                false => now.direction.lerp(goal.direction, amount).normalize_or(goal.direction),
            };
            *now = Reflection { gain, treble: approach(now.treble, goal.treble, amount), direction, delay: goal.delay };
            *normal = wanted.map_or(*normal, |wanted| wanted.normal);
            place.take_if(|_| wanted.is_none() && gain < FADED);
        }
        for (place, new) in self.0.iter_mut().filter(|place| place.is_none()).zip(goals.into_iter().flatten()) {
            *place = Some(MixedReflection { heard: Reflection { gain: 0.0, ..new.heard }, ..new });
        }
    }

    /// The reflections, with their gains scaled.
    pub fn params(&self, scale: f32) -> [Option<Reflection>; MOST_REFLECTIONS] {
        self.0.map(|place| place.map(|it| Reflection { gain: it.heard.gain * scale, ..it.heard }))
    }
}
