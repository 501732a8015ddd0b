//! Rules that let the solver skip work for sounds and paths that are too quiet to matter to its caller.

use super::Request;
use super::lazy_reverb::{LazyReverb, ReverbInput};
use crate::paths::{EndpointPair, Path, SearchFloors, max_dry_power};
use crate::reverb::{Acoustics, RoomMix, Wet};
use crate::scene::{Scene, Sound};
use crate::units::Decibels;

/// The search can underrate a path by nearly this much, which must not occlude a sound that is only just loud enough.
const SEARCH_MARGIN: Decibels = Decibels(3.0);
/// A dry sound this far below its own reverb is masked by it, attack and all.
const MASKED_BY_REVERB: Decibels = Decibels(-25.0);
/// A dry sound that is being played is kept until it is this much lower still, so that it does not flicker.
const MASKING_HYSTERESIS: Decibels = Decibels(3.0);

/// Tells [`super::solve`] what its caller can do without. Levels are relative to the sound at 1 m in the open.
pub(crate) trait Threshold {
    /// How quiet a path the portal search must still look for.
    fn search_floors(&self, request: &Request, reverb: &LazyReverb) -> SearchFloors;

    /// Whether the sound is worth casting rays for, given its loudest path before occlusion.
    fn can_be_met(&self, loudest: Option<&Path>, reverb: &LazyReverb) -> bool;
}

/// Fixed floors, whatever the reverb is.
impl Threshold for SearchFloors {
    fn search_floors(&self, _: &Request, _: &LazyReverb) -> SearchFloors {
        *self
    }

    fn can_be_met(&self, _: Option<&Path>, _: &LazyReverb) -> bool {
        true
    }
}

/// The threshold of a query: the dry sound and its reverb together must reach a level.
#[derive(Clone, Copy)]
pub(super) struct QueryThreshold {
    pub level: Decibels,
    /// The same as a power.
    power: f32,
    /// An upper bound on the power of the reverb.
    max_reverb: f32,
}

impl QueryThreshold {
    pub fn new(level: Decibels) -> Self {
        Self { level, power: level.power(), max_reverb: f32::INFINITY }
    }

    /// The threshold for one pair of endpoints, or `None` if cheap upper bounds show that it cannot be met. Most
    /// sensors are out of earshot of any one noise, and are dismissed here with no search.
    #[inline(always)]
    pub fn between(self, scene: &Scene, endpoints: EndpointPair, acoustics: Option<&Acoustics>) -> Option<Self> {
        let (needed, far) = (self.power - max_dry_power(scene, endpoints), endpoints.outwards()[1]);
        let if_enough = |bound: Option<f32>| Some(bound.unwrap_or(f32::INFINITY)).filter(|&bound| bound >= needed);
        let max_reverb = match acoustics {
            Some(_) if scene.overlay_at(endpoints.source.position).is_some() => f32::INFINITY,
            Some(acoustics) => {
                if_enough(acoustics.max_power_from_room(far))?;
                if_enough(acoustics.max_power_from(scene, far))?
            }
            None => if_enough(Some(0.0))?,
        };
        Some(Self { max_reverb, ..self })
    }
}

impl Threshold for QueryThreshold {
    fn search_floors(&self, request: &Request, reverb: &LazyReverb) -> SearchFloors {
        // If the reverb alone is loud enough, the answer still needs a path, however faint that is.
        let shortfall =
            self.power - if self.max_reverb < self.power { self.max_reverb } else { reverb.diffuse().power() };
        let can_prune = request.endpoints.are_in_different_zones() && shortfall > 0.0 && reverb.overlay.is_none();
        let loudest = if can_prune { Decibels::from_power(shortfall) - SEARCH_MARGIN } else { Decibels::SILENT };
        SearchFloors { loudest: loudest.max(Decibels::SILENT), others: Decibels::SILENT }
    }

    fn can_be_met(&self, loudest: Option<&Path>, reverb: &LazyReverb) -> bool {
        // Occlusion only takes away, so a sound that is too quiet without it needs no rays.
        let Some(loudest) = loudest else {
            return self.max_reverb >= self.power && reverb.diffuse().power() >= self.power;
        };
        let diffuse = reverb.diffuse();
        let is_whole = diffuse.excitations().next().is_some() && reverb.overlay.is_none();
        let wet = if is_whole { diffuse.power() } else { reverb.along(loudest).power() };
        wet >= self.power || loudest.level().and(Decibels::from_power(wet)) >= self.level
    }
}

/// The threshold of playback: a sound must be loud enough to win a voice, and a path must not be masked by the reverb.
pub(crate) struct PlaybackThreshold<'a> {
    sound: &'a Sound,
    /// The level that the sound needs, less the volume of its zone.
    level: Decibels,
    /// Whether the reverb alone may reach that level.
    has_reverb: bool,
    /// Whether the last solve found a dry path.
    pub had_dry: bool,
    /// Set for a virtual sound, which needs only a level to compete with, and so only its loudest path.
    pub wants_level_only: bool,
}

impl<'a> PlaybackThreshold<'a> {
    pub fn new(request: &Request, sound: &'a Sound, level: Decibels) -> Self {
        let level = level - request.zone_volume;
        let has_reverb = request.reverb.is_some_and(|ReverbInput { acoustics, far }| {
            let is_enough = |bound: f32| bound > 0.0 && bound >= level.power();
            !request.endpoints.are_in_different_zones()
                || acoustics.max_power_from(request.world.scene, far).is_none_or(is_enough)
        });
        Self { sound, level, has_reverb, had_dry: false, wants_level_only: false }
    }

    /// The level below which a dry path is masked by the reverb, once the two have been mixed for the listener.
    fn masking_level(&self, request: &Request, input: ReverbInput, wet: &Wet) -> Decibels {
        let straight = input.far.position.distance(request.endpoints.listener.position);
        let meters = input.acoustics.balance.strongest_path_from(input.far).map_or(straight, |(meters, _)| meters);
        wet.level() + MASKED_BY_REVERB - RoomMix::of(self.sound, wet.strength, meters, request.world.settings).clarity
    }
}

impl Threshold for PlaybackThreshold<'_> {
    fn search_floors(&self, request: &Request, reverb: &LazyReverb) -> SearchFloors {
        let is_apart = request.endpoints.are_in_different_zones();
        let masking = request.reverb.filter(|_| self.has_reverb && is_apart);
        let masked = masking.map_or(Decibels::SILENT, |input| self.masking_level(request, input, reverb.diffuse()));
        let hysteresis = if self.had_dry { MASKING_HYSTERESIS } else { Decibels::UNITY };
        // In the listener's own room, a quiet dry sound may still win a voice with its reverb.
        let loudest =
            if self.has_reverb && !is_apart { Decibels::INAUDIBLE } else { self.level.max(masked - hysteresis) };
        let others = if self.wants_level_only { Decibels::UNITY } else { masked };
        SearchFloors { loudest: loudest.max(Decibels::INAUDIBLE), others }
    }

    fn can_be_met(&self, loudest: Option<&Path>, _: &LazyReverb) -> bool {
        loudest.is_some() || self.has_reverb
    }
}
