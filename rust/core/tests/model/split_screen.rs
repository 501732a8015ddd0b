//! Several listeners in one world.

use std::f32::consts::PI;

use assert_no_alloc::{assert_no_alloc, violation_count};
use glam::{Mat3, Vec3, vec3};
use propagation_core::scene::{Extent, PortalId, Sound, SoundId};
use propagation_core::{Propagator, Snapshot};

use crate::building::{building, spot};
use crate::level::*;
use crate::mix::{Mix, plain};
use crate::random::check;
use crate::yard::Yard;

fn place_second(core: &mut Propagator, position: Option<Vec3>) {
    core.listener_mut(1).unwrap().position = position;
}

#[test]
fn a_sound_is_as_loud_as_it_is_for_the_listener_who_hears_it_loudest() {
    check(40, (building(), spot(), spot(), spot()), |(building, source, first, second)| {
        let [source, first, second] = [source, first, second].map(|spot| building.point(spot));
        let heard = |main: Vec3, other: Option<Vec3>| {
            let mut mix = Mix::physical(building.rig().core);
            let ids: Vec<_> = mix.core.sounds.iter().map(|(id, _)| id).collect();
            ids.into_iter().for_each(|id| mix.core.sounds.cut(id));
            place_second(&mut mix.core, other);
            mix.core.sounds.set(SoundId(9000), plain(9000, source, LOOP));
            mix.run(main, 120);
            mix.voice.map_or(-100.0, |_| mix.steady_db().max(-100.0))
        };
        let (both, alone) = (heard(first, Some(second)), heard(first, None).max(heard(second, None)));
        assert!(
            (both - alone).abs() < 1.0 || source.distance(first).min(source.distance(second)) < 1.0,
            "{both} {alone}"
        );
    });
}

#[test]
fn a_shot_in_the_second_listener_s_sealed_room_starts_at_once_at_its_full_level() {
    let first_tick = |main: Vec3, other: Option<Vec3>| {
        let mut rig = Rig::row(3);
        (0..3).for_each(|id| rig.core.scene.remove_portal(PortalId(id)));
        let mut mix = Mix::of(rig.core);
        place_second(&mut mix.core, other);
        mix.run(main, 10);
        mix.core.sounds.set(SoundId(1), plain(1, Vec3::X * 13.0, Extent::Once(1.0)));
        mix.run(main, 1);
        (mix.voice.unwrap().listener, mix.steady_db())
    };
    let (listener, level) = first_tick(Vec3::ZERO, Some(Vec3::X * 12.0));
    assert_eq!(listener, 1);
    close(level, first_tick(Vec3::X * 12.0, None).1, 0.01);
}

#[test]
fn a_passing_sound_crossfades_from_one_listener_s_side_to_the_other_s_and_allocates_nothing() {
    let mut mix = Mix::of(Propagator::default());
    let heads = [Mat3::IDENTITY, Mat3::from_rotation_y(PI / 2.0)];
    mix.core.listener_mut(1).unwrap().head = heads[1];
    place_second(&mut mix.core, Some(Vec3::X * 10.0));
    // With the default falloff it is at its `max_db` for both listeners, who are then compared by distance.
    mix.core.sounds.set(SoundId(1), sound(1, Vec3::X * 3.0, LOOP));
    mix.run(Vec3::ZERO, 30);
    let (mut before, violations) = (Vec3::X, violation_count());
    for step in 0..240 {
        mix.core.sounds.place(SoundId(1), Vec3::X * (3.0 + step as f32 / 60.0), Vec3::Z);
        assert_no_alloc(|| mix.run(Vec3::ZERO, 1));
        let voice = mix.voice.unwrap();
        let side = heads[voice.listener].transpose() * voice.focus();
        assert!(side.distance(std::mem::replace(&mut before, side)) < 0.2, "step {step}");
        close(mix.steady_db(), 3.0, 0.1);
    }
    assert!(before.distance(Vec3::NEG_Z) < 0.01 && violation_count() == violations, "{before}");
}

#[test]
fn a_bed_follows_the_louder_listener_on_the_voice_that_it_has() {
    let (mut rig, inside) = (Rig::row(2), Vec3::X * 6.0);
    rig.stay(inside, 2.0);
    let (alone, starts) = (rig.sounding_db(RAIN), rig.starts);
    for (other, level, listener) in [(Some(Vec3::X * -20.0), 0.0, 1), (None, alone, 0), (Some(inside), alone, 0)] {
        place_second(&mut rig.core, other);
        rig.stay(inside, 2.0);
        close(rig.sounding_db(RAIN), level, 0.01);
        assert_eq!((rig.sounding(RAIN)[0].listener, rig.starts), (listener, starts));
    }
    let restored = Snapshot::from_json(&Snapshot::of(&rig.core).to_json().unwrap()).unwrap().restore().unwrap();
    assert_eq!(restored.listeners().map(|pose| pose.position).collect::<Vec<_>>(), [Some(inside); 2]);
}

#[test]
fn a_near_listener_behind_a_wall_does_not_take_a_sound_but_one_who_carries_it_does() {
    for (holder, listener) in [(None, 1), (Some(7), 0)] {
        let mut yard = Yard::default();
        yard.block(Vec3::X * 0.5, vec3(0.2, 50.0, 50.0));
        let mut mix = Mix::of(yard.core);
        mix.core.listener_mut(0).unwrap().holders.push(7);
        place_second(&mut mix.core, Some(Vec3::X * 6.0));
        mix.core.sounds.set(SoundId(1), Sound { holders: holder.into_iter().collect(), ..sound(1, Vec3::X, LOOP) });
        mix.run(Vec3::ZERO, 60);
        assert_eq!(mix.voice.unwrap().listener, listener);
        assert!(mix.steady_db() > 2.9);
    }
}

#[test]
fn a_walking_second_listener_finds_a_sound_that_is_many_rooms_away() {
    let (mut mix, source) = (Mix::of(Rig::row(120).core), Vec3::X * 6.0 * 119.0);
    mix.core.sounds.set(SoundId(1), Sound { delayed: false, ..sound(1, source, LOOP) });
    let mut door = mix.core.scene.portal(PortalId(0)).unwrap().clone();
    (door.door.openness, door.door.closed_transmission) = (0.0, 0.0);
    mix.core.scene.set_portal(PortalId(0), door);
    for step in 0..240 {
        place_second(&mut mix.core, Some(Vec3::X * (step as f32 / 10.0 - 3.5)));
        mix.run(Vec3::X * -20.0, 1);
    }
    assert_eq!(mix.voice.unwrap().listener, 1);
}
