//! The resources that users make.

mod formula;
mod material;
mod profile;

pub use formula::PropagationReverbFormula;
pub use material::PropagationMaterial;
pub use profile::PropagationReverbProfile;

/// Widens a default without the noise of `f32`, so that the inspector shows 0.2 and a scene that says 0.2 is at the
/// default.
pub fn exact(value: f32) -> f64 {
    (f64::from(value) * 1e4).round() / 1e4
}
