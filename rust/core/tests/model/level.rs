//! Zones, portals and sounds for the tests, and a row of rooms to put them in.

use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3, vec3};
use propagation_core::geometry::Shape;
use propagation_core::paths::Arrival;
use propagation_core::scene::{Bed, BedId, Extent, Play, PlayId, Portal, PortalId, Sound, Zone, ZoneId};
use propagation_core::solver::{Query, QueryResult};
use propagation_core::voices::{VoiceCommand, VoiceId, VoiceParams};
use propagation_core::{Decibels, Propagator, Settings};

pub const DT: f32 = 1.0 / 60.0;
pub const OUTDOORS: ZoneId = ZoneId(999);
pub const RAIN: BedId = BedId(0);
pub const ROOM: Vec3 = vec3(6.0, 3.0, 6.0);
pub const LOOP: Extent = Extent::Loop { from: 0.0, to: 1.0 };

pub fn room(center: Vec3, size: Vec3) -> Zone {
    let shapes = vec![(Shape::Box { size }, Affine3A::IDENTITY)];
    Zone { transform: Affine3A::from_translation(center), shapes, ..Zone::default() }
}

pub fn outdoors() -> Zone {
    Zone { outdoors: true, ..Zone::default() }
}

pub fn portal(center: Vec3, size: Vec3, yaw: f32) -> Portal {
    Portal {
        transform: Affine3A::from_scale_rotation_translation(size, Quat::from_rotation_y(yaw), center),
        ..Portal::default()
    }
}

/// A doorway 1 m wide and 2 m high, which faces along the X axis.
pub fn doorway(x: f32, z: f32) -> Portal {
    portal(vec3(x, 0.0, z), vec3(1.0, 2.0, 1.0), FRAC_PI_2)
}

pub fn rain() -> Bed {
    Bed { position: Vec3::Y * 100.0, ..Bed::default() }
}

/// A point sound with default settings and one play, whose id is `id`.
pub fn sound(id: u64, position: Vec3, extent: Extent) -> Sound {
    let play = Play { id: PlayId(id), from: 0.0, extent, pitch: 1.0, gain: Decibels::UNITY, is_captured: false };
    Sound { position, plays: vec![play], ..Sound::default() }
}

pub fn configure(core: &mut Propagator, change: impl FnOnce(&mut Settings)) {
    let mut settings = core.settings();
    change(&mut settings);
    core.set_settings(settings);
}

/// Runs a query with default options, and panics if the source is inaudible.
#[track_caller]
pub fn query(core: &mut Propagator, source: Vec3, listener: Vec3) -> QueryResult {
    core.query(&Query::between(source, listener)).unwrap()
}

#[track_caller]
pub fn close(actual: f32, expected: f32, tolerance: f32) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

/// A propagator, with the bed voices that its commands describe.
#[derive(Default)]
pub struct Rig {
    pub core: Propagator,
    /// Each voice's bed, and its latest parameters.
    pub voices: BTreeMap<VoiceId, (BedId, Option<VoiceParams>)>,
    pub starts: usize,
}

impl Rig {
    /// Rain outdoors, and rooms `0..count` along X at 6 m spacing. Portal `n` is on room `n`'s -X side.
    pub fn row(count: u64) -> Self {
        let mut rig = Self::default();
        rig.core.scene.set_zone(OUTDOORS, outdoors());
        rig.core.scene.set_bed(RAIN, rain());
        for index in 0..count {
            let x = index as f32 * 6.0;
            rig.core.scene.set_zone(ZoneId(index), room(Vec3::X * x, ROOM));
            rig.core.scene.set_portal(PortalId(index), doorway(x - 3.0, 0.0));
        }
        rig
    }

    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) {
        configure(&mut self.core, change);
    }

    pub fn edit_portal(&mut self, id: u64, change: impl FnOnce(&mut Portal)) {
        let mut portal = self.core.scene.portal(PortalId(id)).unwrap().clone();
        change(&mut portal);
        self.core.scene.set_portal(PortalId(id), portal);
    }

    pub fn edit_zone(&mut self, id: ZoneId, change: impl FnOnce(&mut Zone)) {
        let mut zone = self.core.scene.zone(id).unwrap().clone();
        change(&mut zone);
        self.core.scene.set_zone(id, zone);
    }

    /// Runs one tick, and checks that every voice has valid parameters and starts and stops at silence.
    pub fn tick(&mut self, listener: Vec3) {
        for &(voice, command) in self.core.tick(Some(listener), DT) {
            match command {
                VoiceCommand::Start { audio: bed, .. } => {
                    assert!(self.voices.insert(voice, (bed, None)).is_none(), "started a sounding voice");
                    self.starts += 1;
                }
                VoiceCommand::Set(params) => {
                    assert!(params.gain.is_finite() && params.cutoff.0.is_finite(), "{params:?}");
                    assert!(params.direction.is_normalized() && (0.0..=1.0).contains(&params.spread), "{params:?}");
                    let before = self.voices.get_mut(&voice).unwrap().1.replace(params);
                    assert!(before.is_some() || params.gain == 0.0, "started above silence");
                }
                VoiceCommand::Stop => {
                    let last = self.voices.remove(&voice).unwrap().1.unwrap();
                    assert!(last.gain == 0.0 || last.paused, "stopped above silence: {last:?}");
                }
            }
        }
    }

    pub fn stay(&mut self, listener: Vec3, seconds: f32) {
        (0..(seconds / DT) as usize).for_each(|_| self.tick(listener));
    }

    pub fn arrivals(&self, bed: BedId) -> Vec<Arrival> {
        self.core.arrivals(bed).map(|(arrival, _)| *arrival).collect()
    }

    /// Forces a solve, and returns a bed's target level, before smoothing.
    pub fn solved_db(&mut self, bed: BedId, listener: Vec3) -> f32 {
        self.core.request_solve();
        self.tick(listener);
        Decibels::from_power(self.arrivals(bed).iter().map(|arrival| arrival.gain.power()).sum()).0
    }

    pub fn sounding(&self, bed: BedId) -> Vec<VoiceParams> {
        self.voices.values().filter(|(owner, _)| *owner == bed).filter_map(|(_, params)| *params).collect()
    }

    /// The level that a bed's voices have now, after smoothing.
    pub fn sounding_db(&self, bed: BedId) -> f32 {
        Decibels::from_power(self.sounding(bed).iter().map(|params| params.gain * params.gain).sum()).0
    }
}
