//! `HearingSensor3D`.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::scene::Carriers;

use super::{Heard, PropagationResult, add_to_addon_group, carriers_of, editor_state, queries, report_changes};
use crate::autoload::{self, in_editor};
use crate::convert::to_level;
use crate::input::{LOUDEST_NOISE_DB, Subject};

/// The size of a poll queue, so that a sensor that is never polled does not grow without limit.
const MOST_REMEMBERED: usize = 64;

/// Advances whenever any sensor enters or leaves the tree, or is paused or resumed.
static SENSOR_GENERATION: AtomicU64 = AtomicU64::new(0);

/// A reading of [`SENSOR_GENERATION`]. While it is current, a sensor that was active then still is, which spares three
/// engine calls per sensor for each noise.
#[derive(Clone, Copy)]
pub struct SensorGeneration(u64);

impl SensorGeneration {
    pub fn now() -> Self {
        Self(SENSOR_GENERATION.load(Ordering::Relaxed))
    }

    pub fn is_current(self) -> bool {
        self.0 == Self::now().0
    }
}

/// What a sensor has heard since it was last polled. The manager holds a clone, which is cheaper to reach than the
/// node.
#[derive(Clone, Default)]
pub struct PollQueue(Arc<Mutex<VecDeque<Heard>>>);

impl PollQueue {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Heard>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds one entry to each queue. No queue may appear twice, or this deadlocks.
    pub fn push_each<'a>(hearings: impl Iterator<Item = (&'a Self, &'a Heard)>) {
        // Taking a lock stalls until earlier writes have reached memory. Taking all the locks before any write lets
        // those stalls overlap.
        let mut locked: Vec<_> = hearings.map(|(poll_queue, heard)| (poll_queue.lock(), heard)).collect();
        for (all, heard) in &mut locked {
            if all.len() == MOST_REMEMBERED {
                all.pop_front();
            }
            all.push_back(heard.clone());
        }
    }
}

/// An ear for a guard, a trap or a microphone. It hears by the same paths as the player.
///
/// It hears `PropagationManager.emit_noise`, and point sounds as they start. Connect `heard`, or call `poll`. It needs
/// no listener or audio device, and does not depend on culling or voices. It hears nothing while it is paused.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct HearingSensor3D {
    /// The quietest `PropagationResult.level_db` that it hears. At -40, a noise of 0 dB carries 100 m in the open.
    #[export(range = (-100.0, 0.0, 0.1, or_greater, suffix = "dB"))]
    #[var(set)]
    #[init(val = -40.0)]
    threshold_db: f64,
    /// Whether it hears `PropagatedSound3D` nodes and `PropagationManager.play_at`. When false, it hears only
    /// `PropagationManager.emit_noise`.
    #[export]
    #[var(set)]
    #[init(val = true)]
    pub(crate) hear_sounds: bool,
    pub(crate) carriers: Carriers,
    pub(crate) poll_queue: PollQueue,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for HearingSensor3D {
    fn on_notification(&mut self, what: Node3DNotification) {
        use Node3DNotification as N;
        if matches!(what, N::ENTER_TREE | N::PAUSED | N::UNPAUSED | N::EXIT_TREE) {
            SENSOR_GENERATION.fetch_add(1, Ordering::Relaxed);
        }
        match what {
            // Moves are not reported, since a sensor's position is read whenever there is something to hear.
            N::ENTER_TREE => add_to_addon_group(&mut self.to_gd().upcast()),
            N::ENTER_WORLD | N::EXIT_WORLD => report_changes(self, what),
            _ => {}
        }
        if what == N::ENTER_TREE && !in_editor() {
            autoload::warn_if_missing(self.base().clone().upcast());
            self.carriers = carriers_of(self.base().clone().upcast());
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        editor_state::warnings_of(self.base().instance_id())
    }
}

#[godot_api]
impl HearingSensor3D {
    /// Emitted in the next physics tick for each noise, and each start of a sound, that reaches `threshold_db`. It does
    /// not wait for `PropagationResult.delay`. `source` is null if there was none, or it has been freed. When many
    /// noises reach many sensors at once, it may come up to 250 ms late.
    #[signal]
    fn heard(source: Option<Gd<Node3D>>, result: Gd<PropagationResult>);

    /// Returns what the sensor hears, loudest first: each sound that is playing now, and up to the latest 64 noises and
    /// sounds that have come and gone since the last call.
    #[func(gd_self)]
    fn poll(this: Gd<Self>) -> Array<Gd<PropagationResult>> {
        let playing = queries::manager().and_then(|manager| manager.sounds_at(&this)).unwrap_or_default();
        let mut past = std::mem::take(&mut *this.bind().poll_queue.lock());
        past.retain(|past| past.sound.is_none() || playing.iter().all(|now| now.sound != past.sound));
        let mut all: Vec<_> = playing.into_iter().chain(past).collect();
        all.sort_by(|a, b| b.level().0.total_cmp(&a.level().0));
        all.into_iter().map(PropagationResult::of).collect()
    }

    #[func]
    fn set_threshold_db(&mut self, value: f64) {
        Subject::of(&self.to_gd()).set_level_up_to("threshold_db", &mut self.threshold_db, value, LOUDEST_NOISE_DB);
    }

    #[func]
    fn set_hear_sounds(&mut self, value: bool) {
        self.hear_sounds = value;
        Subject::of(&self.to_gd()).changed();
    }
}

impl HearingSensor3D {
    pub fn threshold(&self) -> Decibels {
        to_level(self.threshold_db)
    }
}
