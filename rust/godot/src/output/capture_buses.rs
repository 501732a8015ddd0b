//! The buses that adopted players play into. Each carries one player at a time.

use std::cell::Cell;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use godot::prelude::*;
use propagation_render::{BLOCK, Capture, Control};

use super::audio_thread::{EffectRole, PropagationReverbEffect};
use super::bus::OwnBus;
use crate::sync::CaptureLink;

const NAME: &str = "PropagationCapture";
/// Godot fades a player out of the bus that it has left over one block, and may be in the middle of another.
const FADE_FRAMES: u64 = 2 * BLOCK as u64;

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Taken,
    /// Its player has yet to be told to leave.
    Released,
    /// It is silent once the renderer has mixed this many frames.
    FreeAt(u64),
}

pub(super) struct CaptureBus {
    pub bus: OwnBus,
    pub capture: Arc<Capture>,
    state: Use,
    /// The play that has it, or had it last.
    user: Weak<CaptureLink>,
}

pub(super) struct CaptureBuses {
    list: Vec<CaptureBus>,
    master: StringName,
    /// The bus that was checked last.
    checked: Cell<usize>,
    /// A bus has been taken since they were last checked, and may not exist yet.
    has_new_use: Cell<bool>,
}

impl Default for CaptureBuses {
    fn default() -> Self {
        Self { list: Vec::new(), master: "Master".into(), checked: Cell::new(0), has_new_use: Cell::new(false) }
    }
}

impl CaptureBuses {
    /// Takes a silent bus, or a new one if there are fewer than `most`. Returns its number too.
    pub fn take(&mut self, user: &Rc<CaptureLink>, most: usize, control: &Control) -> Option<(usize, &CaptureBus)> {
        let is_free = |bus: &CaptureBus| matches!(bus.state, Use::FreeAt(frames) if frames <= control.frames_mixed());
        let is_safe = |bus: &CaptureBus| is_free(bus) && bus.user.upgrade().is_none_or(|last| !last.may_return.get());
        let (safe, new) = (self.list.iter().position(is_safe), (self.list.len() < most).then_some(self.list.len()));
        let number = safe.or(new).or_else(|| self.list.iter().position(is_free))?;
        if number == self.list.len() {
            let capture = control.new_capture();
            let effect = PropagationReverbEffect::of(EffectRole::Capture(capture.clone()));
            let bus = OwnBus::new(format!("{NAME}{number}").as_str().into(), vec![effect]);
            self.list.push(CaptureBus { bus, capture, state: Use::Taken, user: Weak::new() });
        }
        (self.list[number].state, self.list[number].user) = (Use::Taken, Rc::downgrade(user));
        self.has_new_use.set(true);
        Some((number, &self.list[number]))
    }

    pub fn release(&mut self, number: usize) {
        self.list[number].state = Use::Released;
    }

    /// Notes that every player has left the buses that were released.
    pub fn note_players_routed(&mut self, control: &Control) {
        for bus in self.list.iter_mut().filter(|bus| bus.state == Use::Released) {
            bus.state = Use::FreeAt(control.frames_mixed() + FADE_FRAMES);
        }
    }

    /// Makes sure that the buses exist. A new bus layout breaks them all, so it is enough to check one each time.
    pub fn repair(&self) {
        let Some(turn) = (self.checked.get() + 1).checked_rem(self.list.len()) else { return };
        self.checked.set(turn);
        if self.has_new_use.take() || !self.list[turn].bus.is_in_order(&self.master) {
            self.list.iter().for_each(|capture| capture.bus.repair(&self.master));
        }
    }
}
