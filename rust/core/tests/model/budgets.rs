//! Work that is spread over ticks or threads must end in the same answers as work that is done at once.

use std::cell::Cell;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, vec3};
use propagation_core::Decibels;
use propagation_core::scene::{
    Bed, Body, BodyId, Carriers, Extent, Material, Part, PortalId, SectionId, Sound, SoundId, ZoneId,
};
use propagation_core::solver::{Query, QueryListener};

use crate::level::*;
use crate::sound_rig::SoundRig;
use crate::yard::{Yard, cuboid};

/// A square of rooms with staggered doorways.
fn grid(side: u64, is_real_time: bool) -> SoundRig {
    let mut rig = Rig::default();
    for id in 0..side * side {
        let at = vec3((id % side) as f32, 0.0, (id / side) as f32) * 6.0;
        let shift = if (id + id / side).is_multiple_of(2) { 1.0 } else { -1.0 };
        rig.core.scene.set_zone(ZoneId(id), room(at, ROOM));
        rig.core.scene.set_portal(PortalId(2 * id), doorway(at.x + 3.0, at.z + shift));
        rig.core.scene.set_portal(PortalId(2 * id + 1), portal(at + vec3(shift, 0.0, 3.0), vec3(1.0, 2.0, 1.0), 0.0));
    }
    rig.core.set_real_time(is_real_time);
    SoundRig::of(rig)
}

fn dry(id: u64, at: Vec3, extent: Extent) -> Sound {
    Sound { reverberant: false, delayed: false, ..sound(id, at, extent) }
}

fn level(rig: &SoundRig, play: u64) -> f32 {
    Decibels::from_amplitude(rig.params(play).gain).0
}

#[test]
fn after_a_teleport_a_near_shot_starts_at_once_and_a_far_one_late_but_whole() {
    let [patient, hurried] = [false, true].map(|is_real_time| {
        let mut rig = grid(14, is_real_time);
        rig.run(vec3(78.0, 0.0, 78.0), 10);
        rig.set(1, dry(1, vec3(6.0, 0.0, 6.0), Extent::Once(9.0)));
        rig.set(2, dry(2, vec3(48.0, 0.0, 42.0), Extent::Once(9.0)));
        rig.run(Vec3::ZERO, 55);
        rig
    });
    assert_eq!(patient.starts, [(1, 10, 0.0), (2, 10, 0.0)]);
    assert!(matches!(hurried.starts[..], [(1, 10, 0.0), (2, 11.., 0.0)]), "{:?}", hurried.starts);
    [1, 2].into_iter().for_each(|play| close(level(&hurried, play), level(&patient, play), 0.1));
}

#[test]
fn a_sound_beyond_the_rooms_that_are_known_waits_for_them() {
    let mut rig = grid(4, true);
    rig.core.scene.known_meters = Some(10.0);
    rig.set(1, dry(1, Vec3::X * 6.0, Extent::Once(9.0)));
    rig.set(2, dry(2, Vec3::X * 18.0, Extent::Once(9.0)));
    rig.run(Vec3::ZERO, 20);
    rig.core.scene.known_meters = None;
    rig.run(Vec3::ZERO, 2);
    assert_eq!(rig.starts, [(1, 0, 0.0), (2, 20, 0.0)]);
}

/// The search for it takes many ticks, in each of which every room moves.
#[test]
fn a_far_sound_on_a_ship_under_way_is_as_loud_as_at_rest() {
    let [moored, sailing] = [0.0, 1.0].map(|speed| {
        let (mut rig, source) = (grid(8, true), vec3(36.0, 0.0, 30.0));
        let zones: Vec<_> = (0..64).map(|id| rig.core.scene.zone(ZoneId(id)).unwrap().transform).collect();
        let portals: Vec<_> = (0..128).map(|id| rig.core.scene.portal(PortalId(id)).unwrap().transform).collect();
        rig.set(1, dry(1, source, LOOP));
        for tick in 0..240 {
            let travel = speed * tick as f32;
            let ship =
                Affine3A::from_rotation_translation(Quat::from_rotation_y(0.002 * travel), Vec3::Z * 0.2 * travel);
            zones.iter().zip(0..).for_each(|(&at, id)| assert!(rig.core.scene.place_zone(ZoneId(id), ship * at)));
            portals.iter().zip(0..).for_each(|(&at, id)| assert!(rig.core.scene.place_portal(PortalId(id), ship * at)));
            rig.core.sounds.place(SoundId(1), ship.transform_point3(source), Vec3::Z);
            rig.run(ship.transform_point3(Vec3::ZERO), 1);
        }
        level(&rig, 1)
    });
    assert!(moored > -90.0, "{moored}");
    close(sailing, moored, 0.5);
}

#[test]
fn a_faint_sound_that_rests_catches_up_with_a_listener_who_has_stopped() {
    let [walked, stood] = [0.02, 0.0].map(|step| {
        let mut rig = grid(6, true);
        rig.set(1, dry(1, Vec3::X, LOOP));
        rig.set(2, Sound { volume: Decibels(-15.0), ..dry(2, vec3(24.0, 0.0, 18.0), LOOP) });
        (0..100).rev().for_each(|left| rig.run(Vec3::Z * step * left as f32, 1));
        rig.run(Vec3::ZERO, 120);
        assert!(level(&rig, 2) < level(&rig, 1) - 45.0);
        level(&rig, 2)
    });
    close(walked, stood, 0.1);
}

#[test]
fn a_bed_in_another_house_is_as_loud_in_a_town_as_in_a_hamlet() {
    let [hamlet, town] = [2, 250].map(|houses| {
        let mut rig = Rig::default();
        rig.core.scene.set_zone(OUTDOORS, outdoors());
        for house in 0..houses {
            let x = 12.0 * house as f32;
            rig.core.scene.set_zone(ZoneId(house), room(Vec3::X * x, ROOM));
            rig.core.scene.set_portal(PortalId(2 * house), doorway(x - 3.0, 0.0));
            rig.core.scene.set_portal(PortalId(2 * house + 1), doorway(x + 3.0, 0.0));
        }
        rig.core.scene.set_bed(RAIN, Bed { position: Vec3::X * 12.0, ..rain() });
        [Vec3::ZERO, Vec3::X * 6.0].map(|listener| rig.solved_db(RAIN, listener))
    });
    assert!(hamlet[0] > -50.0 && hamlet[0] < hamlet[1] - 3.0, "{hamlet:?}");
    (0..2).for_each(|place| close(town[place], hamlet[place], 0.01));
}

/// Forty walls, at all angles.
fn walls() -> impl Iterator<Item = Part> {
    (0..40).map(|index| {
        let turn = Quat::from_rotation_y(2.4 * index as f32);
        let transform = Affine3A::from_rotation_translation(turn, turn * Vec3::Z * (3.0 + 0.4 * index as f32));
        Part { shape: Arc::new(cuboid(vec3(3.0, 4.0, 0.3))), transform, material: Material::default() }
    })
}

fn ears() -> impl Iterator<Item = Vec3> + Clone {
    (0..24).map(|index| Quat::from_rotation_y(index as f32) * Vec3::X * (6.0 + 0.6 * index as f32))
}

#[test]
fn a_body_in_sections_of_many_shapes_occludes_as_separate_bodies_do() {
    let place = Affine3A::from_rotation_translation(Quat::from_rotation_y(0.7), vec3(30.0, 2.0, -8.0));
    let (mut apart, mut joined, parts) = (Yard::default(), Yard::default(), Vec::from_iter(walls()));
    let body = |parts: &[Part]| Body { parts: parts.to_vec(), ..Body::default() };
    for (id, part) in (0..).zip(parts[..30].chunks(1)) {
        apart.core.obstacles.colliders.set(BodyId(id), SectionId::default(), body(part), place);
    }
    let colliders = &joined.core.obstacles.colliders;
    for (number, section) in (0..).zip(parts.chunks(15)) {
        assert!(colliders.set(BodyId(0), SectionId([number, 0, 0]), body(section), Affine3A::IDENTITY));
    }
    assert!(!colliders.set(BodyId(0), SectionId::default(), body(&parts[..15]), Affine3A::IDENTITY));
    assert!(colliders.set(BodyId(0), SectionId([2, 0, 0]), body(&[]), place));
    let mut occluded = 0;
    for ear in ears().map(|ear| place.transform_point3(ear)) {
        let [expected, actual] = [&mut apart, &mut joined].map(|yard| yard.query(place.translation.into(), ear).gain.0);
        close(actual, expected, 0.3);
        occluded += usize::from(expected < -20.0 * ear.distance(place.translation.into()).log10() - 3.0);
    }
    assert!(occluded >= 8, "{occluded}");
}

/// Each ear's level, from a broadcast that stops after every `at_a_time` of them.
fn broadcast(yard: &mut Yard, at_a_time: usize, has_help: bool) -> Vec<(usize, f32)> {
    let (query, carriers) = (Query::between(Vec3::ZERO, Vec3::ZERO), Carriers::new());
    let listeners = ears().enumerate().map(|(number, position)| QueryListener {
        number,
        position,
        floor: Decibels(-90.0),
        carriers: &carriers,
    });
    if has_help {
        let foresight = yard.core.foresee([(query.clone(), Decibels::UNITY)].into_iter(), listeners.clone()).unwrap();
        let wanted = Arc::new(());
        std::thread::scope(|scope| drop(scope.spawn(|| foresight.run(&Arc::downgrade(&wanted)))));
    }
    let (mut heard, mut next, asked) = (Vec::new(), Some(0), Cell::new(0usize));
    while let Some(first) = next {
        let has_time = || !(asked.replace(asked.get() + 1) + 1).is_multiple_of(at_a_time);
        let left = listeners.clone().skip(first);
        let last = yard.core.broadcast(&query, left, has_time, |number, result| heard.push((number, result.total.0)));
        next = last.map(|number| number + 1);
    }
    heard
}

#[test]
fn a_broadcast_in_pieces_or_with_a_worker_s_help_gives_the_same_answers() {
    let [whole, in_pieces, helped] = [(100, false), (5, false), (5, true)].map(|(at_a_time, has_help)| {
        let mut yard = Yard::default();
        walls().for_each(|wall| _ = yard.add(cuboid(vec3(3.0, 4.0, 0.3)), wall.transform, wall.material));
        broadcast(&mut yard, at_a_time, has_help)
    });
    assert_eq!(whole.len(), 24);
    assert_eq!((&in_pieces, &helped), (&whole, &whole));
}
