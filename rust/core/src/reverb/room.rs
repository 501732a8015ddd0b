//! One room's part in the energy balance.

use std::f32::consts::PI;

use super::early::EarlyField;
use super::formula::{decay_of, exponent};
use crate::paths::WATER_SPEED;
use crate::scene::{Formula, Medium, PlacedZone, Profile, RayStatistics, ReverbMode};
use crate::settings::Settings;
use crate::units::Decibels;

/// The standard deviation of the free paths in an ordinary room, as a share of their mean.
const USUAL_DEVIATION: f32 = 0.65;
/// An ordinary room's surface, over the square of its mean free path.
const USUAL_SURFACE: f32 = 16.0;
/// The level of the outdoor tail, relative to the dry sound.
const OPEN_AIR_LEVEL: Decibels = Decibels(-22.0);
/// No room's reverb is more powerful than this, which is 12 dB above the sound at 1 m. A bare closet would otherwise
/// make any sound clip.
const MOST_RESPONSE: f32 = 15.7;
/// However large its portals are drawn, a room keeps this share of its surface as walls.
const MIN_WALL: f32 = 0.05;
/// This share of an open zone's surface is taken to be open. It is between that of an underpass and that of a porch.
const OPEN_SHARE: f32 = 0.25;
/// A room starts to count as a hall when its shortest side is the first of these, and is wholly one at the second.
const HALL_METERS: [f32; 2] = [7.0, 10.0];
/// What a hall's reverb loses with distance, and the most that it loses. They are fitted to one measured concert hall.
const HALL_LOSS_PER_METER: Decibels = Decibels(-0.05);
const MOST_HALL_LOSS: Decibels = Decibels(-2.5);
/// No real surface is a better mirror than this.
const MOST_MIRRORED: f32 = 0.95;

#[derive(Clone, Copy, Default)]
pub(crate) struct Room {
    /// The room's absorption area: the square metres of open window that would drain it as fast as its walls, air and
    /// openings do.
    pub loss: f32,
    /// The share of a sound that is left after its first reflection.
    pub reflected: f32,
    /// The share that is left and has not been scattered.
    pub mirrored: f32,
    pub early: EarlyField,
    /// What [`MOST_RESPONSE`] leaves for the reverb that follows those reflections.
    most_late: f32,
    /// What each metre takes from the reverb. It is 0 dB unless the room is a hall.
    pub hall_loss: Decibels,
    pub profile: Profile,
    /// The outdoors is a sink, in which no reverb builds up.
    pub is_outdoors: bool,
}

impl Room {
    /// The room of a zone. `open_area` is the sum of its openings' areas, each times its transmission squared.
    pub fn of_zone(
        placed: &PlacedZone,
        measured: Option<RayStatistics>,
        open_area: f32,
        settings: &Settings,
        formula: Option<&Formula>,
    ) -> Self {
        let PlacedZone { zone, region, .. } = placed;
        if zone.outdoors {
            let profile = if let ReverbMode::Custom(profile) = zone.reverb { profile } else { Profile::OPEN_AIR };
            return Self {
                loss: 1.0,
                reflected: f32::from(zone.reverb != ReverbMode::Off),
                profile,
                is_outdoors: true,
                ..Self::default()
            };
        }
        let (volume, surface) = (region.volume().max(1e-6), region.surface_area().max(1e-3));
        let (open_area, settings) = match zone.medium {
            Medium::Water => (open_area, &Settings { speed_of_sound: WATER_SPEED, ..*settings }),
            Medium::Air => (if zone.enclosed { open_area } else { OPEN_SHARE * surface }, settings),
        };
        let absorption = measured.map_or(zone.material.absorption, |rays| rays.absorption);
        let absorption = if zone.reverb == ReverbMode::Off { [1.0; 2] } else { absorption };
        // Muffling acts as air absorption does, with an absorption area of 4 m V.
        let muffling = 4.0 * volume * zone.muffling_db_per_meter.max(0.0) * 10f32.ln() / 10.0;
        let walls = (surface - open_area).max(MIN_WALL * surface);
        let losses = absorption.map(|absorption| exponent(absorption) * walls + open_area + muffling);
        let from_shape = || {
            let mean_path = 4.0 * volume / surface;
            let absorption = losses.map(|loss| 1.0 - (-loss / surface).exp());
            let (path_deviation, scattering) = (USUAL_DEVIATION * mean_path, zone.material.scattering);
            let rays = RayStatistics { mean_path, path_deviation, absorption, scattering, ..RayStatistics::default() };
            Profile {
                decay: decay_of(losses[0] / (4.0 * volume), settings.speed_of_sound),
                ..rays.profile(settings.speed_of_sound)
            }
        };
        let profile = match (zone.reverb, measured) {
            (ReverbMode::Custom(profile), _) => profile,
            (_, Some(rays)) => profile_of(&rays, settings, zone.formula.as_ref().or(formula)),
            _ => from_shape(),
        };
        let scattering = measured.map_or(zone.material.scattering, |rays| rays.scattering);
        // What leaves by an opening is not reflected either.
        let reflected = 1.0 - absorption[0];
        let kept = reflected * walls / surface;
        let mirrored = (kept * (1.0 - scattering)).min(MOST_MIRRORED);
        let [low, high] = HALL_METERS;
        let hall_loss = Decibels(HALL_LOSS_PER_METER.0 * ((placed.proportions.x - low) / (high - low)).clamp(0.0, 1.0));
        let early =
            EarlyField::of(placed.proportions, kept, mirrored).at_most(reflected * reflected * MOST_RESPONSE / 2.0);
        Self {
            loss: losses[0],
            reflected,
            most_late: reflected * MOST_RESPONSE - early.power_at(0.0) / reflected.max(f32::EPSILON),
            mirrored,
            early,
            hall_loss,
            profile,
            is_outdoors: false,
        }
    }

    /// A room of ordinary proportions that matches what rays have found round a point.
    pub fn of_rays(rays: &RayStatistics, settings: &Settings, formula: Option<&Formula>) -> Self {
        let (absorption, surface) = (rays.loss_per_flight()[0], USUAL_SURFACE * rays.mean_path.max(0.5).powi(2));
        let profile = profile_of(rays, settings, formula);
        Self { loss: exponent(absorption) * surface, reflected: 1.0 - absorption, profile, ..Self::default() }
    }

    /// The power of the reverb for a sound in this room, relative to the sound at 1 m. The outdoors has no walls to
    /// hold a reverb, so its tail falls with the square of `meters` as the dry sound does.
    pub fn response(&self, meters: f32) -> f32 {
        let level = self.profile.level.power() * self.reflected;
        level
            * if self.is_outdoors {
                OPEN_AIR_LEVEL.power() / meters.max(1.0).powi(2)
            } else {
                (16.0 * PI / self.loss).min(MOST_RESPONSE)
            }
    }

    /// The share of a hall's reverb that is left at a distance from the source. Real halls lose this much more than
    /// empty boxes do.
    pub fn left_at(&self, meters: f32) -> f32 {
        Decibels((self.hall_loss.0 * meters).max(MOST_HALL_LOSS.0)).power()
    }

    /// As [`Self::response`], for a place where the field is `gain` times the room's mean, and where early reflections
    /// add the power `early`.
    pub fn local_response(&self, meters: f32, gain: f32, early: f32) -> f32 {
        if self.is_outdoors {
            return self.response(meters);
        }
        self.profile.level.power() * ((self.reflected * gain * 16.0 * PI / self.loss).min(self.most_late) + early)
    }
}

fn profile_of(rays: &RayStatistics, settings: &Settings, formula: Option<&Formula>) -> Profile {
    let replaced = formula.and_then(|formula| formula.0.profile(rays, settings.speed_of_sound));
    replaced.unwrap_or_else(|| rays.profile(settings.speed_of_sound))
}
