//! What rooms add to the level that a sound's author has set.

use glam::{Vec3, vec3};
use propagation_core::inspect::Source;
use propagation_core::paths::Cause;
use propagation_core::scene::{Attenuation, Cone, Falloff, Material, Sound, SoundId, Zone, ZoneId};
use propagation_core::solver::Query;
use propagation_core::{Decibels, Hertz, Propagator, Settings};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::level::*;
use crate::mix::{Mix, plain};
use crate::point_voices::{LOOP, sound};
use crate::yard::Yard;

/// Any of Godot's shapes, or a drawn curve that falls in fits and starts.
fn any_attenuation(rng: &mut Pcg32) -> Attenuation {
    let mut gain = 1.0;
    let drawn = (0..12).map(|_| {
        gain *= rng.random_range(0.3..2.0f32).min(1.0);
        gain
    });
    let falloffs = [
        Falloff::Curve(drawn.collect()),
        Falloff::Inverse,
        Falloff::InverseSquare,
        Falloff::Logarithmic,
        Falloff::Disabled,
    ];
    Attenuation {
        falloff: falloffs[rng.random_range(0..5)].clone(),
        unit_size: 2f32.powf(rng.random_range(0.0..5.0)),
        max_level: Decibels(rng.random_range(-6.0..6.0)),
        max_distance: rng.random_bool(0.5).then(|| rng.random_range(22.0..60.0)),
    }
}

#[test]
fn in_any_room_a_sound_keeps_within_the_limit_of_its_curve_and_never_grows_with_distance() {
    let mut rng = Pcg32::seed_from_u64(3);
    for case in 0..150 {
        let (mut core, limit) = (Propagator::default(), [0.0, 6.0, 6.0, 15.0][case % 4]);
        core.set_settings(Settings {
            max_room_gain: Some(Decibels(limit)),
            smooth_speed: 1000.0,
            ..Settings::default()
        });
        let material = Material { absorption: [rng.random_range(0.02..0.6); 2], ..Material::default() };
        let size = vec3(42.0, rng.random_range(2.0..9.0), rng.random_range(1.0..20.0));
        core.scene.set_zone(ZoneId(0), Zone { material, ..room(Vec3::ZERO, size) });
        let (attenuation, volume) = (any_attenuation(&mut rng), Decibels(rng.random_range(-10.0..10.0)));
        let played = Sound { attenuation: attenuation.clone(), volume, delayed: false, ..sound(1, Vec3::ZERO, LOOP) };
        core.sounds.set(SoundId(1), played);
        let (mut mix, mut quietest) = (Mix::of(core), f32::INFINITY);
        for meters in (1..80).map(|step| step as f32 / 4.0) {
            mix.run(Vec3::X * meters, 6);
            let (curve, heard) = (attenuation.level(volume, meters).0, mix.steady_db());
            let dry = Decibels::from_amplitude(mix.voice.unwrap().gain).0;
            let label = format!("case {case}, {meters} m: {heard} and {dry} dry, for {curve} and {quietest} nearer");
            assert!((-0.01..limit + 0.01).contains(&(heard - curve)), "{label}");
            assert!((-6.03..0.01).contains(&(dry - curve)) && heard < quietest + 0.01, "{label}");
            quietest = quietest.min(heard);
        }
    }
}

#[test]
fn the_limit_keeps_the_ratio_of_dry_sound_to_reverb_until_the_dry_sound_is_six_decibels_down() {
    let mixes_at = |meters: f32| {
        [Mix::of, Mix::physical].map(|mix_of| {
            let mut mix = mix_of(Propagator::default());
            mix.core.scene.set_zone(ZoneId(0), room(Vec3::ZERO, vec3(17.0, 3.0, 5.0)));
            mix.core.sounds.set(SoundId(1), plain(1, Vec3::ZERO, LOOP));
            mix.run(Vec3::X * meters, 30);
            [Decibels::from_amplitude(mix.voice.unwrap().gain).0, mix.steady_db()]
        })
    };
    let [[within, physical], [beyond, far]] = [2.0, 4.0].map(mixes_at);
    close(within[1], physical[1], 0.01);
    close(beyond[1], -12.04 + 6.0, 0.01);
    close(beyond[1] - beyond[0], far[1] - far[0], 0.01);
    close(mixes_at(8.0)[0][0], -18.06 - 6.02, 0.01);
}

#[test]
fn a_curve_that_fades_in_from_silence_still_rings() {
    let mut mix = Mix::of(Rig::row(1).core);
    let falloff = Falloff::Curve(vec![0.0, 0.0, 1.0, 1.0]);
    let attenuation = Attenuation { falloff, max_distance: Some(6.0), ..Attenuation::default() };
    mix.core.sounds.set(SoundId(1), Sound { attenuation, ..sound(1, Vec3::Z * 2.5, LOOP) });
    mix.run(Vec3::Z * -2.0, 30);
    close(mix.steady_db(), 6.0, 0.2);
}

#[test]
fn an_account_gives_the_level_and_the_cone_that_are_heard() {
    let mut compared = 0;
    for seed in 0..60 {
        let mut building = Building::random(seed);
        let (source, listener) = (building.anywhere(), building.anywhere());
        let cone = Some(Cone { forward: Vec3::Y, angle: 0.1, treble: Decibels(-30.0) });
        let (attenuation, reverb_send) = (any_attenuation(&mut building.rng), Decibels(-3.0));
        let played = Sound { attenuation, cone, reverb_send, ..sound(1, source, LOOP) };
        let mut mix = Mix::of(building.rig().core);
        let account = mix.core.inspector().explain(&Source::Sound(Box::new(played.clone())), listener);
        let Some(account) = account.ok().filter(|account| account.heard.0 > -60.0) else { continue };
        mix.core.sounds.set(SoundId(1), played);
        mix.run(listener, 90);
        close(mix.steady_db(), account.heard.0, 1.0);
        let cone = account.losses.iter().find(|item| item.cause == Cause::Cone).unwrap();
        assert!(cone.cutoff < Hertz(400.0) && account.heard_cutoff.0 < cone.cutoff.0 + 0.1, "{account:?}");
        compared += 1;
    }
    assert!(compared > 30);
}

/// The second half have a zone that holds one of the two ends, and no outdoors.
#[test]
fn a_query_agrees_with_playback_where_no_zones_hold_both_ends() {
    let (mut rng, mut errors) = (Pcg32::seed_from_u64(28), Vec::new());
    for case in 0..120 {
        let (mut yard, half, height) = (Yard::default(), rng.random_range(2.0..7.0), rng.random_range(2.5..6.0));
        yard.ground();
        for side in [-half, half] {
            yard.block(vec3(side, height / 2.0 - 1.5, 0.0), vec3(0.3, height, 2.0 * half + 0.3));
            yard.block(vec3(0.0, height / 2.0 - 1.5, side), vec3(2.0 * half + 0.3, height, 0.3));
        }
        if case % 3 == 0 {
            yard.block(Vec3::Y * (height - 1.4), vec3(2.0 * half, 0.2, 2.0 * half));
        }
        if case >= 60 {
            yard.core.scene.set_zone(ZoneId(0), room(Vec3::ZERO, vec3(2.0 * half, 3.0, 2.0 * half)));
        }
        let mut across = || rng.random_range(-0.8..0.8) * half;
        let (inside, z) = (vec3(across(), 0.0, across()), across());
        let outside = vec3(half + rng.random_range(0.6..8.0), 0.0, z);
        let [source, listener] = if case % 2 == 0 { [inside, outside] } else { [outside, inside] };
        let asked = yard.core.query(&Query::between(source, listener)).unwrap();
        let mut mix = Mix::physical(yard.core);
        mix.core.sounds.set(SoundId(1), plain(1, source, LOOP));
        mix.run(listener, 90);
        errors.push((mix.steady_db() - asked.total.0).abs());
    }
    let worst = errors.iter().copied().max_by(f32::total_cmp).unwrap();
    println!("mean {}, worst {worst}", errors.iter().sum::<f32>() / errors.len() as f32);
    assert!(worst < 3.0, "{errors:.1?}");
}
