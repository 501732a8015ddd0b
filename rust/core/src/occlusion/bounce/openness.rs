//! How far outdoors a listener is, from the rays that escape.

use glam::Vec3;

use super::sums::RaySums;
use super::trace::Trace;
use crate::paths::OpenAir;
use crate::scene::Material;
use crate::units::{Decibels, Hertz};

/// Each bounce multiplies an escaping ray's say in the direction of the opening by this.
const BOUNCED_WEIGHT: f32 = 0.1;
/// The weight of a new trace in the running mean. It gets more if it differs by more than chance would explain.
const STEADY_SHARE: f32 = 0.15;
/// The direction is averaged this many times more slowly, because it rests on the few rays that escape without
/// bouncing.
const DIRECTION_SLOWNESS: f32 = 2.0;
/// A difference of this many standard deviations counts as equally likely to be a real change or chance.
const SURPRISING: f32 = 4.0;

/// Sums over the rays of one trace.
#[derive(Clone, Copy, Default)]
pub(super) struct EscapeSums {
    rays: f32,
    /// The power that gets in by the openings.
    open: f32,
    /// The power that gets in through the walls. `wall_hertz` is the same sum weighted by each wall's cutoff.
    through_walls: f32,
    wall_hertz: f32,
    heading: Vec3,
    heading_weight: f32,
}

impl EscapeSums {
    pub fn add_escaped(&mut self, launch: Vec3, bounces: usize, power: f32) {
        let weight = BOUNCED_WEIGHT.powi(bounces as i32);
        (self.rays, self.open) = (self.rays + 1.0, self.open + power);
        (self.heading, self.heading_weight) = (self.heading + launch * weight, self.heading_weight + weight);
    }

    pub fn add_trapped(&mut self, wall: Material) {
        self.rays += 1.0;
        self.through_walls += wall.gain().power();
        self.wall_hertz += wall.gain().power() * wall.cutoff.0;
    }
}

/// The running mean of the traces, per ray. One trace alone has too few escapes to be steady indoors.
#[derive(Clone, Copy, Default)]
pub(crate) struct Openness {
    mean: EscapeSums,
    traces: f32,
    pub(super) sums: RaySums,
}

impl Openness {
    pub(super) fn add(&mut self, Trace { escape: trace, sums, .. }: &Trace) {
        let (mean, rays) = (&mut self.mean, trace.rays.max(1.0));
        let open = trace.open / rays;
        let larger = open.max(mean.open);
        let chance = (larger * (1.0 - larger).max(0.0) / rays).sqrt() + rays.recip();
        let surprise = ((open - mean.open) / (SURPRISING * chance)).powi(4);
        self.traces += 1.0;
        let share_for = |steady: f32| steady.max(self.traces.recip()).max(surprise / (1.0 + surprise));
        let (share, turn) = (share_for(STEADY_SHARE), share_for(STEADY_SHARE / DIRECTION_SLOWNESS));
        let follow = |mean: &mut f32, sum: f32, share: f32| *mean += (sum / rays - *mean) * share;
        self.sums.follow(sums, share);
        follow(&mut mean.open, trace.open, share);
        follow(&mut mean.through_walls, trace.through_walls, share);
        follow(&mut mean.wall_hertz, trace.wall_hertz, share);
        follow(&mut mean.heading_weight, trace.heading_weight, turn);
        mean.heading = mean.heading.lerp(trace.heading / rays, turn);
    }

    /// How a sound that fills the open air reaches the point that the rays came from.
    pub fn open_air(&self) -> OpenAir {
        let EscapeSums { open, through_walls, wall_hertz, heading, heading_weight, .. } = self.mean;
        let power = (open + through_walls).max(f32::MIN_POSITIVE);
        let cutoff = Hertz(((open * Hertz::OPEN.0 + wall_hertz) / power).clamp(Hertz::LOWEST.0, Hertz::OPEN.0));
        // The open sky has no direction, and neither has what comes through the walls.
        let focus = heading / heading_weight.max(f32::MIN_POSITIVE) * (open / power) * (1.0 - open).max(0.0).sqrt();
        OpenAir { gain: Decibels::from_power(power), cutoff, focus }
    }
}
