//! What the editor's tools are told: explanations of a level, heat maps and the faults of a level.

use glam::{Affine3A, Vec3, vec3};
use propagation_core::Decibels;
use propagation_core::inspect::{HeatMap, LevelFault, Silence, Source, level_faults};
use propagation_core::paths::Cause;
use propagation_core::scene::{BedId, Portal, PortalId, Sound, SoundId, Zone, ZoneId};
use propagation_core::solver::{Explanation, Query};
use proptest::array::uniform2;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::building::{Building, building, spot};
use crate::level::*;
use crate::random::{check, sequence};

fn sound_at(position: Vec3) -> Source {
    Source::Sound(Box::new(Sound { position, ..Sound::default() }))
}

fn sum(explanation: &Explanation) -> f32 {
    explanation.losses.iter().map(|item| item.gain.0).sum()
}

/// A building whose zones also have base volumes, thin walls and negative muffling, so that every kind of loss occurs.
fn building_with_every_loss() -> impl Strategy<Value = Building> {
    let for_each_zone = vec((-6.0..3.0f32, -0.1..0.05f32, -6.0..2.0f32).no_shrink(), 17);
    (building(), for_each_zone).prop_map(|(mut building, values)| {
        for (zone, (volume, transmission, boost)) in building.zones.iter_mut().zip(values) {
            zone.base_volume = Decibels(volume);
            zone.wall_transmission = transmission.max(0.0);
            zone.muffling_db_per_meter -= boost.max(0.0);
        }
        building
    })
}

#[test]
fn an_explanation_adds_up_to_what_a_query_gives() {
    let mut causes = std::collections::HashSet::new();
    check(60, (sequence(uniform2(spot()), 20), building_with_every_loss()), |(pairs, building)| {
        let mut rig = building.rig();
        for pair in pairs {
            let [source, listener] = pair.map(|spot| building.point(spot));
            let explanation = rig.core.inspector().explain(&sound_at(source), listener);
            let Some(result) = rig.core.query(&Query::between(source, listener)) else {
                assert!(explanation.is_err());
                continue;
            };
            let explanation = explanation.unwrap();
            close(sum(&explanation), result.total.0, 0.01);
            let cutoff = match explanation.losses.iter().find(|item| item.cause == Cause::OtherPaths) {
                Some(others) => others.cutoff.0,
                None => explanation.losses.iter().map(|item| item.cutoff.0).fold(f32::MAX, f32::min),
            };
            close(cutoff / result.cutoff.0, 1.0, 0.001);
            if explanation.paths.is_empty() {
                assert!(!result.gain.is_audible(), "only reverb may come with no path");
                continue;
            }
            let points = &explanation.paths[0].points;
            let length: f32 = points.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
            assert!([points[0], points[points.len() - 1]] == [source, listener]);
            assert!(
                explanation
                    .losses
                    .iter()
                    .any(|item| matches!(item.cause, Cause::Distance(it) if (it - length).abs() < 0.01))
            );
            causes.extend(explanation.losses.iter().map(|item| std::mem::discriminant(&item.cause)));
        }
    });
    assert_eq!(causes.len(), 10, "every cause but those of beds");
}

#[test]
fn a_bed_s_explanation_is_what_the_listener_hears() {
    check(40, (building(), spot()), |(building, listener)| {
        let (mut rig, listener) = (building.rig(), building.point(listener));
        for bed in (0..3).map(BedId) {
            let heard = rig.solved_db(bed, listener).max(-100.0);
            close(
                rig.core
                    .inspector()
                    .explain(&Source::Bed(bed), listener)
                    .map_or(-100.0, |explanation| sum(&explanation)),
                heard,
                0.01,
            );
        }
    });
    let mut rig = Rig::row(3);
    rig.edit_portal(1, |portal| portal.door.openness = 0.0);
    let explanation = rig.core.inspector().explain(&Source::Bed(RAIN), vec3(12.0, 0.0, 1.0)).unwrap();
    assert_eq!(explanation.losses.len(), 7, "one path leaves nothing to other paths: {explanation:?}");
    assert_eq!(
        (explanation.losses[3].cause, explanation.losses[3].gain),
        (Cause::Portal(PortalId(1)), Decibels(-20.0))
    );
}

#[test]
fn an_explanation_gives_the_reason_for_silence() {
    let (mut rig, far) = (Rig::row(3), vec3(12.0, 0.0, 0.0));
    let mut near = Sound::default();
    near.attenuation.max_distance = Some(5.0);
    assert_eq!(rig.core.inspector().explain(&Source::Sound(near.into()), far), Err(Silence::OutOfRange(5.0)));
    assert_eq!(rig.core.inspector().explain(&sound_at(Vec3::NAN), far), Err(Silence::Misplaced));
    for (transmission, reason) in [(1e-7, Silence::TooFaint), (0.0, Silence::Shut(PortalId(2)))] {
        rig.edit_portal(2, |portal| portal.door.open_transmission = transmission);
        for source in [sound_at(Vec3::ZERO), Source::Bed(RAIN)] {
            assert_eq!(rig.core.inspector().explain(&source, far), Err(reason));
        }
    }
    rig.core.scene.remove_portal(PortalId(2));
    assert_eq!(rig.core.inspector().explain(&sound_at(Vec3::ZERO), far), Err(Silence::NoPath(ZoneId(0), ZoneId(2))));
    rig.core.scene.remove_zone(OUTDOORS);
    rig.configure(|settings| settings.silence_outside_graph = true);
    assert_eq!(rig.core.inspector().explain(&sound_at(Vec3::Y * 9.0), far), Err(Silence::OutsideZones));
}

#[test]
fn a_heat_map_holds_the_query_of_each_cell() {
    let (mut rig, position) = (Rig::row(2), vec3(1.0, 0.0, 2.0));
    let floor = HeatMap::floor_of(&rig.core, &sound_at(position));
    let mut map = HeatMap::new(&rig.core, sound_at(position), floor);
    assert_eq!((map.corner, map.extent()), (vec3(-6.0, -1.5, -6.0), glam::vec2(18.0, 12.0)));
    while map.refine(&rig.core.inspector()) {}
    for (index, level) in (0..).zip(&map.levels) {
        let cell = vec3((index % map.size.x) as f32 + 0.5, 0.0, (index / map.size.x) as f32 + 0.5);
        let heard = rig.core.query(&Query::between(position, map.corner + cell * map.cell + Vec3::Y * 1.5));
        close(level.0, heard.unwrap().total.0, 0.001);
    }
}

#[test]
fn a_well_built_level_has_no_faults() {
    check(20, building(), |building| {
        let faults = level_faults(&mut building.rig().core.scene);
        assert!(faults.iter().all(|fault| matches!(fault, LevelFault::Sealed(_))), "{faults:?}");
    });
    let mut rig = Rig::row(2);
    rig.edit_portal(1, |portal| portal.transform *= Affine3A::from_scale(vec3(1.0, 1.0, 0.12)));
    rig.edit_zone(ZoneId(1), |zone| zone.base_volume = Decibels(-20.0));
    assert_eq!(level_faults(&mut rig.core.scene), []);
}

#[test]
fn a_level_shows_each_kind_of_fault() {
    let faults_after = |change: &dyn Fn(&mut Rig)| {
        let mut rig = Rig::row(2);
        change(&mut rig);
        level_faults(&mut rig.core.scene)
    };
    let name_sides = |rig: &mut Rig| rig.edit_portal(1, |portal| portal.zones = [0, 1].map(|id| Some(ZoneId(id))));
    let move_room = |rig: &mut Rig, x: f32| rig.edit_zone(ZoneId(1), |zone| zone.transform.translation.x += x);

    assert_eq!(faults_after(&|rig| rig.core.scene.remove_portal(PortalId(1))), [LevelFault::Sealed(ZoneId(1))]);
    let booth = Zone { wall_transmission: 0.1, ..room(Vec3::Y * 9.0, ROOM) };
    assert_eq!(faults_after(&|rig| rig.core.scene.set_zone(ZoneId(7), booth.clone())), []);

    let add = |portal: Portal| faults_after(&|rig| rig.core.scene.set_portal(PortalId(7), portal.clone()));
    assert_eq!(add(doorway(3.1, 0.2)), [LevelFault::Duplicate(PortalId(7), PortalId(1))]);
    assert_eq!(add(doorway(3.0, 1.0)), []);

    assert_eq!(faults_after(&|rig| move_room(rig, 0.7)), [], "a box reaches slightly past its face");
    let unnamed = faults_after(&|rig| move_room(rig, 1.11));
    assert!(matches!(unnamed[..], [LevelFault::Sealed(_), LevelFault::Gap(PortalId(1), ZoneId(1), 0.58..0.62)]));
    let named = faults_after(&|rig| (name_sides(rig), move_room(rig, 2.01)).0);
    assert!(matches!(named[..], [LevelFault::Gap(PortalId(1), ZoneId(1), 1.48..1.52)]), "{named:?}");

    let overlap = faults_after(&|rig| {
        name_sides(rig);
        rig.core.scene.set_zone(ZoneId(0), Zone { priority: 1, ..room(Vec3::X, vec3(8.0, 3.0, 6.0)) });
    });
    assert!(matches!(overlap[..], [LevelFault::Jump(PortalId(1), Decibels(6.0..))]), "{overlap:?}");
}

/// To choose a side of the door, inspection reads the last tick's energy balance, which still names the removed zone.
#[test]
fn a_sound_on_a_shut_door_can_be_inspected_between_a_zone_s_removal_and_the_next_tick() {
    let mut rig = Rig::row(3);
    rig.edit_portal(1, |portal| portal.door.openness = 0.0);
    rig.core.sounds.set(SoundId(1), sound(1, Vec3::X * 3.0, LOOP));
    rig.tick(Vec3::X * 12.0);
    rig.core.scene.remove_zone(ZoneId(2));
    rig.core.sound_arrivals(SoundId(1));
}
