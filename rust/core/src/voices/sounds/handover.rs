//! With several listeners, hands each sound to the one who hears it loudest.

use super::attempt::{Attempt, OutOfSteps, Parts, SoundContext};
use super::emitter::{Emitter, Emitters};
use super::ray_budget::OcclusionState;
use super::reflecting::FoundReflections;
use super::update::SolveKey;
use crate::occlusion::OcclusionTracer;
use crate::solver::SoundMix;
use crate::units::Decibels;
use crate::voices::HANDOVER_MARGIN;

/// A sound is tried for the other listeners once in this many ticks: the first if it is live, and else the second.
const TICKS_PER_TRIAL: [usize; 2] = [8, 32];
/// A path or a reverb that is this far below the level to beat is not looked for.
const NEGLIGIBLE: Decibels = Decibels(-12.0);
/// One listener measures the occlusion of at most this many trials in a tick, besides those that cannot wait.
const MEASURED_TRIALS: usize = 2;
/// Two listeners hear a sound alike if its levels are this close.
const ALIKE: Decibels = Decibels(0.3);

/// Why a trial must be repeated in the next tick.
enum Postponed {
    ForSteps,
    ForRays,
}

/// Tries the sounds that are due for one listener, and takes over those that it hears louder. `count` counts the ticks.
/// Returns whether a trial is waiting for the portal search.
pub(super) fn claim(
    emitters: &mut Emitters,
    context: &mut SoundContext,
    tracer: &mut OcclusionTracer,
    count: usize,
) -> bool {
    let (index, has_jumped) = (context.listener.index, context.tick.teleported || context.tick.crossed_water);
    let (mut measurements, mut is_waiting) =
        ([MEASURED_TRIALS, context.listener.world.settings.max_sound_voices], false);
    // The order turns, so that the same sounds do not always get the rays.
    let slots = emitters.slot_count();
    for slot in (0..slots).map(|step| (count + step) % slots) {
        let Some(emitter) = emitters.contains_slot(slot).then(|| &mut emitters[slot]) else { continue };
        let was_postponed = std::mem::take(&mut emitter.postponed[index]);
        let is_turn = || (count + slot).is_multiple_of(TICKS_PER_TRIAL[usize::from(!emitter.is_live())]);
        // What is still travelling from a stopped sound stays with its listener, since its room may have gone.
        let is_due = emitter.is_contested || (!emitter.is_detached && (has_jumped || was_postponed || is_turn()));
        if emitter.listener != index && is_due {
            let is_urgent = emitter.is_contested || has_jumped;
            let tried = emitter.try_for(context, tracer, &mut measurements[usize::from(is_urgent)], !is_urgent);
            emitter.postponed[index] = tried.is_err();
            is_waiting |= matches!(tried, Err(Postponed::ForSteps));
        }
    }
    is_waiting
}

impl Emitter {
    /// Whether another listener, for whom the sound has this mix, should have it. A listener's own sound is always
    /// theirs. Where `max_db` makes it alike for both, the nearer has it.
    fn is_won_by(&self, rival: &SoundMix, is_rivals_own: bool) -> bool {
        let Some(own) = self.mix.as_ref().filter(|_| self.is_carried || !is_rivals_own) else {
            return rival.level.is_audible();
        };
        let margin = if self.has_voice() { HANDOVER_MARGIN } else { ALIKE };
        let excess = |mix: &SoundMix| self.sound.attenuation.excess(self.sound.volume, mix.best.arrival.length);
        let is_nearer = || rival.level + ALIKE > own.level && excess(rival) > excess(own) + margin;
        (is_rivals_own || !self.is_carried) && (rival.level > own.level + margin || is_nearer())
    }

    /// `measurements` is how many more trials may cast rays.
    fn try_for(
        &mut self,
        context: &mut SoundContext,
        tracer: &mut OcclusionTracer,
        measurements: &mut usize,
        can_wait: bool,
    ) -> Result<(), Postponed> {
        let (listener, threshold) = (context.listener, context.threshold);
        let Some((position, gain)) = self.position().zip(self.loudest_play()) else { return Ok(()) };
        let (level, is_carried) =
            (self.mix.as_ref().map_or(Decibels::INAUDIBLE, |mix| mix.level), listener.carries(&self.sound));
        let floors = [
            self.floor_to_reach(level + NEGLIGIBLE, listener.endpoint.position),
            threshold.and_then(|threshold| self.floor_for(threshold, listener.endpoint.position)),
        ];
        let floor = floors.into_iter().flatten().fold(Decibels::SILENT, Decibels::max);
        let attempt =
            Attempt { sound: &self.sound, mid_air: &self.mid_air, before: None, floor, is_live: false, can_wait };
        let (mut occlusion, location) = (OcclusionState::default(), self.locate(listener.world.scene));
        let mut parts = self.parts.is_some().then(Parts::default);
        let may_get_voice = |mix: &SoundMix| {
            self.has_voice()
                || threshold.is_none_or(|it| (self.sound.priority, mix.level + gain) >= (it.priority, it.level))
        };
        let mut winning_mix = |attempt: Attempt, tracer: Option<&mut OcclusionTracer>| {
            let solved = match (self.sound.shape.as_ref().zip(parts.as_mut()), &location) {
                (Some((shape, parts)), _) => attempt.of_shape(context, shape, parts, &mut occlusion.paths, tracer),
                (None, Some(location)) => attempt.of_point(context, location, &mut occlusion.paths, tracer),
                (None, None) => Ok(None),
            };
            let mix = solved.map_err(|OutOfSteps| Postponed::ForSteps)?;
            Ok(mix.filter(|mix| may_get_voice(mix) && self.is_won_by(mix, is_carried)))
        };
        // Most trials fail even with no occlusion, and so need no rays.
        if winning_mix(attempt, None)?.is_none() {
            return Ok(());
        }
        let tracer = listener.can_occlude(&self.sound).then_some(tracer);
        *measurements = measurements.checked_sub(tracer.is_some().into()).ok_or(Postponed::ForRays)?;
        let Some(mix) = winning_mix(Attempt { floor: Decibels::SILENT, is_live: true, ..attempt }, tracer)? else {
            return Ok(());
        };
        occlusion.mark_measured(position, listener);
        if let Some((own, parts)) = self.parts.as_deref_mut().zip(parts) {
            *own = parts;
        }
        (self.listener, self.is_carried, self.location) = (listener.index, is_carried, location);
        (self.mix, self.occlusion, self.reflections) = (Some(mix), occlusion, FoundReflections::default());
        (self.solved, self.stale, self.is_waiting, self.instant_change) = (SolveKey::NEVER, true, false, None);
        Ok(())
    }
}
