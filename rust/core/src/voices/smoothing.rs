//! Smooths one voice's gain, cutoff and direction towards its arrival.

use glam::{Mat3, Quat, Vec3};

use super::{Tick, VoiceCommand, VoiceId, VoiceParams};
use crate::paths::Arrival;
use crate::settings::MAX_REVERBS;
use crate::units::{Decibels, Hertz};

/// A loop that starts part-way through would click if it rose faster than this.
const SHORTEST_RISE_SECONDS: f32 = 0.05;
/// A value this close to its target snaps to it, so that a settled voice stops sending commands.
const SETTLED: f32 = 1e-4;

/// A change that is passed to the voices without smoothing, as Godot's own players pass it.
#[derive(Clone, Copy)]
pub(crate) struct InstantChange {
    /// The part of `gain` that is a change of volume rather than of distance.
    pub volume: Decibels,
    pub gain: Decibels,
    pub turn: Quat,
}

impl InstantChange {
    /// Both changes, one after the other.
    pub fn then(self, next: Self) -> Self {
        Self { volume: self.volume + next.volume, gain: self.gain + next.gain, turn: next.turn * self.turn }
    }
}

pub(crate) struct Voice {
    pub id: VoiceId,
    /// The index of the listener that its directions are for.
    listener: usize,
    /// The arrival that it carries, or carried last.
    pub target: Arrival,
    /// False while it fades out.
    pub wanted: bool,
    /// Its linear gain. A bed's voices are then scaled together to the bed's level.
    pub weight: f32,
    /// It is silent, and can be stopped.
    pub finished: bool,
    pub sent: Option<VoiceParams>,
    /// After a teleport the sound fades from one place to the other, instead of sweeping round.
    pub crossfading: bool,
    cutoff: Hertz,
    direction: Vec3,
    spread: f32,
    age: f32,
}

impl Voice {
    /// A silent voice that already has the arrival's cutoff and direction.
    pub fn new(id: VoiceId, listener: usize, target: Arrival) -> Self {
        let Arrival { cutoff, direction, spread, .. } = target;
        Self {
            id,
            listener,
            target,
            wanted: true,
            weight: 0.0,
            finished: false,
            sent: None,
            crossfading: false,
            cutoff,
            direction,
            spread,
            age: 0.0,
        }
    }

    /// A voice that starts at the arrival's level. Unless `at_once`, it fades in briefly to avoid a click.
    pub fn in_place(id: VoiceId, listener: usize, target: Arrival, at_once: bool) -> Self {
        let age = if at_once { SHORTEST_RISE_SECONDS } else { 0.0 };
        Self { weight: target.gain.amplitude(), age, ..Self::new(id, listener, target) }
    }

    /// Makes it a voice of this listener. If it was another's, it crossfades from the side that it was heard on, and
    /// returns the turn that keeps it there.
    pub fn hand_to(&mut self, listener: usize, ticks: &[Tick]) -> Option<Mat3> {
        let before = std::mem::replace(&mut self.listener, listener);
        let turn = (before != listener).then(|| ticks[before].turn_to(&ticks[listener]))?;
        self.direction = (turn * self.direction).normalize_or(self.direction);
        self.target.direction = (turn * self.target.direction).normalize_or(self.direction);
        self.crossfading = true;
        Some(turn)
    }

    /// Sets a new target, and jumps by the part of the change that is not to be smoothed.
    pub fn retarget(&mut self, target: Arrival, change: Option<InstantChange>) {
        self.target = target;
        if let Some(InstantChange { gain, turn, .. }) = change {
            // The jump must not push a voice that is already louder than its target any higher.
            self.weight = (self.weight * gain.amplitude()).min(self.weight.max(target.gain.amplitude()));
            self.direction = (turn * self.direction).normalize_or(target.direction);
        }
    }

    /// Covers `amount` of the way to the target.
    pub fn advance(&mut self, amount: f32, dt: f32) {
        if self.sent.is_some() {
            self.age += dt;
        }
        self.weight = approach(self.weight, if self.wanted { self.target.gain.amplitude() } else { 0.0 }, amount);
        let cutoff_settled = (self.cutoff.0 / self.target.cutoff.0 - 1.0).abs() < SETTLED;
        self.cutoff = if cutoff_settled { self.target.cutoff } else { self.cutoff.lerp(self.target.cutoff, amount) };
        self.turn(amount);
    }

    fn turn(&mut self, amount: f32) {
        let Arrival { direction, spread, .. } = self.target;
        let (focus, goal) = (self.direction * (1.0 - self.spread), direction * (1.0 - spread));
        if focus.distance(goal) < SETTLED {
            (self.direction, self.spread, self.crossfading) = (direction, spread, false);
        } else if self.crossfading {
            let between = focus.lerp(goal, amount);
            (self.direction, self.spread) = (between.normalize_or(direction), (1.0 - between.length()).max(0.0));
            self.crossfading = between.distance(goal) > 0.1;
        } else {
            // Each direction is weighted by its focus, because a sound that is all round has no direction to turn from
            // or to.
            let (from, to) = ((1.0 - self.spread) * (1.0 - amount), (1.0 - spread) * amount);
            let angle = self.direction.cross(direction).length().atan2(self.direction.dot(direction));
            let axis = self.direction.cross(direction).try_normalize().unwrap_or_else(|| level_axis(self.direction));
            let share = to / (from + to).max(f32::MIN_POSITIVE);
            self.direction = self.direction.rotate_axis(axis, angle * share).normalize_or(direction);
            self.spread += (spread - self.spread) * amount;
        }
    }

    pub fn params(&self, scale: f32, pitch: f32) -> VoiceParams {
        let Self { cutoff, direction, spread, .. } = *self;
        let (gain, sends, send_cutoff) = (self.weight * scale * self.risen(), [0.0; MAX_REVERBS], Hertz::OPEN);
        VoiceParams {
            listener: self.listener,
            gain,
            cutoff,
            direction,
            spread,
            extras: Default::default(),
            reflections: Default::default(),
            sends,
            send_cutoff,
            shelf: None,
            pitch,
            paused: false,
        }
    }

    /// How far it has risen since it started, from 0 to 1.
    pub fn risen(&self) -> f32 {
        (self.age / SHORTEST_RISE_SECONDS).min(1.0)
    }

    /// Sends the parameters to the host, unless they are the same as last time.
    pub fn send<Audio>(&mut self, params: VoiceParams, commands: &mut Vec<(VoiceId, VoiceCommand<Audio>)>) {
        if self.sent.replace(params) != Some(params) {
            commands.push((self.id, VoiceCommand::Set(params)));
        }
    }
}

/// An axis for a half turn that goes round the listener rather than overhead.
fn level_axis(direction: Vec3) -> Vec3 {
    Vec3::Y.reject_from_normalized(direction).normalize_or(Vec3::X)
}

/// Covers `amount` of the way from one linear gain to another.
pub(crate) fn approach(gain: f32, target: f32, amount: f32) -> f32 {
    if (target - gain).abs() <= SETTLED * target { target } else { gain + (target - gain) * amount }
}
