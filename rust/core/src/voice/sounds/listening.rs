//! Finds how the listener hears one sound.

use glam::{Quat, Vec3};

use super::claims::Bar;
use super::emitter::Emitter;
use super::heard::Heard;
use super::shading::Shading;
use crate::Decibels;
use crate::locate::Stance;
use crate::reverberate::{Acoustics, RoomMix, Wet};
use crate::route::{End, Floors, Pair, PointRoutes, Route, RouteKey, Shared, Terrain, best, source_ends};
use crate::scene::{Holders, Sound};
use crate::shade::{Carriers, Obstacles, Probe, Shades, Subject};
use crate::voice::Step;
use crate::voice::glide::Shift;

/// Even the attack of a sound is lost under a reverb that is this much louder.
const BURIED: Decibels = Decibels(-25.0);
/// A dry sound that is heard stays until it is this much lower, so that it does not flicker.
const LINGERING: Decibels = Decibels(3.0);
/// A sound in plain hearing is not smoothed, so it is found again when it has shifted by this share of its distance.
const NOTICEABLE_SHIFT: f32 = 0.01;
/// A sound that is attached to the listener is carried while it is this near.
const CARRYING_METERS: f32 = 2.0;

/// The listener in one tick.
pub(crate) struct Ear<'a> {
    pub terrain: Terrain<'a>,
    pub end: End,
    /// Zero unless its motion should shift pitches, and `None` while that is not known yet.
    pub velocity: Option<Vec3>,
    pub obstacles: &'a Obstacles,
    pub carriers: &'a Carriers,
    pub holders: &'a Holders,
    pub acoustics: &'a Acoustics,
}

impl Ear<'_> {
    /// Whether a sound is the listener's own, such as a gun. That is in the listener's room and never occluded, even
    /// when it pokes through a wall.
    pub fn carries(&self, sound: &Sound) -> bool {
        sound.holders.iter().any(|holder| self.holders.contains(holder))
            && sound.position.distance(self.end.position) <= CARRYING_METERS
    }
}

/// What decides whether a sound is worth finding again.
#[derive(Clone, Copy)]
pub(super) struct Occasion {
    /// Counts the changes to the listener and the scene.
    pub epoch: u64,
    pub bar: Option<Bar>,
    pub step: Step,
}

/// When a sound was last found.
#[derive(Clone, Copy)]
pub(super) struct Found {
    epoch: u64,
    /// The scene's layout.
    layout: u64,
    /// From the listener to it.
    offset: Vec3,
    /// Routes below this were not looked for.
    floor: Decibels,
}

impl Found {
    pub const NEVER: Self = Self { epoch: 0, layout: 0, offset: Vec3::ZERO, floor: Decibels::INAUDIBLE };
}

impl Emitter {
    /// The level, relative to 1 m, that a route must have for this sound to reach the bar.
    fn floor_for(&self, bar: Option<Bar>, listener: Vec3) -> Decibels {
        let Sound { attenuation, volume, priority, position, reverb_send, .. } = &self.sound;
        let floor = bar.filter(|bar| bar.priority >= *priority && !self.has_voice()).and_then(|bar| {
            let level = if bar.priority > *priority { Decibels(f32::INFINITY) } else { bar.level };
            let loudest = self.plays.iter().map(|playing| playing.play.gain).reduce(Decibels::max)?;
            Some(
                level
                    - *volume
                    - loudest
                    - reverb_send.max(Decibels::UNITY)
                    - attenuation.advantage(position.distance(listener))?,
            )
        });
        floor.unwrap_or(Decibels::SILENT)
    }

    /// Whether it is heard straight, and has turned or come nearer by enough to tell.
    pub fn has_shifted(&self, listener: Vec3) -> bool {
        let (before, now) = (self.found.offset, self.sound.position - listener);
        self.heard.as_ref().is_some_and(|heard| heard.is_direct)
            && now.distance(before) > NOTICEABLE_SHIFT * before.length()
    }

    /// Finds how it is heard now, unless nothing has changed. If `steps` of the search are too few for that, it stays
    /// as it was.
    pub fn listen(&mut self, ear: &Ear, (routes, steps): (&mut PointRoutes, &mut Option<usize>), occasion: Occasion) {
        let Occasion { epoch, bar, step: Step { teleported, dt, .. } } = occasion;
        let floor = self.floor_for(bar, ear.end.position);
        let is_current = self.found.epoch == epoch && (self.heard.is_some() || floor >= self.found.floor);
        if is_current && !self.stale && !self.is_waiting {
            return;
        }
        let scene = ear.terrain.scene;
        let is_in_place = !self.stale && self.found.layout == scene.layout && !scene.has_custom_shape();
        let found = self.stance.filter(|stance| is_in_place && stance.doorway.is_none());
        let found = found.or_else(|| self.position().map(|position| Stance::find_resting(scene, position)));
        self.found = Found { epoch, layout: scene.layout, offset: self.sound.position - ear.end.position, floor };
        // If a tail's room has been unloaded, the tail does not burst into the open.
        if self.is_tail && found.zip(self.stance).is_some_and(|(now, before)| now.zone != before.zone) {
            self.heard.iter_mut().for_each(|heard| heard.wet = Wet::NONE);
            (self.stale, self.is_waiting) = (true, false);
            return;
        }
        let before = self.stance.filter(|_| self.is_live());
        self.stance = found.zip(before).and_then(|(found, before)| found.eased_from(&before, scene, dt)).or(found);
        let (can_wait, mut unlimited) = (!self.urgent && !teleported && !self.motion.teleported, None);
        (self.stale, self.urgent) = (self.stance != found, false);
        let is_found =
            routes.within(if can_wait { steps } else { &mut unlimited }, |routes| self.find_routes(ear, routes));
        self.is_waiting = is_found.is_none();
        let Some(wanted) = is_found else { return };
        if wanted.is_none() && self.heard.is_none() {
            return;
        }
        let heard = wanted.and_then(|(end, wet)| self.hear(ear, (&end, &wet), routes));
        self.shift = heard.zip(std::mem::replace(&mut self.heard, heard)).map(|(now, before)| {
            let volume = now.open_level - self.sound.attenuation.level(before.volume, now.best.arrival.length);
            if now.is_direct && before.is_direct && !teleported && !self.motion.teleported {
                let turn = Quat::from_rotation_arc(before.dry.direction, now.dry.direction);
                Shift { volume, gain: now.open_level - before.open_level, turn }
            } else {
                Shift { volume, gain: volume, turn: Quat::IDENTITY }
            }
        });
    }

    /// Measures what hides it, and how it is heard through that.
    pub fn cast_rays(&mut self, ear: &Ear, (routes, steps): (&mut PointRoutes, &mut Option<usize>), probe: &mut Probe) {
        // Its place was found in an earlier tick, and may name a zone that has gone.
        if self.stale || self.found.layout != ear.terrain.scene.layout || self.is_tail {
            let found = self.position().map(|position| Stance::find_resting(ear.terrain.scene, position));
            let is_easing = self.is_live() && !self.is_tail && self.stance.map(|it| it.position) == self.position();
            self.stance = if is_easing && self.found.layout == ear.terrain.scene.layout { self.stance } else { found };
        }
        let Some(wanted) = routes.within(steps, |routes| self.find_routes(ear, routes)) else { return };
        if let Some((end, _)) = &wanted {
            let mut shades = std::mem::take(&mut self.shading.shades);
            self.measure(&mut shades, ear, end, (routes, probe));
            self.shading.shades = shades;
        }
        self.heard = wanted.and_then(|(end, wet)| self.hear(ear, (&end, &wet), routes));
        self.shading.note(self.sound.position, ear);
    }

    /// Casts the same rays again, and keeps nothing of them.
    pub fn repeat_rays(&self, ear: &Ear, routes: &mut PointRoutes, probe: &mut Probe) {
        let Some(end) = self.end_now(ear, routes).filter(|_| self.is_shaded(ear)) else { return };
        self.find(ear, &end, routes, Decibels::INAUDIBLE, Decibels::SILENT);
        self.measure(&mut self.shading.shades.clone(), ear, &end, (routes, probe));
    }

    /// Its place in the scene as that is now.
    pub fn end_now(&self, ear: &Ear, routes: &mut PointRoutes) -> Option<End> {
        Some(self.end_from(&Stance::find_resting(ear.terrain.scene, self.position()?), ear, routes))
    }

    /// The end that this listener hears it from.
    fn end_from(&self, stance: &Stance, ear: &Ear, routes: &mut PointRoutes) -> End {
        let (scene, settings) = (ear.terrain.scene, ear.terrain.settings);
        if ear.carries(&self.sound) {
            return End { position: stance.position, ..ear.end };
        }
        let ends = source_ends(End::of(stance, scene), scene, ear.obstacles, &self.sound.carriers);
        let &[back, front] = ends.as_slice() else { return ends[0] };
        let mut level_from = |end: &End| {
            let dry = self.find(ear, end, routes, Decibels::INAUDIBLE, Decibels::UNITY).first().map(Route::level);
            let wet = if self.sound.rings(settings) { ear.acoustics.wet(scene, end, None) } else { Wet::NONE };
            dry.unwrap_or(Decibels::SILENT).and(wet.level()) + end.zone_volume(scene)
        };
        if level_from(&back) >= level_from(&front) { back } else { front }
    }

    /// Where it excites the rooms from. What the listener carries may be beyond the wall, so that does it from the listener.
    fn ringing_end<'a>(&self, ear: &'a Ear, end: &'a End) -> &'a End {
        if ear.carries(&self.sound) { &ear.end } else { end }
    }

    /// Whether colliders can hide it from this listener.
    pub fn is_shaded(&self, ear: &Ear) -> bool {
        let (sound, settings) = (&self.sound, ear.terrain.settings);
        sound.routed && sound.occluded && settings.enabled && settings.direct_line_of_sight && !ear.carries(sound)
    }

    fn measure(&self, shades: &mut Shades, ear: &Ear, end: &End, (routes, probe): (&mut PointRoutes, &mut Probe)) {
        let pair = Pair { source: end, listener: &ear.end, shared: Shared::Listener };
        let subject = Subject {
            source: end.position,
            carriers: [&self.sound.carriers, ear.carriers],
            range: self.sound.attenuation.range(),
            recurs: true,
        };
        shades.measure(probe, (ear.obstacles, &ear.terrain), (routes, pair), subject);
    }

    /// Returns its place and its reverb, unless nothing of it can be heard.
    fn find_routes(&self, ear: &Ear, routes: &mut PointRoutes) -> Option<(End, Wet)> {
        let stance = self.stance.as_ref()?;
        // No route is shorter than the straight line, so this saves the search.
        if self.sound.attenuation.max_distance.is_some_and(|range| stance.position.distance(ear.end.position) >= range)
        {
            return None;
        }
        let end = self.end_from(stance, ear, routes);
        let (floor, rings) = (self.found.floor - self.zone_volume(ear, &end), self.sound.rings(ear.terrain.settings));
        let is_one_space = end.zone.zip(ear.end.zone).is_none_or(|(source, listener)| source == listener);
        let may_reach =
            || ear.acoustics.most_from(ear.terrain.scene, &end).is_none_or(|most| most > 0.0 && most >= floor.power());
        let has_wet = rings && (is_one_space || may_reach());
        let wet =
            if has_wet { ear.acoustics.wet(ear.terrain.scene, self.ringing_end(ear, &end), None) } else { Wet::NONE };
        // A dry sound that its own reverb buries is not worth searching for.
        let buried = if has_wet && !is_one_space { self.buried_below(ear, &end, &wet) } else { Decibels::SILENT };
        let lingering =
            if self.heard.as_ref().is_some_and(|heard| heard.has_dry) { LINGERING } else { Decibels::UNITY };
        let floor = if is_one_space && rings { Decibels::INAUDIBLE } else { floor.max(buried - lingering) };
        // One that is waiting for a voice needs only a level, and that is its loudest route's.
        let others = if self.found.floor > Decibels::SILENT && !self.is_live() { Decibels::UNITY } else { buried };
        (!self.find(ear, &end, routes, floor, others).is_empty() || has_wet).then_some((end, wet))
    }

    /// The level below which its dry sound is lost under this reverb, once the two have been mixed for the listener.
    fn buried_below(&self, ear: &Ear, end: &End, wet: &Wet) -> Decibels {
        let straight = end.position.distance(ear.end.position);
        let meters = ear.acoustics.field.way_from(end).map_or(straight, |(meters, _)| meters);
        wet.level() + BURIED - RoomMix::of(&self.sound, wet.strength, meters, ear.terrain.settings).clarity
    }

    /// From the routes that have just been found.
    fn hear(&mut self, ear: &Ear, (end, wet): (&End, &Wet), routes: &mut PointRoutes) -> Option<Heard> {
        if !self.is_shaded(ear) {
            self.shading = Shading::default();
        }
        self.shading.has_new_route = !self.shading.shades.cover(routes.found());
        let found = routes.shade(&self.shading.shades, ear.end.position);
        let best = best(found, self.kept_route(), ear.terrain.settings).copied();
        let best = best.or_else(|| ear.acoustics.stand_in_route(end, wet))?;
        let wet = if self.sound.rings(ear.terrain.settings) {
            ear.acoustics.along(ear.terrain.scene, self.ringing_end(ear, end), wet, &best)
        } else {
            Wet::NONE
        };
        Some(Heard::of(&self.sound, wet, (found, best), self.zone_volume(ear, end), ear.terrain.settings))
    }

    pub fn find<'a>(
        &self,
        ear: &Ear,
        end: &End,
        routes: &'a mut PointRoutes,
        loudest: Decibels,
        others: Decibels,
    ) -> &'a [Route] {
        let pair = Pair { source: end, listener: &ear.end, shared: Shared::Listener };
        routes.find(&ear.terrain, pair, self.sound.routed, Floors { loudest: loudest.max(Decibels::INAUDIBLE), others })
    }

    pub fn kept_route(&self) -> Option<RouteKey> {
        self.heard.as_ref().map(|heard| heard.best.key)
    }

    pub fn zone_volume(&self, ear: &Ear, end: &End) -> Decibels {
        let applies = self.sound.routed && ear.terrain.settings.enabled;
        if applies { self.ringing_end(ear, end).zone_volume(ear.terrain.scene) } else { Decibels::UNITY }
    }
}
