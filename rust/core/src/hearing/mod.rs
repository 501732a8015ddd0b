//! How a sound at one point arrives at another, for game logic.
//!
//! An answer depends on the scene and the two points alone: not on the listener, the culling or what was asked before.

mod account;
mod question;

use std::cell::LazyCell;

use glam::Vec3;

pub use question::{Hearer, Question, Reception};

use crate::locate::is_usable_point;
use crate::reverberate::{Acoustics, Decays, Formula, Site, Wet};
use crate::route::{
    Arrival, End, Floors, KnownEnds, Pair, PointRoutes, Route, Shared, Terrain, best, merge, most_power,
    one_per_opening,
};
use crate::scene::Scene;
use crate::shade::{Carriers, Obstacles, Probe, Shades, Subject};
use crate::{Decibels, Settings};

/// The search now and then underrates a route by nearly this, which must not hide a sound that is just loud enough.
const SEARCH_MARGIN: Decibels = Decibels(3.0);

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

/// What all the questions from one root have in common.
struct Inquiry<'a> {
    site: Site<'a>,
    obstacles: &'a Obstacles,
    root: End,
    rings: bool,
}

/// How loud a sound must arrive, before its zone's volume is added.
#[derive(Clone, Copy)]
struct Need {
    zone_volume: Decibels,
    floor: Decibels,
    power: f32,
}

impl Need {
    fn of(floor: Decibels, source: &End, terrain: &Terrain) -> Self {
        let zone_volume = if terrain.settings.enabled { source.zone_volume(terrain.scene) } else { Decibels::UNITY };
        let floor = floor.max(Decibels::INAUDIBLE) - zone_volume;
        Self { zone_volume, floor, power: floor.power() }
    }
}

impl Hearing {
    pub fn answer(&mut self, mut world: World, question: &Question) -> Option<Reception> {
        let &Question { source, listener, shared, floor, .. } = question;
        let far = Some(shared.first([source, listener])[1]).filter(|&far| is_usable_point(far))?;
        let inquiry = self.begin(&mut world, question)?;
        let far = self.ends.next_far(inquiry.site.terrain.scene, far);
        let [source, listener] = shared.first([&inquiry.root, &far]);
        let (pair, need) = (Pair { source, listener, shared }, Need::of(floor, source, &inquiry.site.terrain));
        let most_wet = self.most_wet(&inquiry, pair, need.power)?;
        self.receive(&inquiry, pair, question, (need, most_wet))
    }

    pub fn broadcast<'a>(
        &mut self,
        mut world: World,
        question: &Question,
        hearers: impl Iterator<Item = Hearer<'a>>,
        mut heard: impl FnMut(usize, Reception),
    ) {
        let mut hearers = hearers.filter(|hearer| is_usable_point(hearer.position)).peekable();
        let Some(&Hearer { floor, .. }) = hearers.peek() else { return };
        let mut question = Question { shared: Shared::Source, floor, ..question.clone() };
        let Some(inquiry) = self.begin(&mut world, &question) else { return };
        let (source, terrain) = (&inquiry.root, &inquiry.site.terrain);
        let mut need = Need::of(floor, source, terrain);
        for Hearer { number, position, floor, carriers } in hearers {
            if floor != question.floor {
                (question.floor, need) = (floor, Need::of(floor, source, terrain));
            }
            let listener = self.ends.far(terrain.scene, number, position);
            let pair = Pair { source, listener: &listener, shared: Shared::Source };
            let Some(most_wet) = self.most_wet(&inquiry, pair, need.power) else { continue };
            question.listener = position;
            question.carriers[1].clone_from(carriers);
            if let Some(reception) = self.receive(&inquiry, pair, &question, (need, most_wet)) {
                heard(number, reception);
            }
        }
    }

    /// Does all that depends on the shared end alone.
    fn begin<'a>(&mut self, world: &'a mut World, question: &Question) -> Option<Inquiry<'a>> {
        let &mut World { ref mut scene, obstacles, ref settings, formula, ticks } = world;
        let [root, _] = question.shared.first([question.source, question.listener]);
        is_usable_point(root).then_some(())?;
        if self.revision != Some(scene.revision) {
            scene.settle();
            self.revision = Some(scene.revision);
            self.ends.forget();
            self.routes.outdate();
        }
        let root = self.ends.root(scene, root);
        if self.routes.root().is_some_and(|searched| *searched != root) {
            self.routes.outdate();
        }
        let site = Site { terrain: Terrain { scene, active: None, settings }, geometry: &obstacles.geometry, formula };
        self.follow_root(&site, root.position, question.shared.first(question.carriers.each_ref())[0]);
        if std::mem::replace(&mut self.ticks, ticks) != ticks {
            self.probe.memo.forget();
        }
        let rings = question.reverberant && settings.enabled;
        if rings {
            self.balance(&site, &root, ticks);
        }
        Some(Inquiry { site, obstacles, root, rings })
    }

    /// The most power that the reverb can bring, or `None` if that and the dry sound must fall short. Most far ends are
    /// out of earshot, which these bounds show sooner than their routes and reverb.
    #[inline(always)]
    fn most_wet(&self, inquiry: &Inquiry, pair: Pair, needed: f32) -> Option<f32> {
        let (scene, far) = (inquiry.site.terrain.scene, pair.outwards()[1]);
        let wanted = needed - most_power(scene, pair);
        let unless_short = |most: Option<f32>| Some(most.unwrap_or(f32::INFINITY)).filter(|&most| most >= wanted);
        if !inquiry.rings {
            return unless_short(Some(0.0));
        }
        unless_short(self.acoustics.most_from_room(far))?;
        unless_short(self.acoustics.most_from(scene, far))
    }

    fn receive(
        &mut self,
        inquiry: &Inquiry,
        pair: Pair,
        question: &Question,
        (need, most_wet): (Need, f32),
    ) -> Option<Reception> {
        let &Inquiry { ref site, obstacles, rings, .. } = inquiry;
        let (Terrain { scene, settings, .. }, [root, far]) = (site.terrain, pair.outwards());
        if rings {
            let goes_by_rays = Acoustics::goes_by_rays(scene, root, Some(far));
            let rays = goes_by_rays.then(|| self.probe.scout.statistics_at(site.geometry, root.position, settings));
            self.acoustics.surround(rays.flatten(), site);
        }
        let acoustics = &self.acoustics;
        let unrouted = LazyCell::new(|| if rings { acoustics.wet(scene, far, None) } else { Wet::NONE });
        // The dry route is wanted however faint it is, if the reverb alone is enough.
        let shortfall = need.power - if most_wet < need.power { most_wet } else { unrouted.power() };
        let is_apart = root.zone.zip(far.zone).is_some_and(|(root, far)| root != far);
        let least = (is_apart && shortfall > 0.0).then(|| Decibels::from_power(shortfall) - SEARCH_MARGIN);
        let floors =
            Floors { loudest: least.unwrap_or(Decibels::SILENT).max(Decibels::SILENT), others: Decibels::SILENT };
        let loudest = self.routes.find(&site.terrain, pair, true, floors).first()?;
        let wet_by = |route: &Route| if rings { acoustics.along(scene, far, &unrouted, route) } else { Wet::NONE };
        // Colliders and longer routes only take away, so what is too quiet without them needs no rays.
        let most_wet = if unrouted.rings().next().is_some() { unrouted.power() } else { wet_by(loudest).power() };
        (most_wet >= need.power || loudest.level().and(Decibels::from_power(most_wet)) >= need.floor).then_some(())?;
        if question.occluded && settings.enabled && settings.direct_line_of_sight {
            cast_rays((&mut self.probe, &mut self.routes), (obstacles, &site.terrain), pair, question);
        }

        let routes = self.routes.found();
        let best = best(routes, None, settings)?;
        let dry = merge(one_per_opening(routes).map(|route| Arrival { gain: route.level(), ..route.arrival }))?;
        let wet = wet_by(best);
        let reverb = wet.level();
        let total = Some(dry.gain.and(reverb)).filter(|&total| total >= need.floor)?;
        if reverb.is_audible() && !std::mem::replace(&mut self.decays.1, true) {
            self.decays.0.follow(&acoustics.field);
        }
        let to_gate = best.shade.gate.and_then(|gate| (gate.position - pair.listener.position).try_normalize());
        self.answered = Some(([*pair.source, *pair.listener], wet));
        Some(Reception {
            gain: (dry.gain + need.zone_volume).max(Decibels::SILENT),
            total: total + need.zone_volume,
            decay: if reverb.is_audible() { acoustics.decay(scene, &wet, &self.decays.0) } else { 0.0 },
            cutoff: dry.cutoff,
            distance: best.distance(),
            delay: best.distance() / settings.speed_of_sound,
            direction: to_gate.unwrap_or(best.arrival.direction),
            spread: dry.spread,
            portals: self.routes.portals(scene, best, pair.shared),
            occlusion: best.shade.amount,
        })
    }

    /// Drops the bounced rays of another root, or of another level.
    fn follow_root(&mut self, site: &Site, root: Vec3, carriers: &Carriers) {
        let surveyed = Some((root, site.geometry.revision(), *site.terrain.settings, carriers.clone()));
        if self.surveyed != surveyed {
            self.surveyed = surveyed;
            self.probe.scout.outdate();
            self.probe.memo.forget();
            self.probe.scout.ride_on(carriers, site.geometry);
        }
    }

    fn balance(&mut self, site: &Site, root: &End, ticks: u64) {
        let key = (*root, site.terrain.scene.revision, site.geometry.revision(), ticks);
        let is_current = self
            .balanced
            .is_some_and(|old| old == key || (!self.acoustics.field.is_restless && (old.0, old.1) == (key.0, key.1)));
        if !is_current {
            // No answer tells which side its reverb comes from.
            self.acoustics.field.is_levels_only = true;
            self.acoustics.field.solve(site, root, true);
            (self.balanced, self.decays.1) = (Some(key), false);
        }
    }
}

fn cast_rays(
    (probe, routes): (&mut Probe, &mut PointRoutes),
    (obstacles, terrain): (&Obstacles, &Terrain),
    pair: Pair,
    question: &Question,
) {
    let Question { source, listener, carriers, range, .. } = question;
    probe.scout.forget_targets();
    let subject = Subject { source: *source, carriers: carriers.each_ref(), range: *range, recurs: false };
    let mut shades = Shades::default();
    shades.measure(probe, (obstacles, terrain), (routes, pair), subject);
    routes.shade(&shades, *listener);
}
