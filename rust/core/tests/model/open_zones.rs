//! Zones that have no walls.

use glam::{Vec3, vec3};
use propagation_core::inspect::{Source, level_faults};
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{Bed, BedId, PortalFault, PortalId, SoundId, Zone, ZoneId};
use propagation_core::solver::Query;
use propagation_core::{Decibels, Propagator};

use crate::level::*;
use crate::mix::{Mix, plain};
use crate::random::{check, vec3_in};

const PORCH: ZoneId = ZoneId(50);
const MIDDLE: Vec3 = vec3(-20.0, 0.0, 0.0);
const BIRDS: BedId = BedId(7);

fn porch() -> Zone {
    Zone { enclosed: false, entry_fade_meters: 2.0, ..room(MIDDLE, vec3(10.0, 3.0, 10.0)) }
}

/// One room at the origin, the outdoors, and the porch.
fn garden() -> Rig {
    let mut rig = Rig::row(1);
    rig.core.scene.set_zone(PORCH, porch());
    rig
}

#[test]
fn dry_sound_crosses_an_open_zone_as_if_it_were_not_there() {
    check(
        100,
        (vec3_in(Vec3::splat(-30.0), Vec3::splat(5.0)), vec3_in(Vec3::splat(-30.0), Vec3::splat(5.0))),
        |(source, listener)| {
            let [source, listener] = [source, listener].map(|point| point.with_y(0.0) + Vec3::Z * 12.0);
            let gain = |mut rig: Rig| rig.core.query(&Query::between(source, listener)).map(|result| result.gain);
            assert_eq!(gain(garden()), gain(Rig::row(1)));
        },
    );
    let mut rig = garden();
    assert_eq!(level_faults(&mut rig.core.scene), []);
    rig.tick(MIDDLE);
    assert_eq!([rig.core.listener_zone(), rig.core.scene.zone_at(MIDDLE)], [Some(PORCH); 2]);
}

#[test]
fn a_step_on_the_floor_rings_more_the_deeper_in_it_is_with_or_without_other_zones() {
    let mut alone = Propagator::default();
    alone.scene.set_zone(PORCH, porch());
    for mut core in [garden().core, alone] {
        let gains = [6.0, 4.5, 4.0, 3.0, 0.0].map(|x| {
            let heard = query(&mut core, MIDDLE + vec3(x, -1.55, 0.0), MIDDLE + Vec3::X * x);
            (heard.total - heard.gain).0
        });
        assert!(gains[0] < 0.1 && gains.is_sorted() && gains[2] > 0.3 && gains[4] > 1.5, "{gains:?}");
        close(gains[3], gains[4], 0.01);
    }
}

#[test]
fn playback_and_queries_from_either_end_agree_about_an_open_zone_s_reverb() {
    for listener in [MIDDLE + Vec3::Z * 3.0, MIDDLE + Vec3::Z * 12.0, Vec3::ZERO] {
        let mut mix = Mix::physical(garden().core);
        let total = query(&mut mix.core, MIDDLE, listener).total;
        for search_root in [SearchRoot::Source, SearchRoot::Listener] {
            let floor = total - Decibels(0.1);
            let asked = mix.core.query(&Query { search_root, floor, ..Query::between(MIDDLE, listener) });
            close(asked.unwrap().total.0, total.0, 0.1);
        }
        mix.core.sounds.set(SoundId(1), plain(1, MIDDLE, LOOP));
        mix.run(listener, 90);
        close(mix.steady_db(), total.0, 0.3);
    }
}

#[test]
fn a_shut_room_keeps_out_an_open_zone_s_reverb_and_beds() {
    let mut rig = garden();
    rig.core.scene.remove_portal(PortalId(0));
    rig.core.scene.set_bed(BIRDS, Bed { position: MIDDLE, ..Bed::default() });
    rig.edit_zone(PORCH, |zone| *zone = Zone { enclosed: false, ..room(MIDDLE, Vec3::splat(100.0)) });
    assert_eq!(rig.core.query(&Query::between(MIDDLE, Vec3::ZERO)), None);
    assert!(rig.solved_db(BIRDS, Vec3::ZERO) < -100.0);
    assert_eq!(rig.core.listener_zone(), Some(ZoneId(0)));
}

#[test]
fn a_bed_comes_from_its_open_zone_and_rises_smoothly_to_all_round() {
    let mut rig = garden();
    rig.core.scene.set_bed(BIRDS, Bed { position: MIDDLE, ..Bed::default() });
    let mut before = None::<(f32, Vec3)>;
    for step in (0..=800).rev() {
        let listener = MIDDLE + Vec3::Z * step as f32 / 20.0;
        let level = rig.solved_db(BIRDS, listener);
        let [arrival] = rig.arrivals(BIRDS)[..] else { panic!("{:?}", rig.arrivals(BIRDS)) };
        let focus = arrival.direction * (1.0 - arrival.spread);
        if let Some((level_before, focus_before)) = before.replace((level, focus)) {
            assert!(
                (-0.01..0.3).contains(&(level - level_before)) && focus.distance(focus_before) < 0.05,
                "{listener}"
            );
        } else {
            assert!(level < -25.0 && focus.z < -0.95, "{level}, {focus}");
        }
        let explained = rig.core.inspector().explain(&Source::Bed(BIRDS), listener).unwrap();
        close(explained.total.0, level, 0.01);
        close(rig.solved_db(RAIN, listener), 0.0, 0.01);
    }
    assert_eq!(before, Some((0.0, Vec3::ZERO)));
}

#[test]
fn a_forest_muffles_the_part_of_a_line_that_is_in_it() {
    let (mut rig, [source, listener]) = (garden(), [-20.0, 2.0].map(|z| MIDDLE + Vec3::Z * z));
    let open = query(&mut rig.core, source, listener).gain;
    rig.edit_zone(PORCH, |zone| zone.muffling_db_per_meter = 0.5);
    close((query(&mut rig.core, source, listener).gain - open).0, -3.5, 0.01);
    let explained = rig.core.inspector().explain(&Source::Sound(plain(1, source, LOOP).into()), listener).unwrap();
    close(explained.losses.iter().map(|loss| loss.gain.0).sum(), explained.total.0, 0.01);
}

#[test]
fn a_portal_that_names_an_open_zone_leads_to_what_is_beneath_and_is_reported() {
    let mut rig = garden();
    let before = query(&mut rig.core, MIDDLE, Vec3::ZERO);
    rig.edit_portal(0, |portal| portal.zones = [Some(PORCH), Some(ZoneId(0))]);
    assert_eq!(query(&mut rig.core, MIDDLE, Vec3::ZERO), before);
    assert_eq!(rig.core.scene.portal_faults(PortalId(0)), [PortalFault::NoWalls(PORCH)]);
}
