//! The level and decay of reverb in coupled rooms, and how rooms share the pool of reverbs.

use std::f32::consts::PI;

use assert_no_alloc::{assert_no_alloc, violation_count};
use glam::{Affine3A, Vec3, vec3};
use propagation_core::geometry::Shape;
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{Extent, Material, PortalId, Profile, ReverbMode, Sound, SoundId, Zone, ZoneId};
use propagation_core::solver::{Query, QueryResult};
use propagation_core::{Decibels, Propagator};

use crate::building::{building, spot};
use crate::level::*;
use crate::mix::{Mix, plain};
use crate::random::check;
use crate::yard::Yard;

fn wet_db(heard: &QueryResult) -> f32 {
    Decibels::from_power(heard.total.power() - heard.gain.power()).0
}

fn absorbing(absorption: f32) -> Material {
    Material { absorption: [absorption; 2], ..Material::default() }
}

#[test]
fn a_shut_room_has_eyring_s_time_however_its_shapes_are_drawn() {
    let cut = |size: Vec3, x: f32| (Shape::Box { size }, Affine3A::from_translation(Vec3::X * x));
    let (half, most) = (vec3(5.0, 4.0, 8.0), vec3(8.0, 4.0, 8.0));
    for shapes in [
        vec![cut(vec3(10.0, 4.0, 8.0), 0.0)],
        vec![cut(half, -2.5), cut(half, 2.5)],
        vec![cut(most, -1.0), cut(most, 1.0)],
    ] {
        let mut core = Propagator::default();
        core.scene.set_zone(ZoneId(0), Zone { shapes, material: absorbing(0.1), ..Zone::default() });
        let (heard, loss) = (query(&mut core, Vec3::X, Vec3::NEG_X), -304.0 * 0.9f32.ln());
        close(heard.decay / (0.1611 * 320.0 / loss), 1.0, 0.03);
        // A real box is a little below the textbook's even field.
        close(wet_db(&heard), 10.0 * (16.0 * PI * 0.9 / (0.1 * 304.0)).log10() - 0.2, 0.15);
    }
}

#[test]
fn no_room_is_more_than_twelve_decibels_above_its_sound() {
    for (size, absorption) in [(0.5, 0.2), (2.0, 0.02), (6.0, 0.0)] {
        let mut core = Propagator::default();
        core.scene.set_zone(ZoneId(0), Zone { material: absorbing(absorption), ..room(Vec3::ZERO, Vec3::splat(size)) });
        close(wet_db(&query(&mut core, Vec3::X * 0.1, Vec3::ZERO)), 11.85 + 20.0 * (1.0 - absorption).log10(), 0.15);
    }
}

#[test]
fn each_reverb_mode_gives_its_own_decay_and_level() {
    let mut yard = Yard::default();
    yard.shed();
    yard.wall_with_doors(6.0, 4.0, &[]);
    let mut heard_as = |reverb: ReverbMode| {
        yard.core
            .scene
            .set_zone(ZoneId(0), Zone { reverb, material: absorbing(0.1), ..room(Vec3::ZERO, vec3(11.8, 3.0, 7.8)) });
        query(&mut yard.core, Vec3::X, Vec3::NEG_X)
    };
    let [shape, measured, off] = [ReverbMode::FromShape, ReverbMode::Measured, ReverbMode::Off].map(&mut heard_as);
    close(measured.decay / shape.decay, 1.0, 0.08);
    close(measured.total.0, shape.total.0, 0.1);
    assert_eq!((off.total, off.decay), (off.gain, 0.0));
    let custom = heard_as(ReverbMode::Custom(Profile { decay: 9.0, level: Decibels(-6.0), ..Profile::default() }));
    close(custom.decay, 9.0, 0.05);
    close(wet_db(&custom), wet_db(&shape) - 6.0, 0.01);
}

#[test]
fn a_room_is_measured_again_when_its_rays_change() {
    let decay_after = |counts: &[usize]| {
        let mut yard = Yard::default();
        yard.shed();
        let zone = Zone { reverb: ReverbMode::Measured, ..room(Vec3::ZERO, vec3(11.8, 3.0, 7.8)) };
        yard.core.scene.set_zone(ZoneId(0), zone);
        let decays = counts.iter().map(|&ray_count| {
            yard.configure(|settings| settings.ray_count = ray_count);
            query(&mut yard.core, Vec3::X, Vec3::NEG_X).decay
        });
        decays.collect::<Vec<_>>()
    };
    let [with, without] = [256, 0].map(|count| decay_after(&[count])[0]);
    assert_ne!(with, without);
    assert_eq!(decay_after(&[256, 0, 256]), [with, without, with]);
}

#[test]
fn with_no_zones_a_room_rings_and_open_ground_does_not() {
    let mut yard = Yard::default();
    yard.ground();
    let open = yard.query(Vec3::X, Vec3::NEG_X);
    assert_eq!((open.total, open.decay), (open.gain, 0.0));
    yard.shed();
    yard.wall_with_doors(6.0, 4.0, &[]);
    let by_rays = yard.query(Vec3::X, Vec3::NEG_X);
    assert!(yard.query(Vec3::X * 9.0, Vec3::NEG_X).total.0 < by_rays.total.0 - 19.0, "from beyond the wall");
    yard.core.scene.set_zone(ZoneId(0), room(Vec3::ZERO, vec3(11.8, 3.0, 7.8)));
    let by_shape = yard.query(Vec3::X, Vec3::NEG_X);
    close(by_rays.decay / by_shape.decay, 1.0, 0.1);
    close(by_rays.total.0, by_shape.total.0, 2.0);
}

#[test]
fn a_door_takes_its_transmission_from_the_reverb_and_a_doorway_has_no_step() {
    let mut rig = Rig::row(2);
    rig.edit_zone(ZoneId(1), |zone| zone.material = absorbing(0.03));
    let (source, listener) = (vec3(7.0, 0.0, 2.0), vec3(-1.0, 0.0, 2.0));
    for moving in 0..2 {
        let mut at = |x: f32| {
            let endpoints = if moving == 0 { [vec3(x, 0.0, 0.2), listener] } else { [source, vec3(x, 0.0, 0.2)] };
            query(&mut rig.core, endpoints[0], endpoints[1]).total.0
        };
        let levels: Vec<_> = (0..=400).map(|step| at(1.0 + step as f32 * 0.01)).collect();
        assert!(levels.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.1), "{levels:.1?}");
    }
    let open = query(&mut rig.core, source, listener);
    rig.edit_portal(1, |portal| portal.door.openness = 0.0);
    let shut = query(&mut rig.core, source, listener);
    // With the door shut, less energy escapes from the source's room, so its reverb is a little louder and longer.
    assert!((17.0..20.0).contains(&(open.total - shut.total).0) && shut.decay > open.decay && open.decay > 2.0);
    rig.edit_portal(1, |portal| portal.door.closed_transmission = 0.0);
    assert_eq!(rig.core.query(&Query::between(source, listener)), None);
}

#[test]
fn an_entry_fade_scales_the_reverb_at_either_endpoint() {
    let mut core = Propagator::default();
    core.scene.set_zone(ZoneId(0), room(Vec3::ZERO, Vec3::splat(10.0)));
    let (deep, shallow) = (Vec3::X * 2.0, Vec3::X * -4.0);
    let [within, whole] = [-deep, shallow].map(|listener| wet_db(&query(&mut core, deep, listener)));
    core.scene.set_zone(ZoneId(0), Zone { entry_fade_meters: 2.0, ..room(Vec3::ZERO, Vec3::splat(10.0)) });
    close(wet_db(&query(&mut core, deep, -deep)), within, 0.05);
    close(wet_db(&query(&mut core, deep, shallow)), whole - 6.02, 0.05);
    close(wet_db(&query(&mut core, shallow, deep)), whole - 6.02, 0.05);
}

#[test]
fn an_obstacle_takes_less_from_the_reverb_than_from_the_dry_sound() {
    let mut yard = Yard::default();
    yard.core.scene.set_zone(ZoneId(0), room(Vec3::ZERO, Vec3::splat(30.0)));
    let mut last = wet_db(&yard.query(Vec3::Z * -3.0, Vec3::Z * 3.0));
    let clear = last;
    for width in [3.0, 5.0, 30.0] {
        yard.block(Vec3::ZERO, vec3(width, 30.0, 0.2));
        let heard = yard.query(Vec3::Z * -3.0, Vec3::Z * 3.0);
        assert!(
            wet_db(&heard) < last && clear - wet_db(&heard) < (20.0 * heard.occlusion * 0.6).min(6.01),
            "{heard:?}"
        );
        last = wet_db(&heard);
    }
}

#[test]
fn what_is_voiced_is_as_loud_as_the_query_with_any_number_of_reverbs() {
    check(40, (building(), [spot(), spot()]), |(building, spots)| {
        let [source, listener] = spots.map(|spot| building.point(spot));
        for max_reverbs in [0, 1, 2, 6] {
            let mut rig = building.rig();
            rig.configure(|settings| (settings.max_reverbs, settings.max_ambient_emitters) = (max_reverbs, 0));
            let query = Query { search_root: SearchRoot::Listener, ..Query::between(source, listener) };
            let Some(heard) = rig.core.query(&query).filter(|heard| heard.total.0 > -70.0 && heard.distance > 1.0)
            else {
                continue;
            };
            let mut mix = Mix::physical(rig.core);
            mix.core.sounds.set(SoundId(1), plain(1, source, LOOP));
            mix.run(listener, 90);
            assert!(
                (mix.steady_db() - heard.total.0).abs() < 0.2 && mix.reverbs().len() <= max_reverbs,
                "{source} to {listener}, {max_reverbs} reverbs: {} {heard:?}",
                mix.steady_db()
            );
        }
    });
}

#[test]
fn a_sound_that_carries_far_is_not_lifted_past_its_cap_by_a_room() {
    let mut mix = Mix::physical(Rig::row(1).core);
    mix.core.sounds.set(SoundId(1), sound(1, vec3(2.5, 0.0, 2.5), LOOP));
    mix.run(vec3(-2.0, 0.0, -2.5), 60);
    close(mix.steady_db(), 6.0, 0.5);
}

#[test]
fn a_sound_is_heard_by_its_reverb_where_many_corners_have_masked_its_dry_sound() {
    let mut rig = Rig::row(7);
    (0..7).for_each(|id| rig.edit_zone(ZoneId(id), |zone| zone.material = absorbing(0.05)));
    for id in 1..7 {
        rig.core.scene.set_portal(PortalId(id), doorway(id as f32 * 6.0 - 3.0, if id % 2 == 0 { 2.4 } else { -2.4 }));
    }
    let heard = query(&mut rig.core, Vec3::X * 36.0, Vec3::ZERO);
    assert!(
        heard.gain < heard.total - Decibels(25.0) && heard.total.0 > -80.0 && heard.portals.len() == 6,
        "{heard:?}"
    );
    let mut mix = Mix::physical(rig.core);
    mix.core.sounds.set(SoundId(1), plain(1, Vec3::X * 36.0, LOOP));
    mix.run(Vec3::ZERO, 90);
    close(mix.steady_db(), heard.total.0, 0.3);
}

#[test]
fn a_reverb_goes_to_another_room_only_once_its_tail_has_died() {
    let mut rig = Rig::row(4);
    rig.configure(|settings| settings.max_reverbs = 2);
    rig.edit_zone(ZoneId(0), |zone| zone.reverb = ReverbMode::Custom(Profile { decay: 3.0, ..Profile::default() }));
    let (mut mix, listener) = (Mix::physical(rig.core), Vec3::X * 6.0);
    mix.core.sounds.set(SoundId(1), plain(1, Vec3::Z * 2.0, Extent::Once(0.1)));
    mix.run(listener, 20);
    let hall = |mix: &Mix| mix.reverbs().into_iter().find(|reverb| reverb.character.decay[0] == 3.0);
    let ringing = hall(&mix).unwrap();
    assert!(ringing.heard.direction.x < -0.99 && ringing.feed.is_some());
    mix.core.sounds.set(SoundId(2), plain(2, vec3(12.0, 0.0, 2.0), LOOP));
    mix.run(listener, 20);
    let unpooled = mix.steady_db();
    close(hall(&mix).unwrap().heard.gain, ringing.heard.gain, 0.02);
    mix.run(listener, 120);
    assert!(hall(&mix).is_none() && mix.reverbs().len() == 2);
    close(mix.steady_db(), unpooled, 0.1);
    mix.core.sounds.release(SoundId(2));
    mix.run(listener, 200);
    assert_eq!(mix.core.stats().reverbs, 0);
}

#[test]
fn the_listener_s_room_and_the_outdoors_come_first_and_a_crowd_needs_no_more() {
    let mut rig = Rig::row(3);
    rig.configure(|settings| settings.max_reverbs = 2);
    rig.edit_zone(ZoneId(0), |zone| zone.reverb = ReverbMode::Custom(Profile { decay: 3.0, ..Profile::default() }));
    let mut mix = Mix::physical(rig.core);
    mix.core.sounds.set(SoundId(0), plain(0, Vec3::X * -30.0, LOOP));
    (1..100).for_each(|id| {
        mix.core
            .sounds
            .set(SoundId(id), Sound { delayed: false, ..plain(id, vec3(6.0 + id as f32 / 20.0, 0.0, 2.0), LOOP) })
    });
    configure(&mut mix.core, |settings| settings.max_sound_voices = 100);
    mix.run(Vec3::ZERO, 30);
    assert_eq!(mix.reverbs().iter().map(|reverb| reverb.character.decay[0]).collect::<Vec<_>>(), [3.0, 1.6]);
}

#[test]
fn a_steady_tick_with_reverb_allocates_nothing() {
    let mut rig = Rig::row(6);
    rig.configure(|settings| settings.max_reverbs = 3);
    (0..6).for_each(|id| rig.core.sounds.set(SoundId(id), plain(id, vec3(6.0 * id as f32, 0.0, 2.0), LOOP)));
    rig.stay(Vec3::X * 30.0, 0.5);
    for tick in 0..1400 {
        assert_no_alloc(|| rig.core.tick(Some(Vec3::X * (30.0 - tick as f32 / 40.0)), DT).len());
    }
    assert_eq!((violation_count(), rig.core.stats().reverbs), (0, 3));
}
