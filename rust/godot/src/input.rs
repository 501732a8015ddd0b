//! Checks the values that users set. A bad one gets a single warning that names the node and the remedy.

use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};

use godot::prelude::*;

use crate::changes;

/// One mistake in a scene that is instanced a thousand times must not fill the log.
const MOST_NODES_PER_TOPIC: usize = 10;
/// Louder than this is a mistake that would drown the rest of the mix.
pub const LOUDEST_DB: f64 = 48.0;
/// Noises for sensors are never mixed, so their limit is high enough for a game to give them in dB SPL.
pub const LOUDEST_NOISE_DB: f64 = 200.0;
/// Godot accepts any pitch above 0, but its players stand still below this range and stall the mixer above it.
pub const PITCHES: RangeInclusive<f64> = 1e-6..=1000.0;
pub const CUTOFFS: RangeInclusive<f64> = 20.0..=96_000.0;

pub const UNUSABLE_POSITION: &str =
    "It is ignored while its transform is not finite or is more than 10,000 km out. Correct it.";
pub const NO_SHAPE: &str = "It has no usable shape, so it holds nothing. Add a CollisionShape3D child with a box, \
    sphere, cylinder, capsule or convex shape, or a CollisionPolygon3D; or turn on Outdoors.";
pub const NO_BOX: &str = "It has no usable box, so no sound passes. Add a CollisionShape3D child with a BoxShape3D: \
    X and Y span the opening, and Z passes through it.";
pub const NO_STREAM: &str = "It has no audio to play. Set Stream to a WAV, Ogg Vorbis or MP3 file.";

/// The warnings given so far, each as its topic and its subject.
static WARNED: Mutex<Vec<(&'static str, Option<InstanceId>)>> = Mutex::new(Vec::new());

/// The object that a warning is about.
pub enum Subject {
    Node(Gd<Node>),
    Resource(Gd<Resource>),
    Manager,
}

impl Subject {
    pub fn of<T: Inherits<Node>>(node: &Gd<T>) -> Self {
        Self::Node(node.clone().upcast())
    }

    /// Warns, unless this subject has been warned about this topic before.
    pub fn warn_once(&self, topic: &'static str, message: impl FnOnce() -> String) {
        let id = match self {
            Self::Node(node) => Some(node.instance_id()),
            Self::Resource(resource) => Some(resource.instance_id()),
            Self::Manager => None,
        };
        let mut warned = WARNED.lock().unwrap_or_else(PoisonError::into_inner);
        let count = warned.iter().filter(|(other, _)| *other == topic).count();
        if count >= MOST_NODES_PER_TOPIC || warned.contains(&(topic, id)) {
            return;
        }
        warned.push((topic, id));
        drop(warned);
        let name = match self {
            Self::Node(node) if node.is_inside_tree() => format!("{} \"{}\"", node.get_class(), node.get_path()),
            Self::Node(node) => format!("{} \"{}\"", node.get_class(), node.get_name()),
            Self::Resource(resource) if resource.get_path().is_empty() => resource.get_class().to_string(),
            Self::Resource(resource) => format!("{} \"{}\"", resource.get_class(), resource.get_path()),
            Self::Manager => "PropagationManager".to_owned(),
        };
        let last = if count + 1 == MOST_NODES_PER_TOPIC { " Further nodes like this are not reported." } else { "" };
        godot_warn!("{name}: {}{last}", message());
    }

    /// Stores a number, clamped to its range. NaN leaves the field as it was.
    pub fn set(&self, property: &'static str, field: &mut f64, value: f64, range: RangeInclusive<f64>) {
        if !value.is_nan() {
            *field = value.clamp(*range.start(), *range.end());
        }
        if !range.contains(&value) {
            let (low, high) = range.into_inner();
            self.warn_once(property, || {
                format!("{property} cannot be {value:?}, so it is {field}. Use a number from {low} to {high}.")
            });
        }
        self.changed();
    }

    /// Stores a whole number, clamped to its range.
    pub fn set_count(&self, property: &'static str, field: &mut i64, value: i64, range: RangeInclusive<i64>) {
        let mut number = *field as f64;
        self.set(property, &mut number, value as f64, *range.start() as f64..=*range.end() as f64);
        *field = number as i64;
    }

    /// Stores a level. An absurdly high one is refused and not clamped, since even the limit would be deafening.
    pub fn set_level(&self, property: &'static str, field: &mut f64, value: f64) {
        self.set_level_up_to(property, field, value, LOUDEST_DB);
    }

    pub fn set_level_up_to(&self, property: &'static str, field: &mut f64, value: f64, loudest: f64) {
        if value <= loudest {
            *field = value;
        } else {
            self.warn_once(property, || {
                format!("{property} cannot be {value:?}, so it is {field}. Use a level of at most {loudest} dB.")
            });
        }
        self.changed();
    }

    /// Stores a `pitch_scale`. A bad one leaves the field as it was, as on Godot's players.
    pub fn set_pitch(&self, field: &mut f64, value: f64) {
        if value > 0.0 && value <= *PITCHES.end() {
            if *field != value {
                changes::announce_speed_change();
            }
            *field = value.max(*PITCHES.start());
        } else {
            self.warn_once("pitch_scale", || {
                format!(
                    "pitch_scale cannot be {value:?}, so it is {field}. Use a number above 0, up to {}.",
                    PITCHES.end()
                )
            });
        }
        self.changed();
    }

    /// Stores an activation radius. NaN is refused with a hint, since tweening from the default of infinity produces
    /// it.
    pub fn set_radius(&self, field: &mut f64, value: f64) {
        if value.is_nan() {
            self.warn_once("activation_radius", || {
                "activation_radius cannot be NaN. To animate it, start from a distance and not from INF.".to_owned()
            });
        } else {
            *field = value;
        }
        self.changed();
    }

    /// Queues the node to be read again.
    pub fn changed(&self) {
        if let Self::Node(node) = self {
            changes::mark(node);
        }
    }
}
