//! The directions and the frequencies at which a head is described.

use glam::Vec3;

const STEP_DEGREES: usize = 10;
const AZIMUTHS: usize = 360 / STEP_DEGREES;
const ELEVATIONS: usize = 180 / STEP_DEGREES + 1;
/// The points go round to the left from straight ahead, ring by ring from straight down.
pub(super) const POINTS: usize = AZIMUTHS * ELEVATIONS;

/// The bands are evenly spaced in the square root of frequency, which is close to what a short filter can resolve.
pub(super) const BANDS: usize = 40;
const LOWEST_HERTZ: f32 = 150.0;
const HIGHEST_HERTZ: f32 = 18_000.0;

/// A point's degrees to the left and upwards.
pub(super) fn degrees_of(point: usize) -> [i32; 2] {
    [(point % AZIMUTHS * STEP_DEGREES) as i32, (point / AZIMUTHS * STEP_DEGREES) as i32 - 90]
}

/// A point as a unit vector, for a head that faces -Z with +X on its right.
pub(super) fn direction_of(point: usize) -> Vec3 {
    let [(left, ahead), (up, level)] = degrees_of(point).map(|degrees| (degrees as f32).to_radians().sin_cos());
    Vec3::new(-left * level, up, -ahead * level)
}

/// The same point on the other side of the head.
pub(super) fn mirrored(point: usize) -> usize {
    point / AZIMUTHS * AZIMUTHS + (AZIMUTHS - point % AZIMUTHS) % AZIMUTHS
}

/// The four points round a unit vector, with weights that add up to 1.
pub(super) fn around(direction: Vec3) -> [(usize, f32); 4] {
    let steps = |radians: f32| radians.to_degrees().rem_euclid(360.0) / STEP_DEGREES as f32;
    let (azimuth, elevation) =
        (steps((-direction.x).atan2(-direction.z)), steps((-direction.y).clamp(-1.0, 1.0).acos()));
    let (column, ring) = (azimuth as usize, (elevation as usize).min(ELEVATIONS - 2));
    let (left, up) = (azimuth - column as f32, elevation - ring as f32);
    let point = |column: usize, ring: usize| ring * AZIMUTHS + column % AZIMUTHS;
    [
        (point(column, ring), (1.0 - left) * (1.0 - up)),
        (point(column + 1, ring), left * (1.0 - up)),
        (point(column, ring + 1), (1.0 - left) * up),
        (point(column + 1, ring + 1), left * up),
    ]
}

/// A frequency's place among the bands. It is outside `0..BANDS` below the lowest and above the highest.
pub(super) fn band_of(hertz: f32) -> f32 {
    (hertz.sqrt() - LOWEST_HERTZ.sqrt()) / (HIGHEST_HERTZ.sqrt() - LOWEST_HERTZ.sqrt()) * (BANDS - 1) as f32
}
