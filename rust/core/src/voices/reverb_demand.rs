//! Which spaces the sounds are exciting, and which listener hears each of them loudest.

use super::{HANDOVER_MARGIN, Tick};
use crate::paths::Arrival;
use crate::reverb::{Excitation, ReverbSpace, Room, Wet};
use crate::solver::Listener;
use crate::units::Decibels;

/// A space that sounds are exciting.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub space: ReverbSpace,
    /// How the reverb of all those sounds arrives. Its direction is as the main listener would have it.
    pub heard: Arrival,
}

impl Demand {
    /// `heard`, with its direction on the same side for another listener.
    pub fn heard_by(&self, listener: usize, ticks: &[Tick]) -> Arrival {
        turned(self.heard, [0, listener], ticks)
    }
}

fn turned(arrival: Arrival, [from, to]: [usize; 2], ticks: &[Tick]) -> Arrival {
    if from == to {
        arrival
    } else {
        Arrival { direction: ticks[from].turn_to(&ticks[to]) * arrival.direction, ..arrival }
    }
}

#[derive(Default)]
pub(super) struct Demands {
    pub list: Vec<Demand>,
}

impl Demands {
    /// Sums the sounds' reverb by space, and returns the power of it all. Each wet comes with its listener's index.
    pub fn gather<'a>(&mut self, wets: impl Iterator<Item = (usize, &'a Wet)>, ticks: &[Tick], capacity: usize) -> f32 {
        self.list.clear();
        self.list.reserve(capacity);
        for (listener, wet) in wets {
            for &Excitation { space, heard, .. } in wet.excitations().filter(|it| it.heard.gain.is_audible()) {
                let heard = turned(heard, [listener, 0], ticks);
                match self.list.iter_mut().find(|demand| demand.space == space) {
                    Some(demand) => demand.heard.absorb(&heard),
                    None => self.list.push(Demand { space, heard }),
                }
            }
        }
        self.list.iter().map(|demand| demand.heard.gain.power()).sum()
    }

    /// Adds a space, even if no sound is exciting it.
    pub fn include(&mut self, space: ReverbSpace) {
        if self.list.iter().all(|demand| demand.space != space) {
            self.list.push(Demand { space, heard: Arrival { gain: Decibels::SILENT, ..Arrival::ALL_ROUND } });
        }
    }
}

/// How one listener hears a space's reverb.
#[derive(Clone, Copy)]
pub(super) struct Return<'a> {
    pub listener: usize,
    pub room: &'a Room,
    pub heard: Arrival,
}

impl<'a> Return<'a> {
    pub fn of(space: ReverbSpace, listener: &Listener<'a>) -> Option<Self> {
        let (room, heard) = listener.acoustics.space(listener.world.scene, space)?;
        Some(Self { listener: listener.index, room, heard })
    }

    /// That of the listener who hears it loudest. The `holder` keeps it until another is clearly louder.
    pub fn loudest(space: ReverbSpace, listeners: &[Option<&Listener<'a>>], holder: Option<usize>) -> Option<Self> {
        let merit =
            |it: &Self| it.heard.gain + if Some(it.listener) == holder { HANDOVER_MARGIN } else { Decibels::UNITY };
        let all = listeners.iter().flatten().filter_map(|listener| Self::of(space, listener));
        all.reduce(|a, b| if merit(&b) > merit(&a) { b } else { a })
    }

    /// Its arrival, with the direction of the sounds that excite it.
    pub fn aimed_as(&self, sounds: Arrival) -> Arrival {
        Arrival { direction: sounds.direction, spread: sounds.spread, ..self.heard }
    }
}
