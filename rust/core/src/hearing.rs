//! How a sound at one point arrives at another, for game logic.
//!
//! An answer depends on the scene and the two points alone: not on the listener, the culling or what was asked before.

use std::cell::LazyCell;

use glam::Vec3;

use crate::inspect::{Account, Cause, Item, Trail};
use crate::locate::is_usable_point;
use crate::reverberate::{Acoustics, Decays, Formula, Site, Wet};
use crate::route::{
    Arrival, End, Floors, KnownEnds, Pair, PointRoutes, Portals, Shared, Terrain, best, merge, most_power,
    one_per_opening,
};
use crate::scene::{Attenuation, Scene, Sound};
use crate::shade::{Carriers, Obstacles, Probe, Shades, Subject};
use crate::{Decibels, Hertz, Settings};

/// The search now and then underrates a route by nearly this, which must not hide a sound that is just loud enough.
const SEARCH_MARGIN: Decibels = Decibels(3.0);

/// Two points, and how much is wanted of the answer.
#[derive(Clone, Debug)]
pub struct Question {
    /// Where the sound is made.
    pub source: Vec3,
    /// Where it is heard.
    pub listener: Vec3,
    /// Questions in a row that share this end share one search.
    pub shared: Shared,
    /// A total below this gets no answer, which saves searching for it.
    pub floor: Decibels,
    /// Whether colliders hide the sound.
    pub occluded: bool,
    /// Whether it makes rooms ring.
    pub reverberant: bool,
    /// The bodies that the source and the listener ride on.
    pub carriers: [Carriers; 2],
    /// The sound's range, in metres.
    pub range: f32,
}

impl Question {
    /// Asks about anything audible.
    pub fn between(source: Vec3, listener: Vec3) -> Self {
        let (floor, carriers, range) = (Decibels::INAUDIBLE, Default::default(), Attenuation::default().range());
        Self { source, listener, shared: Shared::Source, floor, occluded: true, reverberant: true, carriers, range }
    }

    /// Asks about one sound.
    pub(crate) fn about(sound: &Sound, listener: Vec3) -> Self {
        Self {
            occluded: sound.occluded,
            reverberant: sound.reverberant,
            carriers: [sound.carriers.clone(), Carriers::new()],
            range: sound.attenuation.range(),
            ..Self::between(sound.position, listener)
        }
    }
}

/// How a sound arrives.
#[derive(Clone, Debug, PartialEq)]
pub struct Reception {
    /// The dry sound, relative to the same sound at 1 m in the open.
    pub gain: Decibels,
    /// The same with its reverb.
    pub total: Decibels,
    /// The seconds that the reverb takes to fall 60 dB. 0 if there is none.
    pub decay: f32,
    /// Where its treble ends.
    pub cutoff: Hertz,
    /// Metres along the best route.
    pub distance: f32,
    /// Seconds along the best route.
    pub delay: f32,
    /// A unit vector from the listener towards the best route's last bend.
    pub direction: Vec3,
    /// From 0 (a point) to 1 (all round).
    pub spread: f32,
    /// The best route's portals, from the source.
    pub portals: Portals,
    /// How far colliders hide the best route, from 0 to 1.
    pub occlusion: f32,
}

#[derive(Default)]
pub(crate) struct Hearing {
    pub routes: PointRoutes,
    /// The scene's revision at the last question.
    revision: Option<u64>,
    ends: KnownEnds,
    probe: Probe,
    /// What its bounced rays depend on.
    surveyed: Option<(Vec3, u64, Settings, Carriers)>,
    /// The tick of the last question.
    ticks: u64,
    acoustics: Acoustics,
    /// What the energy balance was solved for, and whether `decays` has followed it.
    balanced: Option<(End, u64, u64, u64)>,
    decays: (Decays, bool),
    /// The source, the listener and the reverb of the last answer.
    answered: Option<([End; 2], Wet)>,
}

/// What a question is answered from.
pub(crate) struct World<'a> {
    pub scene: &'a mut Scene,
    pub obstacles: &'a Obstacles,
    pub settings: Settings,
    pub formula: Option<&'a Formula>,
    /// A script's formula may give another answer in each tick.
    pub ticks: u64,
}

impl Hearing {
    pub fn answer(&mut self, world: World, question: &Question) -> Option<Reception> {
        let World { scene, obstacles, ref settings, formula, ticks } = world;
        let &Question { source, listener, shared, floor, .. } = question;
        if !is_usable_point(source) || !is_usable_point(listener) {
            return None;
        }
        if self.revision != Some(scene.revision) {
            scene.settle();
            self.revision = Some(scene.revision);
            self.ends.forget();
            self.routes.outdate();
        }
        let [source, listener] = shared.first(self.ends.find(scene, shared.first([source, listener])));
        let pair = Pair { source: &source, listener: &listener, shared };
        let [root, far] = pair.outwards();
        if self.routes.root().is_some_and(|searched| searched != root) {
            self.routes.outdate();
        }
        let zone_volume = if settings.enabled { source.zone_volume(scene) } else { Decibels::UNITY };
        let floor = floor.max(Decibels::INAUDIBLE) - zone_volume;
        let site = Site { terrain: Terrain { scene, active: None, settings }, geometry: &obstacles.geometry, formula };
        self.follow_root(&site, pair, question);
        if std::mem::replace(&mut self.ticks, ticks) != ticks {
            self.probe.memo.forget();
        }
        let rings = question.reverberant && settings.enabled;
        if rings {
            self.balance(&site, [root, far], ticks);
        }
        // Most far ends are out of earshot, which bounds show sooner than their routes and reverb.
        let (needed, most_dry) = (floor.power(), most_power(site.terrain.scene, pair));
        let falls_short = |most_wet: Option<f32>| most_wet.is_some_and(|most_wet| most_wet + most_dry < needed);
        if falls_short(if rings { self.acoustics.most_from_room(far) } else { Some(0.0) }) {
            return None;
        }
        let most = if rings { self.acoustics.most_from(site.terrain.scene, far) } else { None };
        if falls_short(most) {
            return None;
        }
        let unrouted =
            LazyCell::new(|| if rings { self.acoustics.wet(site.terrain.scene, far, None) } else { Wet::NONE });
        // The dry route is wanted however faint it is, if the reverb alone is enough.
        let most = most.filter(|&most| most < needed).unwrap_or_else(|| unrouted.level().power());
        let shortfall = Decibels::from_power((needed - most).max(0.0)) - SEARCH_MARGIN;
        let is_one_space = root.zone.zip(far.zone).is_none_or(|(root, far)| root == far);
        let least = if is_one_space { Decibels::SILENT } else { shortfall.max(Decibels::SILENT) };
        let floors = Floors { loudest: least, others: Decibels::SILENT };
        let loudest = *self.routes.find(&site.terrain, pair, true, floors).first()?;
        let unrouted = *unrouted;
        let wet_by = |acoustics: &Acoustics, route| {
            if rings { acoustics.along(site.terrain.scene, far, &unrouted, route) } else { Wet::NONE }
        };
        // Colliders and longer routes only take away, so what is too quiet without them needs no rays.
        let most_wet = if unrouted.rings().next().is_some() { unrouted } else { wet_by(&self.acoustics, &loudest) };
        (loudest.level().and(most_wet.level()) >= floor).then_some(())?;
        if question.occluded && settings.enabled && settings.direct_line_of_sight {
            self.cast_rays((obstacles, &site.terrain), pair, question);
        }

        let routes = self.routes.found();
        let best = *best(routes, None, settings)?;
        let dry = merge(one_per_opening(routes).map(|route| Arrival { gain: route.level(), ..route.arrival }))?;
        let wet = wet_by(&self.acoustics, &best);
        let reverb = wet.level();
        let total = Some(dry.gain.and(reverb)).filter(|&total| total >= floor)?;
        if reverb.is_audible() && !std::mem::replace(&mut self.decays.1, true) {
            self.decays.0.follow(&self.acoustics.field);
        }
        let to_gate = best.shade.gate.and_then(|gate| (gate.position - listener.position).try_normalize());
        let scene = site.terrain.scene;
        self.answered = Some(([source, listener], wet));
        Some(Reception {
            gain: (dry.gain + zone_volume).max(Decibels::SILENT),
            total: total + zone_volume,
            decay: if reverb.is_audible() { self.acoustics.decay(scene, &wet, &self.decays.0) } else { 0.0 },
            cutoff: dry.cutoff,
            distance: best.distance(),
            delay: best.distance() / settings.speed_of_sound,
            direction: to_gate.unwrap_or(best.arrival.direction),
            spread: dry.spread,
            portals: self.routes.portals(scene, &best, shared),
            occlusion: best.shade.amount,
        })
    }

    /// The same answer for one sound, with its reasons.
    pub fn account(&mut self, world: World, sound: &Sound, listener: Vec3) -> Option<Account> {
        let reception = self.answer(World { scene: world.scene, ..world }, &Question::about(sound, listener))?;
        let (([source, listener], wet), scene) = (self.answered?, &*world.scene);
        let terrain = Terrain { scene, active: None, settings: &world.settings };
        let pair = Pair { source: &source, listener: &listener, shared: Shared::Source };
        let routes: Vec<_> = one_per_opening(self.routes.found()).copied().collect();
        let (loudest, home) = (routes.first()?, source.zone.filter(|_| world.settings.enabled));
        let zone_volume = home.map_or(Decibels::UNITY, |_| source.zone_volume(scene));
        let mut items = Vec::from_iter(home.map(|zone| Item::of(Cause::Home(scene.zones.id(zone)), zone_volume)));
        items.extend(self.routes.itemize(&terrain, pair, loudest));
        let others = Item { cause: Cause::OtherRoutes, gain: Decibels::UNITY, cutoff: reception.cutoff };
        items.extend((routes.len() > 1).then_some(others));
        let reverb = loudest.level().and(wet.level()) - loudest.level();
        items.push(Item::of(Cause::Reverb(reception.decay), reverb));

        let (Sound { attenuation, volume, .. }, length) = (sound, loudest.arrival.length);
        let dry = (attenuation.level(*volume, length) + loudest.arrival.gain).min(attenuation.max_level);
        let heard = dry.and(wet.level() + attenuation.reverb_gain(*volume, length, wet.at_source)) + zone_volume;
        let trail = |route| Trail { points: self.routes.trail(scene, pair, route), level: route.level() + zone_volume };
        let trails = routes.iter().map(trail).collect();
        Some(Account { items, total: reception.total, heard, cutoff: reception.cutoff, trails })
    }

    /// Drops the bounced rays of another root, or of another level.
    fn follow_root(&mut self, site: &Site, pair: Pair, question: &Question) {
        let (root, own) =
            (pair.outwards()[0].position, &question.carriers[usize::from(pair.shared == Shared::Listener)]);
        let surveyed = Some((root, site.geometry.revision(), *site.terrain.settings, own.clone()));
        if self.surveyed != surveyed {
            self.surveyed = surveyed;
            self.probe.scout.outdate();
            self.probe.memo.forget();
            self.probe.scout.ride_on(own, site.geometry);
        }
    }

    fn balance(&mut self, site: &Site, [root, far]: [&End; 2], ticks: u64) {
        let Terrain { scene, settings, .. } = site.terrain;
        let key = (*root, scene.revision, site.geometry.revision(), ticks);
        let is_current = self
            .balanced
            .is_some_and(|old| old == key || (!self.acoustics.field.is_restless && (old.0, old.1) == (key.0, key.1)));
        if !is_current {
            // No answer tells which side its reverb comes from.
            self.acoustics.field.is_levels_only = true;
            self.acoustics.field.solve(site, root, true);
            (self.balanced, self.decays.1) = (Some(key), false);
        }
        let goes_by_rays = Acoustics::goes_by_rays(scene, root, Some(far));
        let rays = goes_by_rays.then(|| self.probe.scout.statistics_at(site.geometry, root.position, settings));
        self.acoustics.surround(rays.flatten(), site);
    }

    fn cast_rays(&mut self, (obstacles, terrain): (&Obstacles, &Terrain), pair: Pair, question: &Question) {
        let Question { source, listener, carriers, range, .. } = question;
        self.probe.scout.forget_targets();
        let subject = Subject { source: *source, carriers: carriers.each_ref(), range: *range, recurs: false };
        let mut shades = Shades::default();
        shades.measure(&mut self.probe, (obstacles, terrain), (&mut self.routes, pair), subject);
        self.routes.shade(&shades, *listener);
    }
}
