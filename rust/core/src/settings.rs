//! What a project can tune.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::units::Decibels;

/// The most openings that one bed is voiced from.
pub const MAX_PATHS: usize = 6;

/// The most reverbs that one listener can have.
pub const MAX_REVERBS: usize = 16;

/// What scales the share of rays that are blocked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OcclusionModel {
    /// How much longer the way round is than the straight line.
    #[default]
    Detour,
    /// How much of the sound's range the way round takes up.
    PathLength,
}

/// Tuning that applies to a whole scene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// When false, every bed plays as it does in its own zone, and every point sound as in the open.
    pub enabled: bool,
    /// Scheduled solves per second.
    pub solve_rate_hz: f32,
    /// How fast voices follow their targets, per second.
    pub smooth_speed: f32,
    /// Voices for a bed that sets no limit of its own.
    pub max_paths_per_source: usize,
    /// Voices for all beds together.
    pub max_ambient_emitters: usize,
    /// Voices for all point sounds together.
    pub max_sound_voices: usize,
    /// Reverbs for all point sounds together.
    pub max_reverbs: usize,
    /// The most that a room adds to a sound's own falloff curve. `None` leaves it to the physics.
    pub max_room_gain: Option<Decibels>,
    /// Makes long routes rank lower, without making them quieter.
    pub distance_penalty_db_per_meter: f32,
    /// Ticks between culling passes. 0 turns culling off.
    pub cull_check_frame_interval: usize,
    /// The most zones that carry sound at once. 0 is no limit.
    pub max_active_zones: usize,
    /// The most portals that carry sound at once. 0 is no limit.
    pub max_active_portals: usize,
    /// Whether a point sound is silent, and not unobstructed, while it or its listener is in no zone.
    pub silence_outside_graph: bool,
    /// Metres per second.
    pub speed_of_sound: f32,
    /// Scales the treble that air takes, in dB.
    pub air_absorption: f32,
    /// Scales the loss at bends, in dB.
    pub diffraction_strength: f32,
    /// Whether rays test the line of sight. When false, no collider hides a point sound.
    pub direct_line_of_sight: bool,
    /// What scales the share of rays that are blocked.
    pub occlusion_model: OcclusionModel,
    /// The extra path at which a sound is fully occluded, under [`OcclusionModel::Detour`].
    pub full_occlusion_detour_meters: f32,
    /// Whether probes move out of crevices, towards the middle of their room.
    pub use_room_centers: bool,
    /// The rays that are bounced from the listener. With 0, only portals and the navigation mesh give a way round.
    pub ray_count: usize,
    /// The most flights that each of them makes.
    pub ray_bounces: usize,
    /// The rays that sounds may use in a tick, on average.
    pub rays_per_tick: usize,
}

impl Settings {
    /// The values that a setting may have, if it is a number.
    pub fn range_of(name: &str) -> Option<RangeInclusive<f64>> {
        Some(match name {
            "solve_rate_hz" => 0.01..=1000.0,
            "smooth_speed" => 0.1..=1000.0,
            "max_paths_per_source" => 1.0..=MAX_PATHS as f64,
            // Each voice has a bus, and a Godot bus layout holds at most 255. These leave some for the game.
            "max_ambient_emitters" => 0.0..=128.0,
            "max_sound_voices" => 0.0..=96.0,
            "max_reverbs" => 0.0..=MAX_REVERBS as f64,
            "max_room_gain" => 0.0..=f64::INFINITY,
            "speed_of_sound" => 1.0..=1e9,
            "air_absorption" | "full_occlusion_detour_meters" => 0.0..=1000.0,
            "diffraction_strength" => 0.0..=10.0,
            "ray_count" => 0.0..=4096.0,
            "ray_bounces" => 1.0..=16.0,
            "rays_per_tick" => 1.0..=1e6,
            "distance_penalty_db_per_meter" => 0.0..=100.0,
            "cull_check_frame_interval" | "max_active_zones" | "max_active_portals" => 0.0..=1e6,
            _ => return None,
        })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            solve_rate_hz: 15.0,
            smooth_speed: 8.0,
            max_paths_per_source: 3,
            max_ambient_emitters: 16,
            max_sound_voices: 32,
            max_reverbs: 4,
            max_room_gain: Some(Decibels(6.0)),
            distance_penalty_db_per_meter: 0.0,
            cull_check_frame_interval: 10,
            max_active_zones: 0,
            max_active_portals: 0,
            silence_outside_graph: false,
            speed_of_sound: 343.0,
            air_absorption: 1.0,
            diffraction_strength: 1.0,
            direct_line_of_sight: true,
            occlusion_model: OcclusionModel::Detour,
            full_occlusion_detour_meters: 5.0,
            use_room_centers: true,
            ray_count: 256,
            ray_bounces: 4,
            rays_per_tick: 256,
        }
    }
}
