//! Queries and debug drawing must change neither what is heard nor the result of a later query.

use glam::{Affine3A, Vec3, vec3};
use propagation_core::scene::{BodyId, ReverbMode, SoundId, Zone, ZoneId};
use propagation_core::solver::Query;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::building::{building, spot};
use crate::level::{DT, Rig};
use crate::random::{check, sequence};
use crate::yard::Yard;

/// Gives each room a floor, a ceiling and a screen in its middle. Returns the screens.
fn furnish(yard: &mut Yard, rooms: impl Iterator<Item = Vec3>) -> Vec<BodyId> {
    let furnish_one = |center: Vec3| {
        [-1.6, 1.6].into_iter().for_each(|y| _ = yard.block(center + Vec3::Y * y, vec3(6.0, 0.2, 6.0)));
        yard.block(center, vec3(0.2, 3.0, 4.0))
    };
    rooms.map(furnish_one).collect()
}

fn measure_zones(yard: &mut Yard, count: usize) {
    for id in (0..count as u64).map(ZoneId) {
        let zone = yard.core.scene.zone(id).unwrap().clone();
        yard.core.scene.set_zone(id, Zone { reverb: ReverbMode::Measured, ..zone });
    }
}

#[test]
fn what_is_heard_is_the_same_with_or_without_inspection() {
    let (mut commands, mut lines) = (0, 0);
    // Each tick has a room whose screen moves, the source of a query, and a goal for a listener who needs a new one.
    let ticks = sequence((any::<Index>(), spot(), spot()), 150);
    check(8, (ticks, building(), vec(spot(), 12), [spot(), spot()]), |(ticks, building, sounds, walk)| {
        let rooms = building.zones.len() - 1;
        let centers: Vec<Vec3> = building.zones[..rooms].iter().map(|zone| zone.transform.translation.into()).collect();
        let mut yards = [0; 2].map(|_| {
            let mut yard = Yard::default();
            yard.core = building.rig().core;
            measure_zones(&mut yard, rooms);
            (furnish(&mut yard, centers.iter().copied()), yard)
        });
        for (id, at) in (0..).zip(building.points(sounds)) {
            yards.iter_mut().for_each(|(_, yard)| yard.play(id, at));
        }
        let [mut listener, mut goal] = walk.map(|spot| building.point(spot));
        for (tick, (room, source, next_goal)) in (0..).zip(ticks) {
            listener = listener.move_towards(goal, 0.1);
            goal = if listener == goal { building.point(next_goal) } else { goal };
            let room = room.index(rooms);
            for (screens, yard) in &mut yards {
                let place = Affine3A::from_translation(centers[room] + Vec3::X * (tick % 5) as f32 / 2.0);
                yard.core.obstacles.colliders.place(screens[room], place);
                yard.core.tick(Some(listener), DT);
            }
            let [(_, left_alone), (_, inspected)] = &mut yards;
            assert_eq!(inspected.core.sounds.commands(), left_alone.core.sounds.commands(), "tick {tick}");
            assert_eq!(inspected.core.sounds.reverbs(), left_alone.core.sounds.reverbs(), "tick {tick}");
            commands += inspected.core.sounds.commands().len();
            inspected.core.sound_arrivals(SoundId(tick % 12));
            inspected.core.query(&Query::between(building.point(source), listener));
            if tick % 3 == 0 {
                inspected.core.debug_paths();
                lines += inspected.core.debug_rays().len();
            }
        }
        assert_eq!(yards[0].1.core.stats().bounced_rays, yards[1].1.core.stats().bounced_rays);
    });
    assert!(commands.min(lines) > 1000, "{commands} commands and {lines} lines");
}

#[test]
fn with_several_measured_rooms_a_result_does_not_depend_on_earlier_queries() {
    let build = |screens_at: f32| {
        let mut yard = Yard::default();
        yard.core = Rig::row(4).core;
        measure_zones(&mut yard, 4);
        let screens = furnish(&mut yard, (0..4).map(|room| Vec3::X * 6.0 * room as f32));
        let shift = move |yard: &Yard, meters: f32| {
            for (room, &screen) in screens.iter().enumerate() {
                let place = Affine3A::from_translation(Vec3::X * (6.0 * room as f32 + meters));
                yard.core.obstacles.colliders.place(screen, place);
            }
        };
        shift(&yard, screens_at);
        (yard, shift)
    };
    let (source, listener) = (vec3(-1.0, 0.0, 2.5), vec3(17.0, 0.0, 2.5));
    let (mut busy, shift) = build(0.0);
    let mut last = busy.query(source, listener);
    for meters in [2.0, 0.5, 1.2] {
        shift(&busy, meters);
        let fresh = build(meters).0.query(source, listener);
        assert_eq!(busy.query(source, listener), fresh);
        assert_ne!(std::mem::replace(&mut last, fresh).total, last.total, "the screens must matter");
    }
}
