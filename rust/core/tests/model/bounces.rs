//! Bounced rays, in levels with no zones and no navigation mesh.

use glam::{Affine3A, Vec3, vec3};
use propagation_core::paths::Arrival;
use propagation_core::scene::Bed;
use proptest::array::uniform2;

use crate::level::*;
use crate::random::{check, sequence, vec3_in};
use crate::yard::Yard;

#[test]
fn fifty_sounds_in_the_next_room_share_their_rays_and_lose_nothing_by_it() {
    let (listener, in_next_room) = (vec3(-3.0, 0.0, -1.0), vec3_in(vec3(1.0, -1.0, -3.5), vec3(5.5, 0.4, 3.5)));
    for doors in [&[2.0][..], &[-2.5, 2.5], &[0.0]] {
        let build = || {
            let mut yard = Yard::two_rooms(doors);
            yard.configure(|settings| {
                (settings.ray_count, settings.ray_bounces) = (960, 8);
                (settings.rays_per_tick, settings.max_sound_voices) = (1_000_000, 64);
            });
            yard
        };
        check(1, sequence(in_next_room.clone(), 50), |places| {
            let mut together = build();
            (0..).zip(&places).for_each(|(id, &place)| together.play(id, place));
            together.run(listener, 1);
            let (stats, mut worst) = (together.core.stats(), 0f32);
            assert!(
                (places.is_empty() || stats.bounced_rays > 960 * 8) && stats.rays + stats.bounced_rays <= 32_680,
                "{stats:?}"
            );
            for (id, &place) in places.iter().enumerate() {
                let mut alone = build();
                alone.play(0, place);
                alone.run(listener, 1);
                let (shared, own) = (together.heard(id as u64), alone.heard(0));
                worst = worst.max((shared.arrival.gain - own.arrival.gain).0.abs());
                assert!(worst <= 1.0, "{place}: {shared:?} {own:?}");
            }
            println!("{doors:?}: {} bounced and {} other rays, {worst:.2} dB", stats.bounced_rays, stats.rays);
        });
    }
}

#[test]
fn the_detour_found_is_the_one_through_the_doorway() {
    let mut yard = Yard::two_rooms(&[2.0]);
    yard.configure(|settings| settings.use_room_centers = false);
    check(200, uniform2(vec3_in(vec3(2.0, 0.0, -2.0), vec3(5.5, 0.0, 1.0))), |[source, mirrored]| {
        let listener = mirrored.with_x(-mirrored.x);
        let detour = source.distance(vec3(0.1, 0.0, 1.5)) + 0.2 + listener.distance(vec3(-0.1, 0.0, 1.5));
        // The tolerance allows for a ray that gets through at the very edge of the shadow, which lowers the occlusion.
        close(yard.query(source, listener).occlusion, (detour - source.distance(listener)) / 5.0, 0.06);
    });
}

#[test]
fn a_walk_past_a_doorway_is_steady_and_follows_its_door() {
    let mut yard = Yard::two_rooms(&[2.0]);
    let door = yard.block(Vec3::Y * 50.0, vec3(0.1, 3.0, 1.2));
    yard.play(1, vec3(3.0, 0.0, -1.0));
    let amounts: Vec<_> = (0..240)
        .map(|tick| {
            yard.run(vec3(-3.0, 0.0, 3.0 - tick as f32 * 1.5 * DT), 1);
            yard.heard(1).occlusion.amount
        })
        .collect();
    assert!(amounts.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.05), "{amounts:.2?}");

    let (listener, open) = (vec3(-3.0, 0.0, -3.0), amounts[239]);
    assert!(open < 0.7);
    for (place, expected) in [(Vec3::Z * 2.0, 1.0), (Vec3::Y * 50.0, open)] {
        yard.core.obstacles.colliders.place(door, Affine3A::from_translation(place));
        yard.run(listener, 30);
        close(yard.heard(1).occlusion.amount, expected, 0.03);
    }
}

#[test]
fn a_still_level_stops_bouncing_rays_from_the_listener() {
    let mut yard = Yard::two_rooms(&[2.0]);
    yard.core.scene.set_bed(RAIN, rain());
    yard.run(Vec3::X * -3.0, 180);
    let before = yard.core.stats().bounced_rays;
    yard.run(Vec3::X * -3.0, 60);
    assert!(before > 0 && yard.core.stats().bounced_rays == before);
}

fn rain_at(yard: &mut Yard, listener: Vec3, ticks: usize) -> Arrival {
    yard.run(listener, ticks);
    *yard.core.arrivals(RAIN).next().unwrap().0
}

#[test]
fn with_no_zones_a_bed_is_as_loud_as_the_listener_is_outdoors() {
    let mut yard = Yard::default();
    yard.shed();
    yard.wall_with_doors(6.0, 4.0, &[0.0]);
    yard.wall_with_doors(0.0, 4.0, &[]);
    yard.core.scene.set_bed(RAIN, rain());
    let [outside, by_the_door, inside, shut_in] = [40.0, 5.5, 2.0, -3.0].map(|x| {
        yard.run(Vec3::Y * 100.0, 1);
        let (first, settled) = (rain_at(&mut yard, Vec3::X * x, 1), rain_at(&mut yard, Vec3::X * x, 150));
        close(first.gain.0, settled.gain.0, 2.5);
        settled
    });
    assert!(outside.gain.0 > -0.1 && outside.spread > 0.95, "{outside:?}");
    assert!(by_the_door.gain.0 > inside.gain.0 + 4.0 && by_the_door.gain.0 < -3.0, "{by_the_door:?} {inside:?}");
    assert!(inside.direction.x > 0.8 && inside.spread < 0.6, "{inside:?}");
    close(shut_in.gain.0, -20.0, 0.01);
    close(shut_in.cutoff.0, 500.0, 1.0);

    yard.core.scene.set_bed(RAIN, Bed { falloff: 0.0, ..rain() });
    let unscaled = rain_at(&mut yard, Vec3::X * -3.0, 1);
    assert_eq!((unscaled.gain.0, unscaled.cutoff.0, unscaled.spread), (0.0, 22_000.0, 1.0));
}

#[test]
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
    close(shared, alone, 0.2);
}
