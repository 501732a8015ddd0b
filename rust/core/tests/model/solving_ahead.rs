//! A worker that solves between ticks must not change what is heard, wherever it is interrupted.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use assert_no_alloc::{assert_no_alloc, reset_violation_count, violation_count};
use glam::{Vec3, vec3};
use propagation_core::geometry::{CustomGeometry, CustomShape};
use propagation_core::scene::{
    BedId, BodyId, Formula, Hit, Material, Navigation, PartId, PortalId, Profile, RayCaster, RayStatistics,
    ReverbFormula, Sound, SoundId, Zone, ZoneId,
};
use propagation_core::{AheadSolver, Decibels, Propagator, SolveAhead};

use crate::building::{building, spot};
use crate::level::*;
use crate::random::{check, sequence};
use crate::sound_rig::SoundRig;
use crate::yard::Yard;

#[derive(Default)]
struct Worker(AheadSolver, SolveAhead);

impl Worker {
    fn run(&mut self, core: &mut Propagator, is_recalled: bool) {
        if core.has_work_ahead() {
            core.lend(&mut self.1);
            self.0.run(&mut self.1, &AtomicBool::new(is_recalled));
            core.take_back(&mut self.1);
        }
    }
}

fn with_worker(rig: Rig) -> (SoundRig, Worker) {
    let mut rig = SoundRig::of(rig);
    rig.core.set_has_worker(true);
    (rig, Worker::default())
}

fn level(rig: &SoundRig, play: u64) -> f32 {
    let params = rig.voices.values().find(|voice| voice.0 == play).and_then(|voice| voice.1);
    params.map_or(-80.0, |params| Decibels::from_amplitude(params.gain).0.max(-80.0))
}

#[test]
fn a_walk_past_a_swinging_door_ends_in_the_same_levels_however_often_the_worker_is_recalled() {
    check(12, (building(), sequence(spot(), 6), spot(), spot()), |(building, sources, from, to)| {
        let [from, to] = [from, to].map(|spot| building.point(spot));
        let levels = [None, Some(1), Some(3), Some(usize::MAX)].map(|ticks_per_recall| {
            let (mut rig, mut worker) = with_worker(building.rig());
            rig.core.set_has_worker(ticks_per_recall.is_some());
            for (id, position) in (0..).zip(building.points(sources.clone())) {
                rig.set(id, Sound { reverberant: false, ..sound(id, position, LOOP) });
            }
            for tick in 1..300usize {
                let share = (tick as f32 / 120.0).min(1.0);
                if let Some(mut door) = rig.core.scene.portal(PortalId(0)).map(|portal| portal.door) {
                    door.openness = share;
                    rig.core.scene.set_door(PortalId(0), door);
                }
                rig.run(from.lerp(to, share), 1);
                worker.run(&mut rig.core, ticks_per_recall.is_some_and(|ticks| tick.is_multiple_of(ticks)));
            }
            let beds = building.beds.iter().zip(0..).map(|(_, id)| {
                let power = rig.core.arrivals(BedId(id)).map(|it| it.0.gain.power()).sum();
                Decibels::from_power(power).0.max(-80.0)
            });
            beds.chain((0..sources.len() as u64).map(|id| level(&rig, id))).collect::<Vec<_>>()
        });
        for other in &levels[1..] {
            other.iter().zip(&levels[0]).for_each(|(&actual, &expected)| close(actual, expected, 0.5));
        }
    });
}

/// A physics engine that knows one endless wall, at Z = -3. The copy of the colliders lacks it.
#[derive(Default)]
struct UncopiedWall {
    is_there: Cell<bool>,
    casts: Cell<usize>,
}

impl RayCaster for UncopiedWall {
    fn cast(&self, from: Vec3, to: Vec3, _: &[BodyId]) -> Option<Hit> {
        self.casts.set(self.casts.get() + 1);
        let share =
            Some((from.z + 3.0) / (from.z - to.z)).filter(|it| self.is_there.get() && (0.0..1.0).contains(it))?;
        let (normal, part) = (Vec3::Z * (from.z - to.z).signum(), PartId { body: BodyId(9), index: 0 });
        Some(Hit { point: from.lerp(to, share), normal, part })
    }

    fn part_around(&self, _: Vec3, _: &[BodyId]) -> Option<PartId> {
        None
    }

    fn material(&self, _: PartId) -> Material {
        Material::default()
    }
}

#[test]
fn a_wall_that_only_the_physics_engine_knows_occludes_in_every_tick_until_it_goes() {
    let ((mut rig, mut worker), wall) = (with_worker(Rig::default()), Rc::new(UncopiedWall::default()));
    rig.core.obstacles.live = Some(wall.clone());
    (1..5).for_each(|id| rig.set(id, sound(id, vec3(id as f32, 0.0, -6.0), LOOP)));
    let mut step = 0.0;
    for is_there in [false, true, false, true] {
        wall.is_there.set(is_there);
        for tick in 0..400 {
            step += 0.005;
            rig.run(Vec3::X * step, 1);
            for id in (1..5).filter(|_| tick > 12) {
                close(rig.core.sound_arrivals(SoundId(id))[0].occlusion.amount, f32::from(is_there), 0.0);
            }
            let casts = wall.casts.get();
            worker.run(&mut rig.core, false);
            assert_eq!(wall.casts.get(), casts);
        }
    }
}

#[test]
fn the_worker_takes_the_rays_from_the_tick_and_neither_allocates() {
    let (mut rig, mut worker) = with_worker(Rig::row(6));
    (1..6).for_each(|id| rig.set(id, sound(id, vec3(6.0 * id as f32, 0.0, 2.0), LOOP)));
    let (mut in_ticks, mut ahead) = (0, 0);
    for tick in 0..600 {
        let mut count = |rays: &mut usize, act: &mut dyn FnMut(&mut Propagator)| {
            let before = rig.core.stats().rays;
            assert_no_alloc(|| act(&mut rig.core));
            *rays += rig.core.stats().rays - before;
        };
        count(&mut in_ticks, &mut |core| _ = core.tick(Some(Vec3::Z * 2.0 * (tick as f32 / 40.0).sin()), DT));
        count(&mut ahead, &mut |core| worker.run(core, false));
        if tick == 300 {
            (in_ticks, ahead) = Default::default();
            reset_violation_count();
        }
    }
    assert!(ahead > 100 + 5 * in_ticks, "{ahead} and {in_ticks}");
    assert_eq!(violation_count(), 0);
}

#[test]
fn a_worker_that_is_always_recalled_among_its_rays_leaves_their_budget_to_the_tick() {
    /// It is asked for a detour for each occluded sound.
    struct Recalling(AtomicBool);
    impl Navigation for Recalling {
        fn find_path(&self, _: Vec3, _: Vec3, _: &mut Vec<Vec3>) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let (mut yard, Worker(mut solver, mut work)) = (Yard::default(), Worker::default());
    let recalling = Arc::new(Recalling(AtomicBool::new(false)));
    yard.configure(|settings| settings.rays_per_tick = 10_000);
    yard.core.obstacles.navigation = Some(recalling.clone());
    yard.core.set_has_worker(true);
    (0..30).for_each(|id| yard.play(id, vec3(0.1 * id as f32, 0.0, -6.0)));
    for tick in 0..40 {
        if tick == 20 {
            yard.block(Vec3::Z * -3.0, vec3(200.0, 200.0, 0.2));
        }
        yard.run(Vec3::ZERO, 1);
        recalling.0.store(false, Ordering::Relaxed);
        yard.core.lend(&mut work);
        solver.run(&mut work, &recalling.0);
        yard.core.take_back(&mut work);
    }
    (0..30).for_each(|id| close(yard.heard(id).occlusion.amount, 1.0, 0.0));
}

#[test]
fn nothing_is_lent_while_a_solve_may_call_the_game_s_scripts() {
    struct Script;
    impl CustomGeometry for Script {
        fn contains(&self, _: Vec3) -> bool {
            false
        }
        fn closest_surface_point(&self, _: Vec3) -> Option<Vec3> {
            None
        }
    }
    impl ReverbFormula for Script {
        fn profile(&self, _: &RayStatistics, _: f32) -> Option<Profile> {
            None
        }
    }
    let (mut rig, _) = with_worker(Rig::row(2));
    rig.set(1, sound(1, Vec3::X * 6.0, LOOP));
    let (plain, formula) = (room(Vec3::Y * 50.0, ROOM), Some(Formula(Arc::new(Script), 1)));
    for (zone, formula, is_lent) in [
        (Zone { custom: Some(CustomShape(Arc::new(Script))), ..plain.clone() }, None, false),
        (Zone { formula: formula.clone(), ..plain.clone() }, None, false),
        (plain.clone(), formula, false),
        (plain, None, true),
    ] {
        rig.core.scene.set_zone(ZoneId(7), zone);
        rig.core.set_formula(formula);
        rig.run(Vec3::ZERO, 1);
        assert_eq!(rig.core.has_work_ahead(), is_lent);
    }
}
