//! The manager's settings as they appear in Project Settings.

use std::ops::RangeInclusive;

use godot::classes::ProjectSettings;
use godot::prelude::*;
use godot::register::info::PropertyHint;
use propagation_core::{Decibels, OcclusionModel, Settings};

use crate::input::Subject;
use crate::nodes;

/// A setting, with the way to its place in [`Values`].
pub(super) struct Setting {
    name: &'static str,
    kind: VariantType,
    /// `None` leaves it to the core.
    range: Option<RangeInclusive<f64>>,
    /// How the inspector edits it. A range there may be narrower.
    hint: (PropertyHint, &'static str),
    get: fn(&Values) -> f64,
    set: fn(&mut Values, f64),
}

#[derive(Clone, Copy)]
pub struct Values {
    pub core: Settings,
    pub physics_layer: i64,
    pub occlusion_mask: u32,
    pub debug_draw: bool,
    pub debug_layers: i64,
}

/// Every setting passes through one check, as a float.
pub(super) trait Number {
    fn to_f64(self) -> f64;
    fn from_f64(value: f64) -> Self;
}

macro_rules! numbers {
    ($($type:ty),+) => {$(
        impl Number for $type {
            fn to_f64(self) -> f64 {
                self as f64
            }

            fn from_f64(value: f64) -> Self {
                value as Self
            }
        }
    )+};
}

numbers!(f32, f64, i64, u32, usize);

impl Number for bool {
    fn to_f64(self) -> f64 {
        self.into()
    }

    fn from_f64(value: f64) -> Self {
        value != 0.0
    }
}

/// A limit, of which infinity is none.
impl Number for Option<Decibels> {
    fn to_f64(self) -> f64 {
        self.map_or(f64::INFINITY, |limit| limit.0.into())
    }

    fn from_f64(value: f64) -> Self {
        Some(Decibels(value as f32)).filter(|limit| limit.0.is_finite())
    }
}

impl Number for OcclusionModel {
    fn to_f64(self) -> f64 {
        f64::from(self == Self::PathLength)
    }

    fn from_f64(value: f64) -> Self {
        if value < 1.0 { Self::Detour } else { Self::PathLength }
    }
}

macro_rules! setting {
    ($name:ident) => { setting!(core.$name as $name, BOOL, None, NONE, "") };
    ($name:ident, $kind:ident, $($hint:tt)+) => { setting!(core.$name as $name, $kind, None, $($hint)+) };
    ($($path:ident).+ as $name:ident, $kind:ident, $range:expr, $hint:ident, $choices:literal) => {
        Setting {
            name: stringify!($name),
            kind: VariantType::$kind,
            range: $range,
            hint: (PropertyHint::$hint, $choices),
            get: |values| values.$($path).+.to_f64(),
            set: |values, value| values.$($path).+ = Number::from_f64(value),
        }
    };
}

const SETTINGS: &[Setting] = &[
    setting!(enabled),
    setting!(solve_rate_hz, FLOAT, RANGE, "1,60,0.1,or_less,or_greater,suffix:Hz"),
    setting!(smooth_speed, FLOAT, RANGE, "0.1,30,0.1,or_greater"),
    setting!(max_paths_per_source, INT, RANGE, "1,6"),
    setting!(max_ambient_emitters, INT, RANGE, "0,128"),
    setting!(max_sound_voices, INT, RANGE, "0,96"),
    setting!(max_reverbs, INT, RANGE, "0,16"),
    setting!(
        core.max_room_gain as max_room_gain_db,
        FLOAT,
        Some(0.0..=f64::INFINITY),
        RANGE,
        "0,24,0.1,or_greater,suffix:dB"
    ),
    setting!(speed_of_sound, FLOAT, RANGE, "1,1500,0.1,or_greater,suffix:m/s"),
    setting!(air_absorption, FLOAT, RANGE, "0,4,0.01,or_greater"),
    setting!(diffraction_strength, FLOAT, RANGE, "0,2,0.01,or_greater"),
    setting!(silence_outside_graph),
    setting!(direct_line_of_sight),
    setting!(occlusion_model, INT, ENUM, "Detour,Path Length"),
    setting!(occlusion_mask as occlusion_mask, INT, Some(0.0..=u32::MAX as f64), LAYERS_3D_PHYSICS, ""),
    setting!(full_occlusion_detour_meters, FLOAT, RANGE, "0,20,0.1,or_greater,suffix:m"),
    setting!(use_room_centers),
    setting!(ray_count, INT, RANGE, "0,4096"),
    setting!(ray_bounces, INT, RANGE, "1,16"),
    setting!(rays_per_tick, INT, RANGE, "1,2048,1,or_greater"),
    setting!(distance_penalty_db_per_meter, FLOAT, RANGE, "0,3,0.01,or_greater,suffix:dB/m"),
    setting!(cull_check_frame_interval, INT, RANGE, "0,60,1,or_greater"),
    setting!(max_active_zones, INT, RANGE, "0,256,1,or_greater"),
    setting!(max_active_portals, INT, RANGE, "0,256,1,or_greater"),
    setting!(physics_layer as physics_layer, INT, Some(1.0..=32.0), RANGE, "1,32"),
];

impl Setting {
    fn path(&self) -> String {
        format!("audio_propagation/{}", self.name)
    }
}

impl Values {
    fn defaults() -> Self {
        Self {
            core: Settings::default(),
            physics_layer: 32,
            occlusion_mask: 1,
            debug_draw: false,
            debug_layers: super::debug::EVERYTHING,
        }
    }

    pub fn from_project() -> Self {
        let mut values = Self::defaults();
        for setting in SETTINGS {
            let stored = ProjectSettings::singleton().get_setting_with_override(&setting.path());
            values.set(setting.name, stored.try_to_relaxed().unwrap_or(f64::NAN));
        }
        values
    }

    pub fn get(&self, name: &str) -> f64 {
        SETTINGS.iter().find(|setting| setting.name == name).map_or(f64::NAN, |setting| (setting.get)(self))
    }

    /// Stores a setting, brought into its range.
    pub fn set(&mut self, name: &str, value: f64) {
        if let Some(setting) = SETTINGS.iter().find(|setting| setting.name == name) {
            let mut accepted = (setting.get)(self);
            // What has no range of its own is a choice of two.
            let range = setting.range.clone().or_else(|| Settings::range_of(name)).unwrap_or(0.0..=1.0);
            Subject::Manager.set(setting.name, &mut accepted, value, range);
            (setting.set)(self, accepted);
        }
    }
}

/// Declares the settings with their defaults, which keeps unchanged ones out of `project.godot`.
pub fn register_project_settings() {
    let mut project = ProjectSettings::singleton();
    for setting in SETTINGS {
        let (path, default) = (setting.path(), (setting.get)(&Values::defaults()));
        let default = match setting.kind {
            VariantType::BOOL => bool::from_f64(default).to_variant(),
            VariantType::INT => i64::from_f64(default).to_variant(),
            _ => default.to_variant(),
        };
        let (hint, choices) = setting.hint;
        if !project.has_setting(&path) {
            project.set_setting(&path, &default);
        }
        project.set_initial_value(&path, &default);
        project.set_as_basic(&path, true);
        let info = vdict! {
            "name" => path.as_str(), "type" => setting.kind.ord(), "hint" => hint.ord(), "hint_string" => choices,
        };
        project.add_property_info(&info);
    }
    nodes::set_physics_layer(Values::from_project().physics_layer);
}
