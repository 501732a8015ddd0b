//! The voice of an adopted player, which hears the player through a capture bus.

use std::rc::Rc;
use std::sync::Arc;

use godot::classes::AudioServer;
use godot::prelude::*;
use propagation_render::{BLOCK, Control, VoiceHandle, VoiceSettings, VoiceStatus};

use super::capture_buses::CaptureBuses;
use crate::sync::{CaptureLink, Feed, Grant};

/// Each change of delay is a crossfade that may be heard. So a sound keeps the delay that it began with, unless it
/// comes so much nearer that it is this late.
const MOST_EXCESS_SECONDS: f32 = 0.08;
/// A voice runs on for this long after its play is over, since Godot's fade and the capture each take a block.
const DRAIN_SECONDS: f32 = 0.04 + MOST_EXCESS_SECONDS;

pub(super) struct CapturedVoice {
    link: Rc<CaptureLink>,
    pub status: Arc<VoiceStatus>,
    /// The number of its capture bus, while the player plays into one.
    bus: Option<usize>,
    /// `None` until it has had a bus.
    handle: Option<VoiceHandle>,
    /// The seconds by which it delays the sound, counting the capture's block. `None` until a new start has been set.
    delay: Option<f32>,
}

impl CapturedVoice {
    pub fn new(link: Rc<CaptureLink>) -> Self {
        Self { link, status: Arc::default(), bus: None, handle: None, delay: None }
    }

    /// Gives up the bus once the player has left it.
    pub fn follow_player(&mut self, buses: &mut CaptureBuses, control: &mut Control) {
        let feed = self.link.feed.get();
        if matches!(feed, Feed::Ended | Feed::Withdrawn) {
            self.bus.take().into_iter().for_each(|bus| buses.release(bus));
        }
        self.handle.take_if(|_| feed == Feed::Withdrawn).into_iter().for_each(|handle| control.stop_at_once(handle));
    }

    /// Takes a bus if it needs one, of which there may be `most_buses`.
    pub fn connect(&mut self, buses: &mut CaptureBuses, most_buses: usize, control: &mut Control) {
        let feed = self.link.feed.get();
        if self.handle.is_some() || !matches!(feed, Feed::Starting | Feed::Playing) {
            return;
        }
        let Some((number, taken)) = buses.take(&self.link, most_buses, control) else {
            return drop(self.link.grant.replace(Grant::Waiting));
        };
        // A voice that joins a sound midway has none of its past to play.
        self.delay = (feed == Feed::Playing).then_some(0.0);
        let fades_in = feed == Feed::Playing && !self.link.is_idle.get();
        self.handle = Some(control.start_capture(taken.capture.clone(), self.status.clone(), fades_in));
        self.bus = Some(number);
        self.link.grant.replace(Grant::Bus(taken.bus.name.clone()));
    }

    /// Sets how it is heard. `settings.delay` is the time that the sound takes to travel.
    pub fn set(&mut self, settings: VoiceSettings, control: &mut Control) {
        let Some(handle) = &self.handle else { return };
        let held = self.delay.filter(|held| !self.link.is_idle.get() && *held < settings.delay + MOST_EXCESS_SECONDS);
        let delay = *self.delay.insert(held.unwrap_or(settings.delay));
        self.link.delay.set(delay);
        let delay = (delay - BLOCK as f32 / AudioServer::singleton().get_mix_rate()).max(0.0);
        // Godot pauses the player itself, and what it has already emitted plays out.
        control.set(handle, VoiceSettings { delay, paused: false, ..settings });
    }

    /// Stops at once, unless the play `is_over`.
    pub fn stop(self, is_over: bool, buses: &mut CaptureBuses, control: &mut Control) {
        self.link.grant.replace(Grant::NoVoice);
        self.bus.into_iter().for_each(|bus| buses.release(bus));
        match self.handle {
            Some(handle) if is_over && self.link.feed.get() != Feed::Withdrawn => control.stop(handle, DRAIN_SECONDS),
            Some(handle) => control.stop_at_once(handle),
            None => {}
        }
    }
}
