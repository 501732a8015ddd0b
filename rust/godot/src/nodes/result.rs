//! `PropagationResult`.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::Vec3;
use godot::prelude::*;
use propagation_core::scene::{PortalId, SoundId};
use propagation_core::solver::QueryResult;
use propagation_core::{Decibels, Hertz};

use super::AudioPortal3D;
use crate::convert::{alive, from_core_id, to_vector3};

/// A sound, and how it arrived.
#[derive(Clone, Default)]
pub struct Heard {
    pub result: Option<QueryResult>,
    pub loudness: Decibels,
    pub position: Vec3,
    pub source: Option<InstanceId>,
    /// The point sound that was heard. `None` for `emit_noise` and for a query.
    pub sound: Option<SoundId>,
}

impl Heard {
    pub fn level(&self) -> Decibels {
        self.result.as_ref().map_or(Decibels::SILENT, |result| result.total + self.loudness)
    }
}

pub fn portal_nodes(ids: &[PortalId]) -> Array<Gd<AudioPortal3D>> {
    ids.iter().filter_map(|id| alive(from_core_id(id.0))).collect()
}

/// How a sound at one point arrives at another.
///
/// `PropagationManager.query` and `HearingSensor3D` give these. They cannot be changed, and do not follow later changes
/// to the level. When `audible` is false, the levels are -200, the cutoff is 500, the occlusion is 1 and the list of
/// portals is empty.
#[derive(GodotClass, Default)]
#[class(init, base = RefCounted)]
pub struct PropagationResult {
    /// Whether the sound arrives at all, which is down to a `total_db` of -100.
    #[var(no_set, get = is_audible)]
    audible: PhantomVar<bool>,
    /// The dry level by the loudest path, relative to the same sound at 1 m in the open. It falls 6 dB for each
    /// doubling of the path's length beyond 1 m, and further for every door, bend, wall, obstacle and muffling zone. It
    /// includes the `base_volume_db` of the source's zone.
    #[var(no_set, get)]
    gain_db: PhantomVar<f64>,
    /// `gain_db` together with the reverb. Beyond a doorway, the reverb is usually most of what is heard.
    #[var(no_set, get)]
    total_db: PhantomVar<f64>,
    /// The seconds that the reverb takes to fall 60 dB, as it is heard here, at 250 to 500 Hz. It is 0 if there is
    /// none.
    #[var(no_set, get)]
    decay_time: PhantomVar<f64>,
    /// How loud the sound arrives: the loudness of the noise or sound, plus `total_db`. For a query the loudness is 0
    /// dB.
    #[var(no_set, get)]
    level_db: PhantomVar<f64>,
    /// The low-pass cutoff of the sound as it arrives.
    #[var(no_set, get)]
    cutoff_hz: PhantomVar<f64>,
    /// The length of the best path, in metres.
    #[var(no_set, get)]
    distance: PhantomVar<f64>,
    /// The seconds that the sound takes to travel the best path.
    #[var(no_set, get)]
    delay: PhantomVar<f64>,
    /// A global unit vector from the listener towards the best path's last bend or diffraction point, or towards the
    /// source if the path is straight.
    #[var(no_set, get)]
    direction: PhantomVar<Vector3>,
    /// How wide the sound is, from 0 (a point) to 1 (all round). It grows as paths arrive from different sides.
    #[var(no_set, get)]
    spread: PhantomVar<f64>,
    /// The portals on the best path, in order from the source.
    #[var(no_set, get)]
    portals: PhantomVar<Array<Gd<AudioPortal3D>>>,
    /// How much colliders occlude the best path, from 0 (clear) to 1 (heard only through the obstacle).
    #[var(no_set, get)]
    occlusion: PhantomVar<f64>,
    /// The node that made the sound, or null.
    #[var(no_set, get)]
    source: PhantomVar<Option<Gd<Node3D>>>,
    /// The global point where the sound was made.
    #[var(no_set, get)]
    source_position: PhantomVar<Vector3>,
    /// Shared with a [`HeardEmitter`], which would have to make a system call to bind this.
    heard: Arc<Mutex<Heard>>,
}

#[godot_api]
impl PropagationResult {
    #[func]
    fn is_audible(&self) -> bool {
        lock(&self.heard).result.is_some()
    }

    #[func]
    fn get_gain_db(&self) -> f64 {
        self.read(Decibels::SILENT.0, |result| result.gain.0)
    }

    #[func]
    fn get_total_db(&self) -> f64 {
        self.read(Decibels::SILENT.0, |result| result.total.0)
    }

    #[func]
    fn get_decay_time(&self) -> f64 {
        self.read(0.0, |result| result.decay)
    }

    #[func]
    fn get_level_db(&self) -> f64 {
        lock(&self.heard).level().0.into()
    }

    #[func]
    fn get_cutoff_hz(&self) -> f64 {
        self.read(Hertz::MUFFLED.0, |result| result.cutoff.0)
    }

    #[func]
    fn get_distance(&self) -> f64 {
        self.read(0.0, |result| result.distance)
    }

    #[func]
    fn get_delay(&self) -> f64 {
        self.read(0.0, |result| result.delay)
    }

    #[func]
    fn get_direction(&self) -> Vector3 {
        lock(&self.heard).result.as_ref().map_or(Vector3::ZERO, |result| to_vector3(result.direction))
    }

    #[func]
    fn get_spread(&self) -> f64 {
        self.read(0.0, |result| result.spread)
    }

    #[func]
    fn get_portals(&self) -> Array<Gd<AudioPortal3D>> {
        portal_nodes(lock(&self.heard).result.as_ref().map_or(&[], |result| &result.portals))
    }

    #[func]
    fn get_occlusion(&self) -> f64 {
        self.read(1.0, |result| result.occlusion)
    }

    #[func]
    fn get_source(&self) -> Option<Gd<Node3D>> {
        alive(lock(&self.heard).source)
    }

    #[func]
    fn get_source_position(&self) -> Vector3 {
        to_vector3(lock(&self.heard).position)
    }
}

impl PropagationResult {
    pub fn of(heard: Heard) -> Gd<Self> {
        Gd::from_object(Self { heard: Arc::new(Mutex::new(heard)), ..Self::default() })
    }

    fn read(&self, inaudible: f32, part: impl FnOnce(&QueryResult) -> f32) -> f64 {
        lock(&self.heard).result.as_ref().map_or(inaudible, part).into()
    }
}

fn lock(heard: &Mutex<Heard>) -> MutexGuard<'_, Heard> {
    heard.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Emits `heard` signals. Making a result object costs as much as the signal, which shows in the hearing benchmark, so
/// one is reused until a script keeps a reference to it.
pub struct HeardEmitter {
    result: Gd<PropagationResult>,
    heard: Arc<Mutex<Heard>>,
    source: Option<InstanceId>,
    signal: StringName,
    arguments: [Variant; 2],
}

impl HeardEmitter {
    /// The references that `result` and `arguments` hold. Any more belong to a script.
    const OWN_REFERENCES: i32 = 2;

    pub fn new() -> Self {
        let heard = Arc::<Mutex<Heard>>::default();
        let result = Gd::from_object(PropagationResult { heard: heard.clone(), ..Default::default() });
        Self { arguments: [Variant::nil(), result.to_variant()], result, heard, source: None, signal: "heard".into() }
    }

    pub fn emit(&mut self, sensor: &mut Object, heard: Heard) {
        if self.result.upcast_ref::<RefCounted>().get_reference_count() > Self::OWN_REFERENCES {
            *self = Self::new();
        }
        let source = heard.source.filter(|id| id.lookup_validity());
        if std::mem::replace(&mut self.source, source) != source {
            self.arguments[0] = alive::<Node3D>(source).to_variant();
        }
        *lock(&self.heard) = heard;
        sensor.emit_signal(&self.signal, &self.arguments);
    }
}
