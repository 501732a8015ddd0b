//! Zones of water.

use glam::{Vec3, vec3};
use propagation_core::Propagator;
use propagation_core::inspect::Source;
use propagation_core::paths::Cause;
use propagation_core::scene::{Bed, BedId, Medium, SoundId, Zone, ZoneId};

use crate::level::*;
use crate::mix::{Mix, plain};

const ABOVE: Vec3 = vec3(4.0, 1.0, 0.0);
const BELOW: Vec3 = vec3(0.0, -1.0, 0.0);

/// Water 3 m deep and 20 m across, with its surface at Y = 0.
fn pool(x: f32) -> Zone {
    Zone { medium: Medium::Water, ..room(vec3(x, -1.5, 0.0), vec3(20.0, 3.0, 20.0)) }
}

fn with_pool(around: Option<Zone>) -> Propagator {
    let mut core = Propagator::default();
    core.scene.set_zone(ZoneId(1), pool(0.0));
    around.into_iter().for_each(|zone| core.scene.set_zone(ZoneId(0), zone));
    core
}

fn surroundings() -> [Option<Zone>; 3] {
    [None, Some(outdoors()), Some(room(Vec3::ZERO, vec3(30.0, 10.0, 30.0)))]
}

#[test]
fn the_surface_takes_30_db_and_the_treble_in_either_direction() {
    for (around, [source, listener]) in
        surroundings().into_iter().flat_map(|it| [(it.clone(), [ABOVE, BELOW]), (it, [BELOW, ABOVE])])
    {
        let mut mix = Mix::physical(with_pool(around));
        let heard = query(&mut mix.core, source, listener);
        close(heard.gain.0, -30.0 - 20.0 * ABOVE.distance(BELOW).log10(), 0.01);
        close(heard.delay, heard.distance / 2.0 * (1.0 / 343.0 + 1.0 / 1480.0), 1e-4);
        assert!(heard.cutoff.0 <= 800.0 && (heard.total - heard.gain).0 < 8.0, "{heard:?}");
        let explained = mix.core.inspector().explain(&Source::Sound(plain(1, source, LOOP).into()), listener).unwrap();
        assert!(explained.losses.iter().any(|loss| loss.cause == Cause::WaterSurface));
        close(explained.losses.iter().map(|loss| loss.gain.0).sum(), heard.total.0, 0.01);
        mix.core.sounds.set(SoundId(1), plain(1, source, LOOP));
        mix.run(listener, 90);
        close(mix.steady_db(), heard.total.0, 0.5);
    }
}

#[test]
fn under_water_sound_is_fast_and_hard_to_place_and_only_air_parts_two_pools() {
    let mut core = with_pool(None);
    core.scene.set_zone(ZoneId(2), pool(20.0));
    core.scene.set_zone(ZoneId(3), pool(-40.0));
    let heard = query(&mut core, BELOW + Vec3::X * 20.0, BELOW);
    close(heard.gain.0, -26.02, 0.01);
    close(heard.delay, 20.0 / 1480.0, 1e-5);
    close(heard.spread, 0.75, 0.01);
    close(query(&mut core, BELOW - Vec3::X * 40.0, BELOW).gain.0, -92.04, 0.01);
}

#[test]
fn a_room_within_water_is_dry_even_if_the_water_is_the_outdoors() {
    for water in [pool(0.0), Zone { medium: Medium::Water, ..outdoors() }] {
        let mut core = Propagator::default();
        core.scene.set_zone(ZoneId(0), water);
        core.scene.set_zone(ZoneId(1), room(BELOW, Vec3::splat(1.5)));
        close(query(&mut core, BELOW + Vec3::X * 0.5, BELOW).delay, 0.5 / 343.0, 1e-6);
        close(query(&mut core, BELOW + Vec3::X * 5.0, BELOW + Vec3::X * 3.0).delay, 2.0 / 1480.0, 1e-6);
    }
}

#[test]
fn diving_swaps_the_beds_and_muffles_sounds_and_tails_within_100_ms() {
    let mut rig = Rig { core: with_pool(surroundings()[2].clone()), ..Rig::default() };
    rig.core.scene.set_bed(RAIN, Bed { position: ABOVE, ..Bed::default() });
    rig.core.scene.set_bed(BedId(1), Bed { position: BELOW, ..Bed::default() });
    let mut mix = Mix::of(with_pool(surroundings()[2].clone()));
    mix.core.sounds.set(SoundId(1), plain(1, ABOVE, LOOP));
    rig.stay(Vec3::Y * 0.05, 2.0);
    mix.run(Vec3::Y * 0.05, 120);
    let in_air = mix.steady_db();
    for (height, [air, water]) in [(-0.05, [-30.0, 0.0]), (0.05, [0.0, -33.0])] {
        (0..6).for_each(|_| rig.tick(Vec3::Y * height));
        mix.run(Vec3::Y * height, 6);
        close(rig.sounding_db(RAIN), air, 1.0);
        close(rig.sounding_db(BedId(1)), water, 1.0);
        close(mix.steady_db() - in_air, air, 2.0);
    }
}
