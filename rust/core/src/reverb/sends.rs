//! Reduces all the rooms that a sound excites to a few sends, with one filter.

use glam::Vec3;

use crate::slots::Slot;
use crate::units::Hertz;

/// A sound is sent to a second room's reverb only if that is heard with at least this share of the first's power.
const MINOR_SHARE: f32 = 0.25;

/// What is heard of the reverb that a sound has in one zone.
#[derive(Clone, Copy, Default)]
pub(super) struct RoomPower {
    pub zone: Slot,
    pub heard: f32,
    /// The direction that it comes from. If this is zero, it comes from wherever the rest of the zone's reverb does.
    pub focus: Vec3,
    /// The cutoff of the way by which the sound gets into the zone, times `heard`.
    pub entering: f32,
}

impl RoomPower {
    pub fn absorb(&mut self, other: Self) {
        (self.heard, self.entering) = (self.heard + other.heard, self.entering + other.entering);
    }

    pub fn scaled(self, factor: f32) -> Self {
        Self { heard: self.heard * factor, entering: self.entering * factor, ..self }
    }
}

/// Keeps the two rooms that are heard loudest.
#[derive(Default)]
pub(super) struct LoudestRooms {
    first: RoomPower,
    second: RoomPower,
    total: f32,
}

impl LoudestRooms {
    pub fn add(&mut self, mut new: RoomPower) {
        let Self { first, second, total } = self;
        *total += new.heard;
        // A room may be seen through several openings, so merge with any earlier entry for it.
        let zone = new.zone;
        for held in [&mut *first, &mut *second].into_iter().filter(|held| held.zone == zone) {
            new.absorb(std::mem::take(held));
        }
        if second.heard > first.heard {
            std::mem::swap(first, second);
        }
        if new.heard >= first.heard {
            [*first, *second] = [new, *first];
        } else if new.heard >= second.heard {
            *second = new;
        }
    }

    /// The two rooms. The first also has the power of all the others.
    pub fn finish(self) -> [Option<RoomPower>; 2] {
        let second = Some(self.second).filter(|second| second.heard > MINOR_SHARE * self.first.heard);
        let rest = self.total - second.map_or(0.0, |second| second.heard);
        [(self.first.heard > 0.0).then(|| self.first.scaled(rest / self.first.heard)), second]
    }
}

/// Finds the filter for a sound's sends. A room's return already has the filters between that room and the listener, so
/// this is needed only where the sound gets into the room through a wall or a shut door.
#[derive(Default)]
pub(super) struct SendTone {
    power: f32,
    /// The sums of the cutoffs that should be heard and of those that the returns give, each times its power.
    wanted: f32,
    returned: f32,
}

impl SendTone {
    pub fn add(&mut self, &RoomPower { heard, entering, .. }: &RoomPower, returning: Hertz) {
        self.power += heard;
        self.wanted += entering.min(heard * returning.0);
        self.returned += heard * returning.0;
    }

    pub fn cutoff(&self) -> Hertz {
        if self.wanted >= 0.999 * self.returned || self.wanted <= 0.0 {
            return Hertz::OPEN;
        }
        Hertz::OPEN.lerp(Hertz(self.wanted / self.power), (2.0 * (1.0 - self.wanted / self.returned)).min(1.0))
    }
}
