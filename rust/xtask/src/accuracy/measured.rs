//! Turns the measurements of a real room into spaces of one box.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use glam::{Vec3, Vec3Swizzles};
use propagation_core::scene::Material;
use serde::Deserialize;

use super::space::{AirBox, Answer, Space};

/// Eyring's constant at 343 m/s, in seconds for each metre.
const EYRING: f32 = 0.1611;

/// A value for each octave from 125 Hz to 4 kHz.
type Octaves = [f32; 6];

#[derive(Deserialize)]
pub struct MeasuredRoom {
    boxes: [AirBox; 1],
    sources: BTreeMap<String, Vec3>,
    listeners: BTreeMap<String, Vec3>,
    /// A room was measured either once, or in each of several states.
    #[serde(flatten)]
    only_state: Option<State>,
    #[serde(default)]
    states: BTreeMap<String, State>,
}

#[derive(Deserialize)]
struct State {
    t30_s: Octaves,
    pairs: Vec<Pair>,
}

#[derive(Deserialize)]
struct Pair {
    source: String,
    listener: String,
    level_db: Octaves,
    c50_db: Octaves,
}

/// The mean of 500 Hz and 1 kHz.
fn middle(octaves: Octaves) -> f32 {
    octaves[2].midpoint(octaves[3])
}

impl MeasuredRoom {
    /// One space for each pair. Its absorption is that which gives the measured decay time by Eyring's formula.
    pub fn spaces(&self) -> Result<Vec<Space>> {
        let [air] = &self.boxes;
        let (size, mut spaces) = (air.max - air.min, Vec::new());
        for State { t30_s, pairs } in self.only_state.iter().chain(self.states.values()) {
            let exponent = EYRING * size.element_product() / (2.0 * size.dot(size.yzx()) * middle(*t30_s));
            for Pair { source, listener, level_db, c50_db } in pairs {
                spaces.push(Space {
                    scattering: Material::default().scattering,
                    rooms: vec![AirBox { absorption: 1.0 - (-exponent).exp(), ..air.clone() }],
                    openings: Vec::new(),
                    source: *self.sources.get(source).with_context(|| format!("no source is named {source}"))?,
                    listeners: vec![
                        *self.listeners.get(listener).with_context(|| format!("no listener is named {listener}"))?,
                    ],
                    results: vec![Answer { total_db: middle(*level_db), c50_db: middle(*c50_db) }],
                });
            }
        }
        Ok(spaces)
    }
}
