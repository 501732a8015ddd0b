//! The graphs in the debugger's Monitors tab.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use godot::classes::Performance;
use godot::prelude::*;
use propagation_core::Stats;

use crate::sync::Registry;

/// The monitors' names, in the order of [`Monitors::shown`].
const NAMES: [&str; 6] = ["Solve Time (ms)", "Slowest Solve (ms)", "Rays per Tick", "Voices", "Sounds", "Reverbs"];

/// Godot reads a monitor once a second, so times and ray counts are gathered over a second.
pub(super) struct Monitors {
    shown: Rc<Cell<[f64; 6]>>,
    ticks: u32,
    spent: Duration,
    slowest: Duration,
    rays_before: usize,
}

fn id_of(name: &str) -> StringName {
    format!("Audio Propagation/{name}").as_str().into()
}

impl Monitors {
    pub fn new() -> Self {
        let shown = Rc::new(Cell::new([0.0; 6]));
        for (index, name) in NAMES.into_iter().enumerate() {
            let shown = shown.clone();
            let read = Callable::from_fn("read_monitor", move |_| shown.get()[index]);
            Performance::singleton().add_custom_monitor(&id_of(name), &read);
        }
        Self { shown, ticks: 0, spent: Duration::ZERO, slowest: Duration::ZERO, rays_before: 0 }
    }

    pub fn add_tick(&mut self, spent: Duration, dt: f32, registry: &Registry) {
        (self.ticks, self.spent, self.slowest) = (self.ticks + 1, self.spent + spent, self.slowest.max(spent));
        if self.ticks as f32 * dt > 1.0 - dt / 2.0 {
            let total = |count: fn(Stats) -> usize| registry.total(count);
            let (rays, ticks) = (total(|stats| stats.rays), std::mem::take(&mut self.ticks));
            let [voices, sounds, reverbs] =
                [total(|stats| stats.voices), total(|stats| stats.sounds), total(|stats| stats.reverbs)];
            let [mean, slowest] = [std::mem::take(&mut self.spent) / ticks, std::mem::take(&mut self.slowest)]
                .map(|time| time.as_secs_f64() * 1000.0);
            let rays = rays.saturating_sub(std::mem::replace(&mut self.rays_before, rays)) as f64 / f64::from(ticks);
            self.shown.set([mean, slowest, rays, voices as f64, sounds as f64, reverbs as f64]);
        }
    }
}

impl Drop for Monitors {
    fn drop(&mut self) {
        let mut performance = Performance::singleton();
        for id in NAMES.map(id_of) {
            if performance.has_custom_monitor(&id) {
                performance.remove_custom_monitor(&id);
            }
        }
    }
}
