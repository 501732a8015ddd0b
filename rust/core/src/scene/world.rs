//! Everything that a solve reads, as one borrowed value.

use super::Scene;
use super::colliders::Obstacles;
use super::culling::ActiveSet;
use super::reverb_profile::Formula;
use crate::settings::Settings;

/// A read-only view of the level and its settings.
#[derive(Clone, Copy)]
pub(crate) struct World<'a> {
    pub scene: &'a Scene,
    pub obstacles: &'a Obstacles,
    pub settings: &'a Settings,
    /// The zones and portals that culling has kept. `None` means all of them, which is what queries use.
    pub active: Option<&'a ActiveSet>,
    /// The host's reverb formula, for zones that have none of their own.
    pub formula: Option<&'a Formula>,
    /// See [`crate::Propagator::set_real_time`].
    pub is_real_time: bool,
}
