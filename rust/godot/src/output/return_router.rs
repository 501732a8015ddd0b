//! Chooses the bus that the reverbs return into, so that they follow the faders of the sounds that are sent to them.
//!
//! That is the first bus that all of those sounds pass through. The faders that a sound passes before that bus scale
//! its sends instead.

use godot::classes::AudioServer;
use godot::prelude::*;
use propagation_core::Decibels;

use super::bus::is_solo;

/// Before the return moves to another bus, it is turned down for this many blocks. The tails then dip briefly, and
/// never jump up.
const BLOCKS_TO_MOVE: u64 = 2;
/// A sender is forgotten once its tail has decayed to this level.
const FORGOTTEN: Decibels = Decibels(-70.0);
/// Muting a bus empties the reverbs if more than this share of their power came from that bus.
const MUTED_SHARE_TO_CLEAR: f32 = 0.5;

/// The indices of the buses from `bus` to Master. As in Godot, a send to a missing or a later bus goes to Master.
fn chain(bus: &StringName) -> impl Iterator<Item = i32> + use<> {
    let next = |&index: &i32| {
        let server = AudioServer::singleton();
        let sent_to = server.get_bus_index(&server.get_bus_send(index));
        (index > 0).then_some(if (0..index).contains(&sent_to) { sent_to } else { 0 })
    };
    std::iter::successors(Some(AudioServer::singleton().get_bus_index(bus).max(0)), next)
}

/// The index of the first bus that both `a` and `b` pass through.
fn common_bus(a: &StringName, b: &StringName) -> i32 {
    chain(a).find(|&index| chain(b).any(|other| other == index)).unwrap_or(0)
}

/// The combined linear gain of the buses from `bus` up to, but not including, the one at index `end`.
pub(super) fn gain_before(bus: &StringName, end: i32) -> f32 {
    let server = AudioServer::singleton();
    let gain = |index: i32| {
        if server.is_bus_mute(index) { 0.0 } else { Decibels(server.get_bus_volume_db(index)).amplitude() }
    };
    chain(bus).take_while(|&index| index != end).map(gain).product()
}

/// A bus whose sounds have been sent to the reverbs.
struct Sender {
    bus: StringName,
    /// An estimate of how much of its power is still in the reverbs.
    power: f32,
    /// The factor for its sends. It is found once in a tick, which spares several engine calls for each further voice
    /// on the bus.
    gain: Option<f32>,
}

struct PendingMove {
    from: StringName,
    trim: f32,
    /// The count of mixed blocks at which the move happens.
    block: u64,
}

pub(super) struct ReturnRouter {
    senders: Vec<Sender>,
    /// The bus to return into. `None` until a sound sends.
    bus: Option<StringName>,
    /// Makes up for the faders that the return has gained or lost by moving, so that a tail keeps its level.
    trim: f32,
    moving: Option<PendingMove>,
    /// Advances when the reverbs must be emptied.
    pub generation: u64,
    /// Whether any sender is soloed.
    pub is_solo: bool,
    /// The blocks that had been mixed at the last tick.
    blocks: u64,
}

impl Default for ReturnRouter {
    fn default() -> Self {
        Self { senders: Vec::new(), bus: None, trim: 1.0, moving: None, generation: 0, is_solo: false, blocks: 0 }
    }
}

impl ReturnRouter {
    /// Notes that a bus sends this much power, and returns what to scale its sends by.
    pub fn note_send(&mut self, bus: &StringName, power: f32) -> f32 {
        let index = self.senders.iter().position(|sender| sender.bus == *bus).unwrap_or_else(|| {
            self.senders.push(Sender { bus: bus.clone(), power: 0.0, gain: None });
            self.senders.len() - 1
        });
        let gain = self.senders[index].gain.unwrap_or_else(|| {
            let index = common_bus(self.bus.as_ref().unwrap_or(bus), bus);
            self.move_to(index);
            if self.is_solo && !is_solo(bus) { 0.0 } else { gain_before(bus, index) / self.trim }
        });
        let sender = &mut self.senders[index];
        (sender.gain, sender.power) = (Some(gain), sender.power.max(if gain > 0.0 { power } else { 0.0 }));
        gain
    }

    fn move_to(&mut self, index: i32) {
        if self.bus.as_ref().is_some_and(|held| chain(held).next() == Some(index)) {
            return;
        }
        let goal = StringName::from(&AudioServer::singleton().get_bus_name(index));
        let Some(held) = self.bus.replace(goal.clone()) else { return };
        let (common, before) = (common_bus(&held, &goal), self.moving.take());
        let (from, trim) = before.map_or((held.clone(), self.trim), |before| (before.from, before.trim));
        self.moving = Some(PendingMove { from, trim, block: self.blocks + 1 + BLOCKS_TO_MOVE });
        self.trim *= gain_before(&held, common) / gain_before(&goal, common);
        if !(1e-4..1e4).contains(&self.trim) {
            (self.trim, self.generation) = (1.0, self.generation + 1);
        }
    }

    /// Ends a tick. `left` is the share of its power that the longest tail kept during it. Returns whether anything was
    /// sent.
    pub fn tick(&mut self, left: f32, blocks: u64) -> bool {
        self.blocks = blocks;
        self.moving.take_if(|moving| blocks >= moving.block);
        let has_sent = self.senders.iter().any(|sender| sender.gain.is_some());
        let (end, whole) = (
            self.bus.as_ref().and_then(|bus| chain(bus).next()),
            self.senders.iter().map(|sender| sender.power).sum::<f32>(),
        );
        let is_muted = |sender: &&Sender| end.is_some_and(|end| gain_before(&sender.bus, end) == 0.0);
        let left = if self.senders.iter().filter(is_muted).map(|sender| sender.power).sum::<f32>()
            > MUTED_SHARE_TO_CLEAR * whole
        {
            self.generation += 1;
            0.0
        } else {
            left
        };
        let count = self.senders.len();
        self.senders.retain_mut(|sender| {
            sender.power *= left;
            sender.gain.take().is_some() || sender.power > FORGOTTEN.power()
        });
        self.is_solo = self.senders.iter().any(|sender| is_solo(&sender.bus));
        if let Some((first, others)) = self.senders.split_first().filter(|_| self.senders.len() < count) {
            let common_buses = others.iter().map(|other| common_bus(&first.bus, &other.bus));
            self.move_to(common_buses.fold(common_bus(&first.bus, &first.bus), i32::min));
        }
        has_sent
    }

    /// Whether any tail will still be audible once it has decayed to the share `left` of its power.
    pub fn rings_after(&self, left: f32) -> bool {
        self.senders.iter().any(|sender| sender.power * left > FORGOTTEN.power())
    }

    /// Forgets the senders and the bus. Call it only while no tail is ringing.
    pub fn reset(&mut self) {
        *self = Self { generation: self.generation, blocks: self.blocks, ..Self::default() };
    }

    /// Where the return should send now.
    pub fn bus(&self) -> Option<&StringName> {
        self.moving.as_ref().map(|moving| &moving.from).or(self.bus.as_ref())
    }

    /// The factor for the return's gain. During a move it is the lower of the old and the new, so that it is too loud
    /// on neither bus.
    pub fn trim(&self) -> f32 {
        self.moving.as_ref().map_or(self.trim, |moving| moving.trim.min(self.trim))
    }
}
