//! How much a room's reverb may add to the level that a sound's author has set.

use glam::{Vec3, vec3};
use propagation_core::inspect::Source;
use propagation_core::paths::Cause;
use propagation_core::scene::{Attenuation, Cone, Falloff, Material, Sound, SoundId, Zone, ZoneId};
use propagation_core::{Decibels, Hertz, Propagator, Settings};
use proptest::array::uniform;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use crate::building::{building, spot};
use crate::level::*;
use crate::mix::{Mix, plain};
use crate::random::{check, vec3_in};
use crate::yard::Yard;

/// Any of Godot's attenuation models, or a custom curve with both drops and flat stretches.
fn attenuation() -> impl Strategy<Value = Attenuation> {
    let curve = vec(0.3..2.0f32, 12).prop_map(|factors| {
        let gains = factors.into_iter().scan(1.0, |gain, factor| {
            *gain *= factor.min(1.0);
            Some(*gain)
        });
        Falloff::Curve(gains.collect())
    });
    let built_in = select(vec![Falloff::Inverse, Falloff::InverseSquare, Falloff::Logarithmic, Falloff::Disabled]);
    (prop_oneof![4 => built_in, 1 => curve], 0.0..5.0f32, -6.0..6.0f32, option::of(22.0..60.0f32)).prop_map(
        |(falloff, doublings, max_db, max_distance)| Attenuation {
            falloff,
            unit_size: doublings.exp2(),
            max_level: Decibels(max_db),
            max_distance,
        },
    )
}

#[test]
fn in_any_room_a_sound_keeps_within_the_limit_of_its_curve_and_never_grows_with_distance() {
    let (limits, sizes) = (select(&[0.0, 6.0, 6.0, 15.0][..]), vec3_in(vec3(42.0, 2.0, 1.0), vec3(42.0, 9.0, 20.0)));
    let cases = (limits, sizes, 0.02..0.6f32, attenuation(), (-10.0..10.0f32).prop_map(Decibels));
    check(150, cases, |(limit, size, absorption, attenuation, volume)| {
        let mut core = Propagator::default();
        core.set_settings(Settings {
            max_room_gain: Some(Decibels(limit)),
            smooth_speed: 1000.0,
            ..Settings::default()
        });
        let material = Material { absorption: [absorption; 2], ..Material::default() };
        core.scene.set_zone(ZoneId(0), Zone { material, ..room(Vec3::ZERO, size) });
        let played = Sound { attenuation: attenuation.clone(), volume, delayed: false, ..sound(1, Vec3::ZERO, LOOP) };
        core.sounds.set(SoundId(1), played);
        let (mut mix, mut quietest) = (Mix::of(core), f32::INFINITY);
        for meters in (1..80).map(|step| step as f32 / 4.0) {
            mix.run(Vec3::X * meters, 6);
            let (curve, heard) = (attenuation.level(volume, meters).0, mix.steady_db());
            let dry = Decibels::from_amplitude(mix.voice.unwrap().gain).0;
            let label = format!("{meters} m: {heard} and {dry} dry, for {curve} and {quietest} nearer");
            assert!((-0.01..limit + 0.01).contains(&(heard - curve)), "{label}");
            assert!((-6.03..0.01).contains(&(dry - curve)) && heard < quietest + 0.01, "{label}");
            quietest = quietest.min(heard);
        }
    });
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
    let [[within, physical], [beyond, far]] = [1.5, 4.0].map(mixes_at);
    close(within[1], physical[1], 0.01);
    close(beyond[1], -12.04 + 6.0, 0.01);
    close(beyond[1] - beyond[0], far[1] - far[0], 0.01);
    close(mixes_at(8.0)[0][0], -18.06 - 6.02, 0.01);
}

#[test]
fn a_curve_that_fades_in_from_silence_still_has_reverb() {
    let mut mix = Mix::of(Rig::row(1).core);
    let falloff = Falloff::Curve(vec![0.0, 0.0, 1.0, 1.0]);
    let attenuation = Attenuation { falloff, max_distance: Some(6.0), ..Attenuation::default() };
    mix.core.sounds.set(SoundId(1), Sound { attenuation, ..sound(1, Vec3::Z * 2.5, LOOP) });
    mix.run(Vec3::Z * -2.0, 30);
    close(mix.steady_db(), 6.0, 0.2);
}

#[test]
fn an_explanation_gives_the_level_and_the_cone_that_are_heard() {
    let mut compared = 0;
    check(60, (building(), [spot(), spot()], attenuation()), |(building, spots, attenuation)| {
        let [source, listener] = spots.map(|spot| building.point(spot));
        let cone = Some(Cone { forward: Vec3::Y, angle: 0.1, treble: Decibels(-30.0) });
        let played = Sound { attenuation, cone, reverb_send: Decibels(-3.0), ..sound(1, source, LOOP) };
        let mut mix = Mix::of(building.rig().core);
        let explanation = mix.core.inspector().explain(&Source::Sound(Box::new(played.clone())), listener);
        let Some(explanation) = explanation.ok().filter(|explanation| explanation.heard.0 > -60.0) else { return };
        mix.core.sounds.set(SoundId(1), played);
        mix.run(listener, 90);
        let played_db = mix.steady_db();
        assert!((played_db - explanation.heard.0).abs() <= 1.0, "{source} to {listener}: {played_db} {explanation:?}");
        let cone = explanation.losses.iter().find(|item| item.cause == Cause::Cone).unwrap();
        assert!(cone.cutoff < Hertz(400.0) && explanation.heard_cutoff.0 < cone.cutoff.0 + 0.1, "{explanation:?}");
        compared += 1;
    });
    assert!(compared > 30);
}

/// Four walls round the origin, with one point inside them and one outside.
#[derive(Debug)]
struct Enclosure {
    half_width: f32,
    height: f32,
    has_roof: bool,
    /// Whether a zone fills it. There is never an outdoors, so the point outside is in no zone.
    has_zone: bool,
    inside: Vec3,
    outside: Vec3,
}

prop_compose! {
    fn enclosure()(
        half_width in 2.0..7.0f32,
        height in 2.5..6.0f32,
        has_roof in proptest::bool::weighted(1.0 / 3.0),
        has_zone in any::<bool>(),
        [x, z, outside_z] in uniform(-0.8..0.8f32),
        meters_outside in 0.6..8.0f32,
    ) -> Enclosure {
        let inside = vec3(x, 0.0, z) * half_width;
        let outside = vec3(half_width + meters_outside, 0.0, outside_z * half_width);
        Enclosure { half_width, height, has_roof, has_zone, inside, outside }
    }
}

#[test]
fn a_query_agrees_with_playback_where_no_zones_hold_both_endpoints() {
    let mut errors = Vec::new();
    check(120, (enclosure(), any::<bool>()), |(enclosure, is_source_inside)| {
        let Enclosure { half_width: half, height, has_roof, has_zone, inside, outside } = enclosure;
        let mut yard = Yard::default();
        yard.ground();
        for side in [-half, half] {
            yard.block(vec3(side, height / 2.0 - 1.5, 0.0), vec3(0.3, height, 2.0 * half + 0.3));
            yard.block(vec3(0.0, height / 2.0 - 1.5, side), vec3(2.0 * half + 0.3, height, 0.3));
        }
        if has_roof {
            yard.block(Vec3::Y * (height - 1.4), vec3(2.0 * half, 0.2, 2.0 * half));
        }
        if has_zone {
            yard.core.scene.set_zone(ZoneId(0), room(Vec3::ZERO, vec3(2.0 * half, 3.0, 2.0 * half)));
        }
        let [source, listener] = if is_source_inside { [inside, outside] } else { [outside, inside] };
        let queried = yard.query(source, listener).total.0;
        let mut mix = Mix::physical(yard.core);
        mix.core.sounds.set(SoundId(1), plain(1, source, LOOP));
        mix.run(listener, 90);
        close(mix.steady_db(), queried, 3.0);
        errors.push((mix.steady_db() - queried).abs());
    });
    let worst = errors.iter().copied().max_by(f32::total_cmp).unwrap();
    println!("mean {}, worst {worst}", errors.iter().sum::<f32>() / errors.len() as f32);
}
