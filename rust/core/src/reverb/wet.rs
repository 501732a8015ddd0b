//! The reverb of one sound: which rooms it excites, and how much of that is heard.

use ordered_float::OrderedFloat;

use super::room::Room;
use crate::paths::Arrival;
use crate::scene::ZoneId;
use crate::units::{Decibels, Hertz};

/// How far another room's tail is turned towards the dry sound. This fades to nothing as the share of the tail that is
/// heard rises to `IN_THE_DOORWAY`.
const PULL_TO_DRY: f32 = 0.7;
const IN_THE_DOORWAY: f32 = 0.35;

/// A place that can have a reverb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReverbSpace {
    Zone(ZoneId),
    /// The place that bounced rays find round a listener who is in no zone, with that listener's index.
    Surroundings(usize),
}

/// One sound's reverb in one space.
#[derive(Clone, Copy)]
pub(crate) struct Excitation {
    pub space: ReverbSpace,
    /// The power that the sound sends into the space's reverb.
    pub power: f32,
    /// How that reaches the listener.
    pub heard: Arrival,
    /// The gain of `heard`, as a power.
    pub(super) heard_power: f32,
}

/// A sound's reverb in the two rooms that matter most, outdoors, in a livelier neighbour that rings on, and in its
/// overlay. The power of any other rooms is added to the first.
#[derive(Clone, Copy)]
pub(crate) struct Wet {
    pub(super) excitations: [Option<Excitation>; 5],
    /// The low-pass cutoff of the sends.
    pub cutoff: Hertz,
    pub strength: ReverbStrength,
}

/// The power of a sound's reverb before any door or obstacle lowers it, relative to the sound at 1 m.
#[derive(Clone, Copy)]
pub(crate) struct ReverbStrength {
    /// The part from rooms, which does not fall with distance.
    pub rooms: f32,
    /// The part from the open air, which falls with distance as the dry sound does.
    pub open_air: f32,
}

impl ReverbStrength {
    pub(super) const NONE: Self = Self { rooms: 0.0, open_air: 0.0 };

    pub fn total(self) -> f32 {
        self.rooms + self.open_air
    }

    pub(super) fn add(&mut self, room: &Room, power: f32) {
        *(if room.is_outdoors { &mut self.open_air } else { &mut self.rooms }) += power;
    }
}

impl Wet {
    pub const NONE: Self = Self { excitations: [None; 5], cutoff: Hertz::OPEN, strength: ReverbStrength::NONE };
    /// The index of the overlay's excitation.
    pub(super) const OVERLAY: usize = 4;

    pub fn excitations(&self) -> impl Iterator<Item = &Excitation> {
        self.excitations.iter().flatten()
    }

    /// The power that reaches the listener.
    pub fn power(&self) -> f32 {
        self.excitations().map(|excitation| excitation.heard_power).sum()
    }

    /// The level that reaches the listener.
    pub fn level(&self) -> Decibels {
        Decibels::from_power(self.power()).max(Decibels::SILENT)
    }

    /// The arrival of the loudest space.
    pub(super) fn loudest(&self) -> Option<Arrival> {
        self.excitations().map(|excitation| excitation.heard).max_by_key(|it| OrderedFloat(it.gain.0))
    }

    /// Turns another room's tail towards the opening that the dry sound comes through. A diffuse field leaves by every
    /// opening alike, but the ear follows what arrives first.
    pub fn aimed_with(mut self, dry: &Arrival) -> Self {
        for excitation in self.excitations.iter_mut().flatten().filter(|_| dry.opening.is_some()) {
            let nearness = excitation.heard_power / (excitation.power * IN_THE_DOORWAY).max(f32::MIN_POSITIVE);
            excitation
                .heard
                .aim_towards(dry, PULL_TO_DRY * (1.0 - nearness).max(0.0) * f32::from(excitation.heard.spread < 1.0));
        }
        self
    }

    /// Drops the sends. Their filter stays as it is while they fade.
    pub fn silence(&mut self) {
        *self = Self { cutoff: self.cutoff, ..Self::NONE };
    }

    /// Takes up to `power` from what is heard of the first space that `is_home` picks, but no more than `most` of that.
    /// Returns the power taken.
    pub fn take(&mut self, power: f32, most: f32, is_home: impl Fn(ReverbSpace) -> bool) -> f32 {
        let Some(home) = self.excitations.iter_mut().flatten().find(|it| is_home(it.space)) else { return 0.0 };
        let taken = power.min(most * home.heard_power);
        let factor = 1.0 - taken / home.heard_power.max(f32::MIN_POSITIVE);
        home.scale(Decibels::from_power(factor), factor);
        taken
    }

    pub fn scaled(mut self, gain: Decibels) -> Self {
        let factor = gain.power();
        self.excitations.iter_mut().flatten().for_each(|excitation| excitation.scale(gain, factor));
        self
    }
}

impl Excitation {
    pub(super) fn new(space: ReverbSpace, power: f32, heard: Arrival) -> Self {
        let gain = (heard.gain + Decibels::from_power(power)).max(Decibels::SILENT);
        Self { space, power, heard: Arrival { gain, ..heard }, heard_power: gain.power() }
    }

    /// Applies a gain. `factor` is the same gain as a power, which the caller already has.
    pub(super) fn scale(&mut self, gain: Decibels, factor: f32) {
        (self.power, self.heard_power) = (self.power * factor, self.heard_power * factor);
        self.heard.gain = self.heard.gain + gain;
    }
}
