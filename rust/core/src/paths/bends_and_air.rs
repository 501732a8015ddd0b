//! What a point sound loses to diffraction at the edges of portals, and to air absorption.

use crate::settings::Settings;
use crate::units::{Decibels, Hertz};

/// A bend's gain is calculated at 180 Hz, where the 250 Hz octave begins. A low-pass filter then takes the treble.
const BASS_WAVELENGTH_METERS: f32 = 343.0 / 180.0;
/// Bends that lose this many decibels halve the cutoff.
const HALVING_BEND_DB: f32 = 2.5;
/// The summed loss at a path's bends is unchanged up to this knee, and then levels off towards `MAX_BENDS_DB`. That is
/// the most that the wave solver finds behind any number of corners, because reflections then carry the sound.
const BENDS_KNEE_DB: f32 = 36.0;
const MAX_BENDS_DB: f32 = 43.0;

/// ISO 9613-1 at 20 °C, 50% humidity and sea level. At `f` hertz, a metre of air takes
/// `f² (CLASSICAL + Σ strength / (1 + (f / relaxation)²))` dB, summed over oxygen and nitrogen.
const CLASSICAL_LOSS: f32 = 1.598e-10;
const OXYGEN: Relaxation = Relaxation { strength: 1.507e-9, hertz: 35_400.0 };
const NITROGEN: Relaxation = Relaxation { strength: 3.024e-8, hertz: 331.8 };
/// A voice's filter rolls off faster than air does, so it fits best with its cutoff this factor above air's 3 dB point.
const FILTER_FIT: f32 = 1.045;
/// Less air than this takes under 3 dB at [`Hertz::OPEN`].
const CLEAR_AIR_METERS: f32 = 4.0;

struct Relaxation {
    strength: f32,
    hertz: f32,
}

/// The diffraction loss at an edge that turns a path by an angle with this cosine, `before` and `after` metres from its
/// ends.
///
/// It is `10 log10(1 + 20 N)` for a Fresnel number `N`. Maekawa's law for a screen is `10 log10(3 + 20 N)`, so the two
/// agree deep in the shadow. This one starts from 0 dB rather than 4.8 dB, so that there is no jump when the edge first
/// blocks the line.
pub(super) fn bend_loss(cosine: f32, before: f32, after: f32) -> Decibels {
    let (round, lost) = (before + after, 2.0 * before * after * (1.0 - cosine).max(0.0));
    let detour = lost / (round + (round * round - lost).max(0.0).sqrt()).max(f32::MIN_POSITIVE);
    let fresnel_number = 2.0 * detour / BASS_WAVELENGTH_METERS;
    Decibels::from_power((1.0 + 20.0 * fresnel_number).recip())
}

/// The loss of a path whose bends, taken one by one, add up to `sum`.
fn saturate_bends(sum: Decibels) -> Decibels {
    const HEADROOM_DB: f32 = MAX_BENDS_DB - BENDS_KNEE_DB;
    let excess = -sum.0 - BENDS_KNEE_DB;
    if excess > 0.0 { Decibels(-BENDS_KNEE_DB - HEADROOM_DB * excess / (HEADROOM_DB + excess)) } else { sum }
}

/// What a path loses to bends whose separate losses add up to `sum`, with `diffraction_strength` applied.
pub(super) fn scale_bends(settings: &Settings, sum: Decibels) -> Decibels {
    Decibels(saturate_bends(sum).0 * settings.diffraction_strength)
}

/// The cutoff after bends that cost this much bass.
pub(super) fn bend_cutoff(loss: Decibels) -> Hertz {
    Hertz(Hertz::OPEN.0 / (1.0 - loss.0 / HALVING_BEND_DB))
}

/// About the frequency from which this much air has taken 3 dB.
pub(super) fn air_cutoff(meters: f32) -> Hertz {
    if meters <= CLEAR_AIR_METERS {
        return Hertz::OPEN;
    }
    // With oxygen's term fixed at a guessed frequency, the 3 dB point is the root of a quadratic in the frequency
    // squared. Two rounds are enough.
    let (loss, corner) = (3.0 / meters, NITROGEN.hertz * NITROGEN.hertz);
    let solve = |guess: f32| {
        let slope = CLASSICAL_LOSS + OXYGEN.strength / (1.0 + guess / (OXYGEN.hertz * OXYGEN.hertz));
        let linear = (slope + NITROGEN.strength) * corner - loss;
        let root = (linear * linear + 4.0 * slope * loss * corner).sqrt();
        // The two forms are equal, and each avoids subtracting nearly equal numbers on its own side.
        if linear > 0.0 { 2.0 * loss * corner / (root + linear) } else { (root - linear) / (2.0 * slope) }
    };
    Hertz((FILTER_FIT * solve(solve(0.0)).sqrt()).clamp(Hertz::LOWEST.0, Hertz::OPEN.0))
}
