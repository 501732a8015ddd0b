//! The manager's settings and their entries in Project Settings, made from the table in the core's `settings.rs`.

use std::ops::RangeInclusive;

use godot::classes::ProjectSettings;
use godot::prelude::*;
use godot::register::info::PropertyHint;
use propagation_core::{Decibels, OcclusionModel, Settings, settings_table};

use crate::input::Subject;
use crate::nodes;
use crate::output::{Headphones, MixSettings};

pub(super) const OUTPUT_MODE_HEADPHONES: i64 = 1;
/// The one project setting that is not a number, and so has no row in the table.
const HRTF_PATH: &str = "hrtf_path";

/// Converts a setting's type to and from a float, so that one range check serves them all.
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

/// A limit in decibels, where infinity stands for no limit.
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

/// Stores a value in a setting's field, clamped to its range. A setting with no range is a choice of two.
fn store<T: Number + Copy>(name: &'static str, field: &mut T, value: f64, range: Option<RangeInclusive<f64>>) {
    let mut accepted = field.to_f64();
    Subject::Manager.set(name, &mut accepted, value, range.unwrap_or(0.0..=1.0));
    *field = T::from_f64(accepted);
}

fn path_of(name: &str) -> String {
    format!("audio_propagation/{name}")
}

/// NaN if the project holds something that is not a number, which [`store`] then warns of.
fn read_project_setting(name: &str) -> f64 {
    ProjectSettings::singleton().get_setting_with_override(&path_of(name)).try_to_relaxed().unwrap_or(f64::NAN)
}

pub fn hrtf_path_from_project() -> GString {
    ProjectSettings::singleton().get_setting_with_override(&path_of(HRTF_PATH)).try_to_relaxed().unwrap_or_default()
}

/// Giving Godot the default keeps a setting out of `project.godot` until it is changed.
fn register(name: &str, default: &Variant, hint: PropertyHint, hint_string: &str) {
    let (mut project, path) = (ProjectSettings::singleton(), path_of(name));
    if !project.has_setting(&path) {
        project.set_setting(&path, default);
    }
    project.set_initial_value(&path, default);
    project.set_as_basic(&path, true);
    let info = vdict! {
        "name" => path.as_str(), "type" => default.get_type().ord(), "hint" => hint.ord(), "hint_string" => hint_string,
    };
    project.add_property_info(&info);
}

/// The first of its arguments, for giving a default to an optional part of a row.
macro_rules! first {
    ($first:expr $(, $rest:expr)*) => {
        $first
    };
}

/// Declares [`ManagerSettings`] and `register_project_settings` from the table.
macro_rules! declare_manager_settings {
    ($(
        $(#[doc = $doc:tt])+
        $name:ident: $script_type:ident {
            $(core $core_field:ident: $core_type:ty = $core_default:expr $(, range $core_range:expr)?;)?
            $(godot $field:ident: $type:ty = $default:expr $(, range $range:expr)?;)?
            $(hint $hint:ident $hint_string:literal;)?
            $(then $then:ident;)?
        }
        $(property $property:tt)?
    )+) => { pastey::paste! {
        /// The core's settings, and those that only this crate reads.
        #[derive(Clone, Copy)]
        pub struct ManagerSettings {
            pub core: Settings,
            $($(pub $field: $type,)?)+
        }

        impl ManagerSettings {
            fn defaults() -> Self {
                Self { core: Settings::default(), $($($field: $default,)?)+ }
            }

            pub fn from_project() -> Self {
                let mut settings = Self::defaults();
                $(settings.[<set_ $name>](read_project_setting(stringify!($name)));)+
                settings
            }

            $(
                pub(super) fn [<get_ $name>](&self) -> $script_type {
                    Number::from_f64(self.$(core.$core_field)?$($field)?.to_f64())
                }

                pub(super) fn [<set_ $name>](&mut self, value: f64) {
                    let range = first!($(Settings::range_of(stringify!($core_field)),)? $($(Some($range),)?)? None);
                    store(stringify!($name), &mut self.$(core.$core_field)?$($field)?, value, range);
                }
            )+
        }

        pub fn register_project_settings() {
            let defaults = ManagerSettings::defaults();
            $(
                let (hint, hint_string) = first!($((PropertyHint::$hint, $hint_string),)? (PropertyHint::NONE, ""));
                register(stringify!($name), &defaults.[<get_ $name>]().to_variant(), hint, hint_string);
            )+
            register(HRTF_PATH, &GString::new().to_variant(), PropertyHint::FILE, "*.sofa");
            nodes::set_physics_layer(ManagerSettings::from_project().physics_layer);
        }
    }};
}

settings_table!(declare_manager_settings);

impl ManagerSettings {
    /// The settings that the output needs. On headphones, this loads the head if `hrtf_path` has changed.
    pub fn for_mix(&self, headphones: &mut Headphones, hrtf_path: &GString) -> MixSettings {
        let head = (self.output_mode == OUTPUT_MODE_HEADPHONES).then(|| headphones.head(hrtf_path));
        MixSettings { head, reverb_volume: Decibels(self.reverb_volume_db) }
    }
}
