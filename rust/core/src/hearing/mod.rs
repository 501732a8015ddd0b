//! How a sound at one point arrives at another, for game logic.
//!
//! An answer depends on the scene and the two points alone: not on the listener, the culling or what was asked before.

mod account;
mod question;

use std::cell::LazyCell;
use std::collections::BTreeMap;

use arrayvec::ArrayVec;
use glam::Vec3;

pub use question::{Hearer, Question, Reception};

use crate::locate::is_usable_point;
use crate::reverberate::{Acoustics, Decays, Formula, Site, Wet};
use crate::route::{
    Arrival, End, Floors, KnownEnds, Pair, PointRoutes, Route, Shared, Terrain, best, merge, most_power,
    one_per_opening, source_ends,
};
use crate::scene::Scene;
use crate::shade::{Carriers, ListenerSurveys, Obstacles, Probe, Shades, Subject};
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
    /// The reverb round the listener of one question, when the zones do not hold both ends.
    at_listener: Acoustics,
    surveys: ListenerSurveys,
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
        let sources = self.find_source(&mut world, question).filter(|_| is_usable_point(question.listener))?;
        let listener = match question.shared {
            Shared::Source => self.ends.next_far(world.scene, question.listener),
            Shared::Listener => self.ends.root(world.scene, question.listener),
        };
        let mut answer_from = |source| self.answer_between(&world, [source, &listener], question);
        let [back, front] = sources.as_slice() else { return answer_from(&sources[0]) };
        let [from_back, from_front] = [back, front].map(&mut answer_from);
        // An account reads the routes of the last answer, so the louder side must be the last to be asked about.
        if total_of(&from_back) >= total_of(&from_front) { answer_from(back) } else { from_front }
    }

    pub fn broadcast<'a>(
        &mut self,
        mut world: World,
        question: &Question,
        hearers: impl Iterator<Item = Hearer<'a>> + Clone,
        mut heard: impl FnMut(usize, Reception),
    ) {
        let hearers = hearers.filter(|hearer| is_usable_point(hearer.position));
        let question = Question { shared: Shared::Source, ..question.clone() };
        let Some(sources) = hearers.clone().next().and_then(|_| self.find_source(&mut world, &question)) else {
            return;
        };
        if let [source] = sources.as_slice() {
            return self.broadcast_from(&world, source, question, hearers, heard);
        }
        let mut loudest = BTreeMap::<usize, Reception>::new();
        for source in &sources {
            self.broadcast_from(&world, source, question.clone(), hearers.clone(), |number, reception| {
                if loudest.get(&number).is_none_or(|other| reception.total > other.total) {
                    loudest.insert(number, reception);
                }
            });
        }
        hearers.filter_map(|hearer| loudest.remove_entry(&hearer.number)).for_each(|(number, it)| heard(number, it));
    }

    fn broadcast_from<'a>(
        &mut self,
        world: &World,
        source: &End,
        mut question: Question,
        hearers: impl Iterator<Item = Hearer<'a>>,
        mut heard: impl FnMut(usize, Reception),
    ) {
        let inquiry = self.begin(world, *source, &question);
        let terrain = &inquiry.site.terrain;
        let mut need = Need::of(question.floor, source, terrain);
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

    fn answer_between(
        &mut self,
        world: &World,
        [source, listener]: [&End; 2],
        question: &Question,
    ) -> Option<Reception> {
        let pair = Pair { source, listener, shared: question.shared };
        let inquiry = self.begin(world, *pair.outwards()[0], question);
        let need = Need::of(question.floor, source, &inquiry.site.terrain);
        let most_wet = self.most_wet(&inquiry, pair, need.power)?;
        self.receive(&inquiry, pair, question, (need, most_wet))
    }

    /// Takes up any change to the scene, and returns the ends that a question's source sounds from.
    fn find_source(&mut self, world: &mut World, question: &Question) -> Option<ArrayVec<End, 2>> {
        let (scene, source) = (&mut *world.scene, Some(question.source).filter(|&it| is_usable_point(it))?);
        if self.revision != Some(scene.revision) {
            scene.settle();
            self.revision = Some(scene.revision);
            self.ends.forget();
            self.routes.outdate();
        }
        // A script's shape may change at any time.
        if scene.has_custom_shape() {
            self.ends.forget();
        }
        let found = match question.shared {
            Shared::Source => self.ends.root(scene, source),
            Shared::Listener => self.ends.next_far(scene, source),
        };
        Some(source_ends(found, scene, world.obstacles, &question.carriers[0]))
    }

    /// Does all that depends on the shared end alone.
    fn begin<'a>(&mut self, world: &'a World, root: End, question: &Question) -> Inquiry<'a> {
        let &World { ref scene, obstacles, ref settings, formula, ticks } = world;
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
        Inquiry { site, obstacles, rings }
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
        let goes_by_zones = far.zone.is_some() && !Acoustics::goes_by_rays(scene, root, Some(far));
        if rings && !goes_by_zones {
            self.solve_at_listener(site, pair, &question.carriers[1]);
        }
        let (acoustics, far) = if goes_by_zones { (&self.acoustics, far) } else { (&self.at_listener, pair.source) };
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
        if reverb.is_audible() && goes_by_zones && !std::mem::replace(&mut self.decays.1, true) {
            self.decays.0.follow(&acoustics.field);
        }
        let to_gate = best.shade.gate.and_then(|gate| (gate.position - pair.listener.position).try_normalize());
        self.answered = Some(([*pair.source, *pair.listener], wet));
        Some(Reception {
            gain: (dry.gain + need.zone_volume).max(Decibels::SILENT),
            total: total + need.zone_volume,
            decay: if reverb.is_audible() {
                acoustics.decay(scene, &wet, goes_by_zones.then_some(&self.decays.0))
            } else {
                0.0
            },
            cutoff: dry.cutoff,
            distance: best.distance(),
            delay: best.distance() / settings.speed_of_sound,
            direction: to_gate.unwrap_or(best.arrival.direction),
            spread: dry.spread,
            portals: self.routes.portals(scene, best, pair.shared),
            occlusion: best.shade.amount,
        })
    }

    /// Unless zones hold both ends, the player hears a sound ring in the place round the listener. So does everyone else,
    /// whichever end the search is from.
    fn solve_at_listener(&mut self, site: &Site, Pair { source, listener, .. }: Pair, carriers: &Carriers) {
        let Terrain { scene, settings, .. } = site.terrain;
        self.at_listener.field.is_for_queries = true;
        self.at_listener.field.solve(site, listener, true);
        let goes_by_rays = Acoustics::goes_by_rays(scene, listener, Some(source));
        let rays = goes_by_rays.then(|| self.surveys.at(listener.position, carriers, site.geometry, settings));
        self.at_listener.surround(rays.flatten(), site);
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
            self.acoustics.field.is_for_queries = true;
            self.acoustics.field.solve(site, root, true);
            (self.balanced, self.decays.1) = (Some(key), false);
        }
    }
}

fn total_of(answer: &Option<Reception>) -> Decibels {
    answer.as_ref().map_or(Decibels::SILENT, |reception| reception.total)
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
