//! Levels that change between ticks and questions, so that whatever is kept of an earlier level shows.

use glam::{Affine3A, Vec3};
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{BedId, Extent, Portal, PortalId, ReverbMode, Sound, SoundId, Zone, ZoneId};
use propagation_core::solver::Query;
use propagation_core::{Decibels, Snapshot};
use rand::Rng;

use crate::level::{Building, DT, Rig, close};
use crate::point_voices::{LOOP, sound};

const SOUNDS: u64 = 6;

#[test]
fn a_question_without_reverb_ignores_the_rooms_of_an_earlier_one() {
    let mut rig = Rig::row(3);
    let question = Query::between(Vec3::ZERO, Vec3::X * 12.0);
    assert!(rig.core.query(&question).unwrap().decay > 0.0);
    rig.core.scene.remove_portal(PortalId(2));
    assert_eq!(rig.core.query(&Query { reverberant: false, ..question.clone() }), None);
    rig.configure(|settings| settings.enabled = false);
    close(rig.core.query(&question).unwrap().total.0, Decibels::from_power(12f32.powi(-2)).0, 0.1);
}

#[test]
fn a_level_that_keeps_changing_answers_as_a_new_one_does_and_leaves_no_voice() {
    let mut answers = 0;
    for seed in 0..200 {
        let mut building = Building::random(seed);
        let mut churn = Churn { rig: building.rig(), listener: building.anywhere(), building, plays: 0 };
        for step in 0..300 {
            match churn.building.rng.random_range(0..10) {
                0..3 => churn.change_level(),
                3 => churn.change_settings(),
                4 => churn.change_sound(),
                5 => answers += usize::from(churn.ask(&format!("seed {seed}, step {step}"))),
                6 => churn.inspect(),
                _ => churn.tick(),
            }
        }
        let Churn { mut rig, listener, .. } = churn;
        (0..SOUNDS).for_each(|id| rig.core.sounds.cut(SoundId(id)));
        (0..3).for_each(|id| rig.core.scene.remove_bed(BedId(id)));
        (0..120).for_each(|_| _ = rig.core.tick(Some(listener), DT));
        assert_eq!(rig.core.stats().voices, 0, "seed {seed}");
    }
    assert!(answers > 1000, "only {answers} questions had an answer");
}

struct Churn {
    building: Building,
    rig: Rig,
    listener: Vec3,
    plays: u64,
}

impl Churn {
    fn change_level(&mut self) {
        let (Building { zones, portals, beds, rng, .. }, scene) = (&mut self.building, &mut self.rig.core.scene);
        let shift = Affine3A::from_translation(Vec3::X * [0.0, 0.0, 0.0, 0.3, 6.0][rng.random_range(0..5)]);
        let activation_radius = rng.random_bool(0.1).then_some(5.0);
        let (zone, bed) = (rng.random_range(0..zones.len()), rng.random_range(0..beds.len()));
        let portal = rng.random_range(0..portals.len().max(1));
        match rng.random_range(0..12) {
            0 => scene.remove_zone(ZoneId(zone as u64)),
            1 | 2 => scene.remove_portal(PortalId(portal as u64)),
            3 => scene.remove_bed(BedId(bed as u64)),
            4 => scene.set_bed(BedId(bed as u64), beds[bed].0.clone()),
            5..8 => {
                let (id, zone) = (ZoneId(zone as u64), &zones[zone]);
                let (name, transform) = (id.0.to_string(), shift * zone.transform);
                let reverb = if rng.random_bool(0.1) { ReverbMode::Measured } else { zone.reverb };
                let outdoors = zone.outdoors != rng.random_bool(0.1);
                scene.set_zone(id, Zone { name, transform, reverb, outdoors, activation_radius, ..zone.clone() });
            }
            _ => {
                let Some((usual, _)) = portals.get(portal) else { return };
                let mut changed = Portal { transform: shift * usual.transform, activation_radius, ..usual.clone() };
                changed.door.openness = rng.random_range(-0.5..1.5f32).clamp(0.0, 1.0);
                scene.set_portal(PortalId(portal as u64), changed);
            }
        }
    }

    fn change_settings(&mut self) {
        let rng = &mut self.building.rng;
        self.rig.configure(|settings| match rng.random_range(0..24) {
            0 | 1 => settings.enabled = rng.random_bool(0.7),
            2 => settings.solve_rate_hz = [0.01, 15.0, 1000.0][rng.random_range(0..3)],
            3 => settings.cull_check_frame_interval = rng.random_range(0..20),
            4 => settings.max_active_zones = rng.random_range(0..5),
            5 => settings.max_active_portals = rng.random_range(0..5),
            6 => settings.max_sound_voices = rng.random_range(0..8),
            7 => settings.max_reverbs = rng.random_range(0..4),
            8 => settings.silence_outside_graph = rng.random(),
            _ => {}
        });
    }

    fn change_sound(&mut self) {
        let (position, rng) = (self.building.anywhere(), &mut self.building.rng);
        let (id, sounds) = (SoundId(rng.random_range(0..SOUNDS)), &mut self.rig.core.sounds);
        match rng.random_range(0..8) {
            0 => sounds.release(id),
            1 => sounds.set_paused(id, rng.random()),
            2 | 3 => sounds.place(id, position, Vec3::NEG_Z),
            _ => {
                self.plays += 1;
                let usual = sound(self.plays, position, if rng.random() { LOOP } else { Extent::Once(0.1) });
                sounds.set(id, Sound { propagated: rng.random_bool(0.9), reverberant: rng.random_bool(0.8), ..usual });
            }
        }
    }

    /// Returns whether there was an answer.
    fn ask(&mut self, context: &str) -> bool {
        let (far, rng) = (self.building.anywhere(), &mut self.building.rng);
        let usual = Query::between(self.listener, far);
        let search_root = if rng.random() { SearchRoot::Source } else { SearchRoot::Listener };
        let question = Query { search_root, reverberant: rng.random_bool(0.7), ..usual };
        let mut new = Snapshot::of(&self.rig.core).restore().unwrap();
        let [kept, fresh] = [&mut self.rig.core, &mut new].map(|core| core.query(&question).map(|it| it.total.0));
        let [kept_db, fresh_db] = [kept, fresh].map(|total| total.unwrap_or(Decibels::INAUDIBLE.0));
        assert!((kept_db - fresh_db).abs() < 0.01, "{context}: {kept:?}, and {fresh:?} in a new level");
        kept.is_some()
    }

    fn inspect(&mut self) {
        let core = &mut self.rig.core;
        core.debug_paths(glam::Mat3::IDENTITY);
        core.debug_voices();
        core.debug_rays();
        (0..SOUNDS).for_each(|id| _ = core.sound_arrivals(SoundId(id)));
    }

    fn tick(&mut self) {
        let (goal, rng) = (self.building.anywhere(), &mut self.building.rng);
        self.listener = self.listener.move_towards(goal, [0.0, 0.1, 0.5, 100.0][rng.random_range(0..4)]);
        self.rig.core.tick(rng.random_bool(0.97).then_some(self.listener), DT);
    }
}
