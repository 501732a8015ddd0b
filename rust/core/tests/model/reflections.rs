//! First reflections in rooms, and echoes outdoors.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3, vec3};
use propagation_core::geometry::{CollisionShape, Shape};
use propagation_core::scene::{Material, PortalId, ReverbMode, Sound, SoundId, Zone, ZoneId};
use propagation_core::voices::VoiceCommand;
use propagation_core::{Decibels, Propagator};
use propagation_render::Reflection;

use crate::level::*;
use crate::mix::{Mix, plain};
use crate::random::{check, vec3_in};
use crate::yard::{Yard, cuboid};

const HALL: Vec3 = vec3(30.0, 10.0, 20.0);
const SOURCE: Vec3 = vec3(-3.0, -1.0, 2.0);
const LISTENER: Vec3 = vec3(1.0, -0.5, 3.0);

fn playing(core: Propagator, source: Vec3, listener: Vec3) -> Mix {
    let mut mix = Mix::physical(core);
    mix.core.sounds.set(SoundId(1), Sound { delayed: false, ..plain(1, source, LOOP) });
    mix.run(listener, 1);
    mix
}

fn heard(mix: &Mix) -> Vec<Reflection> {
    mix.voice.unwrap().reflections.into_iter().flatten().collect()
}

fn from(mix: &Mix, side: Vec3) -> Option<Reflection> {
    heard(mix).into_iter().find(|reflection| reflection.direction.dot(side) > 0.9)
}

fn hall() -> Yard {
    let mut yard = Yard::default();
    yard.core.scene.set_zone(ZoneId(0), room(Vec3::ZERO, HALL));
    yard
}

#[test]
fn a_box_has_its_six_image_sources_from_its_first_tick_however_it_is_made() {
    let outline = [[-15.0, -5.0], [-15.0, 5.0], [15.0, 5.0], [15.0, -5.0]].map(Into::into).to_vec();
    let corners = (0..8).map(|bits| HALL * (vec3((bits & 1) as f32, (bits >> 1 & 1) as f32, (bits >> 2) as f32) - 0.5));
    let part = |x: f32| (Shape::Box { size: HALL.with_x(20.0) }, Affine3A::from_translation(Vec3::X * x));
    let place = Affine3A::from_rotation_translation(Quat::from_rotation_y(0.4), vec3(9.0, 2.0, -40.0));
    for shapes in [
        vec![(Shape::Box { size: Vec3::ONE }, Affine3A::from_scale(HALL))],
        vec![part(-5.0), part(5.0)],
        vec![(Shape::Convex { points: corners.collect() }, Affine3A::IDENTITY)],
        vec![(Shape::Prism { outline, depth: 20.0 }, Affine3A::IDENTITY)],
        Vec::new(),
    ] {
        let (mut yard, label) = (Yard::default(), format!("{shapes:?}"));
        let sides = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        if shapes.is_empty() {
            for side in sides.clone() {
                let slab = cuboid(Vec3::select(side.cmpeq(Vec3::ZERO), HALL + 2.0, Vec3::ONE));
                yard.add(slab, place * Affine3A::from_translation(side * (HALL + 1.0) / 2.0), Material::default());
            }
        } else {
            yard.core.scene.set_zone(ZoneId(0), Zone { shapes, transform: place, ..Zone::default() });
        }
        let found = heard(&playing(yard.core, place.transform_point3(SOURCE), place.transform_point3(LISTENER)));
        assert_eq!(found.len(), 6, "{label}: {found:?}");
        for side in sides {
            let offset = SOURCE + side * (side.abs().dot(HALL) - 2.0 * side.dot(SOURCE)) - LISTENER;
            let direction = place.transform_vector3(offset.normalize());
            let image = found.iter().find(|it| it.direction.dot(direction) > 0.9999).expect(&label);
            close(image.delay * 343.0, offset.length() - SOURCE.distance(LISTENER), 0.01);
            close(Decibels::from_amplitude(image.gain * offset.length()).0, -2.5, 0.9);
        }
    }
}

#[test]
fn reflections_take_their_power_from_the_reverb() {
    let inside = || vec3_in(Vec3::splat(-0.45), Vec3::splat(0.45));
    let cases = (vec3_in(Vec3::splat(2.0), vec3(60.0, 12.0, 30.0)), inside(), inside(), 0.02..0.9f32, 0..5usize);
    let mut reflecting = 0;
    check(100, cases, |(size, source, listener, absorption, max_reverbs)| {
        let [with, without] = [8, 0].map(|count| {
            let mut core = Propagator::default();
            configure(&mut core, |it| (it.max_reflecting_voices, it.max_reverbs) = (count, max_reverbs));
            let material = Material { absorption: [absorption; 2], ..Material::default() };
            core.scene.set_zone(ZoneId(0), Zone { material, ..room(Vec3::ZERO, size) });
            playing(core, source * size, listener * size)
        });
        close(with.steady_db(), without.steady_db(), 0.01);
        assert_eq!(heard(&without), []);
        reflecting += usize::from(!heard(&with).is_empty());
    });
    assert!(reflecting > 80);
}

#[test]
fn a_reflection_fades_when_its_wall_is_hidden_or_opens_and_takes_its_wall_s_material() {
    let mut mix = playing(hall().core, SOURCE, LISTENER);
    let plain_wall = from(&mix, Vec3::X).unwrap();
    let mut door = portal(vec3(15.0, -0.5, 2.5), vec3(4.0, 4.0, 1.0), FRAC_PI_2);
    mix.core.scene.set_zone(OUTDOORS, outdoors());
    for (openness, share) in [(0.0, 1.0), (1.0, 0.0)] {
        door.door.openness = openness;
        mix.core.scene.set_portal(PortalId(0), door.clone());
        let gains =
            (0..90).map(|_| (mix.run(LISTENER, 1), from(&mix, Vec3::X).map_or(0.0, |it| it.gain / plain_wall.gain)).1);
        let gains: Vec<_> = gains.collect();
        assert!(gains.windows(2).all(|pair| pair[0] - pair[1] < 0.13), "{gains:?}");
        close(gains[89], share, 0.01);
    }

    let mut yard = hall();
    yard.block(vec3(8.0, 0.0, 2.5), vec3(1.0, 10.0, 3.0));
    let curtain = Material { absorption: [0.6, 0.9], ..Material::default() };
    yard.add(cuboid(HALL.with_x(1.0)), Affine3A::from_translation(Vec3::X * -15.4), curtain);
    let (mix, bare) = (playing(yard.core, SOURCE, LISTENER), playing(hall().core, SOURCE, LISTENER));
    let [dull, bright] = [&mix, &bare].map(|mix| from(mix, Vec3::NEG_X).unwrap());
    assert_eq!((from(&mix, Vec3::X), heard(&mix).len()), (None, 5));
    close((dull.gain / bright.gain).powi(2), 0.4 / 0.8, 0.01);
    close((dull.treble / bright.treble).powi(2), (0.1 / 0.4) / (0.7 / 0.8), 0.01);
}

#[test]
fn a_footstep_is_not_doubled_by_its_floor_and_a_dry_sound_or_room_has_no_reflections() {
    let mix = playing(hall().core, vec3(-3.0, -4.95, 2.0), vec3(3.0, -3.4, 2.0));
    assert!(heard(&mix).len() == 5 && heard(&mix).iter().all(|it| it.delay > 0.02), "{:?}", heard(&mix));
    let mut dry = Mix::of(hall().core);
    dry.core.sounds.set(SoundId(1), Sound { reverberant: false, ..plain(1, SOURCE, LOOP) });
    dry.run(LISTENER, 9);
    let mut dead = Propagator::default();
    dead.scene.set_zone(ZoneId(0), Zone { reverb: ReverbMode::Off, ..room(Vec3::ZERO, HALL) });
    assert_eq!([heard(&dry), heard(&playing(dead, SOURCE, LISTENER))], [[], []]);
}

#[test]
fn only_the_loudest_voices_reflect() {
    let mut core = hall().core;
    configure(&mut core, |settings| settings.max_reflecting_voices = 3);
    for id in 0..10 {
        core.sounds
            .set(SoundId(id), Sound { volume: Decibels(-3.0 * id as f32), delayed: false, ..plain(id, SOURCE, LOOP) });
    }
    core.tick(Some(LISTENER), DT);
    let mut voices = Vec::from_iter(core.sounds.commands().iter().filter_map(|(_, command)| {
        let VoiceCommand::Set(params) = command else { return None };
        Some((params.gain, params.reflections[0].is_some()))
    }));
    voices.sort_by(|a, b| b.0.total_cmp(&a.0));
    assert_eq!(Vec::from_iter(voices.iter().map(|voice| voice.1)), [[true; 3].as_slice(), &[false; 7]].concat());
}

/// What is heard of a sound 2 m ahead of a listener on open ground, with something built on it.
fn echoes(build: impl Fn(&mut Yard)) -> Vec<Reflection> {
    let [unzoned, zoned] = [false, true].map(|has_outdoors| {
        let mut yard = Yard::default();
        yard.ground();
        build(&mut yard);
        if has_outdoors {
            yard.core.scene.set_zone(OUTDOORS, outdoors());
        }
        heard(&playing(yard.core, Vec3::NEG_Z * 2.0, Vec3::ZERO))
    });
    assert_eq!(unzoned.len(), zoned.len());
    unzoned
}

#[test]
fn a_building_echoes_from_up_to_170_metres_and_open_ground_or_a_post_does_not() {
    assert_eq!(echoes(|_| ()), []);
    assert_eq!(
        echoes(|yard| [3.0, 50.0].into_iter().for_each(|x| _ = yard.block(Vec3::X * x, vec3(0.2, 9.0, 0.2)))),
        []
    );
    for (meters, turn) in [(12.0, 0.3), (50.0, 2.0), (170.0, 4.0)] {
        let place = Affine3A::from_rotation_y(turn) * Affine3A::from_translation(Vec3::X * (meters + 5.0));
        let found = echoes(|yard| _ = yard.add(cuboid(vec3(10.0, 20.0, 20.0)), place, Material::default()));
        let (side, source) = (place.transform_vector3(Vec3::X), Vec3::NEG_Z * 2.0);
        let image = source + side * 2.0 * (meters - side.dot(source));
        let [echo] = found[..] else { panic!("{meters} m: {found:?}") };
        close(echo.delay * 343.0, image.length() - 2.0, 0.01);
        close(Decibels::from_amplitude(echo.gain * image.length()).0, -1.7, 0.3);
        assert!(echo.direction.dot(image.normalize()) > 0.9999 && echo.treble < 0.95, "{echo:?}");
    }
}

#[test]
fn a_rough_and_sloping_cliff_echoes() {
    check(30, proptest::collection::vec(-1.0..1.0f32, 41 * 41), |bumps| {
        let height = |(index, bump): (usize, &f32)| ((index % 41) as f32 - 32.0).max(0.0) * (6.0 + 1.5 * bump) - 1.5;
        let heights: Vec<_> = bumps.iter().enumerate().map(height).collect();
        let rock = Material { absorption: [0.03; 2], scattering: 0.7, ..Material::default() };
        let scale = Affine3A::from_scale(vec3(4.0, 2.0, 4.0));
        let found = echoes(|yard| _ = yard.add(CollisionShape::heights(41, &heights).unwrap(), scale, rock));
        assert!(found.iter().all(|echo| echo.direction.x > 0.8 && (0.27..0.33).contains(&echo.delay)), "{found:?}");
        close(Decibels::from_power(found.iter().map(|echo| echo.gain.powi(2)).sum()).0, -43.0, 4.0);
    });
}

#[test]
fn echoes_keep_within_the_limit_on_room_gain() {
    for limit in [0.0, 1.0] {
        let mut yard = Yard::default();
        [-4.0, 4.0].into_iter().for_each(|z| _ = yard.block(Vec3::Z * z, vec3(80.0, 20.0, 1.0)));
        yard.core.scene.set_zone(OUTDOORS, outdoors());
        yard.configure(|settings| settings.max_room_gain = Some(Decibels(limit)));
        let mut mix = Mix::of(yard.core);
        mix.core.sounds.set(SoundId(1), plain(1, Vec3::X * 10.0, LOOP));
        mix.run(Vec3::ZERO, 30);
        close(mix.steady_db(), -20.0 + limit, 0.01);
        assert_eq!(heard(&mix).len(), 2);
    }
}

#[test]
fn a_cliff_echoes_as_loudly_under_an_awning_and_over_rising_ground() {
    let cliff = |yard: &mut Yard| _ = yard.block(Vec3::X * 65.0, vec3(10.0, 80.0, 80.0));
    let level =
        |found: Vec<Reflection>| Decibels::from_amplitude(found.iter().find(|it| it.delay > 0.3).unwrap().gain).0;
    let open = level(echoes(cliff));
    let slope = Affine3A::from_translation(Vec3::Y * -2.0) * Affine3A::from_rotation_z(0.1);
    let mut yard = Yard::default();
    yard.ground();
    cliff(&mut yard);
    yard.block(Vec3::Y * 1.2, vec3(6.0, 0.1, 6.0));
    yard.core.scene.set_zone(OUTDOORS, outdoors());
    close(level(heard(&playing(yard.core, Vec3::NEG_Z * 2.0, Vec3::ZERO))), open, 0.1);
    let uphill = echoes(|yard| {
        cliff(yard);
        yard.add(cuboid(vec3(200.0, 1.0, 200.0)), slope, Material::default());
    });
    close(level(uphill), open, 0.5);
}

#[test]
fn a_play_that_resumes_mid_sound_reflects_only_once_it_has_faded_in() {
    let mut core = hall().core;
    configure(&mut core, |settings| settings.max_sound_voices = 0);
    let mut mix = playing(core, SOURCE, LISTENER);
    configure(&mut mix.core, |settings| settings.max_sound_voices = 1);
    mix.run(LISTENER, 2);
    assert_eq!(heard(&mix), []);
    mix.run(LISTENER, 20);
    assert_eq!(heard(&mix).len(), 6);
}
