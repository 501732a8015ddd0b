//! Faults of the core that random cases have found, each reduced to a small level. Every test here asserts the right
//! behaviour and fails today. Run them with `cargo test -p propagation-core known_faults -- --ignored`.

use glam::{Vec3, vec3};
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{PortalId, SoundId, ZoneId};
use propagation_core::solver::Query;

use crate::level::*;
use crate::mix::{Mix, plain};
use crate::yard::Yard;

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

/// A query moves a listener who is within 0.155 m of a room into that room, as it does a source. Playback does not.
#[test]
#[ignore = "the query gives about 0 dB, and playback is silent"]
fn a_query_agrees_with_playback_for_a_listener_just_outside_a_room() {
    let mut rig = Rig::row(1);
    rig.core.scene.remove_portal(PortalId(0));
    let (source, listener) = (Vec3::ZERO, Vec3::X * 3.05);
    let queried = rig.core.query(&Query { search_root: SearchRoot::Listener, ..Query::between(source, listener) });
    let mut mix = Mix::physical(rig.core);
    mix.core.sounds.set(SoundId(1), plain(1, source, LOOP));
    mix.run(listener, 90);
    assert_eq!(queried.is_some(), mix.voice.is_some(), "{queried:?}");
}

#[test]
#[ignore = "with the other sound playing, it takes the worse doorway and is 2.2 dB quieter"]
fn a_sound_takes_the_better_doorway_when_it_shares_rays_with_a_neighbour() {
    let (source, neighbour) = (vec3(3.4405963, 0.17704082, 1.7320442), vec3(3.7894235, -0.62547225, -0.15086985));
    let [alone, shared] = [&[source][..], &[neighbour, source]].map(|sources| {
        let mut yard = Yard::two_rooms(&[-2.5, 2.5]);
        yard.configure(|settings| {
            (settings.ray_count, settings.ray_bounces, settings.rays_per_tick) = (960, 8, 1_000_000)
        });
        (0..).zip(sources).for_each(|(id, &position)| yard.play(id, position));
        yard.run(vec3(-3.0, 0.0, -1.0), 1);
        yard.heard(sources.len() as u64 - 1).arrival.gain.0
    });
    close(shared, alone, 1.0);
}

#[test]
#[ignore = "the detour is 0.39 m too long"]
fn the_detour_round_a_deep_box_is_the_shortest() {
    let mut yard = Yard::default();
    yard.configure(|settings| (settings.use_room_centers, settings.full_occlusion_detour_meters) = (false, 30.0));
    yard.block(Vec3::ZERO, 2.0 * vec3(3.4957545, 20.0, 1.472031));
    close(yard.query(vec3(-1.1164033, 0.0, -5.7731204), vec3(0.32015255, 0.0, 1.972031)).distance, 11.708, 0.3);
}
