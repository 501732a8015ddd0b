//! Pans a return over the speakers.

use crate::block::MOST_PAIRS;

/// Where each speaker is, to the right of and behind the listener. The centre and the subwoofer get no reverb.
const PLACES: [[Option<[f32; 2]>; 2]; MOST_PAIRS] = [
    [Some([-0.707, -0.707]), Some([0.707, -0.707])],
    [None, None],
    [Some([-0.707, 0.707]), Some([0.707, 0.707])],
    [Some([-1.0, 0.0]), Some([1.0, 0.0])],
];

/// A linear gain for each speaker, in pairs. Their squares add up to 1.
///
/// ```
/// # use propagation_reverb::Speakers;
/// let [left, right] = Speakers::panned(1, [1.0, 0.0], 0.5).0[0];
/// assert!((right * right / (left * left) - 4.0).abs() < 1e-4);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Speakers(pub [[f32; 2]; MOST_PAIRS]);

impl Speakers {
    /// `azimuth` is a unit vector, to the right and backwards. In stereo, `strength` does what it does to Godot's own
    /// players: 0 is centred, and 1 leaves nothing in the far ear.
    pub fn panned(pairs: usize, azimuth: [f32; 2], strength: f32) -> Self {
        let blur = (1.0 - strength.clamp(0.0, 1.0)).powi(2);
        let focus = (1.0 - blur) / (1.0 + blur);
        let mut powers = [[0.0; 2]; MOST_PAIRS];
        if pairs <= 2 {
            powers[0] = [1.0 - focus * azimuth[0], 1.0 + focus * azimuth[0]];
        } else {
            for (power, place) in powers.as_flattened_mut().iter_mut().zip(PLACES.as_flattened()).take(2 * pairs) {
                *power = place.map_or(0.0, |[x, z]| (1.0 + focus * (x * azimuth[0] + z * azimuth[1])).powi(2));
            }
        }
        let total: f32 = powers.as_flattened().iter().sum();
        Self(powers.map(|pair| pair.map(|power| (power.max(0.0) / total).sqrt())))
    }
}
