//! The two playheads of a play: one at the source, and one at the listener, who hears each start and stop later.

use crate::scene::{Extent, Play};

/// If a voice lags by more than this, the play's `finished` event waits for it.
const USUAL_LAG_SECONDS: f64 = 0.02;
/// The mixer works in blocks, so the position that it reports can wander by this much without really being out of step.
const DRIFT_SECONDS: f64 = 0.1;

/// Whether a moment this many seconds away falls before the next tick. One that rounding has put just before that tick
/// belongs to it.
pub(super) fn is_in_this_tick(seconds: f32, dt: f32) -> bool {
    seconds < 0.999 * dt
}

#[derive(Clone, Copy, PartialEq)]
enum SourceState {
    Emitting,
    /// It reached the end of its audio.
    Finished,
    Stopped {
        seconds_ago: f32,
    },
}

pub(super) struct PlayClock {
    extent: Extent,
    is_captured: bool,
    source: SourceState,
    /// Seconds since it started.
    age: f32,
    /// Seconds of audio that the source has played, counting each time round a loop. `heard` is the same at the
    /// listener.
    emitted: f64,
    heard: f64,
    /// How far its voice was behind `heard`, if it has reported since the clock last advanced.
    lag: Option<f64>,
    has_arrived: bool,
    has_ended: bool,
    /// The host has finished it, and [`Self::take_finish`] has yet to say so.
    is_finishing: bool,
}

impl PlayClock {
    pub fn new(play: &Play) -> Self {
        let (extent, source) = (play.extent, SourceState::Emitting);
        Self {
            extent,
            is_captured: play.is_captured,
            source,
            age: 0.0,
            emitted: play.from,
            heard: play.from,
            lag: None,
            has_arrived: false,
            has_ended: false,
            is_finishing: false,
        }
    }

    /// Where the source is in its audio.
    pub fn position(&self) -> f64 {
        self.extent.position(self.emitted)
    }

    /// Where the listener is in the audio.
    pub fn heard_position(&self) -> f64 {
        self.extent.position(self.heard)
    }

    /// The share of a one-shot that has been heard, from 0 to 1. It is 0 for audio that has no known end.
    pub fn share_heard(&self) -> f32 {
        if let Extent::Once(length) = self.extent { (self.heard / length).min(1.0) as f32 } else { 0.0 }
    }

    fn has_run_out(&self, played: f64) -> bool {
        !self.is_captured && self.extent.is_over(played)
    }

    fn is_emitting(&self) -> bool {
        self.source == SourceState::Emitting
    }

    /// Seconds until its start reaches a listener `delay` away, or `None` once that has been heard. A captured play
    /// arrives at its voice at once, and is delayed there.
    pub fn until_arrival(&self, delay: f32) -> Option<f32> {
        (!self.has_arrived).then_some(if self.is_captured { 0.0 } else { delay } - self.age)
    }

    /// Whether any tick has advanced it.
    pub fn has_begun(&self) -> bool {
        self.age > 0.0
    }

    pub fn arrive(&mut self) {
        self.has_arrived = true;
    }

    /// Stops the source. What it has already emitted is still heard.
    pub fn stop(&mut self) {
        if self.is_emitting() {
            self.source = SourceState::Stopped { seconds_ago: 0.0 };
        }
    }

    /// Stops the source at the end of audio whose length was not known.
    pub fn finish(&mut self) {
        self.is_finishing |= self.is_emitting();
        self.stop();
    }

    /// Stops the source, and drops what it has already emitted.
    pub fn cut(&mut self) {
        self.stop();
        self.has_ended = true;
    }

    /// Follows a voice that is at `position` in the audio, or has reached the end if that is `None`. The two can drift
    /// apart, because audio runs on while a game stalls, and stands still while the game catches up.
    pub fn follow(&mut self, position: Option<f64>, dt: f32) {
        let Some(position) = position else { return self.has_ended = true };
        let mut drift = position - self.heard;
        if let Extent::Loop { from, to } = self.extent {
            drift -= (to - from) * (drift / (to - from)).round();
        }
        if drift.abs() > DRIFT_SECONDS + f64::from(dt) {
            (self.heard, self.emitted) = ((self.heard + drift).max(0.0), (self.emitted + drift).max(0.0));
            drift = 0.0;
        }
        self.lag = Some(-drift);
    }

    /// Returns true once, when the source comes to the end of its audio.
    pub fn take_finish(&mut self) -> bool {
        let behind = self.lag.map_or(0.0, |lag| (lag - USUAL_LAG_SECONDS).max(0.0));
        let finishes = self.is_emitting() && (self.has_ended || self.has_run_out(self.emitted - behind));
        if finishes {
            self.source = SourceState::Finished;
        }
        finishes || std::mem::take(&mut self.is_finishing)
    }

    /// Whether the last of the play reaches a listener who is `delay` seconds away within this tick. If a voice is
    /// reporting its position, the end is left for it to report.
    pub fn is_over(&self, delay: f32, dt: f32) -> bool {
        let played_out = self.lag.is_none() && self.has_run_out(self.heard);
        self.has_ended
            || match self.source {
                SourceState::Emitting => false,
                SourceState::Finished => played_out,
                SourceState::Stopped { seconds_ago } => played_out || is_in_this_tick(delay - seconds_ago, dt),
            }
    }

    /// Advances the playheads outside a tick. A play that no tick has seen yet has not started, and stays where it is.
    pub fn skip(&mut self, played: f32) {
        if self.has_begun() {
            self.play_on(played, 1.0);
        }
    }

    fn play_on(&mut self, played: f32, doppler: f32) {
        self.emitted = (self.emitted + f64::from(played)).max(0.0);
        if self.has_arrived {
            self.heard = (self.heard + f64::from(played * doppler)).max(0.0);
        }
    }

    /// Passes a tick of `dt` seconds, in which the source plays `played` seconds of its audio.
    pub fn advance(&mut self, dt: f32, played: f32, doppler: f32) {
        self.lag = None;
        self.age += dt;
        self.play_on(played, doppler);
        if let SourceState::Stopped { seconds_ago } = &mut self.source {
            *seconds_ago += dt;
        }
    }
}
