//! Decides in which ticks the paths are solved: at `solve_rate_hz`, and sooner when something has changed.

use crate::scene::Change;
use crate::settings::Settings;

/// While doors keep swinging, they force a solve at this interval and no more often.
const SWINGING_SECONDS: f32 = 1.0 / 15.0;

#[derive(Default)]
pub(super) struct SolveTimer {
    /// The host has asked for a solve in the next tick.
    pub is_requested: bool,
    /// The host has said that a door is moving.
    pub is_door_announced: bool,
    /// How many solves there have been.
    pub solves: usize,
    /// A solve has been left to a worker. If none takes it, it falls to the next tick.
    pub is_put_off: bool,
    until_scheduled: f32,
    /// A door has swung since the last solve.
    has_swung: bool,
    /// The seconds until a swinging door may force another solve.
    swing_wait: f32,
}

/// The reasons to solve that are known at the start of a tick.
#[derive(Clone, Copy, Default)]
pub(super) struct SolveReasons {
    /// A solve is scheduled, or has been requested.
    pub is_due: bool,
    pub is_door_announced: bool,
    /// A routine solve may be left to a worker.
    pub can_wait: bool,
}

impl SolveTimer {
    /// Makes a higher rate take effect at once.
    pub fn follow_rate(&mut self, settings: &Settings) {
        self.until_scheduled = self.until_scheduled.min(settings.solve_rate_hz.recip());
    }

    pub fn is_due(&self, dt: f32) -> bool {
        self.is_requested || self.is_scheduled(dt)
    }

    fn is_scheduled(&self, dt: f32) -> bool {
        self.until_scheduled < dt * 1.5
    }

    pub fn begin_tick(&mut self, settings: &Settings, has_worker: bool, dt: f32) -> SolveReasons {
        let can_wait = has_worker && !self.is_requested && !self.is_put_off;
        let reasons = SolveReasons { is_due: self.is_due(dt), is_door_announced: self.is_door_announced, can_wait };
        self.until_scheduled += if self.is_scheduled(dt) { settings.solve_rate_hz.recip().max(dt) } else { 0.0 } - dt;
        (self.is_requested, self.is_door_announced) = (false, false);
        reasons
    }

    /// Whether this tick solves, once it is known what has changed in it.
    pub fn decide(&mut self, reasons: SolveReasons, change: Change, dt: f32) -> bool {
        let (has_swung, wait) = (self.has_swung || change == Change::Swing, self.swing_wait - dt);
        let is_forced_by_door = if has_swung { wait < dt / 2.0 } else { reasons.is_door_announced };
        let solves = reasons.is_due || is_forced_by_door || change >= Change::Paths;
        self.has_swung = has_swung && !solves;
        self.swing_wait = if has_swung && solves { SWINGING_SECONDS } else { wait.max(0.0) };
        self.solves += usize::from(solves);
        let is_overdue = self.is_put_off;
        self.is_put_off = solves && reasons.can_wait && change < Change::Paths;
        is_overdue || (solves && !self.is_put_off)
    }
}
