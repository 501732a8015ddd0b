//! How rays and path lengths become an amount of occlusion, from 0 (clear) to 1 (blocked).

/// A detour in use is kept until it is this much more occluded than the straight line.
const KEEPING_MARGIN: f32 = 0.05;

/// Clamps a measurement to the range from 0 to 1. NaN counts as blocked.
///
/// ```
/// # use propagation_core::occlusion::rules::amount;
/// assert_eq!([-1.0, 0.3, 7.0, f32::NAN].map(amount), [0.0, 0.3, 1.0, 1.0]);
/// ```
pub fn amount(measured: f32) -> f32 {
    if measured.is_nan() { 1.0 } else { measured.clamp(0.0, 1.0) }
}

/// The metres that a detour adds to the straight line. It is never negative, and it is infinite if either length is
/// NaN.
///
/// ```
/// # use propagation_core::occlusion::rules::extra_path;
/// assert_eq!([9.0, 5.0, f32::NAN].map(|path| extra_path(path, 6.0)), [3.0, 0.0, f32::INFINITY]);
/// ```
pub fn extra_path(path: f32, straight: f32) -> f32 {
    let extra = path - straight;
    if extra.is_nan() { f32::INFINITY } else { extra.max(0.0) }
}

/// The occlusion of a detour under [`crate::OcclusionModel::Detour`]. With a `full_detour` of 0, it is all or nothing.
///
/// ```
/// # use propagation_core::occlusion::rules::by_detour;
/// assert_eq!([0.0, 1.0, 9.0].map(|extra| by_detour(extra, 4.0)), [0.0, 0.25, 1.0]);
/// assert_eq!([0.0, 0.01].map(|extra| by_detour(extra, 0.0)), [0.0, 1.0]);
/// ```
pub fn by_detour(extra_path: f32, full_detour: f32) -> f32 {
    if extra_path <= 0.0 { 0.0 } else { amount(extra_path / full_detour) }
}

/// The occlusion of a detour under [`crate::OcclusionModel::PathLength`].
///
/// ```
/// # use propagation_core::occlusion::rules::{by_path_length, occlusion};
/// assert_eq!(occlusion(9.0 / 9.0, Some(by_path_length(10.0, 25.0))), 0.4);
/// assert_eq!(by_path_length(30.0, 25.0), 1.0);
/// ```
pub fn by_path_length(path: f32, range: f32) -> f32 {
    amount(path / range)
}

/// The occlusion of a path with corners, which is the worst of its legs' and its detour's.
///
/// ```
/// # use propagation_core::occlusion::rules::through;
/// assert_eq!(through([0.1, 0.5], 0.3), 0.5);
/// assert_eq!(through([0.1, 0.0], 0.3), 0.3);
/// assert_eq!(through([0.1, f32::NAN], 0.3), 1.0);
/// ```
pub fn through(legs: impl IntoIterator<Item = f32>, detour: f32) -> f32 {
    legs.into_iter().map(amount).fold(amount(detour), f32::max)
}

/// A detour is worth searching for only when the straight line is occluded.
///
/// ```
/// # use propagation_core::occlusion::rules::needs_detour;
/// assert_eq!([0.0, 0.1, f32::NAN].map(needs_detour), [false, true, true]);
/// ```
pub fn needs_detour(straight: f32) -> bool {
    amount(straight) > 0.0
}

/// Whether the sound takes the detour, given how occluded that and the straight line are.
///
/// ```
/// # use propagation_core::occlusion::rules::takes_detour;
/// assert!(takes_detour(0.5, 0.4, false) && !takes_detour(0.5, 0.5, false));
/// assert!(takes_detour(0.5, 0.54, true) && !takes_detour(0.5, 0.56, true));
/// assert!(!takes_detour(1.0, 1.0, true) && !takes_detour(1.0, f32::NAN, true));
/// ```
pub fn takes_detour(straight: f32, detour_amount: f32, is_on_detour: bool) -> bool {
    let margin = if is_on_detour { KEEPING_MARGIN } else { 0.0 };
    amount(detour_amount) < (amount(straight) + margin).min(1.0)
}

/// The final occlusion: the share of rays that are blocked, scaled by the detour's. A detour can only lower it.
///
/// ```
/// # use propagation_core::occlusion::rules::occlusion;
/// assert_eq!([Some(0.5), Some(9.0), None].map(|detour_amount| occlusion(0.5, detour_amount)), [0.25, 0.5, 0.5]);
/// assert_eq!(occlusion(f32::NAN, Some(f32::NAN)), 1.0);
/// ```
pub fn occlusion(blocked_share: f32, detour_amount: Option<f32>) -> f32 {
    amount(blocked_share) * detour_amount.map_or(1.0, amount)
}
