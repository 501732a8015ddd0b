//! Where each decibel and hertz of a sound went.

use glam::Vec3;
use petgraph::algo::astar;

use crate::locate::{ActiveSet, Stance, is_usable_point};
use crate::route::{BedRoutes, End, Surroundings, total};
use crate::scene::{BedId, Home, PortalId, Scene, Slot, Sound, ZoneId};
use crate::{Decibels, Hertz, Propagator, Question, Settings};

/// What is asked about.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// A point sound, playing or not.
    Sound(Box<Sound>),
    /// A bed of the scene that is not stopped.
    Bed(BedId),
}

/// What changes a sound on its way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The base volume of the zone that it is made in.
    Home(ZoneId),
    /// A point sound's spreading over this many metres.
    Distance(f32),
    /// A bed's spreading over this many metres of a zone.
    Room(ZoneId, f32),
    /// A door or a pane.
    Portal(PortalId),
    /// The walls between two zones.
    Wall,
    /// The edges of the openings that it turns round.
    Bends,
    /// The zones' loss for each metre.
    Muffling,
    /// Colliders, which hide this much of it.
    Occlusion(f32),
    /// The treble that air takes.
    Air,
    /// The treble that the source does not send the way that its route leaves.
    Cone,
    /// What arrives by other routes than the loudest.
    OtherRoutes,
    /// Reverb that takes this many seconds to die away.
    Reverb(f32),
    /// Whatever lies between the listener and the open air, in a level with no zones.
    Shelter,
}

/// One line of an [`Account`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    /// What it is for.
    pub cause: Cause,
    /// What that adds to the level.
    pub gain: Decibels,
    /// Where that alone would end the treble.
    pub cutoff: Hertz,
}

impl Item {
    pub(crate) fn of(cause: Cause, gain: Decibels) -> Self {
        Self { cause, gain, cutoff: Hertz::OPEN }
    }
}

/// One route, to draw.
#[derive(Clone, Debug, PartialEq)]
pub struct Trail {
    /// From the source, or the opening by which a bed leaves its zone, to the listener.
    pub points: Vec<Vec3>,
    /// What it brings, on the scale of [`Account::total`].
    pub level: Decibels,
}

/// How a sound reaches a listener.
#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    /// Their gains add up to `total`.
    pub items: Vec<Item>,
    /// Relative to a point sound at 1 m in the open, or to a bed in its own zone.
    pub total: Decibels,
    /// Where its treble ends.
    pub cutoff: Hertz,
    /// The level with the source's own volume and falloff, and with the limit on what rooms add.
    pub heard: Decibels,
    /// Where its treble ends with the source's own emission cone.
    pub heard_cutoff: Hertz,
    /// The loudest comes first.
    pub trails: Vec<Trail>,
}

/// Why a sound does not reach a listener.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Silence {
    /// One of them is nowhere, or the bed names a zone that is not there.
    Misplaced,
    /// One of them is in no zone, and the settings silence that.
    OutsideZones,
    /// No row of portals leads from the first zone to the second.
    NoWay(ZoneId, ZoneId),
    /// Every way passes a portal that lets nothing through, such as this.
    Shut(PortalId),
    /// Its route is longer than this range.
    OutOfRange(f32),
    /// It is below [`Decibels::INAUDIBLE`].
    TooFaint,
}

impl Propagator {
    /// How a source reaches a point, in the scene as it is now, with no culling.
    pub fn explain(&mut self, source: &Source, listener: Vec3) -> Result<Account, Silence> {
        if !is_usable_point(listener) {
            return Err(Silence::Misplaced);
        }
        self.scene.settle();
        let account = match source {
            Source::Sound(sound) => self.explain_sound(sound, listener),
            &Source::Bed(bed) => self.explain_bed(bed, listener),
        };
        account.and_then(|account| if account.heard.is_audible() { Ok(account) } else { Err(Silence::TooFaint) })
    }

    /// [`Account::total`] alone.
    pub fn level_of(&mut self, source: &Source, listener: Vec3) -> Decibels {
        let level = match source {
            Source::Sound(sound) => {
                let (hearing, world) = self.hearing(sound.routed);
                hearing.answer(world, &Question::about(sound, listener)).map(|reception| reception.total)
            }
            Source::Bed(_) => self.explain(source, listener).ok().map(|account| account.total),
        };
        level.unwrap_or(Decibels::SILENT)
    }

    fn explain_sound(&mut self, sound: &Sound, listener: Vec3) -> Result<Account, Silence> {
        if !is_usable_point(sound.position) {
            return Err(Silence::Misplaced);
        }
        let (hearing, world) = self.hearing(sound.routed);
        let Some(account) = hearing.account(world, sound, listener) else {
            let zone_at = |point| End::of(&Stance::find_resting(&self.scene, point), &self.scene).zone;
            return Err(why_silent(&self.scene, &self.settings(), [sound.position, listener].map(zone_at)));
        };
        let range = sound.attenuation.max_distance.filter(|_| !account.heard.is_audible());
        range.map_or(Ok(account), |range| Err(Silence::OutOfRange(range)))
    }

    fn explain_bed(&mut self, id: BedId, listener: Vec3) -> Result<Account, Silence> {
        let settings = Settings { cull_check_frame_interval: 0, ..self.settings() };
        let (scene, bed) = (&self.scene, self.scene.beds.slot(id).ok_or(Silence::Misplaced)?);
        let (stance, mut active, mut routes) =
            (Stance::find(scene, listener), ActiveSet::default(), BedRoutes::default());
        active.update(scene, &stance, &settings);
        let has_zones = scene.zones.len() > 0;
        let openness = (!has_zones).then(|| crate::shade::openness_at(&self.obstacles.geometry, listener, &settings));
        let around =
            Surroundings { scene, active: &active, stance: &stance, settings: &settings, openness: openness.flatten() };
        let (placed, mut arrivals) = (&scene.beds[bed], Vec::new());
        routes.solve(&around);
        routes.hear(&around, bed, &mut arrivals);
        arrivals.sort_by(|a, b| b.gain.0.total_cmp(&a.gain.0));
        let Some(&loudest) = arrivals.first() else {
            let Home::Zone(home) = placed.home else { return Err(Silence::Misplaced) };
            return Err(why_silent(scene, &settings, [Some(home), stance.zone]));
        };
        let mut merged = loudest;
        arrivals[1..].iter().for_each(|arrival| merged.absorb(arrival));
        let (heard, volume) = (total(&arrivals), placed.bed.volume);
        let mut items = routes.itemize(&around, bed, &loudest);
        let rest = heard - volume - Decibels(items.iter().map(|item| item.gain.0).sum());
        let cause = if has_zones { Cause::OtherRoutes } else { Cause::Shelter };
        items.extend((rest.0.abs() > 0.005).then_some(Item { cause, gain: rest, cutoff: merged.cutoff }));
        let trails = arrivals.iter().filter(|arrival| arrival.opening.is_some()).map(|arrival| Trail {
            points: scene.centers_of(routes.path(arrival)).chain([listener]).collect(),
            level: arrival.gain - volume,
        });
        let cutoff = merged.cutoff;
        Ok(Account { items, total: heard - volume, cutoff, heard, heard_cutoff: cutoff, trails: trails.collect() })
    }
}

fn why_silent(scene: &Scene, settings: &Settings, zones: [Option<Slot>; 2]) -> Silence {
    let [Some(from), Some(to)] = zones else {
        return if settings.silence_outside_graph { Silence::OutsideZones } else { Silence::TooFaint };
    };
    let is_shut = |portal: Slot| scene.portals[portal].portal.door.transmission() <= 0.0;
    let [start, goal] = [from, to].map(|zone| scene.zones[zone].node);
    match astar(&scene.graph, start, |node| node == goal, |edge| usize::from(is_shut(*edge.weight())), |_| 0) {
        None => Silence::NoWay(scene.zones.id(from), scene.zones.id(to)),
        Some((_, way)) => {
            let between = |pair: &[_]| scene.graph.edges_connecting(pair[0], pair[1]).map(|edge| *edge.weight());
            let shut = way.windows(2).find(|pair| between(pair).all(is_shut)).and_then(|pair| between(pair).next());
            shut.map_or(Silence::TooFaint, |portal| Silence::Shut(scene.portals.id(portal)))
        }
    }
}
