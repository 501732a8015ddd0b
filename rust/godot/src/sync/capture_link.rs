//! What an adopted player's play and its voice tell each other.

use std::cell::{Cell, RefCell};

use godot::prelude::*;

/// What the player is doing with the play.
#[derive(Clone, Copy, PartialEq)]
pub enum Feed {
    /// Godot has not begun to mix it, so a voice can still have its attack.
    Starting,
    Playing,
    /// It has stopped. What is on its way to the listener is still heard.
    Ended,
    /// Godot plays it on the game's own bus, so its voice must be silent.
    Withdrawn,
}

/// What the output offers the play.
#[derive(Clone, PartialEq)]
pub enum Grant {
    NoVoice,
    /// It has a voice, but every capture bus is in use or has only just been left.
    Waiting,
    /// The player should play into this capture bus.
    Bus(StringName),
}

/// `output` sets the grant and the delay, and `adoption` sets the rest.
pub struct CaptureLink {
    pub feed: Cell<Feed>,
    /// It is running but silent, as a polyphonic stream is between its streams.
    pub is_idle: Cell<bool>,
    /// The player was not processing when it was let go, so Godot still has it on its capture bus, and will play into
    /// that for a tick if it resumes.
    pub may_return: Cell<bool>,
    pub grant: RefCell<Grant>,
    /// The seconds by which its voice delays it.
    pub delay: Cell<f32>,
}

impl CaptureLink {
    pub fn new(feed: Feed) -> Self {
        let (is_idle, may_return, delay) = Default::default();
        Self { feed: Cell::new(feed), is_idle, may_return, grant: RefCell::new(Grant::NoVoice), delay }
    }

    /// Ends the play, unless it has been withdrawn.
    pub fn end(&self) {
        if self.feed.get() != Feed::Withdrawn {
            self.feed.set(Feed::Ended);
        }
    }
}
