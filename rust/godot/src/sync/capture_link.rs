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

/// `adoption` sets the feed and whether it is idle, and `output` sets the grant.
pub struct CaptureLink {
    pub feed: Cell<Feed>,
    /// It is running but silent, as a polyphonic stream is between its streams.
    pub is_idle: Cell<bool>,
    pub grant: RefCell<Grant>,
}

impl CaptureLink {
    pub fn new(feed: Feed) -> Self {
        Self { feed: Cell::new(feed), is_idle: Cell::new(false), grant: RefCell::new(Grant::NoVoice) }
    }

    /// Ends the play, unless it has been withdrawn.
    pub fn end(&self) {
        if self.feed.get() != Feed::Withdrawn {
            self.feed.set(Feed::Ended);
        }
    }
}
