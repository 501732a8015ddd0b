//! Solves the point sounds: the urgent ones in the tick, and the rest on a worker before it, if one has had the time.

use arrayvec::ArrayVec;

use super::allocation::Allocation;
use super::attempt::SoundContext;
use super::scheduler::URGENT_STEPS_PER_TICK;
use super::{ListenerSolver, ListenerTick, Sounds, handover};
use crate::paths::PathFinder;
use crate::settings::MAX_LISTENERS;
use crate::slots::Slot;
use crate::solver::Listener;
use crate::voices::Tick;

impl Sounds {
    /// Solves each sound that is due for its own listener, and then lets the other listeners try for it.
    pub(super) fn solve(&mut self, listening: &mut [ListenerTick], ticks: &[Tick]) {
        self.solvers.resize_with(listening.len(), ListenerSolver::default);
        let has_teleported = ticks.iter().any(|tick| tick.teleported);
        let mut claimants = ArrayVec::<_, MAX_LISTENERS>::new();
        for (index, (ListenerTick { listener, tracer }, solver)) in
            listening.iter_mut().zip(&mut self.solvers).enumerate()
        {
            let (ListenerSolver { finder, scheduler, ray_budget, is_solved_ahead }, tick) = (solver, ticks[index]);
            let (steps, is_solved_ahead) = (scheduler.steps(), std::mem::take(is_solved_ahead));
            let mut context = listener.as_ref().map(|listener| {
                let context = context_for(listener, finder, steps, &self.allocation, tick);
                // After a teleport, the last tick's levels say nothing about who can win a voice.
                SoundContext { threshold: context.threshold.filter(|_| !has_teleported), ..context }
            });
            scheduler.solve_urgent(&mut self.emitters, index, context.as_mut(), tick);
            let Some(mut context) = context else { continue };
            if is_solved_ahead {
                ray_budget.spend_on_urgent(&mut self.emitters, &mut context, tracer);
            } else {
                scheduler.solve_in_turn(&mut self.emitters, &mut context);
                ray_budget.spend(&mut self.emitters, &mut context, tracer);
            }
            claimants.push((context, tracer, scheduler));
        }
        if ticks.len() > 1 {
            self.ticks += 1;
            for (context, tracer, scheduler) in &mut claimants {
                scheduler.is_trial_waiting = handover::claim(&mut self.emitters, context, tracer, self.ticks);
            }
            self.emitters.iter_mut().for_each(|(_, emitter)| emitter.is_contested = false);
        }
    }

    /// Gives one listener's sounds the turns and the rays of the next tick. See [`SoundContext::worker`].
    pub(crate) fn solve_ahead(
        &mut self,
        ListenerTick { listener, tracer }: ListenerTick,
        tick: Tick,
        worker: &dyn Fn(Slot) -> bool,
    ) {
        let Some(listener) = &listener else { return };
        if !self.is_solved_ahead(listener.index) {
            let ListenerSolver { finder, scheduler, ray_budget, is_solved_ahead } = &mut self.solvers[listener.index];
            let context = context_for(listener, finder, scheduler.steps(), &self.allocation, tick);
            let mut context = SoundContext { worker: Some(worker), ..context };
            scheduler.solve_in_turn(&mut self.emitters, &mut context);
            if !context.is_recalled {
                ray_budget.spend(&mut self.emitters, &mut context, tracer);
            }
            *is_solved_ahead = !context.is_recalled;
        }
    }

    /// Whether a worker has done all that it can for a listener's next tick.
    pub(crate) fn is_solved_ahead(&self, listener: usize) -> bool {
        self.len() == 0 || self.solvers.get(listener).is_none_or(|solver| solver.is_solved_ahead)
    }

    /// Has this tick solve an emitter again, because a worker solved it with a copy of the colliders that was wrong.
    pub(crate) fn solve_again(&mut self, slot: Slot) {
        let emitter = &mut self.emitters[slot];
        emitter.distrust_copy();
        (emitter.stale, emitter.owes_solve) = (true, true);
    }

    /// Has this tick measure again every sound that has been measured since the last one began.
    pub(crate) fn measure_latest_again(&mut self) {
        self.emitters.iter_mut().for_each(|(_, emitter)| emitter.owes_rays |= emitter.occlusion.age == 0.0);
    }
}

fn context_for<'a>(
    listener: &'a Listener<'a>,
    finder: &'a mut PathFinder,
    steps: usize,
    allocation: &Allocation,
    tick: Tick,
) -> SoundContext<'a> {
    finder.follow_root_zone(listener.world.scene);
    let urgent_steps = listener.world.is_real_time.then_some(URGENT_STEPS_PER_TICK);
    let (threshold, loudest) = (allocation.threshold(listener.world.settings), allocation.loudest());
    SoundContext { listener, finder, steps, urgent_steps, threshold, tick, loudest, worker: None, is_recalled: false }
}
