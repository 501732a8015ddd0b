//! Allocates the few reverbs that all sounds share to the spaces that need them most.

use arrayvec::ArrayVec;
use propagation_render::Character;

use super::allocator::{Allocator, Rank};
use super::reverb_demand::{Demand, Demands, Return};
use super::smoothing::Voice;
use super::{FAST_FADE_SPEED, Tick, VoiceParams};
use crate::paths::Arrival;
use crate::reverb::{ReverbSpace, Wet};
use crate::settings::{MAX_LISTENERS, MAX_REVERBS, Settings};
use crate::solver::Listener;
use crate::units::{Decibels, Hertz};

/// A space that has a reverb counts as this much louder, so that two of nearly equal level do not keep trading it.
const HYSTERESIS: Decibels = Decibels(3.0);
/// A space keeps its reverb this long after its last sound, for the next footstep, unless another needs it.
const LINGER_SECONDS: f32 = 2.0;
/// A tail counts as over at this level, relative to full scale.
const OVER: Decibels = Decibels(-80.0);
/// If another space is waiting, a tail can be cut once it is this far below everything heard. The listener's room need
/// only wait for `MASKED_AT_HOME`.
const MASKED: Decibels = Decibels(-30.0);
const MASKED_AT_HOME: Decibels = Decibels(-20.0);
/// The largest share of another room's tail that is fed into the listener's room. More would blur the direction of the
/// door that it comes from.
const MAX_FILL: f32 = 0.25;
/// If the listener hears less than this share of their own room's power, that feed is lowered in proportion.
const FAINT_HOME: f32 = 0.25;

/// What the host must do with one reverb.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReverbParams {
    /// The reverb's decay times, pre-delay, diffusion and density.
    pub character: Character,
    /// The gain, cutoff and direction of its return.
    pub heard: VoiceParams,
    /// Another reverb that its filtered output is also fed into, with the linear gain of that feed.
    pub feed: Option<(usize, f32)>,
    /// This changes when the reverb is given to another space, and the host must then clear its tail.
    pub generation: u64,
}

/// One sound, split between its voice and the reverbs.
#[derive(Clone, Copy)]
pub(crate) struct VoiceMix {
    /// The dry sound. The power of any reverb that the pool has no slot for is added to it.
    pub arrival: Arrival,
    /// The linear gain into each reverb.
    pub sends: [f32; MAX_REVERBS],
    pub send_cutoff: Hertz,
}

struct ReverbSlot {
    space: ReverbSpace,
    /// The index of the listener who hears it loudest, and whom its return is rendered for.
    listener: usize,
    generation: u64,
    /// Whether sounds are sent into it. If not, it only rings out.
    is_open: bool,
    unused: f32,
    character: Character,
    /// How the space's reverb arrives at the listener. `None` once the space has been removed.
    heard: Option<Arrival>,
    /// Whether it is the listener's room and its last sound gave it a direction, which its tail keeps.
    is_aimed: bool,
    /// The share of the return that is fed into the listener's room instead of being heard directly.
    fill: f32,
    voice: Voice,
    /// An estimate of the power that is ringing in it.
    stored: f32,
    input: f32,
}

/// The listener's room, while it has a reverb.
#[derive(Clone, Copy)]
struct ListenerRoom {
    index: usize,
    /// The power of its return.
    heard: f32,
    /// The share of another room's tail that it takes.
    fill: f32,
}

/// The reverbs of one world.
#[derive(Default)]
pub(crate) struct ReverbPool {
    slots: [Option<ReverbSlot>; MAX_REVERBS],
    /// The spaces that sounds are exciting in this tick.
    demand: Demands,
    /// Ranks indexes into `demand`.
    allocator: Allocator<usize>,
    /// By the listener's index.
    homes: [Option<ListenerRoom>; MAX_LISTENERS],
    generations: u64,
    pub params: [Option<ReverbParams>; MAX_REVERBS],
}

impl ReverbPool {
    pub fn len(&self) -> usize {
        self.slots.iter().flatten().count()
    }

    /// Gives the reverbs to the listeners' rooms, then to the outdoors, and then to the spaces that are heard loudest.
    /// Each wet comes with the index of its listener, which `listeners` and `ticks` go by.
    pub fn assign<'a>(
        &mut self,
        wets: impl Iterator<Item = (usize, &'a Wet)>,
        listeners: &[Option<&Listener>],
        ticks: &[Tick],
        settings: &Settings,
    ) {
        let scene = listeners.iter().flatten().next().map(|listener| listener.world.scene);
        let home_of = |listener: &Listener| {
            let home = listener.acoustics.home(listener.world.scene)?;
            let found = Return::of(home, listener).filter(|it| !it.room.is_outdoors && it.room.reflected > 0.0)?;
            Some((home, found.heard.gain.power(), found.room.reflected))
        };
        let homes: ArrayVec<_, MAX_LISTENERS> = listeners.iter().map(|listener| home_of((*listener)?)).collect();
        let is_home = |space: ReverbSpace| homes.iter().flatten().any(|&(home, ..)| home == space);
        let capacity = 2 * listeners.len() + scene.map_or(0, |scene| scene.zones.len());
        let all_heard = self.demand.gather(wets, ticks, capacity);
        // A listener's room needs a reverb whenever another room's tail can flow into it.
        for &(home, ..) in homes.iter().flatten() {
            let still_rings = |slot: &ReverbSlot| slot.space != home && slot.audible_power() > OVER.power();
            if all_heard > 0.0 || self.slots.iter().flatten().any(still_rings) {
                self.demand.include(home);
            }
        }

        self.allocator.begin(capacity);
        for (index, &Demand { space, heard }) in self.demand.list.iter().enumerate() {
            let is_outdoors = Return::loudest(space, listeners, None).is_some_and(|found| found.room.is_outdoors);
            let priority = if is_home(space) { 2 } else { i32::from(is_outdoors) };
            let level = if self.open_for(space).is_some() { heard.gain + HYSTERESIS } else { heard.gain };
            self.allocator.offer(Rank::new(priority, level), index);
        }
        self.allocator.grant(settings.max_reverbs, usize::cmp);
        let granted: ArrayVec<Demand, MAX_REVERBS> =
            self.allocator.granted().iter().map(|&(_, index)| self.demand.list[index]).take(MAX_REVERBS).collect();

        for slot in self.slots.iter_mut().flatten() {
            let demand = granted.iter().find(|demand| demand.space == slot.space);
            let found = Return::loudest(slot.space, listeners, Some(slot.listener));
            let is_kept = found.as_ref().is_none_or(|found| found.listener == slot.listener);
            slot.listener = found.as_ref().map_or(slot.listener, |found| found.listener);
            slot.voice.hand_to(slot.listener, ticks);
            let is_excited = demand.is_some_and(|demand| demand.heard.gain.is_audible());
            slot.is_aimed = is_home(slot.space) && (is_excited || (slot.is_aimed && is_kept && all_heard == 0.0));
            let kept = slot.heard.filter(|_| slot.is_aimed && !is_excited);
            let aim = kept.or(demand.map(|demand| demand.heard_by(slot.listener, ticks)));
            let is_gone = scene.is_none_or(|scene| match slot.space {
                ReverbSpace::Zone(id) => scene.zone(id).is_none(),
                ReverbSpace::Surroundings(listener) => ticks[listener].teleported || found.is_none(),
            });
            let unheard = Arrival { gain: Decibels::SILENT, ..slot.voice.target };
            let heard = found.as_ref().map_or(unheard, |found| aim.map_or(found.heard, |aim| found.aimed_as(aim)));
            slot.heard = slot.heard.filter(|_| !is_gone).map(|_| heard);
            slot.character =
                found.filter(|_| slot.heard.is_some()).map_or(slot.character, |found| found.room.profile.character());
            slot.is_open = slot.heard.is_some() && demand.is_some();
            slot.unused = if slot.is_open { 0.0 } else { slot.unused + ticks[0].dt };
        }
        for demand @ &Demand { space, .. } in &granted {
            if let Some(found) =
                self.open_for(space).is_none().then(|| Return::loudest(space, listeners, None)).flatten()
            {
                let masked = all_heard * if is_home(space) { MASKED_AT_HOME } else { MASKED }.power();
                let heard = found.aimed_as(demand.heard_by(found.listener, ticks));
                self.admit(space, Return { heard, ..found }, masked, settings);
            }
        }
        for (listener, home) in homes.into_iter().enumerate() {
            self.homes[listener] = home.and_then(|(home, power, reflected)| {
                let fill = reflected.min(MAX_FILL) * (power / FAINT_HOME).min(1.0);
                Some(ListenerRoom { index: self.open_for(home)?, heard: power.max(f32::EPSILON), fill })
            });
        }
    }

    fn open_for(&self, space: ReverbSpace) -> Option<usize> {
        self.slots.iter().position(|slot| slot.as_ref().is_some_and(|slot| slot.space == space && slot.is_open))
    }

    /// Gives a space a free reverb, or else one whose tail is heard with less power than `masked`.
    fn admit(&mut self, space: ReverbSpace, found: Return, masked: f32, settings: &Settings) {
        let (Return { listener, heard, .. }, character) = (found, found.room.profile.character());
        let is_spent =
            |slot: &ReverbSlot| !slot.is_open && slot.stored * slot.voice.weight.powi(2) < masked.max(OVER.power());
        let in_use = self.len();
        let spent = self.slots.iter().position(|slot| slot.as_ref().is_some_and(is_spent));
        let free = self.slots.iter().position(Option::is_none).filter(|_| in_use < settings.max_reverbs);
        if let Some(index) = free.or(spent.filter(|_| in_use <= settings.max_reverbs)) {
            self.generations += 1;
            self.slots[index] = Some(ReverbSlot {
                space,
                listener,
                generation: self.generations,
                is_open: true,
                unused: 0.0,
                character,
                heard: Some(heard),
                is_aimed: false,
                fill: 0.0,
                voice: Voice::in_place(index, listener, heard, true),
                stored: 0.0,
                input: 0.0,
            });
        }
    }

    /// Splits a sound between its voice and the reverbs, so that its total level does not depend on how many reverbs
    /// there are.
    pub fn mix(&self, dry: Arrival, wet: &Wet, listener: usize) -> VoiceMix {
        let (mut arrival, mut powers, mut send_cutoff) = (dry, [0.0; MAX_REVERBS], wet.cutoff);
        for (rank, excitation) in wet.excitations().enumerate() {
            if let Some(index) = self.open_for(excitation.space) {
                // A return that is for another listener is louder, so the sound must send less into it.
                let louder =
                    self.slots[index].as_ref().filter(|slot| slot.listener != listener).and_then(|slot| slot.heard);
                let most = louder.map_or(f32::INFINITY, |heard| (excitation.heard.gain - heard.gain).power());
                powers[index] += excitation.power.min(most);
                continue;
            }
            let (power, cutoff) = (excitation.heard.gain.power(), excitation.heard.cutoff.min(wet.cutoff));
            let fill = self.homes[listener].map_or(0.0, |ListenerRoom { index, heard, fill }| {
                powers[index] += power * fill / heard;
                send_cutoff = if rank == 0 { cutoff } else { send_cutoff };
                fill
            });
            arrival.absorb(&Arrival { gain: Decibels::from_power(power * (1.0 - fill)), cutoff, ..excitation.heard });
        }
        arrival.gain = arrival.gain.max(Decibels::SILENT);
        VoiceMix { arrival, sends: powers.map(f32::sqrt), send_cutoff }
    }

    /// Each reverb's generation, or 0 for one that is not in use.
    pub fn generations(&self) -> [u64; MAX_REVERBS] {
        self.slots.each_ref().map(|slot| slot.as_ref().map_or(0, |slot| slot.generation))
    }

    /// Notes what a voice sends in this tick.
    pub fn add_input(&mut self, sends: &[f32; MAX_REVERBS]) {
        for (slot, send) in self.slots.iter_mut().zip(sends) {
            slot.iter_mut().for_each(|slot| slot.input += send * send);
        }
    }

    /// Smooths each return for one tick, and frees the reverbs that have rung out.
    pub fn advance(&mut self, settings: &Settings, ticks: &[Tick]) {
        let (mut fed, in_use) = ([0.0; MAX_REVERBS], self.len());
        for (index, (place, params)) in self.slots.iter_mut().zip(&mut self.params).enumerate() {
            *params = None;
            let Some(slot) = place else { continue };
            // No listener's room feeds another's, since the two could then feed each other for ever.
            let home =
                self.homes[slot.listener].filter(|_| self.homes.iter().flatten().all(|home| home.index != index));
            let now = slot.advance(home, ticks[slot.listener]);
            now.feed.into_iter().for_each(|(home, gain)| fed[home] += gain * gain * slot.stored);
            let has_lingered = slot.unused > LINGER_SECONDS || slot.heard.is_none() || in_use > settings.max_reverbs;
            let is_over = !slot.is_open && has_lingered && slot.audible_power() < OVER.power();
            if is_over { *place = None } else { *params = Some(now) }
        }
        for (slot, fed) in self.slots.iter_mut().zip(fed) {
            slot.iter_mut().for_each(|slot| slot.input += fed);
        }
    }
}

impl ReverbSlot {
    /// The power of the tail that could be heard. A door may yet open on it, so its gain counts as no lower than
    /// [`MASKED`].
    fn audible_power(&self) -> f32 {
        let gain = self.voice.weight.powi(2);
        self.stored * if self.heard.is_some() { gain.max(MASKED.power()) } else { gain }
    }

    fn advance(&mut self, home: Option<ListenerRoom>, tick: Tick) -> ReverbParams {
        let left = Decibels(-60.0 * tick.dt / self.character.decay[0].max(self.character.decay[1])).power();
        self.stored = self.stored * left + std::mem::take(&mut self.input) * (1.0 - left);
        let speed = if self.heard.is_some() { tick.smooth_speed } else { tick.smooth_speed.max(FAST_FADE_SPEED) };
        let amount = 1.0 - (-tick.dt * speed).exp();
        (self.voice.target, self.voice.wanted) = (self.heard.unwrap_or(self.voice.target), self.heard.is_some());
        self.voice.crossfading |= tick.teleported;
        self.voice.advance(amount, tick.dt);
        // In a doorway the tail is already all round. So the feed is zero at the moment when the listener's room
        // changes, and nothing jumps.
        self.fill =
            home.map_or(0.0, |home| self.fill + (home.fill * (1.0 - self.voice.target.spread) - self.fill) * amount);
        let feed = home.map(|home| (home.index, self.voice.weight * (self.fill / home.heard).sqrt()));
        let heard = self.voice.params((1.0 - self.fill).sqrt(), 1.0);
        ReverbParams { character: self.character, heard, feed, generation: self.generation }
    }
}
