//! Compares the physics ticks with the mixer's own time.
//!
//! The core counts time in ticks. But Godot drops the ticks of a frame that takes too long, while its mixer runs on.

use std::ops::RangeInclusive;
use std::time::Instant;

use godot::classes::Engine;
use godot::prelude::*;

/// The mixer works in bursts, so a small difference is averaged over this long before it is corrected.
const AVERAGING_SECONDS: f32 = 0.5;
/// A smaller mean difference than this is left alone.
const TOLERANCE_SECONDS: f32 = 0.01;
/// Bounds on how large a difference must be to be corrected at once. A burst of the mixer can reach the lower one.
const SUDDEN_SECONDS: RangeInclusive<f32> = 0.1..=0.25;

/// Seconds that the mixer has played and no tick has counted, before and after the latest pause or change of pitch.
#[derive(Clone, Copy, Default)]
pub struct Correction {
    pub at_old_speed: f32,
    pub at_new_speed: f32,
}

struct ClockSample {
    frames_mixed: u64,
    time: Instant,
}

#[derive(Default)]
pub(super) struct MixerClock {
    last_tick: Option<ClockSample>,
    /// The seconds by which the ticks have lately outrun real time.
    ticks_ahead: f32,
    /// The seconds by which the mixer is ahead of the ticks, and the running mean of that.
    lead: f32,
    mean_lead: f32,
}

impl MixerClock {
    /// The time to add to a tick of `dt`, given the frames mixed so far. It is nearly always 0, and never less than
    /// `-dt`.
    pub fn correction(&mut self, frames: u64, rate: f32, dt: f32, speed_changed: Option<Instant>) -> Correction {
        let now = Instant::now();
        let Some(ClockSample { frames_mixed: before, time: then }) =
            self.last_tick.replace(ClockSample { frames_mixed: frames, time: now })
        else {
            return Correction::default();
        };
        self.lead += (frames - before) as f32 / rate - dt;
        // After a long frame, Godot runs up to this many seconds of ticks in a row.
        let catching_up = Engine::singleton().get_max_physics_steps_per_frame() as f32 * dt;
        let allowance = catching_up.clamp(*SUDDEN_SECONDS.start(), *SUDDEN_SECONDS.end());
        let elapsed = (now - then).as_secs_f32();
        self.ticks_ahead = (self.ticks_ahead + dt - elapsed).clamp(-allowance, 2.0 * allowance);
        // Under `--fixed-fps` a game runs as fast as it can, and its sounds must not wait for a mixer in real time.
        if self.ticks_ahead > allowance && self.lead < 0.0 {
            (self.lead, self.mean_lead) = (0.0, 0.0);
        }
        // A pause menu often loads in the same long frame that pauses the game. The audio ran at different speeds
        // before and after the pause, so the correction is split there.
        if let Some(changed) = speed_changed.filter(|_| elapsed.min(self.lead) > allowance) {
            let (lead, share) = (std::mem::take(&mut self.lead), (changed - then).as_secs_f32() / elapsed);
            return Correction { at_old_speed: lead * share, at_new_speed: lead * (1.0 - share) };
        }
        let small = self.lead.clamp(-allowance, allowance);
        self.mean_lead += (small - self.mean_lead) * (dt / AVERAGING_SECONDS).min(1.0);
        let gradual = if self.mean_lead.abs() > TOLERANCE_SECONDS { std::mem::take(&mut self.mean_lead) } else { 0.0 };
        let correction = (self.lead - small + gradual).max(-dt);
        self.lead -= correction;
        Correction { at_old_speed: 0.0, at_new_speed: correction }
    }
}
