//! Levels for the tests: a row of rooms, and seeded random buildings.

use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3, vec3};
use propagation_core::geometry::Shape;
use propagation_core::paths::Arrival;
use propagation_core::scene::{Bed, BedId, Door, Portal, PortalId, Zone, ZoneId};
use propagation_core::voices::{VoiceCommand, VoiceId, VoiceParams};
use propagation_core::{Decibels, Hertz, Propagator, Settings};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

pub const DT: f32 = 1.0 / 60.0;
pub const OUTDOORS: ZoneId = ZoneId(999);
pub const RAIN: BedId = BedId(0);
pub const ROOM: Vec3 = vec3(6.0, 3.0, 6.0);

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

/// A door in a wall that crosses the X axis.
pub fn doorway(x: f32, z: f32) -> Portal {
    portal(vec3(x, 0.0, z), vec3(1.0, 2.0, 1.0), FRAC_PI_2)
}

pub fn rain() -> Bed {
    Bed { position: Vec3::Y * 100.0, ..Bed::default() }
}

pub fn close(actual: f32, expected: f32, tolerance: f32) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

/// A propagator, with the voices that its commands describe.
#[derive(Default)]
pub struct Rig {
    pub core: Propagator,
    pub voices: BTreeMap<VoiceId, (BedId, Option<VoiceParams>)>,
    pub starts: usize,
}

impl Rig {
    /// Rain, and rooms `0..count` along X at 6 m spacing. Portal `n` is on room `n`'s -X side.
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
        let mut settings = self.core.settings();
        change(&mut settings);
        self.core.set_settings(settings);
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

    /// Also checks the rules that hold for every voice at every moment.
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

    /// The level that a bed is heading for, freshly solved.
    pub fn solved_db(&mut self, bed: BedId, listener: Vec3) -> f32 {
        self.core.request_solve();
        self.tick(listener);
        Decibels::from_power(self.arrivals(bed).iter().map(|arrival| arrival.gain.power()).sum()).0
    }

    pub fn sounding(&self, bed: BedId) -> Vec<VoiceParams> {
        self.voices.values().filter(|(owner, _)| *owner == bed).filter_map(|(_, params)| *params).collect()
    }

    pub fn sounding_db(&self, bed: BedId) -> f32 {
        Decibels::from_power(self.sounding(bed).iter().map(|params| params.gain * params.gain).sum()).0
    }
}

/// A grid of rooms with random openings, doors and beds. Ids are indices; the outdoors is last.
pub struct Building {
    pub zones: Vec<Zone>,
    /// Each with the zones on its -Z and +Z sides.
    pub portals: Vec<(Portal, [usize; 2])>,
    pub beds: Vec<(Bed, usize)>,
    pub rng: Pcg32,
    size: [i32; 2],
}

impl Building {
    pub fn random(seed: u64) -> Self {
        let mut rng = Pcg32::seed_from_u64(seed);
        let size = [rng.random_range(1..5), rng.random_range(2..5)];
        let outside = (size[0] * size[1]) as usize;
        let index = |x: i32, z: i32| {
            if (0..size[0]).contains(&x) && (0..size[1]).contains(&z) { (x * size[1] + z) as usize } else { outside }
        };
        let center = |x: i32, z: i32| vec3(x as f32, 0.0, z as f32) * 6.0;
        let (mut zones, mut portals) = (Vec::new(), Vec::new());
        for (x, z) in (-1..size[0]).flat_map(|x| (-1..size[1]).map(move |z| (x, z))) {
            if index(x, z) != outside {
                let muffling_db_per_meter = rng.random_range(-0.5..0.5f32).max(0.0);
                zones.push(Zone { muffling_db_per_meter, ..room(center(x, z), ROOM) });
            }
            for (dx, dz, offset) in [(1, 0, -1.2), (1, 0, 1.2), (0, 1, -1.2), (0, 1, 1.2)] {
                let sides = [index(x, z), index(x + dx, z + dz)];
                if sides[0] != sides[1] && rng.random_bool(0.45) {
                    let at = center(x, z) + center(dx, dz) / 2.0 + vec3(dz as f32, 0.0, dx as f32) * offset;
                    let size = vec3(rng.random_range(0.5..2.0), rng.random_range(0.5..2.5), 0.6);
                    let door = Door {
                        openness: rng.random_range(-0.5..1.5f32).clamp(0.0, 1.0),
                        closed_transmission: rng.random_range(-0.1..0.2f32).max(0.0),
                        closed_cutoff: Hertz(rng.random_range(200.0..900.0)),
                        ..Door::default()
                    };
                    portals.push((Portal { door, ..portal(at, size, dx as f32 * FRAC_PI_2) }, sides));
                }
            }
        }
        zones.push(outdoors());
        let beds = [outside, rng.random_range(0..outside), rng.random_range(0..outside)].map(|zone| {
            let position = if zone == outside { Vec3::Y * 100.0 } else { zones[zone].transform.translation.into() };
            (Bed { position, falloff: [0.0, 0.5, 1.0, 1.0, 2.0][rng.random_range(0..5)], ..Bed::default() }, zone)
        });
        Self { zones, portals, beds: beds.into(), rng, size }
    }

    pub fn rig(&self) -> Rig {
        self.rig_in_order(&(0..self.item_count()).collect::<Vec<_>>())
    }

    pub fn item_count(&self) -> usize {
        self.zones.len() + self.portals.len() + self.beds.len()
    }

    pub fn rig_in_order(&self, order: &[usize]) -> Rig {
        let mut rig = Rig::default();
        let scene = &mut rig.core.scene;
        for &item in order {
            match (item.checked_sub(self.zones.len()), item.checked_sub(self.zones.len() + self.portals.len())) {
                (_, Some(bed)) => scene.set_bed(BedId(bed as u64), self.beds[bed].0.clone()),
                (Some(portal), _) => scene.set_portal(PortalId(portal as u64), self.portals[portal].0.clone()),
                _ => scene.set_zone(ZoneId(item as u64), self.zones[item].clone()),
            }
        }
        rig
    }

    /// A point in or near the building. One in three is inside a portal's box.
    pub fn anywhere(&mut self) -> Vec3 {
        let unit = Vec3::from_array([0; 3].map(|_| self.rng.random_range(-0.5..0.5)));
        if !self.portals.is_empty() && self.rng.random_ratio(1, 3) {
            return self.portals[self.rng.random_range(0..self.portals.len())].0.transform.transform_point3(unit);
        }
        let extent = vec3(self.size[0] as f32, 0.0, self.size[1] as f32) * 6.0;
        (extent - 6.0).with_y(0.0) / 2.0 + unit * (extent + 3.0)
    }
}
