//! The one declaration of every setting: see `settings_table!`.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::units::Decibels;

/// The most openings that one bed is voiced from.
pub const MAX_PATHS: usize = 6;

/// The most reverbs that one listener can have.
pub const MAX_REVERBS: usize = 16;

/// The most listeners that one world can have.
pub const MAX_LISTENERS: usize = 8;

/// How a detour scales the occlusion that the blocked rays give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OcclusionModel {
    /// By how much longer the detour is than the straight line.
    #[default]
    Detour,
    /// By how much of the sound's range the detour takes up.
    PathLength,
}

/// Passes the table of every setting to the macro `$expand`.
///
/// To add a setting, add a row here. This crate makes the [`Settings`] field, its default and its valid range from the
/// row. The Godot crate makes the manager's property, its built-in help and the project setting, in the rows' order.
///
/// | Part of a row | Meaning |
/// |---|---|
/// | The doc comment | The help in Godot, so write it for a game developer. |
/// | `name: type` | The property and project setting, with the type that scripts see: `bool`, `i64` or `f64`. |
/// | `core field: type = default` | The field of [`Settings`], whose name is also its key in a snapshot. |
/// | `godot field: type = default` | In place of `core`, for a setting that only the Godot crate reads. |
/// | `range` | The valid values. A choice of two needs none. |
/// | `hint` | Godot's `PropertyHint` and hint string for Project Settings. Its slider may be narrower than `range`. |
/// | `then` | A method of the manager to call after the property is set. |
///
/// A `property` block is copied into the manager's class as it stands, to keep its place among the settings.
#[macro_export]
macro_rules! settings_table {
    ($expand:ident) => {
        $expand! {
            /// When false, zones and portals are ignored. Every `AmbientSource3D` then sounds as it does in its own
            /// zone, and every point sound, query and noise as it would in the open.
            enabled: bool {
                core enabled: bool = true;
            }
            /// Propagates the game's own `AudioStreamPlayer3D` nodes, as if each were a `PropagatedSound3D` with its
            /// distance filter on. Players at or under a node in the group `audio_propagation_ignore` are left alone.
            /// It can be switched while sounds play.
            adopt_players: bool {
                godot adopt_players: bool = false;
            }
            /// How many times a second the paths are solved. A door that emits its signal, or a node that enters or
            /// leaves the tree, triggers a solve without waiting.
            solve_rate_hz: f64 {
                core solve_rate_hz: f32 = 15.0, range 0.01..=1000.0;
                hint RANGE "1,60,0.1,or_less,or_greater,suffix:Hz";
            }
            /// How fast level, cutoff and direction follow a change. At 8, about 86% of a change is heard within 0.25
            /// s.
            smooth_speed: f64 {
                core smooth_speed: f32 = 8.0, range 0.1..=1000.0;
                hint RANGE "0.1,30,0.1,or_greater";
            }
            /// The most openings, from 1 to 6, that one ambient source is heard from, unless it sets its own
            /// `max_paths`.
            max_paths_per_source: i64 {
                core max_paths_per_source: usize = 3, range 1.0..=MAX_PATHS as f64;
                hint RANGE "1,6";
            }
            /// The most voices, up to 128, that a world's ambient sources share. When they run out, extra paths are
            /// dropped first, then sources of low priority, then the quietest.
            max_ambient_emitters: i64 {
                // Each voice has a bus, and Godot allows 255. This limit leaves some for the game.
                core max_ambient_emitters: usize = 16, range 0.0..=128.0;
                hint RANGE "0,128";
            }
            /// The most voices, up to 96, that a world's point sounds share. Sounds of low priority lose their voice
            /// first, and then the quietest. A sound without a voice is virtual: it is silent, but its playback
            /// position advances.
            max_sound_voices: i64 {
                core max_sound_voices: usize = 32, range 0.0..=96.0;
                hint RANGE "0,96";
            }
            /// The most reverbs, up to 16, that a world's point sounds share. They go to the listener's room, the
            /// outdoors, and then the rooms that are heard loudest. A sound whose room gets none is just as loud, but
            /// lacks that room's tail.
            max_reverbs: i64 {
                core max_reverbs: usize = 4, range 0.0..=MAX_REVERBS as f64;
                hint RANGE "0,16";
            }
            /// How many of the loudest voices, up to 96, get distinct reflections and echoes. The others have the same
            /// energy in their reverb. 0 turns reflections off.
            max_reflecting_voices: i64 {
                core max_reflecting_voices: usize = 8, range 0.0..=96.0;
                hint RANGE "0,96";
            }
            /// How many listening viewports of one world are mixed, for split screen. Each sound is rendered for the
            /// listener who hears it loudest. With 1, only the main listener hears.
            max_listeners: i64 {
                godot max_listeners: usize = 4, range 1.0..=$crate::MAX_LISTENERS as f64;
                hint RANGE "1,8";
            }
            /// The most that a room may make a point sound louder than its own distance curve, counting dry sound
            /// and reverb together. `INF` gives the physical level, which is often 10 to 20 dB above the curve. Queries
            /// and sensors always get the physical level.
            max_room_gain_db: f64 {
                core max_room_gain: Option<Decibels> = Some(Decibels(6.0)), range 0.0..=f64::INFINITY;
                hint RANGE "0,24,0.1,or_greater,suffix:dB";
            }
            property {
                /// Turns ray measurements into reverb, for a listener in no zone and for each measured zone that has no
                /// formula of its own. When null, the default formula is used. It has no project setting.
                #[var]
                reverb_formula: Option<Gd<PropagationReverbFormula>>,
            }
            /// Added to the level of every reverb tail and reflection, in dB. It does not change queries or hearing.
            reverb_volume_db: f64 {
                godot reverb_volume_db: f32 = 0.0, range f64::NEG_INFINITY..=24.0;
                hint RANGE "-60,12,0.1,or_less,suffix:dB";
            }
            /// What the player listens on: `OUTPUT_MODE_SPEAKERS` or `OUTPUT_MODE_HEADPHONES`. It can be switched while
            /// sounds play.
            output_mode: i64 {
                godot output_mode: i64 = 0, range 0.0..=1.0;
                hint ENUM "Speakers,Headphones";
            }
            property {
                /// A SOFA file with the head to use on headphones. While it is empty, the built-in head is used. The
                /// file that the project setting names is included in an export.
                #[var(usage_flags = [EDITOR])]
                #[init(val = hrtf_path_from_project())]
                hrtf_path: GString,
            }
            /// The speed of sound in metres per second, for delay, Doppler and reverb.
            speed_of_sound: f64 {
                core speed_of_sound: f32 = 343.0, range 1.0..=1e9;
                hint RANGE "1,1500,0.1,or_greater,suffix:m/s";
            }
            /// Scales the treble that point sounds lose to the air. At 1, 100 m takes 3 dB at 4.2 kHz. 0 turns it off.
            air_absorption: f64 {
                core air_absorption: f32 = 1.0, range 0.0..=1000.0;
                hint RANGE "0,4,0.01,or_greater";
            }
            /// Scales the loss, in dB, where a point sound's path bends. At 1, a right angle takes about 16 dB from the
            /// dry sound, and any number of bends take at most 43 dB. 0 turns it off.
            diffraction_strength: f64 {
                core diffraction_strength: f32 = 1.0, range 0.0..=10.0;
                hint RANGE "0,2,0.01,or_greater";
            }
            /// Silences a point sound, query or noise while its source or its listener is in no zone. When false, such
            /// a sound is heard as in the open.
            silence_outside_graph: bool {
                core silence_outside_graph: bool = false;
            }
            /// Whether rays test each point sound's line of sight. When false, no collider occludes a sound.
            direct_line_of_sight: bool {
                core direct_line_of_sight: bool = true;
            }
            /// How the detour round an obstacle scales a sound's occlusion: one of the `OCCLUSION_MODEL_` constants.
            occlusion_model: i64 {
                core occlusion_model: OcclusionModel = OcclusionModel::Detour;
                hint ENUM "Detour,Path Length";
            }
            /// The physics layers whose bodies occlude sounds and reflect rays.
            occlusion_mask: i64 {
                godot occlusion_mask: u32 = 1, range 0.0..=u32::MAX as f64;
                hint LAYERS_3D_PHYSICS "";
            }
            /// Under `OCCLUSION_MODEL_DETOUR`, how much longer than the straight line a detour must be for the sound to
            /// be fully occluded, and so heard only through its obstacle. At 0, any detour occludes fully.
            full_occlusion_detour_meters: f64 {
                core full_occlusion_detour_meters: f32 = 5.0, range 0.0..=1000.0;
                hint RANGE "0,20,0.1,or_greater,suffix:m";
            }
            /// Measures a detour from up to 1.5 m back from the obstacle, so that two points close to a short wall are
            /// not muffled too much. It also aims bounced rays at the middle of a sound's room.
            use_room_centers: bool {
                core use_room_centers: bool = true;
            }
            /// How many rays, up to 4096, are bounced from the listener to find openings. At 0, only portals and the
            /// navigation mesh provide detours, and an ambient source in a level with no zones is heard at full volume.
            ray_count: i64 {
                core ray_count: usize = 256, range 0.0..=4096.0;
                hint RANGE "0,4096";
            }
            /// How many straight flights, from 1 to 16, each bounced ray is followed for.
            ray_bounces: i64 {
                core ray_bounces: usize = 4, range 1.0..=16.0;
                hint RANGE "1,16";
            }
            /// How many rays a world's sounds may cast in a physics tick, on average. The loudest sounds get theirs
            /// first. A sound is always measured before it starts, and those rays come out of the following ticks'
            /// budget.
            rays_per_tick: i64 {
                core rays_per_tick: usize = 256, range 1.0..=1e6;
                hint RANGE "1,2048,1,or_greater";
            }
            /// Makes a short path win over a longer one that is up to this much louder per metre. It only ranks paths,
            /// and makes none quieter.
            distance_penalty_db_per_meter: f64 {
                core distance_penalty_db_per_meter: f32 = 0.0, range 0.0..=100.0;
                hint RANGE "0,3,0.01,or_greater,suffix:dB/m";
            }
            /// The physics ticks between culling passes, which apply each `activation_radius`, `max_active_zones` and
            /// `max_active_portals`. 0 turns culling off.
            cull_check_frame_interval: i64 {
                core cull_check_frame_interval: usize = 10, range 0.0..=1e6;
                hint RANGE "0,60,1,or_greater";
            }
            /// Only this many of the nearest zones carry sound. The listener's zone always does. 0 is no limit.
            max_active_zones: i64 {
                core max_active_zones: usize = 0, range 0.0..=1e6;
                hint RANGE "0,256,1,or_greater";
            }
            /// Only this many of the nearest portals carry sound. 0 is no limit.
            max_active_portals: i64 {
                core max_active_portals: usize = 0, range 0.0..=1e6;
                hint RANGE "0,256,1,or_greater";
            }
            /// The physics layer, from 1 to 32, that zones and portals are on. Mask it out of rays that collide with
            /// areas.
            physics_layer: i64 {
                godot physics_layer: i64 = 32, range 1.0..=32.0;
                hint RANGE "1,32";
                then reread_all_nodes;
            }
        }
    };
}

/// Declares [`Settings`] from the table. It takes one row at a time, and gathers the `core` rows in brackets.
macro_rules! declare_settings {
    (
        [$($kept:tt)*]
        $(#[doc = $doc:tt])+
        $name:ident: $script_type:ident {
            core $field:ident: $type:ty = $default:expr $(, range $range:expr)?;
            $($for_godot:tt)*
        }
        $($rest:tt)*
    ) => {
        declare_settings! { [$($kept)* $(#[doc = $doc])+ $field: $type = $default $(, $range)?;] $($rest)* }
    };
    ([$($kept:tt)*] $(#[doc = $doc:tt])* $name:ident $(: $script_type:ident)? { $($skipped:tt)* } $($rest:tt)*) => {
        declare_settings! { [$($kept)*] $($rest)* }
    };
    ([$($(#[doc = $doc:tt])+ $field:ident: $type:ty = $default:expr $(, $range:expr)?;)+]) => {
        /// Tuning that applies to a whole scene. The fields are described in the words of the Godot addon's help, where
        /// a limit of `INF` is `None` here.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Settings {
            $($(#[doc = $doc])+ pub $field: $type,)+
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        impl Settings {
            /// The valid values of the field with this name, if it is a number.
            pub fn range_of(name: &str) -> Option<RangeInclusive<f64>> {
                match name {
                    $($(stringify!($field) => Some($range),)?)+
                    _ => None,
                }
            }
        }
    };
    (# $($rows:tt)+) => {
        declare_settings! { [] # $($rows)+ }
    };
}

settings_table!(declare_settings);
