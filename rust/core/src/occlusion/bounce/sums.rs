//! What bounced rays have met, summed up for a room's reverb.

use crate::scene::{Material, RayStatistics};

#[derive(Clone, Copy)]
enum Sum {
    Cast,
    Escaped,
    Flights,
    Meters,
    SquareMeters,
    Hits,
    Bass,
    Treble,
    Scattering,
    LookedBack,
    Returned,
}

#[derive(Clone, Copy, Default)]
pub(super) struct RaySums([f32; Sum::Returned as usize + 1]);

impl RaySums {
    fn add(&mut self, terms: &[(Sum, f32)]) {
        terms.iter().for_each(|&(sum, term)| self.0[sum as usize] += term);
    }

    pub fn add_ray(&mut self, has_escaped: bool) {
        self.add(&[(Sum::Cast, 1.0), (Sum::Escaped, has_escaped.into())]);
    }

    /// Adds one flight and the surface that it hit. A ray's first flight starts in mid-air and so is too short, and
    /// gets almost no weight.
    pub fn add_hit(&mut self, meters: f32, is_first: bool, material: &Material) {
        let (weight, [bass, treble]) = (if is_first { 1e-3 } else { 1.0 }, material.absorption);
        self.add(&[
            (Sum::Flights, weight),
            (Sum::Meters, weight * meters),
            (Sum::SquareMeters, weight * meters * meters),
        ]);
        self.add(&[(Sum::Hits, 1.0), (Sum::Bass, bass), (Sum::Treble, treble), (Sum::Scattering, material.scattering)]);
    }

    pub fn add_look_back(&mut self, sees_origin: bool) {
        self.add(&[(Sum::LookedBack, 1.0), (Sum::Returned, sees_origin.into())]);
    }

    /// Moves `share` of the way to another set of sums, as a step of a running mean.
    pub fn follow(&mut self, other: &Self, share: f32) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += (other - *own) * share);
    }

    /// `None` if no ray hit anything.
    pub fn statistics(&self, flights: usize) -> Option<RayStatistics> {
        let mean = |sum: Sum, count: Sum| self.0[sum as usize] / self.0[count as usize].max(f32::MIN_POSITIVE);
        let mean_path = mean(Sum::Meters, Sum::Flights);
        (self.0[Sum::Hits as usize] > 0.5).then(|| RayStatistics {
            mean_path,
            path_deviation: (mean(Sum::SquareMeters, Sum::Flights) - mean_path * mean_path).max(0.0).sqrt(),
            returned: mean(Sum::Returned, Sum::LookedBack),
            escaped: mean(Sum::Escaped, Sum::Cast),
            flights: flights as f32,
            absorption: [Sum::Bass, Sum::Treble].map(|band| mean(band, Sum::Hits)),
            scattering: mean(Sum::Scattering, Sum::Hits),
        })
    }
}
